// Records what every phase has in common: the results of calls, background jobs, requests and compactions.

import { MAX_REMEMBERED_FILES } from '../../limits.ts';
import { instruct, type Prompt, type Step, step } from '../effects.ts';
import type { Event, EventOf, ToolCall } from '../events.ts';
import { isExecutor, type Work } from '../state/attempt.ts';
import { isActive, type PlanningRun, type Run, type RunCommon, type WorkingRun, withWork } from '../state/run.ts';
import { withStates } from './items.ts';
import { allChecks, joinsChecks, resultsAfterCall, runsAnyOf } from './results.ts';
import { changedDuringCall } from './snapshots.ts';
import { isAtWork } from './view.ts';

/** A command that most likely starts a server or a watcher, and so never ends. */
const SERVER =
  /\b(?:dev|serve|server|start|watch|preview|runserver|uvicorn|gunicorn|nodemon)\b(?![/\\-])|\bvite\s*(?:$|-)/;

/** Tells the model something, and adds one to a count. Returns null if that count is at `cap`, or the model is gone. */
export function remindModel(
  run: PlanningRun | WorkingRun,
  count: 'reminders' | 'failures',
  cap: number,
  prompt: Prompt,
): Step | null {
  const { work } = run;
  return work.state === 'gone' || work[count] >= cap
    ? null
    : step(withWork(run, { [count]: work[count] + 1 }), instruct(prompt));
}

const withRead = (known: string[], read: string[]): string[] =>
  [...new Set([...known, ...read])].slice(0, MAX_REMEMBERED_FILES);

function withJob(run: Run, { job, shell }: ToolCall): Run {
  if (job === null || !('work' in run)) return run;
  const kind = !shell || runsAnyOf(shell, allChecks(run)) ? 'check' : SERVER.test(shell.command) ? 'server' : 'other';
  return withWork({ ...run, files: { ...run.files, had_job: true } }, { jobs: [...run.work.jobs, { id: job, kind }] });
}

/** Whether a model that has stopped is waiting for a job of its own, of one of these kinds. */
export const awaitsJob = ({ jobs }: Work, running: string[], ...kinds: Work['jobs'][number]['kind'][]): boolean =>
  jobs.some(({ id, kind }) => running.includes(id) && kinds.includes(kind));

export function withoutJob(run: Run, ended: string): Run {
  if (!('work' in run) || !run.work.jobs.some(({ id }) => id === ended)) return run;
  return withWork(run, { state: 'active', jobs: run.work.jobs.filter(({ id }) => id !== ended) });
}

/** Records what the host's shell can do now, which each stop reports. */
export function withShell<R extends RunCommon>(run: R, event: EventOf<'stopped'>): R {
  const { canRunChecks, longestTimeoutMs = 0, shell, cwd } = event;
  return { ...run, shell: { runner: canRunChecks ? { timeout_ms: longestTimeoutMs } : null, kind: shell, cwd } };
}

export const recordStop = <R extends RunCommon & { work: Work }>(run: R, event: EventOf<'stopped'>): R =>
  withWork(withShell(run, event), { state: event.isLast ? 'gone' : 'active' });

/**
 * Records a finished call. A command's result is dropped if files changed while it ran, since it may not hold for them.
 * The exception is a single check that changed the files itself.
 */
export function recordCall(run: Run, before: Run, call: ToolCall): Run {
  const { shell, read } = call;
  const files_read = isActive(run) ? run.files_read : withRead(run.files_read, read);
  const seen = withJob({ ...run, files_read }, call);
  if (!shell) return seen;
  // An executor cannot change the plan, so a command of its own that is not a check now will not become one.
  const isExecutorsOwn = isActive(run) && isExecutor(run.attempt) && run.plan !== null;
  if (isExecutorsOwn && !runsAnyOf(shell, allChecks(run))) return withStates(seen);
  const isOneCheck = runsAnyOf(shell, allChecks(run)) && !joinsChecks(shell, allChecks(run));
  const filesHeldStill =
    !changedDuringCall(before.files, run.files, call.call) && (isOneCheck || run.files.tree === before.files.tree);
  return shell.status === 'refused' || filesHeldStill
    ? withStates({ ...seen, results: resultsAfterCall(seen, shell) })
    : seen;
}

export function recordSignOfLife(run: Run, event: Event): Run {
  const isAlive =
    event.type === 'check_running' ||
    ('agent' in event && event.type !== 'tool_requested' && isAtWork(run, event.agent));
  if (!isAlive) return run;
  const seen = { ...run, last_event_at: event.at };
  return 'work' in seen && seen.work.state === 'silent' ? withWork(seen, { state: 'active' }) : seen;
}

const withSpend = <R extends Run>(run: R, usd: number): R => ({
  ...run,
  spent_usd: run.spent_usd + usd,
  used: { ...run.used, usd: run.used.usd + usd },
});

/** Counts a request against the limits. What the user's model spends while the run waits is not the run's. */
export function countRequest(before: Run, { agent, request, contextTokens, usd }: EventOf<'request_finished'>): Run {
  if (before.last_request === request) return before;
  const atWork = isAtWork(before, agent);
  const run = withSpend(before, before.phase === 'waiting' ? 0 : usd);
  const isExecutors = atWork && isActive(run) && isExecutor(run.attempt);
  const counted = {
    ...run,
    last_request: agent === null || atWork ? request : run.last_request,
    used: { ...run.used, executor_requests: run.used.executor_requests + Number(isExecutors) },
    context_tokens: agent === null ? contextTokens : run.context_tokens,
  };
  return atWork && 'work' in counted ? withWork(counted, { requests: counted.work.requests + 1 }) : counted;
}

export const withCacheRefresh = (run: Run, { request, usd }: EventOf<'cache_refreshed'>): Run => ({
  ...withSpend(run, usd),
  cache_refreshes: run.cache_refreshes + 1,
  unlogged: [...run.unlogged, request],
});

export const withLog = <R extends Run>(run: R, log: string | null): R =>
  log === null || run.logs.includes(log) ? run : { ...run, logs: [...run.logs, log] };

/** Notes that a compaction may have taken the plan and the model's instructions out of the conversation. */
export function recordCompaction(run: Run, agent: string | null): Run {
  const atWork = isAtWork(run, agent);
  if (agent !== null && !atWork) return run;
  const forgetful = { ...run, plan: run.plan && { ...run.plan, in_context: false }, context_tokens: null };
  return atWork && 'work' in forgetful ? withWork(forgetful, { needs_brief: true }) : forgetful;
}

/** Gives a model the instructions that a compaction took away, once. */
export function repeatLostBrief({ run, effects }: Step, agent: string | null): Step {
  if (!run || !('work' in run) || !run.work.needs_brief || !isAtWork(run, agent)) return step(run, ...effects);
  return step(
    withWork(run, { needs_brief: false }),
    instruct({ kind: isActive(run) ? 'brief' : 'plan_again' }),
    ...effects,
  );
}
