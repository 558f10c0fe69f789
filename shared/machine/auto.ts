// Automatic mode: with no run, watches each turn for a plan followed by an edit.
import { filesNamedIn } from '../plan/named-files.ts';
import { armed, armingObstacle } from './arming.ts';
import { answer, type Effect, instruct, notify, type Obstacle } from './effects.ts';
import type { Event, EventOf } from './events.ts';
import { afterLook, planNames } from './files.ts';
import { NO_FILES } from './fresh.ts';
import { planFrom } from './items.ts';
import { authorOf, withRead } from './observing.ts';
import { isWorthAHandoff, planIn } from './planning.ts';
import { planChecks } from './results.ts';
import { chooseRoute } from './routes.ts';
import type { PlanningRun } from './run.ts';
import type { Session, Watch } from './session.ts';
import type { AutoMode } from './settings.ts';
import { handoffPoint } from './view.ts';

export interface SessionStep {
  session: Session;
  effects: Effect[];
}

const watching = (session: Session, watch: Watch, ...effects: Effect[]): SessionStep => ({
  session: { ...session, watch },
  effects,
});

export const autoMode = ({ auto }: Session): AutoMode => auto?.mode ?? 'off';

function switched(session: Session, auto: Session['auto']): Session {
  if (auto && auto.mode !== 'off')
    return { ...session, auto, unsaid: session.unsaid.filter(({ kind }) => kind !== 'standing_off') };
  const cancel = session.watch?.instructed ? [{ kind: 'standing_off' } as const] : [];
  return { ...session, auto, watch: null, unsaid: [...session.unsaid, ...cancel] };
}

export function setAuto(session: Session, mode: AutoMode): SessionStep {
  const next = switched(session, { mode, typed: true });
  const probe: Effect[] = mode === 'off' || next.run || next.watch ? [] : [{ type: 'consider_auto' }];
  return { session: next, effects: [answer({ kind: 'auto', mode }), ...probe] };
}

/** The presets decide, unless the user has typed a choice for this session. */
export const startedWith = (session: Session, mode: AutoMode): Session =>
  session.auto?.typed ? session : switched(session, mode === 'off' ? null : { mode, typed: false });

function unusable(session: Session, obstacle: Obstacle): SessionStep {
  const notice = { kind: 'auto_unusable', obstacle } as const;
  return { session: switched(session, { mode: 'off', typed: true }), effects: [notify(notice)] };
}

/** Each prompt starts the files afresh. A plan that nobody has begun may still be what the user is agreeing to. */
function prompted(session: Session, watch: Watch, { text, look, at }: EventOf<'user_prompt'>): SessionStep {
  const files = look ? afterLook({ files: NO_FILES, plan: null }, look, { by: 'user' }, at).files : NO_FILES;
  const { plan } = watch;
  const next = {
    ...watch,
    task: plan ? watch.task : text,
    started_at: at,
    files,
    plan_age: watch.plan_age + 1,
    instructed: true,
    kept: false,
  };
  return watching(session, next, ...(watch.instructed ? [] : [instruct({ kind: 'standing' })]));
}

function planned(watch: Watch, text: string, cwd: string, accepted = false): Watch {
  const written = watch.kept ? null : planIn(text, accepted);
  return written?.items.length ? { ...watch, plan: planFrom(written, text, cwd, null), plan_age: 0 } : watch;
}

/** An edit in a later turn may have nothing to do with the plan. */
function beginsPlan({ plan, plan_age }: Watch, edits: string[]): boolean {
  if (plan_age === 0 || edits.some((path) => planNames(plan, path))) return true;
  return plan_age === 1 && !plan?.items.some(({ text }) => filesNamedIn(text).length > 0);
}

function usedTool(session: Session, before: Watch, event: EventOf<'tool_finished'>): SessionStep {
  const read = { ...before, files_read: withRead(before.files_read, event.read) };
  if (!event.look) return watching(session, read);
  const { files, plan, edits } = afterLook(before, event.look, authorOf(event, planChecks(before)), event.at);
  const watch = { ...read, files, plan };
  if (edits.length === 0 || event.agent !== null || !plan) return watching(session, watch);
  return isWorthAHandoff(plan) && beginsPlan(watch, edits)
    ? watching(session, watch, { type: 'consider_auto' })
    : watching(session, { ...watch, plan: null });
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
    stop_requested: stops,
    last_event_at: event.at,
  };
  return {
    session: { ...session, run, watch: null },
    effects: [stops ? { type: 'stop_planner' } : instruct({ kind: 'wrap_up' })],
  };
}

function considered(session: Session, event: EventOf<'auto_considered'>): SessionStep {
  const { watch } = session;
  const needsUser = chooseRoute(event.config, event.offer).route === 'manual-model';
  const obstacle = armingObstacle(event) ?? (needsUser ? ({ kind: 'needs_user' } as const) : null);
  if (obstacle) return unusable(session, obstacle);
  if (!watch) {
    const { planner, at } = event;
    return watching(session, {
      task: '',
      started_at: at,
      files: NO_FILES,
      plan: null,
      plan_age: 0,
      files_read: [],
      planner,
      context_tokens: null,
      instructed: false,
      kept: false,
    });
  }
  if (!watch.plan) return { session, effects: [] };
  if (event.keptBecause === null) return adopted(session, watch, event);
  return watching(session, { ...watch, plan: null, kept: true }, notify({ kind: 'kept', why: event.keptBecause }));
}

/** Reports that arrive while there is no run. */
export function onIdleReport(session: Session, event: Event): SessionStep {
  const { watch } = session;
  const unchanged = { session, effects: [] };
  if (autoMode(session) === 'off') return unchanged;
  if (event.type === 'auto_considered') return considered(session, event);
  if (event.type === 'auto_failed') return unusable(session, { kind: 'host', text: event.reason });
  if (!watch) return unchanged;
  if (event.type === 'user_prompt') return prompted(session, watch, event);
  if (event.type === 'tool_finished') return usedTool(session, watch, event);
  if (event.type === 'glance' && event.look) {
    return watching(session, {
      ...watch,
      files: afterLook(watch, event.look, { by: 'call', command: '' }, event.at).files,
    });
  }
  if (!('agent' in event) || event.agent !== null) return unchanged;
  switch (event.type) {
    case 'said':
      return watching(session, planned(watch, event.text, event.cwd, event.accepted));
    case 'stopped':
      return watching(session, planned(watch, event.message, event.cwd));
    case 'model_seen':
      return watching(session, { ...watch, planner: { ...watch.planner, model: event.model } });
    case 'request_finished':
      return watching(session, { ...watch, context_tokens: event.contextTokens });
    case 'compacted':
      return watching(session, { ...watch, instructed: false, context_tokens: null });
    case 'context_reopened':
      return watch.instructed
        ? unchanged
        : watching(session, { ...watch, instructed: true }, instruct({ kind: 'standing' }));
    default:
      return unchanged;
  }
}

/** Whether automatic mode has to be set up before the user's next prompt is heard. */
export const awaitsWatch = (session: Session): boolean => autoMode(session) !== 'off' && !session.run && !session.watch;
