import type { Report } from '../machine/events.ts';
import { itemsOf } from '../machine/facts/items.ts';
import { ownChanges } from '../machine/facts/ownership.ts';
import {
  evidenceOf,
  isAtCheckpoint,
  lastExecutorAttempt,
  obstacleOf,
  publicPhase,
  rescuedItems,
  waitingFor,
} from '../machine/facts/view.ts';
import { agentOf, isExecutor, routeOf } from '../machine/state/attempt.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { IDLE_SESSION } from '../machine/state/session.ts';
import { transition } from '../machine/transition.ts';
import { describeReason, describeWarning } from '../messages/causes.ts';
import { describeStanding, nextCommand } from '../messages/next.ts';
import { ago, type Status } from '../messages/status.ts';
import { recentErrors } from '../store/error-log.ts';
import { isoTime, lastEntry } from '../store/history.ts';
import { clip } from '../text/display.ts';
import { fingerprint } from '../text/token.ts';
import { itemStatuses, titleOf } from './archive.ts';
import type { HostRecords } from './host.ts';
import { isRunOf } from './project.ts';
import { proofOfEnd } from './proof.ts';
import { reportSnapshot } from './snapshots.ts';
import { storedRuns } from './stored-runs.ts';

const MOST_OTHER_RUNS = 3;

/** The run as the host's records and the files now show it. Nothing is stored: that is left to the next hook. */
export function refreshRun(host: HostRecords, stored: Run | null): Run | null {
  const after = (
    run: Run | null,
    report: Report,
    snapshot: ReturnType<typeof reportSnapshot> | null = null,
  ): Run | null =>
    transition({ ...IDLE_SESSION, run }, { ...report, at: Date.now(), token: '', audible: true, snapshot }).session.run;
  const proof = proofOfEnd(host, stored);
  const run = after(stored, proof?.type === 'worker_gone' ? proof : { type: 'tick' });
  if (!run || !isAtCheckpoint(run) || !run.project || run.files.base === null) return run;
  const snapshot = reportSnapshot(host.home, run.project, run.files, run.files.root ?? run.project);
  return 'fault' in snapshot ? run : after(run, { type: 'snapshot_taken' }, snapshot);
}

function lastErrorOf(run: Run): string | null {
  const reason = isActive(run) || run.phase === 'due' ? run.attempts.at(-1)?.reason : obstacleOf(run);
  return reason && reason.kind !== 'done'
    ? describeReason(
        reason,
        run.phase !== 'planning' && run.attempts.at(-1)?.role === 'executor' ? 'executor' : 'planner',
      )
    : null;
}

export function statusOf(host: HostRecords, session: string | null, run: Run | null): Status {
  const live = isActive(run) ? run.attempt : null;
  const attempt = run && run.phase !== 'planning' && !isAtCheckpoint(run) ? lastExecutorAttempt(run) : null;
  const executor = attempt?.executor ?? run?.executor;
  const { evidence = null, warning = null } = run ? evidenceOf(run) : {};
  const last = lastEntry(host.home, session);
  const open =
    run && run.phase !== 'planning'
      ? itemsOf(run).filter(
          ({ ticked, number, state }) => state !== 'skipped' && (!ticked || rescuedItems(run).includes(number)),
        )
      : [];
  return {
    phase: run ? publicPhase(run, Date.now()) : 'idle',
    summary: describeStanding(run),
    host: host.name,
    session_id: session,
    task: run?.task ?? null,
    route: attempt ? routeOf(attempt) : null,
    planner: run?.planner.model ?? null,
    model_requested: executor?.model ?? null,
    model_seen: attempt?.model_seen ?? null,
    effort_requested: executor?.effort ?? null,
    effort_applied: live !== null && isExecutor(live) && live.effort !== null && live.executor.effort !== null,
    evidence,
    warning: warning && describeWarning(warning),
    attempt: attempt?.attempt_number ?? 0,
    token_fingerprint: live && fingerprint(live.token),
    agent_id: attempt ? agentOf(attempt) : null,
    started_at: run && isoTime(run.created_at),
    last_event_at: run && isoTime(run.last_event_at),
    remaining: open.map(({ number, text, check, state }) => ({
      number,
      text,
      check,
      check_passed: state === 'passed',
    })),
    items: run ? itemStatuses(run) : [],
    changed_files: run ? ownChanges(run.files) : [],
    waiting_for: waitingFor(run),
    last_error: run && lastErrorOf(run),
    hook_error: recentErrors(host.home).find((error) => error.session === session)?.message ?? null,
    next: `${host.prefix}${nextCommand(run)}`,
    last_run: last && {
      outcome: last.outcome,
      evidence: last.evidence,
      warning: last.warning,
      route: last.route,
      models_seen: last.models_seen,
      ended_at: last.ended_at,
      items: last.items,
      changed_files: last.changed_files,
      review: last.review,
      reworks: last.reworks,
    },
  };
}

/** A line for each unfinished run of this project in another session. */
export function runsElsewhere(host: HostRecords, own: string, project: string): string[] {
  const others = storedRuns(host.home).filter(({ session, run }) => session !== own && isRunOf(run, project));
  return others.slice(0, MOST_OTHER_RUNS).map(({ session, run }) => {
    const facts = [publicPhase(run, Date.now()), ago(isoTime(run.last_event_at))].join(', ');
    return `Unfinished in another session: "${clip(titleOf(run), 40)}" (${facts}). To go on: ${host.resumeCommand} ${clip(session)}`;
  });
}
