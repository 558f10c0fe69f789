// Automatic mode, in a turn with no run: looks out for a plan followed by an edit.
import { isLockFile } from '../plan/lock-files.ts';
import { readMarkers } from '../plan/markers.ts';
import { filesNamedIn } from '../plan/named-files.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { type Effect, instruct } from './effects.ts';
import type { Event, EventOf } from './events.ts';
import { afterLook, planNames } from './files.ts';
import { NO_FILES } from './fresh.ts';
import { folderFor, itemsOf, planFrom } from './items.ts';
import { authorOf, withRead } from './observing.ts';
import { isWorthAHandoff, planIn } from './planning.ts';
import { planChecks } from './results.ts';
import type { Session, SessionStep, Watch } from './session.ts';

export const watching = (session: Session, watch: Watch, ...effects: Effect[]): SessionStep => ({
  session: { ...session, watch },
  effects,
});

function instructed(session: Session, watch: Watch): SessionStep {
  if (watch.instructed) return watching(session, watch);
  const auto = session.auto && { ...session.auto, told: true };
  return watching({ ...session, auto }, { ...watch, instructed: true }, instruct({ kind: 'standing' }));
}

/** Each prompt starts the files afresh. A plan that nobody has begun may still be what the user is agreeing to. */
function prompted(session: Session, watch: Watch, { text, look, at }: EventOf<'user_prompt'>): SessionStep {
  const files = look ? afterLook({ files: NO_FILES, plan: null }, look, { by: 'user' }, at).files : NO_FILES;
  return instructed(session, {
    ...watch,
    prompt: text,
    started_at: at,
    files,
    plan_age: watch.plan_age + 1,
    kept: false,
  });
}

/** A new version of a plan keeps the task that led to the first. */
function planned(watch: Watch, written: WrittenPlan | null, text: string, cwd: string): Watch {
  if (watch.kept || !written?.items.length) return watch;
  const plan = planFrom(written, text, folderFor(written, cwd, watch.files.root), null);
  const isRevision = itemsOf(watch).some((old) => plan.items.some((item) => item.text === old.text));
  return { ...watch, task: isRevision ? watch.task : watch.prompt, plan, plan_age: 0 };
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

/** A plan that comes after an edit of this turn finds the first change made. */
export function watchedPlanCall(
  session: Session,
  before: Watch,
  written: WrittenPlan,
  { look, cwd, at }: EventOf<'plan_called'>,
): SessionStep {
  const files = look ? afterLook(before, look, { by: 'call', command: '' }, at).files : before.files;
  const watch = planned({ ...before, files }, written, '', cwd);
  const hasBegun = files.changed.some((path) => !isLockFile(path)) && isWorthAHandoff(watch.plan);
  return hasBegun ? watching(session, watch, { type: 'consider_auto' }) : watching(session, watch);
}

/** Where a plan can only arrive as a turn's last message, the planner asks to go on from there. */
function stoppedWatched(session: Session, before: Watch, { message, cwd, planMode }: EventOf<'stopped'>): SessionStep {
  const watch = planned(before, planIn(message), message, cwd);
  const goesOn = watch !== before && !planMode && readMarkers(message).go;
  return goesOn ? watching(session, watch, instruct({ kind: 'start_now' })) : watching(session, watch);
}

export function onWatchedReport(session: Session, watch: Watch, event: Event): SessionStep {
  const unchanged = watching(session, watch);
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
      return watching(session, planned(watch, planIn(event.text, event.accepted), event.text, event.cwd));
    case 'stopped':
      return stoppedWatched(session, watch, event);
    case 'model_seen':
      return watching(session, { ...watch, planner: { ...watch.planner, model: event.model } });
    case 'request_finished':
      return watching(session, { ...watch, context_tokens: event.contextTokens });
    case 'compacted':
      return watching(session, { ...watch, instructed: false, context_tokens: null });
    case 'context_reopened':
      return instructed(session, watch);
    default:
      return unchanged;
  }
}
