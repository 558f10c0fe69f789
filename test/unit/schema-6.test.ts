// The records of 0.6.0, field by field. test/process/released.test.ts drives each to its end.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { openRecord } from '../../shared/store/record.ts';
import { folderWith } from '../support/folder.ts';
import { Machine } from '../support/machine.ts';
import { updateRun } from '../support/stored.ts';

const read = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const recordOf = (name) => Object.values(read(ROOT, 'test/fixtures/schema-6', name, 'prewalk-state.json'))[0];

test.each([
  ['checkpoint', { phase: 'waiting', why: { kind: 'checkpoint' }, talk: { kind: 'announced' } }],
  ['planning-stalled', { phase: 'planning', stage: { kind: 'stalled' } }],
  ['blocked-question', { phase: 'waiting', next: { role: 'executor', continues: true } }],
  ['blocked-gave-up', { phase: 'waiting', next: { role: 'executor', continues: false } }],
  ['blocked-due', { phase: 'due', next: { role: 'rescuer', item: 2 } }],
  ['working-spawn', { phase: 'working', shift: { launch: { kind: 'call', agent: expect.any(String) } } }],
  ['working-check-pending', { phase: 'checking', gave_up: null, work: { has_claimed: true } }],
])('%s keeps what is to come next', (name, run) => {
  expect(openRecord(recordOf(`claude-${name}`), 's')).toMatchObject({ run });
});

const RECORDS = { 6: () => recordOf('claude-working-swap'), 7: () => new Machine().handedOff().run };
const DAMAGE = [{ shift: null }, { plan: { items: 3 } }, { config: {} }, { phase: 'resting' }, { results: [{}] }];

test.each([6, 7].flatMap((schema) => DAMAGE.map((damage) => [schema, damage])))(
  'a record of schema %i with %j is set aside whole',
  (schema, damage) => {
    const good = RECORDS[schema]();
    const bad = { ...good, ...damage };
    const home = folderWith({ 'prewalk-state.json': { bad, good } });
    const { session, repairs } = updateRun(home, 'bad', (run) => run);
    expect([session.run, repairs]).toEqual([null, [expect.stringMatching(/is damaged.*set aside/)]]);
    expect(read(home, 'prewalk-state.set-aside.jsonl')).toEqual({ session_id: 'bad', record: bad });
    expect(read(home, 'prewalk-state.json')).toEqual({ good });
  },
);
