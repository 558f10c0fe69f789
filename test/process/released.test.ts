// What 0.6.0 stored, opened by this version.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusOf } from '../../shared/runtime/status.ts';
import { EDIT_1, EDIT_3 } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { DONE } from '../support/machine.ts';
import { layOut, RELEASED } from '../support/released.ts';
import { projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

function opened(name) {
  const project = projectWith(':');
  const session = new Session(project);
  layOut(name.includes('/') ? name : `schema-6/${name}`, {
    home: project.home,
    project: project.root,
    session: session.id,
    hostPid: process.pid,
  });
  return session;
}

async function statusIn(session) {
  let status = null;
  await session.act(({ host }) => {
    status = statusOf(host, session.id, session.run);
  });
  return status;
}

const items = (...states) => states.map((state) => ({ state }));
const failed = (words) => ({ phase: 'incomplete', last_error: expect.stringMatching(words) });
const RUNNING = { phase: 'executor_running', attempt: 1, items: items('passed', 'passed', 'open') };
const CHECKPOINT = { phase: 'checkpoint_ready', evidence: 'verified', changed_files: ['src/store.js'] };
const FINISHED = { phase: 'idle', last_run: { outcome: 'complete', evidence: 'verified' } };

const STATUSES = {
  'auto-watching': { phase: 'idle', last_run: null },
  planning: { phase: 'planning', task: 'Add a settings page', items: [] },
  'planning-with-plan': { phase: 'planning', items: items('open', 'open', 'open') },
  'planning-stalled': { phase: 'planning', last_error: expect.stringMatching(/429|rate_limit/) },
  checkpoint: { ...CHECKPOINT, next: '/pw-go' },
  'ready-due': CHECKPOINT,
  'starting-manual': { phase: 'handoff_requested', route: 'manual-model' },
  'starting-spawn': { phase: 'handoff_requested', route: 'spawn' },
  'working-swap': { ...RUNNING, route: 'swap' },
  'working-spawn': { ...RUNNING, route: 'spawn', agent_id: expect.any(String) },
  'working-rescuer': { phase: 'executor_running', items: items('passed', 'failed', 'open') },
  'working-reviewer': { phase: 'executor_running', items: items('passed', 'passed', 'passed') },
  'working-check-pending': { phase: 'executor_running', waiting_for: expect.any(String) },
  'blocked-question': { ...failed(/Which path/), waiting_for: 'answer' },
  'blocked-interrupt': { ...failed(/interrupt/), attempt: 2 },
  'blocked-gave-up': failed(/the route is unclear/),
  'blocked-api-error': failed(/429|rate_limit/),
  'blocked-due': { phase: 'handoff_requested', items: items('passed', 'failed', 'open') },
  'owes-model': FINISHED,
  finished: FINISHED,
  undone: FINISHED,
};

test.each(RELEASED.filter((name) => name.startsWith('schema-6')))(
  '%s opens whole, and reading does not rewrite it',
  async (name) => {
    const session = opened(name);
    const { home } = session.project;
    const stored = () =>
      ['prewalk-state.json', 'prewalk-runs.jsonl']
        .filter((file) => existsSync(join(home, file)))
        .map((file) => readFileSync(join(home, file), 'utf8'));
    const before = stored();
    expect(await statusIn(session)).toMatchObject(STATUSES[name.replace(/^.*\/\w+-/, '')]);
    for (const reading of ['/pw-status', '/pw-report', '/pw-diff'])
      expect(await session.type(reading)).not.toMatch(/damaged|expired/);
    expect(stored()).toEqual(before);
    expect(readdirSync(home).filter((file) => /corrupt|set-aside|errors/.test(file))).toEqual([]);
  },
);

test('a plan that automatic mode was watching becomes a run at its first edit', async () => {
  const session = opened('claude-auto-watching');
  writeFiles(session.project.home, {
    'prewalk-presets.json': { presets: { priced: { executor: 'claude-haiku-5-5' } } },
  });
  await session.write(EDIT_1.write, EDIT_1.content);
  expect((await statusIn(session)).items).toHaveLength(3);
});

test('an attempt goes on under the hooks of this version', async () => {
  const session = opened('codex-working-swap');
  await session.write(EDIT_3.write, EDIT_3.content);
  expect(await session.stop(DONE)).toMatch(/^Complete.*, verified/);
});

const PLANNED = '?? src/store.js\n';
const ALL = ` M CONVENTIONS.md\n?? src/page.js\n?? src/routes.js\n${PLANNED}`;
const changesIn = (session) => session.project.sh('git status --porcelain');

test.each([
  ['claude-finished', ALL],
  ['codex-finished', ALL],
  ['claude-blocked-gave-up', `?? src/page.js\n${PLANNED}`],
])('%s can be shown, undone and redone', async (name, changes) => {
  const session = opened(name);
  expect(await session.type('/pw-diff')).toContain('+export const settingsPage');
  expect(await session.type('/pw-undo')).toContain('Put back');
  expect(changesIn(session)).toBe(PLANNED);
  await session.type('/pw-undo --redo');
  expect(changesIn(session)).toBe(changes);
});

test.each(['claude-undone', 'codex-undone'])('%s can be redone', async (name) => {
  const session = opened(name);
  await session.type('/pw-undo --redo');
  expect(changesIn(session)).toBe(ALL);
  expect(session.project.sh('cat src/routes.js')).toBe(EDIT_3.content);
});

test.each(['claude-undone', 'codex-undone', 'claude-waiting-undone'])('%s of 0.7.0 can be redone', async (name) => {
  const session = opened(`schema-7/${name}`);
  await session.type('/pw-undo --redo');
  expect(changesIn(session)).toContain('?? src/page.js');
});
