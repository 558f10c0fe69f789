// A whole run through the machine, with as many items as the argument says. Prints its processor time in microseconds.

import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import type { Effect } from '../../shared/machine/effects.ts';
import type { Change, Input, Look } from '../../shared/machine/events.ts';
import { isOwed } from '../../shared/machine/loan.ts';
import type { Offer } from '../../shared/machine/routes.ts';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import { transition } from '../../shared/machine/transition.ts';

const cwd = '/project';
const route = { unpinned: null, appliesEffort: true, inherits: true };
const planner = { model: 'strong', effort: null };
const offer: Offer = {
  executor: { model: 'cheap', effort: null, resolved: 'cheap' },
  refusal: null,
  known: true,
  defaultEffort: null,
  warnings: [],
  swap: route,
  spawn: route,
  reachesProvider: false,
  own: planner,
  alternative: null,
  hostPid: null,
  contextWindow: null,
};

const count = Number(process.argv[2]);
const paths = Array.from({ length: count }, (_, index) => `src/part-${index}.js`);
const items = paths.map((path, index) => ({ text: `Add ${path}`, check: `node --test test/part-${index}.test.js` }));
const changes: Change[] = [];
const effects: Effect[] = [];
let [session, at] = [IDLE_SESSION, 0];

const lookAt = (sinceLast: Change[] = []): Look => ({
  snapshot: `snapshot-${changes.length}`,
  sinceLast: sinceLast.map((change) => ({ ...change, from: at, to: at })),
  written: sinceLast.map(({ path }) => path),
  unreported: [],
  sinceStart: changes,
  sinceHandoff: changes.slice(1),
  uncommitted: [],
  root: cwd,
  checkouts: [],
  exact: true,
  gitMissing: false,
  lost: false,
});

function answer(effect: Effect): void {
  if (effect.type === 'prepare') send({ type: 'prepared', offer, project: cwd });
  if (effect.type === 'restore' && isOwed(session)) send({ type: 'restored', lingers: false });
  if (effect.type === 'begin')
    send({ type: 'shift_started', shiftToken: effect.token, agent: null, turn: null, log: null });
  if (effect.type === 'run_check')
    send({ type: 'check_finished', status: 'passed', output: '', job: null, cwd }, lookAt());
  if (effect.type === 'inspect') send({ type: 'inspected', weakened: [], files: [], sinceHandoff: [] });
}

function send(input: Input, look: Look | null = null): void {
  const next = transition(session, { ...input, at: ++at, token: `token-${at}`, audible: true, look });
  session = next.session;
  effects.push(...next.effects);
  next.effects.forEach(answer);
}

function edit(path: string): void {
  changes.push({ path, content: 'written', added: true, tracked: false, outside: false });
  const call = { shell: null, read: [], wrote: [`${cwd}/${path}`], mayWrite: true, job: null };
  send({ type: 'tool_finished', agent: null, ...call }, lookAt(changes.slice(-1)));
}

function stop(message: string): void {
  const host = { jobs: [], planMode: false, runner: { timeout_ms: 600_000 }, shell: 'posix' as const, isLast: false };
  send({ type: 'stopped', agent: null, message, cwd, ...host }, lookAt());
}

const start = process.cpuUsage();
const config = { ...DEFAULT_SETTINGS, executor: offer.executor, max_todos: count };
const typed = { task: 'Add the parts', hasConversation: true, now: false, packet: false };
send({ type: 'arm', id: 'run', project: cwd, config, planner, offer, log: null, ...typed }, lookAt());
send({ type: 'plan_called', agent: null, input: { items }, cwd });
paths.slice(0, 1).forEach(edit);
stop('The first item is done.');
send({ type: 'go', offer, project: cwd, now: false, packet: false, skip: [], words: '' }, lookAt());
send({ type: 'model_seen', agent: null, model: 'cheap', answered: true });
paths.slice(1).forEach(edit);
stop('PREWALK_COMPLETE');
send({ type: 'root_free' });
stop('PREWALK_ACCEPT');
const { user, system } = process.cpuUsage(start);

const summary = effects.find((effect) => effect.type === 'archive')?.ending.summary;
const checksRun = effects.filter(({ type }) => type === 'run_check').length;
if (summary?.outcome !== 'complete' || summary.evidence !== 'verified' || checksRun < count)
  throw new Error(`The run was not verified: ${JSON.stringify([summary, effects.slice(-5).map(({ type }) => type)])}`);
console.log(user + system);
