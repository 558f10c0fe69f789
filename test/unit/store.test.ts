import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectOf } from '../../shared/session/project.ts';
import { readHistory } from '../../shared/store/history.ts';
import { pruneState } from '../../shared/store/prune.ts';
import { readSlot, updateSlot } from '../../shared/store/store.ts';
import sample from '../fixtures/state-python-0.4.0.json';
import { folderWith } from '../support/folder.ts';
import { Machine } from '../support/machine.ts';
import { pythonRecord } from '../support/python.ts';

const waiting = new Machine().checkpoint().run;
const homeWith = (state) => folderWith({ 'prewalk-state.json': state });
const read = (home, name = 'prewalk-state.json') => readFileSync(join(home, name), 'utf8');
const save = (home, session, run = waiting) => updateSlot(home, session, ({ note }) => ({ run, note }));

test('state is private, and keyed by session', () => {
  const home = folderWith();
  save(home, 'a');
  expect(JSON.parse(read(home))).toEqual({ a: { ...waiting, schema_version: 5 } });
  expect(statSync(join(home, 'prewalk-state.json')).mode & 0o777).toBe(0o600);
  expect(() => save(home, '../a')).toThrow('A session id');
});

test('a file that does not parse is kept, never over an earlier copy', () => {
  const home = homeWith('');
  expect(save(home, 'a').repairs).toEqual([expect.stringContaining('kept as')]);
  writeFileSync(join(home, 'prewalk-state.json'), 'second');
  save(home, 'a');
  expect([read(home, 'prewalk-state.json.corrupt'), read(home, 'prewalk-state.json.corrupt-2')]).toEqual([
    '',
    'second',
  ]);
});

test("a write changes one session's record wherever it stands, and keeps a damaged neighbour until it is copied", () => {
  const home = folderWith();
  const expected = {};
  for (const [turn, session] of ['a', 'ab', 'b', 'a', 'ab', 'b'].entries()) {
    expected[session] = { ...waiting, task: `页面 ${turn}\n"a": {},` };
    save(home, session, expected[session]);
    expect(JSON.parse(read(home))).toEqual(expected);
  }
  writeFileSync(join(home, 'prewalk-state.json'), read(home).replace('"ab": {', '"ab": oops{'));
  save(home, 'a');
  expect(save(home, 'b', null).repairs).toEqual([expect.stringContaining('kept as')]);
  expect(read(home, 'prewalk-state.json.corrupt')).toContain('"ab": oops{');
  expect(JSON.parse(read(home))).toEqual({ a: waiting });
});

test('a newer record is left untouched, and a bad or old one is set aside without costing the others', () => {
  const records = {
    newer: { schema_version: 6, x: 1 },
    bad: { schema_version: 5 },
    old: { phase: 'armed' },
    good: waiting,
  };
  const home = homeWith(records);
  expect(() => save(home, 'newer')).toThrow('newer prewalk');
  expect(save(home, 'bad', null).repairs).toEqual([expect.stringMatching(/is damaged.*set aside/)]);
  expect(save(home, 'old', null).repairs).toEqual([expect.stringMatching(/older than.*set aside/)]);
  expect(JSON.parse(read(home))).toEqual({ newer: records.newer, good: waiting });
  expect(read(home, 'prewalk-state.set-aside.jsonl')).toContain('"phase":"armed"');
});

test('old waiting runs move to the history with their packet; one whose executor may be alive never does', () => {
  const now = 40 * 24 * 3600_000;
  const home = homeWith({
    old: waiting,
    fresh: { ...waiting, last_event_at: now },
    live: new Machine().checkpoint().swapIn().run,
  });
  mkdirSync(join(home, 'prewalk-active'));
  pruneState(home, now);
  expect(Object.keys(JSON.parse(read(home)))).toEqual(['fresh', 'live']);
  expect(readHistory(home)).toMatchObject([
    { session_id: 'old', outcome: 'abandoned', packet: waiting.checkpoint.packet },
  ]);
});

test("the Python plugin's record opens whole, for its own project only, and is not rewritten by a look", () => {
  const [[session, record]] = Object.entries(sample);
  const home = homeWith(sample);
  const { run } = updateSlot(home, session, (slot) => slot);
  expect(run).toMatchObject({
    phase: 'checkpoint_ready',
    settings: { executor: { model: 'haiku' } },
    checkpoint: { packet: record.packet, evidence: 'unverified' },
  });
  expect(run.checkpoint.plan.map(({ done, commands }) => [done, commands])).toEqual([
    [true, []],
    [false, []],
    [false, []],
  ]);
  expect([JSON.parse(read(home)), readdirSync(home)]).toEqual([sample, ['prewalk-state.json']]);

  const project = folderWith({ 'src/a': '' });
  const moved = readSlot(homeWith({ s: pythonRecord(project) }), 's').run;
  expect([projectOf(moved, join(project, 'src')), projectOf(moved, home)]).toEqual([project, null]);
});

test.each(['handoff_requested', 'executor_running', 'stale'])('a Python run in %s becomes stale', (phase) => {
  expect(readSlot(homeWith({ s: pythonRecord('/p', { phase, route_token: 't' }) }), 's').run.phase).toBe('stale');
});
