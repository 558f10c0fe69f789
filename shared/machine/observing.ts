// Takes in what every phase has in common: the files, the results of calls, and signs of life.

import { partsOfCall } from '../checks/calls.ts';
import { isReadOnly } from '../checks/read-only.ts';
import { MAX_REMEMBERED_FILES } from '../limits.ts';
import type { Step } from './effects.ts';
import { instruct, step } from './effects.ts';
import type { Event, EventOf, Input, Seen, ToolCall } from './events.ts';
import type { Author } from './files.ts';
import { afterLook, planNames } from './files.ts';
import { withStates } from './items.ts';
import type { Files } from './ledger.ts';
import { NO_FILES } from './ledger.ts';
import type { Doings } from './ownership.ts';
import { NOTHING_DONE, timeOfCommand } from './ownership.ts';
import type { Check } from './results.ts';
import { afterCall, allChecks, onlyChecks, runsAnyOf } from './results.ts';
import type { Run, RunCommon } from './run.ts';
import { isActive, withWork } from './run.ts';
import type { Session, Watch } from './session.ts';
import type { Work } from './shift.ts';
import { isExecutor } from './shift.ts';
import { isAtWork } from './view.ts';

const SERVER =
  /\b(?:dev|serve|server|start|watch|preview|runserver|uvicorn|gunicorn|nodemon)\b(?![/\\-])|\bvite\s*(?:$|-)/;

/** A command that was stopped after it had begun is reported as refused too. */
export const mayWrite = ({ shell, mayWrite, startedAt }: ToolCall): boolean =>
  shell ? (shell.status !== 'refused' || Boolean(startedAt)) && !isReadOnly(shell.command) : mayWrite;

/** Automatic mode looks at nothing until there is a plan, and then first just before that may be begun. */
function watchWantsLook({ kept, plan, files }: Watch, input: Input): boolean {
  if (kept || (!plan && input.type !== 'plan_called')) return false;
  if (input.type === 'tool_requested') return files.base === null && input.mayWrite === true;
  return input.type === 'plan_called' || (input.type === 'tool_finished' && mayWrite(input));
}

const TURN_ENDS = ['stopped', 'broke_off', 'check_finished', 'worker_gone', 'launch_failed', 'answered_alone'];
const USER_ACTS = ['user_prompt', 'go', 'resume', 'revise', 'reconcile', 'off', 'undone'];

/** Whether the files have to be looked at before the machine hears of an input. */
export function wantsLook({ run, watch }: Session, input: Input): boolean {
  if (input.type === 'arm') return true;
  if (!run) return watch !== null && watchWantsLook(watch, input);
  if (input.type === 'tool_finished') return mayWrite(input);
  return input.type === 'glance' || TURN_ENDS.includes(input.type) || USER_ACTS.includes(input.type);
}

/** What a look is to be compared with. The last snapshot is worth naming even then, since it spares hashing. */
export function filesToCompare({ run, watch }: Session, { type }: Input): Files {
  const known = run?.files ?? watch?.files ?? NO_FILES;
  return type === 'arm' ? { ...NO_FILES, earlier: null, last: known.last } : known;
}

export function authorOf(call: ToolCall, checks: Check[]): Author {
  const { shell, wrote } = call;
  if (!shell) return wrote.length > 0 ? { by: 'edit', paths: wrote } : { by: 'call', command: '' };
  if (onlyChecks(shell, checks)) return { by: 'check' };
  // What a job in the background names is its own output.
  return { by: 'call', command: shell.status === 'running' || /&\s*$/.test(shell.command) ? '' : shell.command };
}

const isWaiting = ({ phase }: Run): boolean => phase === 'waiting' || phase === 'due';

/** While the run waits, what the user's own model changes outside the plan is not the run's. */
const isAside = (run: Run, { sinceLast }: Seen): boolean =>
  isWaiting(run) && !sinceLast.some(({ path }) => planNames(run.plan, path));

/** For the gate. Between turns the files are the user's. */
function authorIn(run: Run, event: Event, look: Seen): Author {
  if (isAside(run, look) || event.type === 'worker_gone') return { by: 'user' };
  if (event.type === 'tool_finished') return authorOf(event, allChecks(run));
  if (event.type === 'check_finished') return { by: 'check' };
  // A call that was cut off has not been reported.
  if (event.type === 'broke_off') return { by: 'call', command: '' };
  return { by: event.type === 'stopped' || (isActive(run) && run.phase !== 'starting') ? 'nobody' : 'user' };
}

/** An editing tool says what it wrote. Any other call may have written anything. */
export function doingsOf(files: Files, event: Event, { written, unreported }: Seen): Doings {
  const isCommand = event.type === 'check_finished' || (event.type === 'tool_finished' && event.wrote.length === 0);
  return { written, ran: [...unreported, ...(isCommand ? timeOfCommand(files, event, event.at) : [])], aside: false };
}

/** A command that the host died in may go on writing after its shift has ended. */
function doingsIn(run: Run, event: Event, look: Seen): Doings {
  if (event.type === 'undone') return { ...NOTHING_DONE, aside: true };
  if (!isAside(run, look)) return doingsOf(run.files, event, look);
  const endedAt = run.shifts.at(-1)?.ended_at ?? 0;
  return { written: [], ran: look.unreported.filter(({ from }) => from <= endedAt), aside: true };
}

/** With no look to name its files, an edit is known by its time alone, like a command. */
function doingsUnseen(run: Run, event: Event): Doings {
  const isCall = event.type === 'tool_finished' || event.type === 'check_finished';
  return { ...NOTHING_DONE, ran: isCall && !isWaiting(run) ? timeOfCommand(run.files, event, event.at) : [] };
}

/** `edits` are the files that count and that the run has just changed. */
export function withLook<R extends Run>(run: R, event: Event): { run: R; edits: string[] } {
  const { look, at } = event;
  if (!look) return { run, edits: [] };
  const { files, plan, edits } =
    'fault' in look
      ? afterLook(run, look, { by: 'user' }, doingsUnseen(run, event), at)
      : afterLook(run, look, authorIn(run, event, look), doingsIn(run, event, look), at);
  return { run: { ...run, files, plan }, edits };
}

export const withRead = (known: string[], read: string[]): string[] =>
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

/** Each stop tells what the host's shell can do now. */
export function atStop<R extends RunCommon & { work: Work }>(
  run: R,
  { runner, shell, cwd, isLast }: EventOf<'stopped'>,
): R {
  return withWork({ ...run, shell: { runner, kind: shell, cwd } }, { state: isLast ? 'gone' : 'active' });
}

/** A call's result says nothing of files that changed while it ran, unless it was one command, or did nothing but check them. */
export function withCall(run: Run, before: Run, call: ToolCall): Run {
  const { shell, read } = call;
  const files_read = isActive(run) ? run.files_read : withRead(run.files_read, read);
  const seen = withJob({ ...run, files_read }, call);
  if (!shell) return seen;
  const wasOvertaken = (call.runningBy ?? Infinity) < before.files.changed_at;
  const heldStill =
    run.files.change_count === before.files.change_count ||
    partsOfCall(shell.command, shell.folder).every(({ alone }) => alone);
  const counts = shell.status === 'refused' || (heldStill && !wasOvertaken);
  return counts ? withStates({ ...seen, results: afterCall(seen, shell) }) : seen;
}

export function withSignOfLife(run: Run, event: Event): Run {
  const isAlive =
    event.type === 'check_finished' ||
    ('agent' in event && event.type !== 'tool_requested' && isAtWork(run, event.agent));
  if (!isAlive) return run;
  const seen = { ...run, last_event_at: event.at };
  return 'work' in seen && seen.work.state === 'silent' ? withWork(seen, { state: 'active' }) : seen;
}

export function requestFinished(
  run: Run,
  { agent, request, contextTokens, usd, at }: EventOf<'request_finished'>,
): Run {
  if (run.last_request === request) return run;
  const atWork = isAtWork(run, agent);
  const isPlanners = agent === null && !(atWork && isActive(run) && isExecutor(run.shift));
  const counted = {
    ...run,
    last_request: agent === null || atWork ? request : run.last_request,
    planner_read_at: isPlanners ? at : run.planner_read_at,
    spent_usd: run.spent_usd + (run.phase === 'waiting' ? 0 : usd),
    context_tokens: agent === null ? contextTokens : run.context_tokens,
  };
  return atWork && 'work' in counted ? withWork(counted, { requests: counted.work.requests + 1 }) : counted;
}

export const withLog = <R extends Run>(run: R, log: string | null): R =>
  log === null || run.logs.includes(log) ? run : { ...run, logs: [...run.logs, log] };

export function compacted(run: Run, agent: string | null): Run {
  const atWork = isAtWork(run, agent);
  if (agent !== null && !atWork) return run;
  const forgetful = { ...run, plan: run.plan && { ...run.plan, in_context: false }, context_tokens: null };
  return atWork && 'work' in forgetful ? withWork(forgetful, { needs_brief: true }) : forgetful;
}

/** Hands back the instructions that a compaction took away, once. */
export function rebriefed({ run, effects }: Step, agent: string | null): Step {
  if (!run || !('work' in run) || !run.work.needs_brief || !isAtWork(run, agent)) return step(run, ...effects);
  return step(
    withWork(run, { needs_brief: false }),
    instruct({ kind: isActive(run) ? 'brief' : 'plan_again' }),
    ...effects,
  );
}
