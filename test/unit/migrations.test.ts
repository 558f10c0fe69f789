// What older versions stored, field by field. test/process/upgrade.test.ts brings each stored run to its end.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { evidenceOf, lastExecutorAttempt, publicPhase } from '../../shared/machine/facts/view.ts';
import { agentOf, routeOf } from '../../shared/machine/state/attempt.ts';
import { SCHEMA_VERSION } from '../../shared/machine/state/run.ts';
import { projectOf } from '../../shared/runtime/project.ts';
import { amendEntry, readHistory } from '../../shared/store/history.ts';
import { openNote, openRecord } from '../../shared/store/record.ts';
import { readSession } from '../../shared/store/store.ts';
import sample from '../fixtures/state-python-0.4.0.json';
import { TASK } from '../rig/example.ts';
import { folderWith } from '../support/folder.ts';
import { DONE, Machine, PACKET } from '../support/machine.ts';
import { pythonRecord } from '../support/python.ts';
import { updateRun } from '../support/stored.ts';

const pathOf = (name) => join(ROOT, 'test/fixtures', name);
const read = (home, file = 'prewalk-state.json') => readFileSync(join(home, file), 'utf8');
const idOf = (name) => readdirSync(join(pathOf(name), 'prewalk-active'))[0];
const open = (name) => readSession(pathOf(name), idOf(name));
const recordOf = (name) => JSON.parse(read(pathOf(name)))[idOf(name)];
const noteOf = (name) => JSON.parse(read(pathOf(name), `prewalk-active/${idOf(name)}`));

function copyOf(name) {
  const home = folderWith();
  cpSync(pathOf(name), home, { recursive: true });
  return home;
}

/** Returns what the user is told with their next prompt, in a session that has only this note. */
const toldBy = (note) => new Machine({ session: { ...openNote(note), run: null } }).type('Hello').toUser;

describe('the Python plugin', () => {
  test("'s record opens whole, for its own project only, and reading does not rewrite it", () => {
    const [[session, record]] = Object.entries(sample);
    const home = folderWith({ 'prewalk-state.json': sample });
    const { run } = updateRun(home, session, (same) => same).session;
    expect(run).toMatchObject({ phase: 'waiting', executor: { model: 'haiku' }, plan: { packet: record.packet } });
    expect(run.plan.items.map(({ text, ticked, commands }) => [text, ticked, commands])).toEqual(
      record.todos.map(({ content }, at) => [content, at === 0, []]),
    );
    expect([evidenceOf(run).evidence, JSON.parse(read(home))]).toEqual(['unverified', sample]);

    const project = folderWith({ 'src/a': '' });
    const moved = openRecord(pythonRecord(project), 's').run;
    expect([projectOf(moved, join(project, 'src')), projectOf(moved, home)]).toEqual([project, null]);
  });

  const reconcileAndGo = (machine) => machine.command({ type: 'reconcile', confirmation: 'I looked' }).go();

  test.each([
    ['planning', 'planning', (machine) => machine.go({ now: true })],
    ['checkpoint_ready', 'checkpoint_ready', (machine) => machine.go()],
    ['incomplete', 'incomplete', (machine) => machine.go()],
    ['handoff_requested', 'stale', reconcileAndGo],
    ['executor_running', 'stale', reconcileAndGo],
    ['stale', 'stale', reconcileAndGo],
  ])("'s run in %s opens in %s, and finishes unverified", (phase, opensIn, goOn) => {
    const isLaunched = ['executor_running', 'stale', 'incomplete'].includes(phase);
    const attempt = isLaunched && { executor_agent_id: 'agent', route_requested_at: '2026-12-25T17:13:00Z' };
    const record = pythonRecord('/project', { phase, route_token: 't', ...attempt });
    const machine = new Machine({ session: readSession(folderWith({ 'prewalk-state.json': { s: record } }), 's') });
    expect(machine.phase).toBe(opensIn);
    expect(goOn(machine).work().finish().result).toMatch(/^unverified/);
  });
});

describe('schema 5', () => {
  /** The stored session goes on in a project where task 1 is done. */
  function resume(name) {
    const session = JSON.parse(
      JSON.stringify(open(`schema-5/${name}`)).replaceAll('/sandbox/home/project', '/project'),
    );
    const { run } = session;
    const machine = new Machine({ session, at: run?.last_event_at ?? 0, model: run?.planner.model });
    return machine.byHand({ 'src/store.js': 'works' });
  }

  test.each([
    ['claude-planning', 'planning', undefined],
    ['claude-checkpoint-ready', 'checkpoint_ready', undefined],
    ['claude-handoff-requested', 'handoff_requested', 'manual-model'],
    ['claude-running-swap', 'incomplete', 'swap'],
    ['claude-running-spawn', 'executor_running', 'spawn'],
    ['claude-stale', 'stale', 'spawn'],
    ['claude-incomplete', 'incomplete', 'swap'],
    ['codex-planning', 'planning', undefined],
    ['codex-checkpoint-ready', 'checkpoint_ready', undefined],
    ['codex-running-swap', 'incomplete', 'swap'],
  ])('%s opens whole, in %s', (name, phase, route) => {
    const { run } = open(`schema-5/${name}`);
    const { id, planner, files_read, logs, context_tokens, created_at, settings, checkpoint, attempt } = recordOf(
      `schema-5/${name}`,
    );
    const config = { ...settings, handoff_mode: settings.handoff_mode.replace('swap', 'auto') };
    expect(run).toMatchObject({ id, planner, files_read, logs, context_tokens, created_at, config, task: TASK });
    const last = lastExecutorAttempt(run);
    expect([publicPhase(run, run.last_event_at), last && routeOf(last)]).toEqual([phase, route]);
    expect(run.plan?.packet).toBe(phase === 'planning' ? undefined : PACKET);
    expect(run.plan?.items.map(({ commands }) => commands)).toEqual(checkpoint?.plan.map(({ commands }) => commands));
    if (attempt) expect([last.token, agentOf(last)]).toEqual([attempt.token, attempt.agent_id]);
    expect(evidenceOf(run).evidence).toBe(phase === 'checkpoint_ready' ? 'verified' : null);
  });

  test("a pass that 0.5.0 saw does not excuse task 1's check at the end", () => {
    const machine = resume('claude-checkpoint-ready').go().work().edit('src/store.js', 'broken');
    expect(machine.stop(DONE).prompts).toEqual(['checks_failed']);
  });

  test('an attempt that did all its work under 0.5.0 needs no further edit', () => {
    const machine = resume('claude-running-spawn').byHand({ 'src/page.js': 'works', 'src/routes.js': 'works' });
    expect(machine.finish().result).toBe('verified');
    expect(resume('claude-running-spawn').stop(DONE).prompts).toEqual(['no_change']);
  });

  test('an open receipt is kept, and a held notice and a review are delivered', () => {
    expect(open('schema-5/claude-open-receipt')).toMatchObject({ run: null, receipt: { id: expect.any(String) } });
    const machine = resume('claude-held-review').send({ type: 'root_free' });
    expect(machine.toUser).toContain('Complete on');
    expect(machine.toModel).toContain('reviewer');
  });

  test('the history opens with every outcome, and its old rows never change', () => {
    const home = copyOf('schema-5/claude-history');
    const before = read(home, 'prewalk-runs.jsonl');
    const entries = readHistory(home);
    expect(entries.map(({ outcome }) => outcome)).toEqual(['complete', 'finished_by_planner', 'abandoned']);
    amendEntry(home, { ...entries[0], task: 'changed' });
    expect(read(home, 'prewalk-runs.jsonl')).toBe(before);
  });
});

const GOES_ON = { role: 'executor', continues: true };
const gone = (text) => ({ kind: 'gone', text: expect.stringMatching(text) });

test.each([
  ['6/claude-checkpoint', { phase: 'waiting', why: { kind: 'checkpoint' }, talk: { kind: 'announced' } }],
  ['6/claude-planning-stalled', { phase: 'planning', stage: { kind: 'stalled' } }],
  ['6/claude-blocked-question', { phase: 'waiting', next: GOES_ON }],
  ['6/claude-blocked-gave-up', { phase: 'waiting', next: { role: 'executor', continues: false } }],
  ['6/claude-blocked-due', { next: { role: 'rescuer', item: 2 } }],
  ['6/claude-working-spawn', { phase: 'working', attempt: { launch: { kind: 'call', agent: expect.any(String) } } }],
  ['6/claude-working-reviewer', { phase: 'working', attempt: { role: 'reviewer' } }],
  ['7/claude-planning-checking', { phase: 'planning', stage: { kind: 'open' }, config: { checks: ['npm test'] } }],
  ['7/claude-checkpoint-answering', { talk: { kind: 'answering', words: 'What does the store do?' } }],
  [
    '7/claude-checking-fork',
    { phase: 'working', work: { has_claimed: true }, attempt: { launch: { kind: 'direct' } } },
  ],
  ['7/claude-due-reviewer', { phase: 'due', next: { role: 'reviewer' } }],
  ['7/claude-working-swap', { why: gone(/\/model claude-opus-5-6$/), next: GOES_ON, config: { handoff_mode: 'auto' } }],
  ['7/codex-starting-swap', { phase: 'waiting', why: gone(/\/model gpt-6.3-astra/), next: GOES_ON }],
  ['7/codex-checking-swap', { phase: 'waiting', why: gone(/still on gpt-6.1-terra/), next: GOES_ON }],
  ['7/codex-due-owes-model', { phase: 'waiting', why: gone(/\/model gpt-6.3-astra/), next: { role: 'reviewer' } }],
  ['7/claude-working-reviewer-alone', { phase: 'waiting', why: gone(/review/), next: { role: 'reviewer' } }],
  ['7/claude-checking-reviewer-alone', { phase: 'waiting', next: { role: 'reviewer' } }],
])('schema %s keeps what is to come next', (name, run) => {
  expect(open(`schema-${name}`).run).toMatchObject(run);
});

test('a review that 0.7.0 was about to ask for is due', () => {
  const record = { ...recordOf('schema-7/claude-working-reviewer'), phase: 'starting' };
  expect(openRecord(record, 's').run).toMatchObject({ phase: 'due', next: { role: 'reviewer' } });
});

test('a swap of `prewalk run` has no model to switch back to', () => {
  const invocation = { program: 'codex', planner: 'big', host_args: [] };
  const { run } = openRecord({ ...recordOf('schema-7/codex-working-swap'), invocation }, 's');
  expect(run).toMatchObject({ invocation, why: { kind: 'gone', text: expect.not.stringContaining('/model') } });
});

test('a change that no call had accounted for yet may be the work of the run', () => {
  const record = recordOf('schema-7/codex-working-swap');
  record.files.spans.at(-1).own = [];
  record.files.unclaimed = [{ path: 'src/page.js', span: record.files.spans.length - 1, from: 1, to: 2 }];
  expect(openRecord(record, 's').run.files.spans.at(-1)).toMatchObject({ own: [], unsure: ['src/page.js'] });
});

test('a step that 0.7.0 left to the user is still theirs', () => {
  const record = recordOf('schema-7/claude-checkpoint');
  Object.assign(record.plan.items[2], { check: 'look at the page', commands: [], state: 'by_hand' });
  expect(openRecord(record, 's').run.plan.items.map(({ manual }) => manual)).toEqual([false, false, true]);
});

test.each([
  ['schema-5/claude-comeback', 'claude-opus-5-6'],
  ['schema-5/codex-running-swap', 'gpt-6.3-astra'],
  ['schema-6/codex-owes-model', 'gpt-6.3-astra'],
  ['schema-7/codex-waiting-owes-model', 'gpt-6.3-astra'],
  ['schema-7/claude-finished-swap', 'claude-opus-5-6'],
])('the note of %s tells the user once to switch back to %s', (name, model) => {
  const machine = new Machine({ session: { ...open(name), run: null } });
  expect(machine.type('Hello').toUser).toContain(`switch back with /model ${model}`);
  expect(machine.type('Hello').toUser).not.toContain('/model');
});

test('notices that an older version had queued are told, or replaced by where the run stands', () => {
  const note = noteOf('schema-7/claude-finished');
  const withQueued = (...outbox) => ({ ...note, receipt: null, outbox, prompts_due: [{ kind: 'no_longer_known' }] });
  expect(toldBy(withQueued({ kind: 'text', text: 'Kept.' }))).toContain('Kept.');
  expect(toldBy(withQueued({ kind: 'finished', summary: { outcome: 'complete', evidence: 'unverified' } }))).toContain(
    'ended: complete, unverified',
  );
  const outdated = withQueued(
    { kind: 'passed_on' },
    { kind: 'handoff_gone' },
    { kind: 'armed', choice: { route: 'swap' } },
  );
  expect(openNote(outdated)).toMatchObject({ outbox: [{ kind: 'standing' }], prompts_due: [] });
});

test.each(['schema-5/claude-running-swap', 'schema-6/claude-checkpoint', 'schema-7/codex-working-swap'])(
  '%s is rewritten only when its run changes',
  (name) => {
    const home = copyOf(name);
    updateRun(home, idOf(name), (run) => ({ ...run }));
    updateRun(home, 'another', () => null);
    expect(read(home)).toBe(read(pathOf(name)));
    expect(readSession(home, idOf(name))).toEqual(open(name));
    updateRun(home, idOf(name), (run) => ({ ...run, task: 'changed' }));
    expect(JSON.parse(read(home))[idOf(name)]).toEqual({ ...open(name).run, task: 'changed', schema_version: 8 });
  },
);

const RECORDS = {
  5: () => recordOf('schema-5/claude-running-swap'),
  6: () => recordOf('schema-6/claude-working-swap'),
  7: () => recordOf('schema-7/claude-working-swap'),
  8: () => new Machine().handedOff().run,
};
const DAMAGE = [
  { shift: null, attempt: null },
  { plan: { items: 3 } },
  { config: {} },
  { phase: 'resting' },
  { results: [{}] },
];
const DAMAGE_TO_5 = [{ attempt: null }, { checkpoint: null }, { settings: {} }, { phase: 'resting' }, { logs: 3 }];

test.each([5, 6, 7, 8].flatMap((schema) => (schema === 5 ? DAMAGE_TO_5 : DAMAGE).map((damage) => [schema, damage])))(
  'a record of schema %i with %j is set aside whole',
  (schema, damage) => {
    const good = RECORDS[schema]();
    const bad = { ...good, ...damage };
    const home = folderWith({ 'prewalk-state.json': { bad, good } });
    const { session, repairs } = updateRun(home, 'bad', (run) => run);
    expect([session.run, repairs]).toEqual([null, [expect.stringMatching(/is damaged.*set aside/)]]);
    expect(JSON.parse(read(home, 'prewalk-state.set-aside.jsonl'))).toEqual({ session_id: 'bad', record: bad });
    expect(JSON.parse(read(home))).toEqual({ good });
  },
);

test("a newer version's note is left untouched", () => {
  const note = JSON.stringify({ schema_version: SCHEMA_VERSION + 1 });
  const home = folderWith({ 'prewalk-active/s': note });
  expect(() => updateRun(home, 's', () => null)).toThrow('newer prewalk');
  expect(read(home, 'prewalk-active/s')).toBe(note);
});
