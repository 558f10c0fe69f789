// The machine's entry point. Start reading at `transition`, at the end of this file: it takes a session and an event,
// and returns the next session with the effects for the runtime to carry out.
//
// This file holds the rules that concern a whole session, such as queued messages and the receipt. The events of a run go
// on to phases.ts, and those of automatic mode to automatic.ts.

import { MAX_HELD_NOTICES } from '../limits.ts';
import type { Proposal } from '../plan/read.ts';
import { armRun } from './arming.ts';
import {
  autoMode,
  considerPlan,
  dropUnbegunRun,
  followTurn,
  isUnbegun,
  needsSetUp,
  onAutoConsidered,
  onAutoFailed,
  SET_UP,
  switchMode,
} from './automatic.ts';
import { answer, deny, type Ending, instruct, notify, type Prompt, type Step, step } from './effects.ts';
import { abandonRun } from './ending.ts';
import type { Event, EventOf } from './events.ts';
import { proposalIn, proposalInCall } from './facts/plans.ts';
import { withSnapshot } from './facts/snapshots.ts';
import { isAtWork, isUnread } from './facts/view.ts';
import { onLaunchRequested } from './handoff.ts';
import { holdText, interceptStop, releaseHeldText } from './held-text.ts';
import { onRunEvent, takePlan } from './phases.ts';
import { launchOf } from './state/attempt.ts';
import { isActive, type Run } from './state/run.ts';
import { type Session, type SessionStep, sessionStep } from './state/session.ts';
import { cutOffAfterDenials, stopLeftoverAgent } from './stopping.ts';
import { endAnsweringTurn, isAnotherJob } from './waiting.ts';

const withRun = (session: Session, { run, effects }: Step): SessionStep => sessionStep({ ...session, run }, ...effects);

/** Applies one more rule, and keeps the effects of both. */
function andThen({ session, effects }: SessionStep, rule: (session: Session) => SessionStep): SessionStep {
  const next = rule(session);
  return sessionStep(next.session, ...effects, ...next.effects);
}

/** Abandons a waiting run if the user has moved on to another job in automatic mode. Returns null if they have not. */
function replaceWaitingRun(session: Session, proposal: Proposal | null, at: number): SessionStep | null {
  const { run, turn } = session;
  if (!turn || run?.phase !== 'waiting' || run.talk.kind !== 'answering' || !run.talk.words) return null;
  if (!proposal || proposal.written.startsNow || !isAnotherJob(run, proposal)) return null;
  return withRun(session, abandonRun(endAnsweringTurn(run, at), notify({ kind: 'replaced' })));
}

/** Answers a call of the plan tool. The plan goes to the run, or in automatic mode it may start one. */
function onPlanCalled(before: Session, event: EventOf<'plan_called'>): SessionStep {
  const proposal = proposalInCall(event, before.run?.config.max_todos);
  if (Array.isArray(proposal)) return sessionStep(before, deny({ kind: 'bad_plan', faults: proposal }));
  const isRoots = event.agent === null;
  const replaced = isRoots && replaceWaitingRun(before, proposal, event.at);
  if (replaced) return andThen(replaced, (next) => considerPlan(next, proposal));
  // A second plan before the first edit replaces the first one's run, so that it is priced afresh.
  const session = isRoots && isUnbegun(before.run) ? { ...before, run: null } : before;
  const { run, turn } = session;
  if (!run && turn && isRoots) return considerPlan(session, proposal);
  const next = run && isAtWork(run, event.agent) && takePlan(run, proposal);
  return next
    ? sessionStep({ ...session, run: next }, instruct({ kind: 'plan_noted' }))
    : sessionStep(session, instruct({ kind: 'plan_ignored' }));
}

/** Forgets whatever came from the turns that the user has rewound: a run, a plan and the standing instruction. */
function onRewound(session: Session, since: number): SessionStep {
  const { run, turn, auto } = session;
  const left = turn && { ...turn, earlier_plan: null, instructed: turn.instructed && (auto?.told_at ?? 0) <= since };
  const next = run && run.created_at > since ? abandonRun(run, notify({ kind: 'rewound' })) : step(run);
  return withRun({ ...session, turn: left }, step(next.run, ...next.effects, { type: 'follow_rewind', since }));
}

/** Queues a prompt that tells the model of an undo, because it still remembers the files as they were. */
function rememberUndo(session: Session, { restored: files = [], redo = false }: EventOf<'undone'>): Session {
  const prompt: Prompt = { kind: 'undone', files, redo };
  return files.length > 0 ? { ...session, prompts_due: [...session.prompts_due, prompt] } : session;
}

const endsRootsTurn = (event: Event): event is EventOf<'stopped' | 'broke_off'> =>
  (event.type === 'stopped' || event.type === 'broke_off') && event.agent === null;

function onCommandWithNoRun(session: Session, { type }: Event): SessionStep {
  if (type === 'off') return sessionStep(session, answer({ kind: 'standing' }));
  if (type === 'reconcile') return sessionStep(session, answer({ kind: 'no_executor' }));
  const needsRun = type === 'go' || type === 'resume' || type === 'revise';
  return needsRun ? sessionStep(session, answer({ kind: 'not_now', command: `pw-${type}` })) : sessionStep(session);
}

/** Passes an event to the run, unless the end of the root's turn drops or replaces that run in automatic mode. */
function decideForRun(session: Session, stored: Run, event: Event): SessionStep {
  const { logged } = event;
  if (logged && !isUnread(stored, logged)) return sessionStep(session);
  const run = logged ? { ...stored, read_until: { ...stored.read_until, [logged.key]: logged.at } } : stored;
  if (endsRootsTurn(event)) {
    const { run: seen } = withSnapshot(run, event);
    if (isUnbegun(seen)) return sessionStep(dropUnbegunRun(session, seen));
    const proposal = event.type === 'stopped' ? proposalIn(event.message, event.cwd) : null;
    const replaced = replaceWaitingRun(session, proposal, event.at);
    if (replaced) return replaced;
  }
  const next = withRun(session, onRunEvent(run, event, autoMode(session) !== 'off'));
  const { turn } = next.session;
  // A turn that has worked on a run must not be counted as a job that stayed on the planner.
  const isOnRun = isActive(run) || (run.phase === 'planning' && !isUnbegun(run));
  return turn && isOnRun ? { ...next, session: { ...next.session, turn: { ...turn, counted: true } } } : next;
}

/** Finds the rule for an event and applies it. */
function decide(session: Session, event: Event): SessionStep {
  const { run } = session;
  if (event.type === 'tool_requested' && session.stopping.some(({ agent }) => agent === event.agent))
    return sessionStep(session, deny({ kind: 'stand_down' }));
  switch (event.type) {
    case 'arm':
      return withRun(session, armRun(run, event));
    case 'set_auto': {
      const next = switchMode(session, event.mode, true);
      return sessionStep(next, answer({ kind: 'auto', mode: event.mode }), ...(needsSetUp(next) ? [SET_UP] : []));
    }
    case 'auto_considered':
      return onAutoConsidered(session, event);
    case 'auto_failed':
      return onAutoFailed(session, event.reason);
    case 'session_started':
      return sessionStep(session.auto?.typed ? session : switchMode(session, event.auto, false));
    case 'receipt_settled':
      return sessionStep({ ...session, receipt: null });
    case 'rewound':
      return onRewound(session, event.since);
    case 'run_arrived':
      return withRun(session, step(run ?? event.run, notify({ kind: 'standing' })));
    case 'run_left':
      return withRun(session, step(null, notify({ kind: 'moved', to: event.to })));
    case 'text_held':
      return holdText(session, event);
    case 'plan_called':
      return onPlanCalled(session, event);
    case 'launch_requested':
      return withRun(session, onLaunchRequested(run, event));
    case 'tick':
      return event.beforePrompt && needsSetUp(session) && !isActive(run)
        ? sessionStep(session, SET_UP)
        : sessionStep(session);
  }
  const told = event.type === 'undone' ? rememberUndo(session, event) : session;
  const next = run ? decideForRun(told, run, event) : onCommandWithNoRun(told, event);
  return andThen(next, (after) => followTurn(after, event));
}

/** Tells the user as soon as some of the run's changes can no longer be saved for undo and the review. */
function warnOfUnsavedChanges(before: Run | null, { session, effects }: SessionStep): SessionStep {
  const now = session.run?.files;
  if (!now) return { session, effects };
  const known = before?.id === session.run?.id ? before?.files : undefined;
  const paths = now.unsaved.filter((path) => !known?.unsaved.includes(path));
  const warnings = [
    now.git_missing && !known?.git_missing && notify({ kind: 'git_fails', text: now.git_fault }),
    !now.exact && !now.git_missing && (known?.exact ?? true) && notify({ kind: 'too_many_files' }),
    paths.length > 0 && notify({ kind: 'too_large', paths }),
  ];
  return sessionStep(session, ...effects, ...warnings.filter((warning) => warning !== false));
}

/** Whether this was routine work that changed no file. That ends with a report to the planner, and has no review. */
const isReport = ({ run, summary }: Ending): boolean =>
  run.routine && summary.outcome === 'complete' && summary.evidence === null;

/**
 * Follows up a run that has just ended. It opens the receipt, and queues a prompt that tells the model that the run's
 * instructions no longer hold. A new run takes that prompt out of the queue again.
 */
function closeRun({ session, effects }: SessionStep): SessionStep {
  const ending = effects.findLast((effect) => effect.type === 'archive')?.ending;
  const prompts_due = session.prompts_due.filter(({ kind }) => kind !== 'cancel' || !session.run);
  const givesWay = effects.some((effect) => effect.type === 'notify' && effect.notice.kind === 'replaced');
  if (!ending || session.run || givesWay) return sessionStep({ ...session, prompts_due }, ...effects);
  const { run, summary } = ending;
  prompts_due.push(isReport(ending) ? { kind: 'report', text: run.last_words } : { kind: 'cancel' });
  const wakesPlanner = summary.outcome === 'complete' && isActive(run) && launchOf(run.attempt)?.kind === 'call';
  const receipt = { id: run.id, awaits_planner: isReport(ending) || wakesPlanner };
  // The standing instruction is given again after `cancel`, which could be read as ending it too.
  const turn = session.turn && { ...session.turn, instructed: session.turn.instructed && isReport(ending) };
  return sessionStep({ ...session, prompts_due, receipt, turn }, ...effects);
}

/** Holds notices back until the user can see them, and releases queued prompts once the root can be told. */
function deliverQueuedMessages({ session, effects }: SessionStep, event: Event): SessionStep {
  if (!event.audible) {
    const held = effects.flatMap((effect) => (effect.type === 'notify' ? [effect.notice] : []));
    const outbox = [...session.outbox, ...held].slice(-MAX_HELD_NOTICES);
    return sessionStep({ ...session, outbox }, ...effects.filter(({ type }) => type !== 'notify'));
  }
  const isPrompt = event.type === 'user_prompt';
  const isFree = event.type === 'root_free';
  if (!isPrompt && !isFree && !(event.type === 'tick' && event.beforePrompt)) return { session, effects };
  const due = session.prompts_due.filter(({ kind }) => isPrompt || (isFree && (kind === 'text' || kind === 'report')));
  const prompts_due = session.prompts_due.filter((prompt) => !due.includes(prompt));
  return sessionStep(
    { ...session, outbox: [], prompts_due },
    ...session.outbox.map(notify),
    ...due.map(instruct),
    ...effects,
  );
}

/** Asks for the receipt once the last request of the run's turn has been made, or when the user speaks again. */
function settleReceipt({ session, effects }: SessionStep, event: Event): SessionStep {
  const { receipt, prompts_due } = session;
  if (!receipt) return { session, effects };
  if (receipt.awaits_planner && endsRootsTurn(event) && !prompts_due.some(({ kind }) => kind === 'report'))
    return sessionStep({ ...session, receipt: { ...receipt, awaits_planner: false } }, ...effects);
  const userHasSpoken = event.type === 'off' || (event.type === 'tick' && event.beforePrompt === true);
  const isOver =
    event.type === 'root_free' && !receipt.awaits_planner && !effects.some(({ type }) => type === 'instruct');
  if (!userHasSpoken && !isOver) return { session, effects };
  return sessionStep(session, ...effects, { type: 'settle_receipt', userHasSpoken });
}

/** Discards the outcome of a provisional stop, unless it gives the model or the host more to do. */
function limitProvisionalStop(before: Session, { session, effects }: SessionStep): SessionStep {
  const { run } = session;
  if (run?.phase === 'checking') return sessionStep({ ...session, run: { ...run, provisional: true } }, ...effects);
  const asksForMore = effects.some(({ type }) => type === 'instruct' || type === 'run_checks');
  return asksForMore ? { session, effects } : sessionStep(before);
}

/**
 * Applies one event to a session. It is pure: the time, the tokens and every fact about the host and the files come in
 * the event, and all that has to be done goes out as effects.
 */
export function transition(before: Session, reported: Event): SessionStep {
  const intercepted = interceptStop(before, reported);
  if ('step' in intercepted) return intercepted.step;
  const { event } = intercepted;
  let next = decide(before, event);
  // These rules apply whatever the event was, and each builds on the one before.
  if (event.type === 'stopped' && event.provisional) next = limitProvisionalStop(before, next);
  next = stopLeftoverAgent(before.run, next, event);
  next = cutOffAfterDenials(next, event);
  next = releaseHeldText(next, event);
  next = warnOfUnsavedChanges(before.run, next);
  next = closeRun(next);
  next = deliverQueuedMessages(next, event);
  return settleReceipt(next, event);
}
