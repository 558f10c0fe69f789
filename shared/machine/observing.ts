// Takes in what every phase has in common: the files, the results of calls, and signs of life.
import { isReadOnly, partsOfCall } from '../checks/calls.ts';
import { MAX_REMEMBERED_FILES } from '../limits.ts';
import type { Event, EventOf, Input, ToolCall } from './events.ts';
import { type Author, afterLook } from './files.ts';
import { withGate } from './gate.ts';
import { withStates } from './items.ts';
import { afterCall, allChecks, type Check, onlyChecks, runsAnyOf } from './results.ts';
import { isActive, type Run } from './run.ts';
import type { Session } from './session.ts';
import { isAtWork } from './view.ts';

export const mayWrite = ({ shell, mayWrite }: ToolCall): boolean =>
  shell ? shell.status !== 'refused' && !isReadOnly(shell.command) : mayWrite;

/** Whether the files have to be looked at before the machine hears of an input. */
export function wantsLook({ run, watch }: Session, input: Input): boolean {
  if (input.type === 'arm') return true;
  if (!run && (!watch || watch.kept)) return input.type === 'user_prompt' && watch !== null;
  if (input.type === 'tool_finished') return mayWrite(input);
  if (input.type === 'plan_called') return run === null;
  const turnEnds = ['stopped', 'broke_off', 'check_finished', 'worker_gone', 'launch_failed'];
  const userActs = ['go', 'retry', 'resume', 'revise', 'reconcile', 'off', 'undone'];
  return (
    input.type === 'user_prompt' ||
    input.type === 'glance' ||
    (run !== null && [...turnEnds, ...userActs].includes(input.type))
  );
}

export function authorOf(call: ToolCall, checks: Check[]): Author {
  const { shell, wrote } = call;
  if (!shell) return wrote.length > 0 ? { by: 'edit', paths: wrote } : { by: 'call', command: '' };
  if (onlyChecks(shell, checks)) return { by: 'check' };
  // What a job in the background names is its own output.
  return { by: 'call', command: shell.status === 'running' || /&\s*$/.test(shell.command) ? '' : shell.command };
}

/** Between turns, and while the run waits for them, the files are the user's. */
function authorIn(run: Run, event: Event): Author {
  if (run.phase === 'blocked' || event.type === 'worker_gone') return { by: 'user' };
  if (event.type === 'tool_finished') return authorOf(event, allChecks(run));
  if (event.type === 'check_finished') return { by: 'check' };
  // A call that was cut off has not been reported.
  if (event.type === 'broke_off') return { by: 'call', command: '' };
  return { by: event.type === 'stopped' || run.phase === 'working' ? 'nobody' : 'user' };
}

export function withLook<R extends Run>(run: R, event: Event): { run: R; edited: boolean } {
  if (!event.look) return { run, edited: false };
  const { files, plan, edits } = afterLook(run, event.look, authorIn(run, event), event.at);
  return { run: { ...run, files, plan }, edited: edits.length > 0 };
}

export const withRead = (known: string[], read: string[]): string[] =>
  [...new Set([...known, ...read])].slice(0, MAX_REMEMBERED_FILES);

function withJob<R extends Run>(run: R, { job, shell }: ToolCall): R {
  if (job === null) return run;
  const { jobs, side_jobs } = run.gate;
  const isAside = shell !== null && !runsAnyOf(shell, allChecks(run));
  return withGate(run, { jobs: [...jobs, job], side_jobs: isAside ? [...side_jobs, job] : side_jobs });
}

/** A call's result says nothing of files that changed while it ran, unless it was one command, or did nothing but check them. */
export function withCall<R extends Run>(run: R, before: Run, call: ToolCall): R {
  const { shell, read } = call;
  const files_read = isActive(run) ? run.files_read : withRead(run.files_read, read);
  const seen = withJob({ ...run, files_read }, call);
  if (!shell) return seen;
  const wasOvertaken = (shell.startedAt ?? Infinity) < before.files.changed_at;
  const heldStill =
    run.files.edition === before.files.edition || partsOfCall(shell.command, shell.folder).every(({ alone }) => alone);
  const counts = shell.status === 'refused' || (heldStill && !wasOvertaken);
  return counts ? withStates({ ...seen, results: afterCall(seen, shell) }) : seen;
}

export function withSignOfLife(run: Run, event: Event): Run {
  const isAlive =
    event.type === 'check_finished' ||
    ('agent' in event && event.type !== 'tool_requested' && isAtWork(run, event.agent));
  if (!isAlive) return run;
  return isActive(run)
    ? { ...run, last_event_at: event.at, shift: { ...run.shift, silent: false } }
    : { ...run, last_event_at: event.at };
}

export function requestFinished(run: Run, { agent, request, contextTokens, usd }: EventOf<'request_finished'>): Run {
  if (run.last_request === request) return run;
  const atWork = isAtWork(run, agent);
  return {
    ...run,
    last_request: agent === null || atWork ? request : run.last_request,
    requests: run.requests + Number(atWork),
    spent_usd: run.spent_usd + usd,
    context_tokens: agent === null ? contextTokens : run.context_tokens,
  };
}
