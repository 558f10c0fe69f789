// Automatic mode: in a turn with no run it watches for a plan and an edit, and makes a run of them.

import { isLockFile } from '../plan/lock-files.ts';
import { readMarkers } from '../plan/markers.ts';
import { filesNamedIn } from '../plan/named-files.ts';
import { armed, armingObstacle } from './arming.ts';
import type { Effect, Notice, Obstacle } from './effects.ts';
import { instruct, notify } from './effects.ts';
import type { Event, EventOf } from './events.ts';
import type { Author } from './files.ts';
import { afterLook, planNames } from './files.ts';
import { itemsOf } from './items.ts';
import { keptPathIn } from './kept-paths.ts';
import { NO_FILES } from './ledger.ts';
import type { WatchStep } from './missed.ts';
import { countsFiles, filesCounted, turnCounted } from './missed.ts';
import { authorOf, doingsOf, mayWrite, withRead } from './observing.ts';
import { ownModel } from './own-model.ts';
import { ownChanges } from './ownership.ts';
import type { Proposal } from './plans.ts';
import { isWorthAHandoff, planOf, proposalIn, proposalInTodos } from './plans.ts';
import { planChecks } from './results.ts';
import { chooseRoute } from './routes.ts';
import type { PlanningRun, Run, WaitingRun } from './run.ts';
import type { Session, SessionStep, StayReason, Watch } from './session.ts';
import { NEW_TURN, newWatch, UNSEEN_FILES } from './session.ts';
import type { AutoMode } from './settings.ts';
import { handoffPoint } from './view.ts';

export const autoMode = ({ auto }: Session): AutoMode => auto?.mode ?? 'off';

const watching = (session: Session, watch: Watch, ...effects: Effect[]): SessionStep => ({
  session: { ...session, watch },
  effects,
});

/** `typed` is a choice of the user's for this session, which beats the presets. */
export function switched(session: Session, mode: AutoMode, typed: boolean): Session {
  const prompts_due = session.prompts_due.filter(({ kind }) => kind !== 'standing_off');
  const told_at = session.auto?.told_at ?? (prompts_due.length < session.prompts_due.length ? 0 : null);
  if (mode !== 'off') return { ...session, auto: { mode, typed, told_at }, prompts_due };
  const auto = typed ? { mode, typed, told_at: null } : null;
  return {
    ...session,
    auto,
    watch: null,
    prompts_due: told_at === null ? prompts_due : [...prompts_due, { kind: 'standing_off' }],
  };
}

/** Whether the mode has to be set up before the user's next prompt is heard. */
export const awaitsWatch = (session: Session): boolean => autoMode(session) !== 'off' && !session.run && !session.watch;

function unusable(session: Session, obstacle: Obstacle): SessionStep {
  return { session: switched(session, 'off', true), effects: [notify({ kind: 'auto_unusable', obstacle })] };
}

function adopted(session: Session, watch: Watch, event: EventOf<'auto_considered'>): SessionStep {
  const config = { ...event.config, fast: autoMode(session) === 'on' };
  const { task, started_at, files, plan, files_read, context_tokens } = watch;
  const planner = watch.planner.model ? { ...event.planner, model: watch.planner.model } : event.planner;
  const begun = armed({ ...event, config, planner }, task, started_at);
  const stops = handoffPoint({ ...begun, origin: 'auto' }) === 'first-edit';
  const run: PlanningRun = {
    ...begun,
    origin: 'auto',
    files,
    plan,
    files_read,
    context_tokens,
    edits: 1,
    stage: { kind: stops ? 'stopping' : 'open' },
    last_event_at: event.at,
  };
  return {
    session: { ...session, run, watch: null },
    effects: [stops ? { type: 'stop_planner' } : instruct({ kind: 'wrap_up' })],
  };
}

const withoutPlan = (watch: Watch): Watch => ({ ...watch, plan: null, task: '', files_read: [], files: UNSEEN_FILES });

const counting = (watch: Watch): Effect[] =>
  countsFiles(watch) ? [{ type: 'count_changes', since: watch.started_at }] : [];

const kept = (session: Session, watch: Watch, stays_for: StayReason, notice: Notice): SessionStep =>
  watching(session, { ...withoutPlan(watch), kept: true, stays_for }, notify(notice), ...counting(watch));

const after = (session: Session, { watch, effects }: WatchStep): SessionStep => watching(session, watch, ...effects);

function considered(session: Session, event: EventOf<'auto_considered'>): SessionStep {
  const { watch } = session;
  const needsUser = chooseRoute(event.config, event.offer).route === 'manual-model';
  const obstacle = armingObstacle(event) ?? (needsUser ? ({ kind: 'needs_user' } as const) : null);
  if (obstacle) return unusable(session, obstacle);
  if (!watch) return watching(session, newWatch(event.planner, event.at));
  if (!watch.plan) return { session, effects: [] };
  const path = keptPathIn(itemsOf(watch), event.config, watch);
  if (path !== null) return kept(session, watch, 'kept_by_rule', { kind: 'kept_by_rule', path });
  if (event.keptBecause === null) return adopted(session, watch, event);
  return kept(session, watch, 'would_not_pay', { kind: 'kept', why: event.keptBecause });
}

function instructed(session: Session, watch: Watch, at: number): SessionStep {
  if (watch.instructed) return watching(session, watch);
  const auto = session.auto && { ...session.auto, told_at: at };
  return watching({ ...session, auto }, { ...watch, instructed: true }, instruct({ kind: 'standing' }));
}

/** Each prompt starts the files afresh. A plan that nobody has begun may still be what the user is agreeing to. */
function prompted(session: Session, watch: Watch, at: number): SessionStep {
  const fresh = { ...watch, ...NEW_TURN, started_at: at, files: UNSEEN_FILES, plan_age: watch.plan_age + 1 };
  const next = instructed(session, fresh.plan ? fresh : withoutPlan(fresh), at);
  return { ...next, effects: [...turnCounted(watch).effects, ...next.effects] };
}

/** The turn in which the user's own model has planned another job, as it would have been watched. */
export function watchInPlaceOf(
  { planner, files, context_tokens }: Run,
  talk: WaitingRun['talk'] & { kind: 'answering' },
): Watch {
  const before = { ...NO_FILES, base: talk.snapshot, last: talk.snapshot, root: files.root };
  return { ...newWatch(planner, talk.since), files: before, context_tokens, instructed: true };
}

/** A new version of a plan keeps the task that led to the first. */
function planned(session: Session, watch: Watch, proposal: Proposal | null): SessionStep {
  if (watch.kept || !proposal?.written.items.length) return watching(session, watch);
  const plan = planOf(proposal, { ...watch, plan: null });
  const isRevision = itemsOf(watch).some((old) => plan.items.some((item) => item.text === old.text));
  return watching(session, { ...watch, plan, plan_age: 0 }, ...(isRevision ? [] : [{ type: 'recall_turn' } as const]));
}

/** An edit in a later turn may have nothing to do with the plan. */
function beginsPlan({ plan, plan_age }: Watch, edits: string[]): boolean {
  if (plan_age === 0 || edits.some((path) => planNames(plan, path))) return true;
  return plan_age === 1 && !plan?.items.some(({ text }) => filesNamedIn(text).length > 0);
}

/** At a first look, `edits` are what this turn has changed before it. */
function looked(watch: Watch, event: Event): { watch: Watch; edits: string[] } {
  const { look, at } = event;
  if (!look || 'fault' in look) return { watch, edits: [] };
  const author: Author = event.type === 'tool_finished' ? authorOf(event, planChecks(watch)) : { by: 'user' };
  const { files, plan, edits } = afterLook(watch, look, author, doingsOf(watch.files, event, look), at);
  const earlier = watch.files.base === null ? [...look.uncommitted, ...look.written] : [];
  const next = { ...watch, plan, files: { ...files, earlier: [...new Set([...(files.earlier ?? []), ...earlier])] } };
  return { watch: next, edits: [...edits, ...earlier.filter((path) => !isLockFile(path))] };
}

function usedTool(session: Session, before: Watch, event: EventOf<'tool_finished'>): SessionStep {
  const isRoots = event.agent === null;
  if (!before.plan) return watching(session, before, ...(isRoots && mayWrite(event) ? counting(before) : []));
  const { watch, edits } = looked({ ...before, files_read: withRead(before.files_read, event.read) }, event);
  if (edits.length === 0 || !isRoots) return watching(session, watch);
  if (!beginsPlan(watch, edits)) return watching(session, withoutPlan(watch), ...counting(watch));
  return isWorthAHandoff(watch.plan)
    ? watching(session, watch, { type: 'consider_auto' })
    : watching(session, { ...withoutPlan(watch), stays_for: 'would_not_pay' }, ...counting(watch));
}

/** A call of the plan tool that comes after an edit of this turn finds the first change made. */
export function planWatched(session: Session, before: Watch, proposal: Proposal, event: Event): SessionStep {
  const { watch } = looked(before, event);
  const next = planned(session, watch, proposal);
  const hasBegun = ownChanges(watch.files).some((path) => !isLockFile(path));
  const isDue = hasBegun && isWorthAHandoff(next.session.watch?.plan ?? null);
  return isDue ? { ...next, effects: [...next.effects, { type: 'consider_auto' }] } : next;
}

/** Reports that arrive while there is no run. */
export function onIdleReport(session: Session, event: Event): SessionStep {
  const { watch } = session;
  const unchanged = { session, effects: [] };
  if (autoMode(session) === 'off') return unchanged;
  if (event.type === 'auto_considered')
    return considered(session, { ...event, planner: ownModel(session.loan, event.planner) });
  if (event.type === 'auto_failed') return unusable(session, { kind: 'host', text: event.reason });
  if (!watch) return unchanged;
  if (event.type === 'user_prompt') return prompted(session, watch, event.at);
  if (event.type === 'tool_finished') return usedTool(session, watch, event);
  if (event.type === 'tool_requested') return watching(session, looked(watch, event).watch);
  if (event.type === 'changes_counted') return after(session, filesCounted(watch, event));
  if (event.type === 'turn_recalled')
    return watching(session, { ...watch, task: event.prompt, files_read: withRead(watch.files_read, event.read) });
  if (!('agent' in event) || event.agent !== null) return unchanged;
  switch (event.type) {
    case 'said':
      return planned(session, watch, proposalIn(event.text, event.cwd, event.accepted));
    case 'stopped': {
      const next = planned(session, watch, proposalIn(event.message, event.cwd));
      // Where a plan can only arrive as a turn's last message, the planner asks to go on from there.
      const goesOn = next.session.watch !== watch && !event.planMode && readMarkers(event.message).go;
      if (goesOn) return { ...next, effects: [...next.effects, instruct({ kind: 'start_now' })] };
      const ended = turnCounted(next.session.watch ?? watch);
      return watching(session, ended.watch, ...next.effects, ...ended.effects);
    }
    case 'broke_off':
      return after(session, turnCounted(watch));
    case 'todos_changed':
      return planned(session, watch, proposalInTodos(watch.plan, event));
    case 'model_seen':
      return watching(session, { ...watch, planner: { ...watch.planner, model: event.model } });
    case 'request_finished':
      return watching(session, { ...watch, context_tokens: event.contextTokens });
    case 'compacted':
      return watching(session, { ...watch, instructed: false, context_tokens: null });
    case 'context_reopened':
      return instructed(session, watch, event.at);
    default:
      return unchanged;
  }
}
