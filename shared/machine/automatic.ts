// Automatic mode. It gives the planner a standing instruction to plan large jobs, and starts a run when a plan arrives:
// in `planning`, or in `due` for routine work. From then on the run follows the usual rules.
//
// Until there is a plan it stores nothing of the user's, and only counts the large jobs that stay on the planner.

import { readMarkers } from '../plan/markers.ts';
import { isDocument, isNamedIn } from '../plan/named-files.ts';
import { isNearMiss, type Proposal } from '../plan/read.ts';
import { armingObstacle, createRun } from './arming.ts';
import { type Effect, instruct, type Notice, notify, type Obstacle, type Prompt } from './effects.ts';
import type { Event, EventOf, PricedJob } from './events.ts';
import { hasFirstEdit, itemsOf, namesFiles } from './facts/items.ts';
import { keptPathOf } from './facts/kept-paths.ts';
import { ownChanges } from './facts/ownership.ts';
import { checkDefects, isWorthAHandoff, lengthDefects, proposalIn, withPlan } from './facts/plans.ts';
import { chooseRoute } from './facts/routes.ts';
import { firstFiles, mayWrite } from './facts/snapshots.ts';
import { stopAtFirstEdit } from './planning.ts';
import { NEW_ATTEMPT } from './state/attempt.ts';
import { inDue, type PlanningRun, type Run } from './state/run.ts';
import { type Session, type SessionStep, sessionStep, type Turn } from './state/session.ts';
import type { AutoMode, StayReason } from './state/settings.ts';

const FILES_FOR_A_REMINDER = 2;
const FILES_OF_A_LARGE_JOB = 3;

const NEW_TURN = { changed: 0, stays_for: 'no_plan', reminded: false, counted: false } as const;

export const autoMode = ({ auto }: Session): AutoMode => auto?.mode ?? 'off';

const withTurn = (session: Session, change: Partial<Turn>): Session => ({
  ...session,
  turn: session.turn && { ...session.turn, ...change },
});

/**
 * Sets the mode. `typed` marks the user's own choice for this session, which beats the presets. Turning the mode off
 * queues a prompt that withdraws the standing instruction, if a model has had it.
 */
export function switchMode(session: Session, mode: AutoMode, typed: boolean): Session {
  const prompts_due = session.prompts_due.filter(({ kind }) => kind !== 'standing_off');
  // A withdrawal that is still queued means that the model has the instruction, from an unknown time.
  const wasWithdrawing = prompts_due.length < session.prompts_due.length;
  const told_at = session.auto?.told_at ?? (wasWithdrawing ? 0 : null);
  const turn = mode === autoMode(session) ? session.turn : null;
  if (mode !== 'off') return { ...session, auto: { mode, typed, told_at }, turn, prompts_due };
  return {
    ...session,
    auto: typed ? { mode, typed, told_at: null } : null,
    turn: null,
    prompts_due: told_at === null ? prompts_due : [...prompts_due, { kind: 'standing_off' }],
  };
}

/** Whether the mode is on, and has yet to find out whether it can work in this session. */
export const needsSetUp = (session: Session): boolean => autoMode(session) !== 'off' && !session.turn;

export const SET_UP: Effect = { type: 'consider_auto', proposal: null, task: null };

const turnModeOff = (session: Session, obstacle: Obstacle, ...effects: Effect[]): SessionStep =>
  sessionStep(switchMode(session, 'off', true), notify({ kind: 'auto_unusable', obstacle }), ...effects);

/** Has the runtime price a plan that has arrived with no run. It answers with `auto_considered`. */
export const considerPlan = (session: Session, proposal: Proposal, task: string | null = null): SessionStep =>
  sessionStep(withTurn(session, { earlier_plan: null }), { type: 'consider_auto', proposal, task });

/** Whether an automatic run has a plan but no edit yet. It is dropped silently if its turn ends like that. */
export const isUnbegun = (run: Run | null): run is PlanningRun =>
  run?.phase === 'planning' &&
  run.origin === 'auto' &&
  run.handed_off_at === null &&
  !run.revising &&
  !hasFirstEdit(run);

function createAutomaticRun(
  session: Session,
  turn: Turn,
  job: PricedJob,
  event: EventOf<'auto_considered'>,
): PlanningRun {
  const config = { ...event.config, fast: autoMode(session) === 'on' };
  const planner = { ...event.planner, model: turn.model ?? event.planner.model };
  const routine = job.proposal.written.startsNow;
  // A plan may come after the first edits of its turn, which then belong to the job.
  const files = firstFiles(event, !routine);
  const blank = createRun({ ...event, config, planner }, job.task, turn.started_at);
  const facts = { files, files_read: job.read, edits: ownChanges(files).length, context_tokens: turn.context_tokens };
  return withPlan({ ...blank, ...facts, origin: 'auto', routine, last_event_at: event.at }, job.proposal);
}

/**
 * Says why the planner keeps this job, and what the user is told of that. Returns null if the job can be handed off.
 */
function whyKept(run: PlanningRun, turn: Turn, job: PricedJob): { reason: StayReason; notice: Notice | null } | null {
  const path = keptPathOf(run);
  if (path !== null) return { reason: 'kept_by_rule', notice: { kind: 'kept_by_rule', path } };
  const isTooSmall = run.routine ? turn.delegates_to === null : !isWorthAHandoff(run.plan);
  if (isTooSmall) return { reason: 'would_not_pay', notice: null };
  if (run.files.fault !== null) return { reason: 'would_not_pay', notice: { kind: 'kept', why: run.files.fault } };
  if (job.keptBecause === null) return null;
  return { reason: 'would_not_pay', notice: run.routine ? null : { kind: 'kept', why: job.keptBecause } };
}

/**
 * What the planner is told about its plan. A plan from an earlier turn gets no reply. One that came in a message has
 * ended the planner's turn, so the reply has to tell it to begin.
 */
function repliesToPlan({ proposal }: PricedJob, prompt: Prompt): Effect[] {
  if (proposal.isEarlier) return [];
  if (!proposal.text) return [instruct(prompt)];
  return [instruct({ kind: prompt.kind === 'plan_noted' ? 'start_now' : 'plan_declined' })];
}

function startRun(session: Session, turn: Turn, job: PricedJob, event: EventOf<'auto_considered'>): SessionStep {
  const run = createAutomaticRun(session, turn, job, event);
  const kept = whyKept(run, turn, job);
  if (kept) {
    const told = [...(kept.notice ? [notify(kept.notice)] : []), ...repliesToPlan(job, { kind: 'plan_declined' })];
    return sessionStep(withTurn(session, { stays_for: kept.reason }), ...told);
  }
  const defects = lengthDefects(run);
  if (defects.length > 0) return sessionStep(session, ...repliesToPlan(job, { kind: 'rejected', defects }));
  if (run.routine)
    return sessionStep({ ...session, run: inDue(run, NEW_ATTEMPT) }, ...repliesToPlan(job, { kind: 'routine_noted' }));
  return sessionStep({ ...session, run: stopAtFirstEdit(run) }, ...repliesToPlan(job, { kind: 'plan_noted' }));
}

/**
 * Sets the mode up for this session, or turns it off if it cannot work here. With a priced plan, it may start a run.
 */
export function onAutoConsidered(before: Session, event: EventOf<'auto_considered'>): SessionStep {
  const { job, config, support, planner, at } = event;
  const mode = autoMode(before);
  if (mode === 'off') return sessionStep(before);
  const needsUser = chooseRoute(config, support).route !== 'spawn';
  const obstacle = armingObstacle(event) ?? (needsUser ? ({ kind: 'needs_user' } as const) : null);
  if (obstacle) return turnModeOff(before, obstacle, ...(job ? repliesToPlan(job, { kind: 'plan_declined' }) : []));
  const delegates_to = mode === 'on' && config.delegate && event.routinePays ? support.executor.model : null;
  const firstTurn = {
    started_at: at,
    instructed: false,
    model: planner.model,
    context_tokens: null,
    earlier_plan: null,
  };
  const turn: Turn = { ...(before.turn ?? { ...firstTurn, ...NEW_TURN }), delegates_to };
  const session = { ...before, turn };
  return job && !session.run ? startRun(session, turn, job, event) : sessionStep(session);
}

export const onAutoFailed = (session: Session, text: string): SessionStep =>
  turnModeOff(session, { kind: 'host', text });

function giveStandingInstruction(session: Session, at: number): SessionStep {
  const { turn, auto, run } = session;
  if (!turn || !auto || turn.instructed || (run && run.phase !== 'waiting')) return sessionStep(session);
  return sessionStep(
    withTurn({ ...session, auto: { ...auto, told_at: at } }, { instructed: true }),
    instruct({ kind: 'standing', allowsRoutine: turn.delegates_to !== null }),
  );
}

/** Counts the turn that has ended, if it changed enough files to be a large job and was not handed off. */
function countStayedJob(session: Session): SessionStep {
  const { turn } = session;
  if (!turn || turn.counted || turn.changed < FILES_OF_A_LARGE_JOB) return sessionStep(session);
  return sessionStep(withTurn(session, { counted: true }), { type: 'count_stayed', reason: turn.stays_for });
}

/** Whether the root is doing something that is no part of a run, and may turn out to be a large job. */
function isOutsideRun({ run }: Session): boolean {
  if (!run) return true;
  return run.phase === 'waiting' && run.talk.kind === 'answering' && !run.talk.edited && !run.talk.replanned;
}

/** Asks the planner for a plan, once in a turn, unless its job has been found too small to pay. */
function remindToPlan(session: Session, prompt: Prompt): SessionStep {
  const { turn } = session;
  if (!turn || turn.reminded || turn.stays_for !== 'no_plan') return sessionStep(session);
  return sessionStep(withTurn(session, { reminded: true }), instruct(prompt));
}

function keepForLater(session: Session, proposal: Proposal, task: string | null): Session {
  const earlier_plan = namesFiles(proposal.written.items) ? { proposal: { ...proposal, isEarlier: true }, task } : null;
  return withTurn(session, { earlier_plan });
}

/** Drops a run whose turn has ended before its first edit. The user may yet agree to its plan, so that is kept. */
export function dropUnbegunRun(session: Session, run: PlanningRun): Session {
  const written = { items: itemsOf(run), notes: run.plan?.notes ?? '', packet: null, excuse: null, startsNow: false };
  return keepForLater({ ...session, run: null }, { written, text: '', cwd: run.plan?.folder ?? '' }, run.task);
}

/** Begins an earlier plan when one of its files is edited. An edit to other code shows that the user has moved on. */
function followEarlierPlan(
  session: Session,
  { proposal, task }: NonNullable<Turn['earlier_plan']>,
  wrote: string[],
): SessionStep {
  if (wrote.some((path) => proposal.written.items.some(({ text }) => isNamedIn(text, path))))
    return considerPlan(session, proposal, task);
  return sessionStep(wrote.every(isDocument) ? session : withTurn(session, { earlier_plan: null }));
}

/**
 * Reads a plan from the turn's last message, where a planner with no plan tool puts it. With PREWALK_GO the plan is
 * priced at once, and without that it is kept in case the user agrees to it.
 */
function readLastMessage(session: Session, { message, cwd, planMode }: EventOf<'stopped'>): SessionStep {
  const proposal = proposalIn(message, cwd);
  const hasPlan = proposal !== null && proposal.written.items.length > 0;
  const defects = proposal ? checkDefects(proposal.written) : [];
  if (!readMarkers(message).go || planMode)
    return countStayedJob(hasPlan && defects.length === 0 ? keepForLater(session, proposal, null) : session);
  if (defects.length > 0) return remindToPlan(session, { kind: 'rejected', defects });
  if (hasPlan) return considerPlan(session, proposal);
  return isNearMiss(message) ? remindToPlan(session, { kind: 'plan_form' }) : countStayedJob(session);
}

/** Keeps track of the user's turn for automatic mode. It runs after the rules of any run have seen the event. */
export function followTurn(session: Session, event: Event): SessionStep {
  const { turn, run } = session;
  const unchanged = sessionStep(session);
  if (!turn) return unchanged;
  if (event.type === 'user_prompt') {
    const ended = countStayedJob(session);
    const fresh = withTurn(ended.session, { ...NEW_TURN, started_at: event.at });
    const next = event.readOnly ? sessionStep(fresh) : giveStandingInstruction(fresh, event.at);
    return sessionStep(next.session, ...ended.effects, ...next.effects);
  }
  if (event.type === 'changes_counted') {
    const counted = withTurn(session, { changed: Math.max(turn.changed, event.files) });
    return event.files >= FILES_FOR_A_REMINDER ? remindToPlan(counted, { kind: 'plan_missing' }) : sessionStep(counted);
  }
  if (!('agent' in event) || event.agent !== null) return unchanged;
  switch (event.type) {
    case 'request_finished':
      return sessionStep(
        withTurn(session, { context_tokens: event.contextTokens, ...(!run && { model: event.model }) }),
      );
    case 'compacted':
      return sessionStep(withTurn(session, { instructed: false, context_tokens: null }));
    case 'context_reopened':
      return giveStandingInstruction(session, event.at);
    case 'plan_written_elsewhere': {
      const prompt: Prompt = { kind: 'restate_plan', source: event.source };
      if (run) return unchanged;
      return event.source === 'plan_mode' ? sessionStep(session, instruct(prompt)) : remindToPlan(session, prompt);
    }
    case 'tool_requested':
      return !run && turn.earlier_plan ? followEarlierPlan(session, turn.earlier_plan, event.wrote) : unchanged;
    case 'tool_finished': {
      const counts = isOutsideRun(session) && mayWrite(event) && !turn.counted && turn.changed < FILES_OF_A_LARGE_JOB;
      return counts ? sessionStep(session, { type: 'count_changes', since: turn.started_at }) : unchanged;
    }
    case 'stopped':
      return run || turn.counted ? countStayedJob(session) : readLastMessage(session, event);
    case 'broke_off':
      return countStayedJob(session);
    default:
      return unchanged;
  }
}
