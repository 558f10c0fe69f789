import { describeOutcome } from './cost/costed-run.ts';
import { progressOf } from './evidence/verdicts.ts';
import { nextCommand, standing } from './machine/next.ts';
import { type Evidence, isActive, type Run } from './machine/run.ts';
import type { Route } from './machine/settings.ts';
import { aged } from './machine/transition.ts';
import { describeModel } from './models.ts';
import type { HostRecords } from './runtime/host.ts';
import { recentErrors } from './store/error-log.ts';
import { type HistoryEntry, isoTime, lastEntry } from './store/history.ts';
import { clip, duration, lines } from './text/display.ts';
import { fingerprint } from './text/token.ts';

export interface Status {
  phase: Run['phase'] | 'idle';
  summary: string;
  host: string;
  session_id: string | null;
  task: string | null;
  route: Route | null;
  planner: string | null;
  model_requested: string | null;
  model_seen: string | null;
  effort_requested: string | null;
  effort_applied: boolean;
  evidence: Evidence | null;
  warning: string | null;
  attempt: number;
  token_fingerprint: string | null;
  agent_id: string | null;
  started_at: string | null;
  last_event_at: string | null;
  /** The items that were open at the checkpoint. */
  remaining: { number: number; text: string; check: string; check_passed: boolean }[];
  last_error: string | null;
  hook_error: string | null;
  next: string;
  last_run: Pick<HistoryEntry, 'outcome' | 'evidence' | 'warning' | 'route' | 'models_seen' | 'ended_at'> | null;
}

export function statusOf(host: HostRecords, session: string | null, stored: Run | null): Status {
  const run = aged(stored, Date.now());
  const attempt = isActive(run) ? run.attempt : null;
  const latest = attempt ?? (run?.phase === 'incomplete' ? run.past_attempts.at(-1) : null);
  const checkpoint = run && run.phase !== 'planning' ? run.checkpoint : null;
  const progress = run && checkpoint ? progressOf(checkpoint, run.observations) : [];
  const last = lastEntry(host.home, session);
  return {
    phase: run?.phase ?? 'idle',
    summary: standing(run),
    host: host.name,
    session_id: session,
    task: run?.task ?? null,
    route: latest?.route ?? null,
    planner: run?.planner.model ?? null,
    model_requested: run?.settings.executor.model ?? null,
    model_seen: latest?.model_seen ?? null,
    effort_requested: run?.settings.executor.effort ?? null,
    effort_applied: attempt?.effort_applied ?? false,
    evidence: checkpoint?.evidence ?? null,
    warning: checkpoint?.warning ?? null,
    attempt: latest?.number ?? 0,
    token_fingerprint: attempt && fingerprint(attempt.token),
    agent_id: latest?.agent_id ?? null,
    started_at: run && isoTime(run.created_at),
    last_event_at: run && isoTime(run.last_event_at),
    remaining: progress.map(({ number, task, passed }) => ({
      number,
      text: task.text,
      check: task.check,
      check_passed: passed,
    })),
    last_error: run?.last_error ?? null,
    hook_error: recentErrors(host.home).find((error) => error.session === session)?.message ?? null,
    next: `${host.prefix}${nextCommand(run)}`,
    last_run: last && {
      outcome: last.outcome,
      evidence: last.evidence,
      warning: last.warning,
      route: last.route,
      models_seen: last.models_seen,
      ended_at: last.ended_at,
    },
  };
}

const ago = (time: string | null): string => `${duration(Date.now() - Date.parse(time ?? ''))} ago`;
const explained = (result: string, warning: string | null): string => (warning ? `${result} (${warning})` : result);

function runLines(status: Status): (string | false | null)[] {
  const { route, model_seen, token_fingerprint, agent_id } = status;
  const effort = status.effort_applied || !token_fingerprint ? status.effort_requested : null;
  const executor = describeModel({ model: status.model_requested, effort });
  const attempt = [
    `${route}, attempt ${status.attempt}`,
    token_fingerprint && `token ${token_fingerprint}`,
    agent_id && `agent ${agent_id}`,
  ];
  return [
    status.task && `Task:      ${clip(status.task, 80)}`,
    `Planner:   ${status.planner ?? 'not seen yet'}, in ${status.host}`,
    `Executor:  ${executor} asked for, ${model_seen ?? 'none'} seen`,
    route && `Route:     ${attempt.filter(Boolean).join(', ')}`,
    status.evidence && `Evidence:  ${explained(status.evidence, status.warning)}`,
    `Times:     armed ${ago(status.started_at)}, last active ${ago(status.last_event_at)}`,
    ...status.remaining.map(
      ({ number, text, check_passed }) =>
        `  ${number}. [${check_passed ? 'x' : ' '}] ${clip(text, 70)}${check_passed ? ' (check passed)' : ''}`,
    ),
    status.last_error && `Last error: ${status.last_error}`,
  ];
}

export function renderStatus(status: Status): string {
  const last = status.last_run;
  const lastRun = last && [explained(describeOutcome(last), last.warning), ...last.models_seen, ago(last.ended_at)];
  return lines(
    `${status.phase}. ${status.summary}`,
    ...(status.phase === 'idle' ? [lastRun && `Last run: ${lastRun.join(', ')}`] : runLines(status)),
    status.hook_error && `Hook error: ${status.hook_error}`,
    `Next: ${status.next}`,
  );
}
