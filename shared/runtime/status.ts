import type { Report } from '../machine/events.ts';
import { itemsOf } from '../machine/items.ts';
import { ownChanges } from '../machine/ownership.ts';
import { isActive, type Run } from '../machine/run.ts';
import { IDLE_SESSION } from '../machine/session.ts';
import { agentOf, isExecutor, routeOf } from '../machine/shift.ts';
import { transition } from '../machine/transition.ts';
import {
  evidenceOf,
  isAtCheckpoint,
  lastExecutorShift,
  obstacleOf,
  publicPhase,
  rescuedItems,
  waitingFor,
} from '../machine/view.ts';
import { describeDoubt, describeReason } from '../messages/causes.ts';
import { nextCommand, standing } from '../messages/next.ts';
import { ago, type Status } from '../messages/status.ts';
import { recentErrors } from '../store/error-log.ts';
import { isoTime, lastEntry } from '../store/history.ts';
import { clip } from '../text/display.ts';
import { fingerprint } from '../text/token.ts';
import { itemStatuses, titleOf } from './archive.ts';
import type { HostRecords } from './host.ts';
import { takeLook } from './looks.ts';
import { isRunOf } from './project.ts';
import { proofOfEnd } from './proof.ts';
import { storedRuns } from './stored-runs.ts';

const MOST_OTHER_RUNS = 3;

/** The run as the host's records and the files now show it. Nothing is stored: that is left to the next hook. */
export function asItStands(host: HostRecords, stored: Run | null): Run | null {
  const after = (run: Run | null, report: Report, look: ReturnType<typeof takeLook> | null = null): Run | null =>
    transition({ ...IDLE_SESSION, run }, { ...report, at: Date.now(), token: '', audible: true, look }).session.run;
  const proof = proofOfEnd(host, stored);
  const run = after(stored, proof?.type === 'worker_gone' ? proof : { type: 'tick' });
  if (!run || !isAtCheckpoint(run) || !run.project || run.files.base === null) return run;
  const look = takeLook(host.home, run.project, run.files, run.files.root ?? run.project);
  return 'fault' in look ? run : after(run, { type: 'glance' }, look);
}

function lastErrorOf(run: Run): string | null {
  const reason = isActive(run) || run.phase === 'due' ? run.shifts.at(-1)?.reason : obstacleOf(run);
  return reason && reason.kind !== 'done'
    ? describeReason(
        reason,
        run.phase !== 'planning' && run.shifts.at(-1)?.role === 'executor' ? 'executor' : 'planner',
      )
    : null;
}

export function statusOf(host: HostRecords, session: string | null, run: Run | null): Status {
  const live = isActive(run) ? run.shift : null;
  const shift = run && run.phase !== 'planning' && !isAtCheckpoint(run) ? lastExecutorShift(run) : null;
  const executor = shift?.executor ?? run?.executor;
  const { evidence = null, doubt = null } = run ? evidenceOf(run) : {};
  const last = lastEntry(host.home, session);
  const open =
    run && run.phase !== 'planning'
      ? itemsOf(run).filter(
          ({ ticked, number, state }) => state !== 'skipped' && (!ticked || rescuedItems(run).includes(number)),
        )
      : [];
  return {
    phase: run ? publicPhase(run, Date.now()) : 'idle',
    summary: standing(run),
    host: host.name,
    session_id: session,
    task: run?.task ?? null,
    route: shift ? routeOf(shift) : null,
    planner: run?.planner.model ?? null,
    model_requested: executor?.model ?? null,
    model_seen: shift?.model_seen ?? null,
    effort_requested: executor?.effort ?? null,
    effort_applied: live !== null && isExecutor(live) && live.effort !== null && live.executor.effort !== null,
    evidence,
    warning: doubt && describeDoubt(doubt),
    attempt: shift?.attempt ?? 0,
    token_fingerprint: live && fingerprint(live.token),
    agent_id: shift ? agentOf(shift) : null,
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
