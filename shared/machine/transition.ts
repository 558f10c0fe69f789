// The machine's one entry: the rules that concern a whole session, around those for its run.

import { MAX_HELD_NOTICES } from '../limits.ts';
import { arm } from './arming.ts';
import { autoMode, awaitsWatch, onIdleReport, planWatched, switched, watchInPlaceOf } from './automatic.ts';
import type { Effect, Step } from './effects.ts';
import { answer, deny, instruct, notify, step } from './effects.ts';
import { abandon } from './ending.ts';
import type { Event, EventOf } from './events.ts';
import { isOwed, isStandIn, loanAfter } from './loan.ts';
import { besideWaitingRun } from './missed.ts';
import { ownModel } from './own-model.ts';
import { onRunEvent, proposed } from './phases.ts';
import { proposalIn, proposalInCall } from './plans.ts';
import type { Session, SessionStep } from './session.ts';
import { routeOf } from './shift.ts';
import { launchRequested, shiftStarted } from './starting.ts';
import { isAtWork, lastExecutorShift } from './view.ts';
import { isAnotherJob, turnOver } from './waiting.ts';

const ofRun = (session: Session, { run, effects }: Step): SessionStep => ({
  session: { ...session, run, watch: run ? null : session.watch },
  effects,
});

const only = (session: Session, ...effects: Effect[]): SessionStep => ({ session, effects });

function planCalled(session: Session, event: EventOf<'plan_called'>): SessionStep {
  const { run, watch } = session;
  const proposal = proposalInCall(event, run?.config.max_todos);
  if (Array.isArray(proposal)) return only(session, deny({ kind: 'bad_plan', faults: proposal }));
  const taken = run && isAtWork(run, event.agent) && proposed(run, proposal, true);
  const next = taken
    ? ofRun(session, taken)
    : watch && event.agent === null && planWatched(session, watch, proposal, event);
  return next
    ? only(next.session, instruct({ kind: 'plan_noted' }), ...next.effects)
    : only(session, instruct({ kind: 'plan_ignored' }));
}

/** In automatic mode, a plan for another job takes the place of a run that waits. */
function replacement(session: Session, event: Event): SessionStep | null {
  const { run } = session;
  if (run?.phase !== 'waiting' || run.talk.kind !== 'answering' || autoMode(session) === 'off') return null;
  if (!('agent' in event) || event.agent !== null) return null;
  const text = event.type === 'said' ? event.text : event.type === 'stopped' ? event.message : '';
  const proposal = event.type === 'plan_called' ? proposalInCall(event) : proposalIn(text, '');
  if (!proposal || Array.isArray(proposal) || !isAnotherJob(run, proposal)) return null;
  const next = decide({ ...session, run: null, watch: watchInPlaceOf(run, run.talk) }, { ...event, look: null });
  return only(next.session, ...abandon(turnOver(run, event.at), notify({ kind: 'replaced' })).effects, ...next.effects);
}

/** A run belongs to the turns that made it, and so do a plan that is being watched and the standing instruction. */
function rewound(session: Session, since: number): SessionStep {
  const { run, watch, auto } = session;
  const left = watch && { ...watch, plan: null, instructed: watch.instructed && (auto?.told_at ?? 0) <= since };
  const next = ofRun(
    { ...session, watch: left },
    run && run.created_at > since ? abandon(run, notify({ kind: 'rewound' })) : step(run),
  );
  return only(next.session, ...next.effects, { type: 'follow_rewind', since });
}

function decide(session: Session, event: Event): SessionStep {
  const { run, receipt } = session;
  const replaced = replacement(session, event);
  if (replaced) return replaced;
  switch (event.type) {
    case 'arm':
      return ofRun(session, arm(run, { ...event, planner: ownModel(session.loan, event.planner) }));
    case 'set_auto': {
      const next = switched(session, event.mode, true);
      const told = answer({ kind: 'auto', mode: event.mode });
      return awaitsWatch(next) ? only(next, told, { type: 'consider_auto' }) : only(next, told);
    }
    case 'session_started':
      return only(session.auto?.typed ? session : switched(session, event.auto, false));
    case 'receipt_settled':
      return only({ ...session, receipt: event.staysOpen && receipt ? { ...receipt, shown: true } : null });
    case 'rewound':
      return rewound(session, event.since);
    case 'run_arrived':
      return ofRun(session, step(run ?? event.run, notify({ kind: 'standing' })));
    case 'run_left':
      return ofRun(session, step(null, notify({ kind: 'moved', to: event.to })));
    case 'plan_called':
      return planCalled(session, event);
    case 'launch_requested':
      return ofRun(session, launchRequested(run, event));
    case 'shift_started':
      return ofRun(session, shiftStarted(run, event));
    case 'model_seen':
      if (isStandIn(session, event.model)) return only(session);
      break;
    case 'tick':
      if (awaitsWatch(session) && event.beforePrompt) return only(session, { type: 'consider_auto' });
  }
  if (run) {
    const isAutomatic = autoMode(session) !== 'off';
    const next = onRunEvent(run, event, isAutomatic);
    return ofRun(session, isAutomatic ? besideWaitingRun(run, next, event) : next);
  }
  if (event.type === 'off' || event.type === 'reconcile')
    return only(session, answer({ kind: event.type === 'off' ? 'standing' : 'no_executor' }));
  if (event.type === 'go' || event.type === 'resume' || event.type === 'revise')
    return only(session, answer({ kind: 'not_now', command: `pw-${event.type}` }));
  return onIdleReport(session, event);
}

/** When a run has ended, its cost has yet to be told, and the model has to hear that its instructions no longer hold. */
function afterEnding({ session, effects }: SessionStep): SessionStep {
  const ending = effects.findLast((effect) => effect.type === 'archive')?.ending;
  const prompts_due = session.prompts_due.filter(({ kind }) => kind !== 'cancel' || !session.run);
  if (!ending || session.run || session.watch) return only({ ...session, prompts_due }, ...effects);
  // An executor's brief cancels them, but only in the conversation that it was given in.
  const last = lastExecutorShift(ending.run);
  const isCancelled = ending.summary.outcome === 'complete' && last !== undefined && routeOf(last) !== 'spawn';
  if (!isCancelled) prompts_due.push({ kind: 'cancel' });
  return only({ ...session, prompts_due, receipt: { id: ending.run.id, shown: false } }, ...effects);
}

/** Notices wait until the user can see them, and prompts until the root has a turn. */
function delivered({ session, effects }: SessionStep, event: Event): SessionStep {
  if (!event.audible) {
    const held = effects.flatMap((effect) => (effect.type === 'notify' ? [effect.notice] : []));
    const outbox = [...session.outbox, ...held].slice(-MAX_HELD_NOTICES);
    return { session: { ...session, outbox }, effects: effects.filter(({ type }) => type !== 'notify') };
  }
  const isPrompt = event.type === 'user_prompt';
  if (!isPrompt && event.type !== 'root_free' && !(event.type === 'tick' && event.beforePrompt))
    return { session, effects };
  const due = session.prompts_due.filter(({ kind }) => isPrompt || (kind === 'text' && event.type === 'root_free'));
  const prompts_due = session.prompts_due.filter((prompt) => !due.includes(prompt));
  return {
    session: { ...session, outbox: [], prompts_due },
    effects: [...session.outbox.map(notify), ...due.map(instruct), ...effects],
  };
}

function receiptEffects({ session, effects }: SessionStep, event: Event): Effect[] {
  if (!session.receipt) return [];
  const userHasSpoken = event.type === 'off' || (event.type === 'tick' && event.beforePrompt === true);
  const isOver = event.type === 'root_free' && !effects.some(({ type }) => type === 'instruct');
  return userHasSpoken || isOver ? [{ type: 'settle_receipt', userHasSpoken }] : [];
}

/** The whole lifecycle. Pure: the time, the tokens and every fact about the host and the files arrive in the event. */
export function transition(before: Session, event: Event): SessionStep {
  const next = delivered(afterEnding(decide(before, event)), event);
  const session = { ...next.session, loan: loanAfter(before.loan, next.session.run, event) };
  // A failure keeps the debt, so the next event tries again.
  const restore: Effect[] = isOwed(session) ? [{ type: 'restore' }] : [];
  return { session, effects: [...restore, ...next.effects, ...receiptEffects(next, event)] };
}
