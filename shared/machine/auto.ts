// Automatic mode: switching it, and turning a watched plan into a run.
import { armed, armingObstacle } from './arming.ts';
import { answer, type Effect, instruct, notify, type Obstacle } from './effects.ts';
import type { Event, EventOf } from './events.ts';
import { newWatch } from './fresh.ts';
import { chooseRoute } from './routes.ts';
import type { PlanningRun } from './run.ts';
import type { Session, SessionStep, Watch } from './session.ts';
import type { AutoMode } from './settings.ts';
import { handoffPoint } from './view.ts';
import { onWatchedReport, watching } from './watching.ts';

export const autoMode = ({ auto }: Session): AutoMode => auto?.mode ?? 'off';

function switched(session: Session, mode: AutoMode, typed: boolean): Session {
  const unsaid = session.unsaid.filter(({ kind }) => kind !== 'standing_off');
  const told = session.auto?.told === true || unsaid.length < session.unsaid.length;
  if (mode !== 'off') return { ...session, auto: { mode, typed, told }, unsaid };
  const auto = typed ? { mode, typed, told: false } : null;
  return { ...session, auto, watch: null, unsaid: told ? [...unsaid, { kind: 'standing_off' }] : unsaid };
}

export function setAuto(session: Session, mode: AutoMode): SessionStep {
  const next = switched(session, mode, true);
  const probe: Effect[] = mode === 'off' || next.run || next.watch ? [] : [{ type: 'consider_auto' }];
  return { session: next, effects: [answer({ kind: 'auto', mode }), ...probe] };
}

/** The presets decide, unless the user has typed a choice for this session. */
export const startedWith = (session: Session, mode: AutoMode): Session =>
  session.auto?.typed ? session : switched(session, mode, false);

function unusable(session: Session, obstacle: Obstacle): SessionStep {
  const notice = { kind: 'auto_unusable', obstacle } as const;
  return { session: switched(session, 'off', true), effects: [notify(notice)] };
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
  if (!watch) return watching(session, newWatch(event.planner, event.at));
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
  return watch ? onWatchedReport(session, watch, event) : unchanged;
}

/** Whether automatic mode has to be set up before the user's next prompt is heard. */
export const awaitsWatch = (session: Session): boolean => autoMode(session) !== 'off' && !session.run && !session.watch;
