import { MAX_HELD_NOTICES } from '../limits.ts';
import { awaitsWatch, onIdleReport, setAuto, startedWith } from './auto.ts';
import { onCommand } from './commands.ts';
import { type Effect, instruct, notify, type Step } from './effects.ts';
import { abandonment } from './ending.ts';
import type { Event } from './events.ts';
import { homeAfter, isStillLent, restoreEffects } from './home.ts';
import { launchRequested, shiftStarted } from './launch.ts';
import { ownModel } from './own-model.ts';
import { planCalled } from './plan-call.ts';
import { onReport } from './reports.ts';
import type { Session, SessionStep } from './session.ts';
import { lastExecutorShift } from './view.ts';

const ofRun = (session: Session, { run, effects }: Step): SessionStep => ({
  session: { ...session, run, watch: run ? null : session.watch },
  effects,
});

function decide(session: Session, event: Event): SessionStep {
  const { run } = session;
  switch (event.type) {
    case 'arm':
      return ofRun(session, onCommand(run, { ...event, planner: ownModel(session.home, event.planner) }));
    case 'go':
    case 'retry':
    case 'resume':
    case 'revise':
    case 'reconcile':
    case 'off':
    case 'undone':
    case 'invoked':
      return ofRun(session, onCommand(run, event));
    case 'set_auto':
      return setAuto(session, event.mode);
    case 'session_started':
      return { session: startedWith(session, event.auto), effects: [] };
    case 'receipt_settled':
      return {
        session: {
          ...session,
          receipt: event.staysOpen && session.receipt ? { ...session.receipt, shown: true } : null,
        },
        effects: [],
      };
    case 'rewound': {
      const isLost = run !== null && run.created_at > event.since;
      const lost: Effect[] = isLost ? [{ type: 'archive', ending: abandonment(run) }, notify({ kind: 'rewound' })] : [];
      return {
        session: { ...session, run: isLost ? null : run, watch: null },
        effects: [...lost, { type: 'follow_rewind', since: event.since }],
      };
    }
    case 'run_arrived':
      return ofRun(session, { run: run ?? event.run, effects: [notify({ kind: 'standing' })] });
    case 'run_left':
      return ofRun(session, { run: null, effects: [notify({ kind: 'moved', to: event.to })] });
    case 'plan_called':
      return planCalled(session, event);
    case 'launch_requested':
      return ofRun(session, launchRequested(run, event));
    case 'shift_started':
      return ofRun(session, shiftStarted(run, event));
    case 'auto_considered':
      return run
        ? { session, effects: [] }
        : onIdleReport(session, { ...event, planner: ownModel(session.home, event.planner) });
    case 'model_seen':
      if (isStillLent(session, event.model)) return { session, effects: [] };
      break;
    case 'tick':
      if (awaitsWatch(session) && event.beforePrompt) return { session, effects: [{ type: 'consider_auto' }] };
  }
  return run ? ofRun(session, onReport(run, event)) : onIdleReport(session, event);
}

/** A run that ends leaves a receipt to settle, and instructions that nothing later has cancelled. */
function withDebts({ session, effects }: SessionStep): SessionStep {
  const ending = effects.findLast((effect) => effect.type === 'archive')?.ending;
  const unsaid = session.unsaid.filter(({ kind }) => kind !== 'cancel' || !session.run);
  if (!ending || session.run) return { session: { ...session, unsaid }, effects };
  // An executor's brief cancels them, but only in the conversation that it was given in.
  const isCancelled = ending.summary.outcome === 'complete' && lastExecutorShift(ending.run)?.route !== 'spawn';
  const cancel = isCancelled ? [] : [{ kind: 'cancel' } as const];
  return {
    session: { ...session, unsaid: [...unsaid, ...cancel], receipt: { id: ending.run.id, shown: false } },
    effects,
  };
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
  const due = session.unsaid.filter(({ kind }) => isPrompt || (kind === 'text' && event.type === 'root_free'));
  const unsaid = session.unsaid.filter((prompt) => !due.includes(prompt));
  return {
    session: { ...session, outbox: [], unsaid },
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
  const next = delivered(withDebts(decide(before, event)), event);
  const session = { ...next.session, home: homeAfter(before.home, next.session.run, event) };
  return { session, effects: [...restoreEffects(session), ...next.effects, ...receiptEffects(next, event)] };
}
