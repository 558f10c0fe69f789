// Gathers what `pw-status` and `prewalk status` show. Nothing here changes the stored run.

import type { Report } from '../machine/events.ts';
import type { SnapshotReport } from '../machine/facts/files.ts';
import { itemsOf } from '../machine/facts/items.ts';
import { ownChanges } from '../machine/facts/ownership.ts';
import {
  evidenceOf,
  isAtCheckpoint,
  lastExecutorAttempt,
  publicPhase,
  rescuedItems,
  waitingFor,
  whyStopped,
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

/** Returns the run as the host's logs and the files now show it. Storing that is left to the next hook. */
export function refreshRun(host: HostRecords, stored: Run | null): Run | null {
  const applyEvent = (run: Run | null, report: Report, snapshot: SnapshotReport | null = null): Run | null =>
    transition({ ...IDLE_SESSION, run }, { ...report, at: Date.now(), token: '', audible: true, snapshot }).session.run;
  const proof = proofOfEnd(host, stored);
  const run = applyEvent(stored, proof?.type === 'worker_gone' ? proof : { type: 'tick' });
  if (!run || !isAtCheckpoint(run) || !run.project || run.files.base === null) return run;
  const snapshot = reportSnapshot(host.home, run.project, run.files, run.files.root ?? run.project);
  return 'fault' in snapshot ? run : applyEvent(run, { type: 'snapshot_taken' }, snapshot);
}

function lastErrorOf(run: Run): string | null {
  const reason = isActive(run) || run.phase === 'due' ? run.attempts.at(-1)?.reason : whyStopped(run);
  if (!reason || reason.kind === 'done') return null;
  const wasExecutor = run.phase !== 'planning' && run.attempts.at(-1)?.role === 'executor';
  return describeReason(reason, wasExecutor ? 'executor' : 'planner');
}

/** Lists the items that the plan did not tick off or that needed a rescue, unless the user skipped them. */
function remainingItems(run: Run): Status['remaining'] {
  if (run.phase === 'planning') return [];
  return itemsOf(run)
    .filter(({ ticked, number, state }) => state !== 'skipped' && (!ticked || rescuedItems(run).includes(number)))
    .map(({ number, text, check, state }) => ({ number, text, check, check_passed: state === 'passed' }));
}

export function statusOf(host: HostRecords, session: string | null, run: Run | null): Status {
  const live = isActive(run) ? run.attempt : null;
  const attempt = run && run.phase !== 'planning' && !isAtCheckpoint(run) ? lastExecutorAttempt(run) : null;
  const executor = attempt?.executor ?? run?.executor;
  const { evidence = null, warning = null } = run ? evidenceOf(run) : {};
  const last = lastEntry(host.home, session);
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
    remaining: run ? remainingItems(run) : [],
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

/** Returns a line for each unfinished run of this project in another session. */
export function runsElsewhere(host: HostRecords, own: string, project: string): string[] {
  const others = storedRuns(host.home).filter(({ session, run }) => session !== own && isRunOf(run, project));
  return others.slice(0, MOST_OTHER_RUNS).map(({ session, run }) => {
    const facts = [publicPhase(run, Date.now()), ago(isoTime(run.last_event_at))].join(', ');
    return `Unfinished in another session: "${clip(titleOf(run), 40)}" (${facts}). To go on: ${host.resumeCommand} ${clip(session)}`;
  });
}
