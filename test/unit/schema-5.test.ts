import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { runSchema } from '../../shared/machine/run.ts';
import { agentOf, routeOf } from '../../shared/machine/shift.ts';
import { evidenceOf, lastExecutorShift, publicPhase } from '../../shared/machine/view.ts';
import { projectOf } from '../../shared/runtime/project.ts';
import { amendEntry, readHistory } from '../../shared/store/history.ts';
import { readSession } from '../../shared/store/store.ts';
import sample from '../fixtures/state-python-0.4.0.json';
import { TASK } from '../rig/example.ts';
import { folderWith } from '../support/folder.ts';
import { DONE, Machine, PACKET } from '../support/machine.ts';
import { pythonRecord } from '../support/python.ts';
import { updateRun } from '../support/stored.ts';

const FIXTURES = join(ROOT, 'test/fixtures/schema-5');
const read = (home, name = 'prewalk-state.json') => readFileSync(join(home, name), 'utf8');
const idOf = (name) => readdirSync(join(FIXTURES, name, 'prewalk-active'))[0];
const open = (name) => readSession(join(FIXTURES, name), idOf(name));

function copyOf(name) {
  const home = folderWith();
  cpSync(join(FIXTURES, name), home, { recursive: true });
  return home;
}

/** The stored session goes on in a project where task 1 is done. */
function resumed(name) {
  const session = JSON.parse(JSON.stringify(open(name)).replaceAll('/sandbox/home/project', '/project'));
  const { run } = session;
  const machine = new Machine({ session, at: run?.last_event_at ?? 0, model: run?.planner.model });
  if (machine.route === 'swap') machine.model = run.executor.model;
  return machine.byHand({ 'src/store.js': 'works' });
}

const RUNS = [
  ['claude-planning', 'planning', undefined, (m) => m.stop(PACKET).go()],
  ['claude-checkpoint-ready', 'checkpoint_ready', undefined, (m) => m.go()],
  ['claude-handoff-requested', 'handoff_requested', 'manual-model', (m) => m.switchTo('haiku')],
  ['claude-running-swap', 'executor_running', 'swap', (m) => m],
  ['claude-running-spawn', 'executor_running', 'spawn', (m) => m],
  ['claude-stale', 'stale', 'spawn', (m) => m],
  ['claude-incomplete', 'incomplete', 'swap', (m) => m.retry()],
  ['codex-planning', 'planning', undefined, (m) => m.stop(PACKET).go()],
  ['codex-checkpoint-ready', 'checkpoint_ready', undefined, (m) => m.type('ok')],
  ['codex-running-swap', 'executor_running', 'swap', (m) => m],
];

test.each(RUNS)('%s opens whole, in %s', (name, phase, route) => {
  const { run } = open(name);
  const old = JSON.parse(read(join(FIXTURES, name)))[idOf(name)];
  const { id, planner, files_read, logs, context_tokens, created_at, settings } = old;
  expect(run).toMatchObject({
    id,
    planner,
    files_read,
    logs,
    context_tokens,
    created_at,
    config: settings,
    task: TASK,
  });
  expect(runSchema.parse(run)).toEqual(run);
  const last = lastExecutorShift(run);
  expect([publicPhase(run, run.last_event_at), last && routeOf(last)]).toEqual([phase, route]);
  expect(run.plan?.packet).toBe(phase === 'planning' ? undefined : PACKET);
  expect(run.plan?.items.map(({ commands }) => commands)).toEqual(old.checkpoint?.plan.map(({ commands }) => commands));
  expect([run.shift?.token, run.shift && agentOf(run.shift)]).toEqual([old.attempt?.token, old.attempt?.agent_id]);
  expect(evidenceOf(run).evidence).toBe(phase === 'checkpoint_ready' ? 'verified' : null);
});

test.each(RUNS)('%s finishes, and only through the gate', (name, _phase, route, goOn) => {
  const machine = goOn(resumed(name)).work().finish();
  expect(machine.result).toBe('verified');
  if (route !== 'manual-model') expect(machine.model).toBe(machine.ending.run.planner.model);
  expect(goOn(resumed(name)).work().edit('src/store.js', 'broken').stop(DONE).phase).toBe('executor_running');
});

test('an attempt that did all its work under 0.5.0 needs no further edit', () => {
  const machine = resumed('claude-running-swap').byHand({ 'src/page.js': 'works', 'src/routes.js': 'works' });
  expect(machine.stop(DONE).result).toBe('verified');
  expect(resumed('claude-running-swap').stop(DONE).prompts).toEqual(['no_change']);
});

test.each(RUNS)('%s is rewritten only when its run changes', (name) => {
  const home = copyOf(name);
  updateRun(home, idOf(name), () => new Machine({ session: open(name) }).send({ type: 'tick' }).run);
  updateRun(home, 'another', () => null);
  expect(read(home)).toBe(read(join(FIXTURES, name)));
  expect(readSession(home, idOf(name))).toEqual(open(name));
  updateRun(home, idOf(name), (run) => ({ ...run, task: 'changed' }));
  expect(JSON.parse(read(home))[idOf(name)]).toEqual({ ...open(name).run, task: 'changed', schema_version: 7 });
});

test.each([
  ['claude-comeback', { loan: { own: { model: 'claude-opus-5-6' }, lent: ['claude-haiku-5-5'] } }],
  ['claude-open-receipt', { receipt: { id: expect.any(String) } }],
])('%s opens with a note and no run', (name, note) => expect(open(name)).toMatchObject({ run: null, ...note }));

test('a held notice and a review are delivered', () => {
  const machine = resumed('claude-held-review').send({ type: 'root_free' });
  expect([machine.toUser, machine.toModel]).toEqual([
    expect.stringContaining('Complete on'),
    expect.stringContaining('reviewer'),
  ]);
});

test('the history opens with every outcome, and its old rows never change', () => {
  const home = copyOf('claude-history');
  const entries = readHistory(home);
  expect(entries.map(({ outcome }) => outcome)).toEqual(['complete', 'finished_by_planner', 'abandoned']);
  amendEntry(home, { ...entries[0], task: 'changed' });
  expect(read(home, 'prewalk-runs.jsonl')).toBe(read(join(FIXTURES, 'claude-history'), 'prewalk-runs.jsonl'));
});

test("a newer version's note is left untouched", () => {
  const home = folderWith({ 'prewalk-active/s': '{"schema_version":8}' });
  expect(() => updateRun(home, 's', () => null)).toThrow('newer prewalk');
  expect(read(home, 'prewalk-active/s')).toBe('{"schema_version":8}');
});

test("the Python plugin's record opens whole, for its own project only, and is not rewritten by a look", () => {
  const [[session, record]] = Object.entries(sample);
  const home = folderWith({ 'prewalk-state.json': sample });
  const { run } = updateRun(home, session, (same) => same).session;
  expect(run).toMatchObject({ phase: 'waiting', executor: { model: 'haiku' }, plan: { packet: record.packet } });
  expect(run.plan.items.map(({ text, ticked, commands }) => [text, ticked, commands])).toEqual(
    record.todos.map(({ content }, at) => [content, at === 0, []]),
  );
  expect([evidenceOf(run).evidence, JSON.parse(read(home))]).toEqual(['unverified', sample]);

  const project = folderWith({ 'src/a': '' });
  const moved = readSession(folderWith({ 'prewalk-state.json': { s: pythonRecord(project) } }), 's').run;
  expect([projectOf(moved, join(project, 'src')), projectOf(moved, home)]).toEqual([project, null]);
});

const reconciled = (m) => m.command({ type: 'reconcile', confirmation: 'I looked' }).retry();

test.each([
  ['planning', 'planning', (m) => m.go({ now: true })],
  ['checkpoint_ready', 'checkpoint_ready', (m) => m.go()],
  ['incomplete', 'incomplete', (m) => m.retry()],
  ['handoff_requested', 'stale', reconciled],
  ['executor_running', 'stale', reconciled],
  ['stale', 'stale', reconciled],
])('a Python run in %s opens in %s, and finishes unverified', (phase, opensIn, goOn) => {
  const isLaunched = ['executor_running', 'stale', 'incomplete'].includes(phase);
  const attempt = isLaunched && { executor_agent_id: 'agent', route_requested_at: '2026-12-25T17:13:00Z' };
  const record = pythonRecord('/project', { phase, route_token: 't', ...attempt });
  const machine = new Machine({ session: readSession(folderWith({ 'prewalk-state.json': { s: record } }), 's') });
  expect([machine.phase, runSchema.parse(machine.run)]).toEqual([opensIn, machine.run]);
  expect(goOn(machine).work().finish().result).toMatch(/^unverified/);
});
