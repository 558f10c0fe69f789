// The handoff: from the decision to start a model's work to the moment at which it is working.

import { MAX_REMEMBERED_WORDS, MAX_REMINDERS } from '../limits.ts';
import { answersAs, matchModel } from '../models.ts';
import { judge } from './checking.ts';
import type { Notice, Obstacle, Step } from './effects.ts';
import { adding, answer, deny, instruct, notify, step } from './effects.ts';
import { endShift } from './ending.ts';
import type { EventOf, Moment, Prepared } from './events.ts';
import { plannerHasDoneAll } from './items.ts';
import { keptPathOf } from './kept-paths.ts';
import { limitFor } from './limits.ts';
import { withLog } from './observing.ts';
import type { Offer, RouteChoice } from './routes.ts';
import { BY_HAND, chooseRoute, needsOtherServer, ON_OTHER_SERVER } from './routes.ts';
import type { ActiveRun, DueRun, Run, RunCommon, WorkingRun } from './run.ts';
import { asWaiting, commonOf, inWaiting, inWorking, isActive, withWork } from './run.ts';
import type { Settings } from './settings.ts';
import type { ExecutorOrder, ExecutorShift, Order, PlannerOrder, Shift } from './shift.ts';
import { FRESH_WORK, isExecutor, launchOf, NEW_ATTEMPT } from './shift.ts';
import { filesAtHandoff } from './snapshots.ts';
import { callOf, hasPlanner, isDismissed, isOnOtherServer, lastExecutorShift } from './view.ts';

type Request = Moment & Prepared;
type StartingRun = ActiveRun & { phase: 'starting' };

/** A fork has to leave this much of the executor's window for the work. Past that, the executor gets the packet. */
const FULLEST_FORK = 0.8;

export const PLANNER_FINISHES: PlannerOrder = { role: 'finisher', words: null, on_trial: false };

export const withWords = <R extends RunCommon>(run: R, words: string | null): R =>
  words ? { ...run, words: [...run.words, words].slice(-MAX_REMEMBERED_WORDS) } : run;

function inStarting(run: RunCommon, shift: Shift): StartingRun {
  // The user may have lifted a refusal since.
  const results = run.results.filter(({ status }) => status !== 'refused');
  const common = { ...commonOf(withWords(run, shift.words)), results, last_event_at: shift.requested_at };
  return { ...common, phase: 'starting', shift, work: FRESH_WORK };
}

function basicsOf({ shifts }: RunCommon, order: Order, { at, token }: Moment): Omit<Shift, keyof Order> {
  const { attempt: last = 0, host_pid = null } = shifts.at(-1) ?? {};
  const attempt = order.role === 'executor' && (!order.continues || last === 0) ? last + 1 : last;
  return { attempt, token, host_pid, requested_at: at, started_at: null, turn_id: null, log: null };
}

function beginWork(run: ActiveRun, at: number, agent: string | null = null): WorkingRun {
  const shift = { ...run.shift, started_at: run.shift.started_at ?? at };
  const bound = isExecutor(shift) && 'agent' in shift.launch ? { ...shift, launch: { ...shift.launch, agent } } : shift;
  return inWorking({ ...run, shift: bound, last_event_at: at });
}

/** The planner works in the user's own conversation, so it needs no launch. */
export function plannerAtWork(run: RunCommon, order: PlannerOrder, moment: Moment): WorkingRun {
  const basics = basicsOf(run, order, moment);
  const shift = order.role === 'reviewer' ? { ...order, ...basics, model_seen: null } : { ...order, ...basics };
  return beginWork(inStarting(run, shift), moment.at);
}

export function startPlanner(run: RunCommon, order: PlannerOrder, moment: Moment): Step {
  // No model has just stopped, so the host has no response to add checks to.
  const working = plannerAtWork({ ...run, shell: { ...run.shell, runner: null } }, order, moment);
  return order.role === 'finisher' && order.on_trial
    ? judge(working, moment.at)
    : step(working, instruct({ kind: 'brief' }));
}

/** Why no route at all can run this executor. */
export function obstacleTo(settings: Settings, offer: Offer): Obstacle | null {
  if (needsOtherServer(settings, offer) && !offer.canCopyConversation)
    return { kind: 'other_server', preset: settings.preset };
  if (offer.refusal) return { kind: 'host', text: offer.refusal, alternative: offer.alternative };
  const needsSubagent = settings.handoff_mode !== 'manual-model' && !needsOtherServer(settings, offer);
  return offer.forbidden && needsSubagent ? { kind: 'forbidden', text: offer.forbidden } : null;
}

export function handoffObstacle(run: Run, { project, offer }: Prepared): Obstacle | null {
  const path = keptPathOf(run);
  if (path !== null) return { kind: 'kept_by_rule', path };
  return project === null ? { kind: 'other_project' } : obstacleTo(run.config, offer);
}

export const refuseHandoff = (run: Run, obstacle: Obstacle): Step =>
  step(run.phase === 'due' ? asWaiting(run) : run, answer({ kind: 'no_handoff', obstacle }));

/** After a switch by hand, the session is on the executor already. */
const staysOnExecutor = (run: Run, { continues }: ExecutorOrder): boolean =>
  continues && lastExecutorShift(run)?.launch.kind === 'manual-model';

function routeFor(run: Run, order: ExecutorOrder, offer: Offer): RouteChoice {
  if (staysOnExecutor(run, order)) return BY_HAND;
  const last = run.shifts.findLast((shift) => isExecutor(shift) && shift.executor.model === offer.executor.model);
  // A host that has refused the planner's call for this executor will do so again.
  const refusal = last && launchOf(last)?.kind === 'call' && last.reason.kind === 'launch_refused' && last.reason.text;
  const offered = refusal ? { ...offer, spawn: { unavailable: refusal } } : offer;
  const usual = chooseRoute(run.config, offered);
  const outgrowsFork = usual.direct && (run.context_tokens ?? 0) > (offer.contextWindow ?? Infinity) * FULLEST_FORK;
  return order.packet || outgrowsFork
    ? chooseRoute({ ...run.config, executor_context: 'packet', handoff_mode: 'spawn' }, offered)
    : usual;
}

function handOff(run: RunCommon, order: ExecutorOrder, choice: RouteChoice, request: Request): StartingRun {
  const { offer, at, project } = request;
  const subagent = choice.direct
    ? ({ kind: 'direct', agent: null } as const)
    : ({ kind: 'call', agent: null, call: null, accepted: false } as const);
  const shift: ExecutorShift = {
    ...order,
    ...basicsOf(run, order, request),
    executor: offer.executor,
    launch: choice.route === 'spawn' ? subagent : { kind: choice.route },
    context: choice.context,
    effort: choice.appliesEffort ? (offer.executor.effort ?? offer.defaultEffort) : null,
    window: offer.contextWindow,
    host_pid: offer.hostPid,
    model_seen: null,
    alternative: offer.alternative,
  };
  const files = run.files.handoff === null ? filesAtHandoff(run.files) : run.files;
  return inStarting({ ...run, project, files, handed_off_at: run.handed_off_at ?? at }, shift);
}

export function startExecutor(run: Run, order: ExecutorOrder, request: Request): Step {
  const { offer, token, at } = request;
  const obstacle = handoffObstacle(run, request);
  if (obstacle?.kind === 'forbidden' && hasPlanner(run)) {
    const finishing = startPlanner(run, { ...PLANNER_FINISHES, words: order.words }, request);
    return adding(finishing, notify({ kind: 'kept', why: obstacle.text }));
  }
  if (obstacle) return refuseHandoff(run, obstacle);
  const choice = routeFor(run, order, offer);
  const next = handOff(run, order, choice, request);
  const notice: Notice = { kind: 'handing_off', choice, warnings: offer.warnings, token };
  if (staysOnExecutor(run, order)) return step(beginWork(next, at), instruct({ kind: 'brief' }));
  if (choice.route !== 'spawn') return step(next, answer(notice));
  if (choice.direct) return step(next, { type: 'start_agent' }, notify(notice));
  return step(next, { type: 'request_launch', attempt: next.shift.attempt, token }, notify(notice));
}

/** Starts the work that is due, now that the root can be prompted. For the executor, the host is first asked what it can do. */
export function startDue(run: DueRun, moment: Moment): Step {
  const { next } = run;
  const limit = limitFor(run, next.role);
  if (limit)
    return step(
      inWaiting(run, limit, next),
      notify({ kind: 'incomplete', role: next.role, reason: limit, goesOn: false }),
    );
  if (next.role === 'executor') return step(run, { type: 'prepare', executor: next.executor ?? run.executor });
  // `prewalk run` has to take the run back to the planner's session first.
  if (moment.type === 'root_free' && isOnOtherServer(run)) return step(inWaiting(run, { kind: 'done' }, next));
  return startPlanner(run, next, moment);
}

/** The run as it was before a handoff that never began. */
function withdrawHandoff(run: ActiveRun): RunCommon {
  const common = { ...commonOf(run), words: run.shift.words ? run.words.slice(0, -1) : run.words };
  return run.shifts.length > 0 ? common : { ...common, handed_off_at: null, files: { ...run.files, handoff: null } };
}

/**
 * A planner that is asked to start the executor may still be in the middle of a batch of edits. Those are its own, and
 * if they turn out to be the whole job, there is no handoff after all.
 */
export function plannerEditedOn(before: StartingRun, edits: string[], moment: Moment): Step {
  if (edits.length === 0 || before.shifts.length > 0 || callOf(before)?.accepted) return step(before);
  const files = { ...filesAtHandoff(before.files), changed_since_handoff: false };
  const run = { ...before, files, edits: before.edits + edits.length };
  return run.plan && !run.routine && plannerHasDoneAll(run)
    ? adding(startPlanner(withdrawHandoff(run), PLANNER_FINISHES, moment), notify({ kind: 'planner_finishes' }))
    : step(run);
}

/** `pw-resume`: the root is now the executor. Where the host does not name its model, the first answer is checked instead. */
export function resumeByHand(run: Run, event: EventOf<'resume'>): Step {
  const { currentModel: model } = event;
  if (event.project === null) return refuseHandoff(run, { kind: 'other_project' });
  const path = keptPathOf(run);
  if (path !== null) return refuseHandoff(run, { kind: 'kept_by_rule', path });
  let { executor } = event.offer;
  const match = model === null ? 'same' : matchModel(executor, model, run.planner.model);
  if (model !== null && match === 'other') {
    const isPlanner = run.planner.model !== null && answersAs(run.planner.model, model);
    if (run.config.require_model_routing || isPlanner) {
      return step(run, answer({ kind: 'still_on', model, wanted: executor.model }));
    }
    executor = { model, effort: null, resolved: model };
  }
  const asked = isActive(run) && isExecutor(run.shift) ? run.shift : null;
  const { words, packet, continues } = asked ?? NEW_ATTEMPT;
  const next = handOff(
    isActive(run) ? withdrawHandoff(run) : run,
    { ...NEW_ATTEMPT, words, packet, continues },
    asked?.launch.kind === 'swap' ? ON_OTHER_SERVER : BY_HAND,
    { ...event, offer: { ...event.offer, executor } },
  );
  return step(
    beginWork(next, event.at),
    notify({ kind: 'resumed', model: executor.model }),
    instruct({ kind: 'brief' }),
  );
}

const withLaunch = (run: ActiveRun, launch: ExecutorShift['launch']): ActiveRun =>
  isExecutor(run.shift) ? { ...run, shift: { ...run.shift, launch } } : run;

/** One token starts one subagent. Every other call that claims to be the handoff is denied. */
export function launchRequested(run: Run | null, { launchToken, call, agent, at }: EventOf<'launch_requested'>): Step {
  const launch = callOf(run);
  if (!isActive(run) || !isExecutor(run.shift) || !launch || run.shift.token !== launchToken || agent !== null)
    return step(run, deny({ kind: 'bad_token' }));
  if (run.phase !== 'starting' || launch.accepted || (launch.call ?? call) !== call)
    return step(run, deny({ kind: 'already_launched' }));
  const { executor, effort, context } = run.shift;
  const next = withLaunch({ ...run, last_event_at: at }, { ...launch, call });
  return step(next, { type: 'launch', model: executor.model, effort, inherits: context === 'full' });
}

export function launchSucceeded(run: Run, { call, agent, at }: EventOf<'launch_succeeded'>): Step {
  const launch = callOf(run);
  if (run.phase !== 'starting' || launch?.call !== call || isDismissed(run, agent)) return step(run);
  const accepted = withLaunch(run, { ...launch, accepted: true });
  return step(agent ? beginWork(accepted, at, agent) : accepted);
}

/** Whether the subagent that has started is the one that this attempt's token was given to. */
function isOwnSubagent(run: ActiveRun, { shiftToken, agent }: EventOf<'shift_started'>): boolean {
  const launch = launchOf(run.shift);
  const { token } = run.shift;
  if (agent === null || isDismissed(run, agent)) return false;
  if (launch?.kind === 'direct') return run.phase === 'starting' && shiftToken === token;
  return (
    launch?.kind === 'call' &&
    launch.call !== null &&
    (shiftToken ?? token) === token &&
    (launch.agent ?? agent) === agent
  );
}

export function shiftStarted(run: Run, event: EventOf<'shift_started'>): Step {
  const { agent, turn, log, at } = event;
  if (!isActive(run) || !isOwnSubagent(run, event)) return step(run);
  const started = withLog(beginWork({ ...run, shift: { ...run.shift, turn_id: turn, log } }, at, agent), log);
  // A subagent of the adapter's own had its brief as its prompt.
  return launchOf(run.shift)?.kind === 'direct' ? step(started) : step(started, instruct({ kind: 'brief' }));
}

/** The planner has stopped without making the call that starts the executor. It is asked again, twice. */
export function stoppedBeforeLaunch(run: ActiveRun, at: number): Step {
  const { shift, work } = run;
  const launch = callOf(run);
  if (!launch || launch.accepted) return step(run);
  if (launch.call !== null) return endShift(run, { kind: 'launch_refused', text: null }, at);
  if (work.reminders >= MAX_REMINDERS) return endShift(run, { kind: 'not_launched' }, at);
  return step(withWork(run, { reminders: work.reminders + 1 }), {
    type: 'request_launch',
    attempt: shift.attempt,
    token: shift.token,
  });
}
