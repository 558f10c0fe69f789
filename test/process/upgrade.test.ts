// Opens everything that 0.5.0, 0.6.0 and 0.7.0 stored, in a real project, and brings each run to its end.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { launchOf } from '../../shared/machine/state/attempt.ts';
import { statusOf } from '../../shared/runtime/status.ts';
import { readHistory } from '../../shared/store/history.ts';
import { EDIT_1, EDIT_2, EDIT_3, EXAMPLE_FILES } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ACCEPT, DONE, PACKET } from '../support/machine.ts';
import { layOut, RELEASED } from '../support/released.ts';
import { IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const FIXTURES = join(ROOT, 'test/fixtures');
const [STATE, HISTORY] = ['prewalk-state.json', 'prewalk-runs.jsonl'];
const MOST_TURNS = 8;

const read = (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), 'utf8') : '');
const OLD_HISTORY = read(FIXTURES, 'schema-5/claude-history', HISTORY);
const RUNS = [...readdirSync(join(FIXTURES, 'schema-5')).map((name) => `schema-5/${name}`), ...RELEASED].filter(
  (name) => read(FIXTURES, name, STATE).includes('"phase"'),
);

/** The host that stored the fixture counts as still running. */
function open(name) {
  const project = projectWith(':');
  if (RELEASED.includes(name)) {
    layOut(name, { home: project.home, project: project.root, session: 'session', hostPid: process.pid });
    return new Session(project);
  }
  const state = read(FIXTURES, name, STATE)
    .replaceAll('/sandbox/home/project', project.root)
    .replace(/(?<="host_pid":)\d+/g, `${process.pid}`);
  writeFiles(project.home, { [STATE]: state });
  writeFiles(project.root, EXAMPLE_FILES);
  project.sh(IN_GIT);
  writeFiles(project.root, { [EDIT_1.write]: EDIT_1.content });
  return new Session(project, Object.keys(JSON.parse(state))[0]);
}

async function statusIn(session) {
  let status = null;
  await session.act(({ host }) => {
    status = statusOf(host, session.id, session.run);
  });
  return status;
}

// Reading

const items = (...states) => states.map((state) => ({ state }));
const stopped = (words) => ({
  phase: 'incomplete',
  next: expect.stringContaining('/pw-go'),
  last_error: expect.stringMatching(words),
});
const WORKING = { phase: 'executor_running', attempt: 1, items: { length: 3 } };
const CHECKPOINT = { phase: 'checkpoint_ready', evidence: 'verified', changed_files: ['src/store.js'] };
const FINISHED = { phase: 'idle', last_run: { outcome: 'complete', evidence: 'verified' } };
const SWAPPED = { ...stopped(/switch back with \/model/), route: 'swap' };

/** The status of each fixture, by its name without the host. The first pattern that matches counts. */
const STATUSES = [
  [/^auto-watching/, { phase: 'idle', last_run: null }],
  [/^planning-stalled/, { phase: 'planning', last_error: expect.stringMatching(/429|rate_limit/) }],
  [/^(planning-with-plan|auto-stopping)/, { phase: 'planning', items: items('open', 'open', 'open') }],
  [/^planning/, { phase: 'planning', task: 'Add a settings page' }],
  [/^checkpoint/, { ...CHECKPOINT, next: '/pw-go' }],
  [/^ready-due/, CHECKPOINT],
  [/^due-executor/, { phase: 'checkpoint_ready', changed_files: ['src/store.js'] }],
  [/^(starting|working|checking)-swap|^due-owes-model|^working-check-pending/, SWAPPED],
  [/^starting-manual/, { phase: 'handoff_requested', route: 'manual-model' }],
  [/^starting/, { phase: 'handoff_requested', route: 'spawn' }],
  [/reviewer-alone/, stopped(/before the review was over/)],
  [/^working-fork/, { ...WORKING, route: 'spawn', agent_id: expect.any(String) }],
  [/^working-manual/, { phase: 'executor_running', route: 'manual-model' }],
  [/^(working|checking)-reviewer/, { phase: 'executor_running', items: items('passed', 'passed', 'passed') }],
  [/^(working|checking)/, { phase: 'executor_running' }],
  [/^due/, { phase: 'handoff_requested' }],
  [/^blocked-due/, { items: items('passed', 'failed', 'open') }],
  [/question/, { ...stopped(/which (path|route)/i), waiting_for: 'answer' }],
  [/interrupt|waiting-owes-model/, stopped(/you stopped/i)],
  [/gave-up|waiting-undone/, stopped(/the route is unclear|stuck/)],
  [/api-error/, stopped(/400|429|rate_limit/)],
  [/checks-failed/, stopped(/page\.test\.js/)],
  [/rescue-failed/, stopped(/no idea/)],
  [/sent-back/, stopped(/lacks a title/)],
  [/^abandoned/, { phase: 'idle', last_run: { outcome: 'abandoned' } }],
  [/^(finished|undone|owes-model)/, FINISHED],
];

test.each(RELEASED)('%s opens whole, and reading does not rewrite it', async (name) => {
  const session = open(name);
  const { home } = session.project;
  const stored = () => [read(home, STATE), read(home, HISTORY)];
  const before = stored();
  const [, status] = STATUSES.find(([pattern]) => pattern.test(name.replace(/^.*\/\w+-/, '')));
  expect(await statusIn(session)).toMatchObject(status);
  for (const reading of ['/pw-status', '/pw-report'])
    expect(await session.type(reading)).not.toMatch(/damaged|expired|undefined/);
  expect(stored()).toEqual(before);
  expect(readdirSync(home).filter((file) => /corrupt|set-aside|errors/.test(file))).toEqual([]);
});

// Finishing

const report = (session, input) => session.act((dispatcher) => dispatcher.dispatch(input));

async function launch(session, attempt) {
  const { kind, call } = launchOf(attempt);
  const agent = `agent-${attempt.token}`;
  if (kind === 'manual-model') {
    session.model = { model: attempt.executor.model, effort: null };
    return session.type('/pw-resume');
  }
  if (kind === 'direct')
    return report(session, { type: 'agent_started', attemptToken: attempt.token, agent, turn: null, log: null });
  await report(session, { type: 'launch_requested', launchToken: attempt.token, call: call ?? 'call', agent: null });
  return report(session, { type: 'launch_succeeded', call: call ?? 'call', agent });
}

/** Does what the user, the host or the model at work would do next. */
async function goOn(session) {
  const { run, cwd } = session;
  if (run.phase === 'waiting' || run.phase === 'due') return session.type('/pw-go');
  if (run.phase === 'starting') return launch(session, run.attempt);
  if (run.attempt?.role === 'reviewer') return session.stopOnce(ACCEPT);
  if (run.review.verdict?.kind === 'rework') await session.write('src/title.js', 'export const title = "Settings";\n');
  for (const { write, content } of run.phase === 'planning' ? [EDIT_1] : [EDIT_2, EDIT_3])
    if (read(cwd, write) !== content) await session.write(write, content);
  return session.stopOnce(run.phase === 'planning' ? PACKET : DONE);
}

test('each release left runs to finish', () => {
  expect([5, 6, 7].map((schema) => RUNS.filter((name) => name.startsWith(`schema-${schema}`)).length)).toEqual([
    10, 23, 41,
  ]);
});

test.each(RUNS)('%s ends verified, and older history stays as it is', async (name) => {
  const session = open(name);
  const { home } = session.project;
  writeFiles(home, { [HISTORY]: OLD_HISTORY });
  const { id, planner } = session.run;
  session.model = planner;
  // Starting Node for every check of every fixture would take most of this file's time.
  session.exitOf = (line) => {
    const needed = [EDIT_1, EDIT_2, EDIT_3].slice(
      0,
      ['store', 'page'].findIndex((part) => line.includes(part)) + 1 || 3,
    );
    const passes = needed.every(({ write, content }) => read(session.cwd, write) === content);
    return { status: passes ? 'passed' : 'failed', output: '' };
  };
  const said = [];
  while (session.run && said.length < MOST_TURNS) said.push(await goOn(session));
  expect(readHistory(home).at(-1), said.join('\n')).toMatchObject({ id, outcome: 'complete', evidence: 'verified' });
  // The page is always the executor's, also where 0.7.0 had not yet heard of the call that wrote it.
  for (const review of said.filter((text) => text.includes('<review_material>')))
    expect(review).toContain('+export const settingsPage');
  expect(read(home, HISTORY).slice(0, OLD_HISTORY.length)).toBe(OLD_HISTORY);
});

test('a swap is not verified by a session that was never switched back', async () => {
  const session = open('schema-7/codex-working-swap');
  const { model_seen: model } = session.run.attempts[0];
  session.model = { model, effort: null };
  await session.type('/pw-go');
  await session.write(EDIT_3.write, EDIT_3.content);
  await session.stopOnce(DONE);
  expect(session.run.attempt.role).toBe('reviewer');
  await report(session, { type: 'request_finished', agent: null, request: 'r', model, contextTokens: 9, usd: 0 });
  await session.stopOnce(ACCEPT);
  expect((await statusIn(session)).last_run?.evidence).not.toBe('verified');
});

test.each(['schema-6/claude-auto-watching', 'schema-7/claude-auto-watching'])(
  'the plan that automatic mode had seen in %s becomes a run at its first edit',
  async (name) => {
    const session = open(name);
    session.model = { model: 'claude-opus-5-6', effort: null };
    writeFiles(session.project.home, { 'prewalk-presets.json': { executor: 'claude-haiku-5-5' } });
    await session.write(EDIT_1.write, EDIT_1.content);
    expect(await statusIn(session)).toMatchObject({ task: 'Add a settings page', items: { length: 3 } });
  },
);

// Diff, undo and redo

const FIRST_EDIT = '?? src/store.js\n';
const WITH_PAGE = `?? src/page.js\n${FIRST_EDIT}`;
const ALL_7 = `?? src/page.js\n?? src/routes.js\n${FIRST_EDIT}`;
const ALL_6 = ` M CONVENTIONS.md\n${ALL_7}`;
const changesIn = (session) => session.project.sh('git status --porcelain');

test.each([
  ['schema-6/claude-finished', ALL_6],
  ['schema-6/codex-finished', ALL_6],
  ['schema-6/claude-blocked-gave-up', WITH_PAGE],
  ['schema-7/claude-finished', ALL_7],
  ['schema-7/codex-finished', ALL_7],
  ['schema-7/codex-working-swap', WITH_PAGE],
  ['schema-7/claude-waiting-gave-up', WITH_PAGE],
])('%s can be shown, undone and redone', async (name, changes) => {
  const session = open(name);
  const stored = read(session.project.home, STATE);
  expect(await session.type('/pw-diff')).toContain('+export const settingsPage');
  expect(read(session.project.home, STATE)).toBe(stored);
  const told = await session.type('/pw-undo');
  expect(changesIn(session), told).toBe(FIRST_EDIT);
  await session.type('/pw-undo --redo');
  expect(changesIn(session)).toBe(changes);
});

test.each([
  ['schema-6/claude-undone', [ALL_6]],
  ['schema-6/codex-undone', [ALL_6]],
  ['schema-7/claude-undone', [ALL_7]],
  ['schema-7/codex-undone', [ALL_7]],
  ['schema-7/codex-undone-all', [FIRST_EDIT, ALL_7]],
  ['schema-7/claude-waiting-undone', [WITH_PAGE]],
])('each undo of %s can be taken back', async (name, afterEachRedo) => {
  const session = open(name);
  for (const changes of afterEachRedo) {
    const told = await session.type('/pw-undo --redo');
    expect(changesIn(session), told).toBe(changes);
  }
  expect(read(session.cwd, EDIT_2.write)).toBe(EDIT_2.content);
});
