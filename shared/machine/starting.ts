// From the decision to start a shift to the moment its model is at work.

import { MAX_REMEMBERED_WORDS, MAX_REMINDERS } from '../limits.ts';
import { answersAs, matchModel } from '../models.ts';
import { clip } from '../text/display.ts';
import { judge } from './checking.ts';
import type { Notice, Obstacle, Step } from './effects.ts';
import { answer, deny, instruct, notify, step } from './effects.ts';
import { endShift } from './ending.ts';
import type { EventOf, Moment } from './events.ts';
import { keptPathOf } from './kept-paths.ts';
import { withLog } from './observing.ts';
import { hasLostCache } from './review.ts';
import type { Offer, RouteChoice } from './routes.ts';
import { chooseRoute, obstacleTo } from './routes.ts';
import type { ActiveRun, DueRun, Run, RunCommon, WaitingRun, WorkingRun } from './run.ts';
import { commonOf, inWaiting, inWorking, isActive, withWork } from './run.ts';
import type { ExecutorOrder, ExecutorShift, Order, PlannerOrder, Shift } from './shift.ts';
import { FRESH_WORK, isExecutor, launchOf, NEW_ATTEMPT, routeOf } from './shift.ts';
import { isDismissed, lastExecutorShift } from './view.ts';
import { asWaiting } from './waiting.ts';

type Request = Moment & { offer: Offer; project: string | null };
type StartingRun = ActiveRun & { phase: 'starting' };

/** A fork has to leave room for the work. */
const FULLEST_FORK = 0.8;

export const withWords = <R extends RunCommon>(run: R, words: string | null): R =>
  words ? { ...run, words: [...run.words, words].slice(-MAX_REMEMBERED_WORDS) } : run;

function starting(run: RunCommon, shift: Shift): StartingRun {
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

function begun(run: ActiveRun, at: number, agent: string | null = null): WorkingRun {
  const shift = { ...run.shift, started_at: run.shift.started_at ?? at };
  const bound = isExecutor(shift) && 'agent' in shift.launch ? { ...shift, launch: { ...shift.launch, agent } } : shift;
  return inWorking({ ...run, shift: bound, last_event_at: at });
}

function plannerShift(run: RunCommon, order: PlannerOrder, moment: Moment, alone = false): Shift {
  const basics = basicsOf(run, order, moment);
  return order.role === 'reviewer' ? { ...order, ...basics, alone, model_seen: null } : { ...order, ...basics };
}

/** For a planner that has the root's turn already, or needs none. */
export const plannerAtWork = (run: RunCommon, order: PlannerOrder, moment: Moment, alone = false): WorkingRun =>
  begun(starting(run, plannerShift(run, order, moment, alone)), moment.at);

/**
 * The planner works in the root conversation. Straight after a swap it needs its model back, and so a turn of its own.
 * A review is not worth paying for the conversation again.
 */
export function startPlanner(run: Run, order: PlannerOrder, moment: Moment): Step {
  const { cache, at } = moment;
  if (order.role === 'finisher' && order.on_trial) return judge(plannerAtWork(run, order, moment), null, [], at);
  if (order.role === 'reviewer' && cache && run.planner.model !== null && hasLostCache(run, cache, at))
    return step(plannerAtWork(run, order, moment, true), { type: 'ask_alone', earlier: null });
  const last = run.shifts.at(-1);
  const swaps = moment.type === 'root_free' && last !== undefined && launchOf(last)?.kind === 'swap';
  const next = starting(run, plannerShift(run, order, moment));
  return step(next, { type: 'begin', token: moment.token, model: null, swaps, words: order.words });
}

function routeFor(run: Run, order: ExecutorOrder, offer: Offer): RouteChoice {
  const last = run.shifts.findLast((shift) => isExecutor(shift) && shift.executor.model === offer.executor.model);
  // A host that has refused to start this executor as a subagent will do so again.
  const refusal = last?.reason.kind === 'launch_refused' && last.reason.text;
  const offered = refusal ? { ...offer, spawn: { unavailable: refusal, direct: offer.spawn.direct } } : offer;
  const usual = chooseRoute(run.config, offered);
  // After a switch by hand the session is on the executor already.
  if (staysOnExecutor(run, order)) return chooseRoute({ ...run.config, handoff_mode: 'manual-model' }, offered);
  const outgrowsFork = usual.direct && (run.context_tokens ?? 0) > (offer.contextWindow ?? Infinity) * FULLEST_FORK;
  return order.packet || outgrowsFork
    ? chooseRoute({ ...run.config, executor_context: 'packet', handoff_mode: 'spawn' }, offered)
    : usual;
}

const staysOnExecutor = (run: Run, { continues }: ExecutorOrder): boolean =>
  continues && lastExecutorShift(run)?.launch.kind === 'manual-model';

function handedOff(run: Run, order: ExecutorOrder, choice: RouteChoice, request: Request): StartingRun {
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
  const files = { ...run.files, handoff: run.files.handoff ?? run.files.last };
  return starting({ ...run, project, files, handed_off_at: run.handed_off_at ?? at }, shift);
}

export const refuseHandoff = (run: Run, obstacle: Obstacle): Step =>
  step(run.phase === 'due' ? asWaiting(run) : run, answer({ kind: 'no_handoff', obstacle }));

export function handoffObstacle(run: Run, { project, offer }: Pick<Request, 'project' | 'offer'>): Obstacle | null {
  const path = keptPathOf(run);
  if (path !== null) return { kind: 'kept_by_rule', path };
  return project === null ? { kind: 'other_project' } : obstacleTo(run.config, offer);
}

export function startExecutor(run: Run, order: ExecutorOrder, request: Request): Step {
  const { offer, token, at } = request;
  const obstacle = handoffObstacle(run, request);
  if (obstacle) return refuseHandoff(run, obstacle);
  const choice = routeFor(run, order, offer);
  const next = handedOff(run, order, choice, request);
  const notice: Notice = { kind: 'handing_off', choice, warnings: offer.warnings, token };
  if (staysOnExecutor(run, order)) return step(begun(next, at), instruct({ kind: 'brief' }));
  if (choice.route === 'manual-model') return step(next, answer(notice));
  if (choice.direct) return step(next, { type: 'start_agent' }, notify(notice));
  if (choice.route === 'spawn')
    return step(next, { type: 'request_launch', attempt: next.shift.attempt, token }, notify(notice));
  const model = { model: offer.executor.model, effort: lastExecutorShift(next)?.effort ?? null };
  return step(next, { type: 'begin', token, model, swaps: true, words: order.words }, notify(notice));
}

/** The root can be prompted. An executor's shift needs the host's offer first. */
export function startDue(run: DueRun, moment: Moment): Step {
  const { next } = run;
  return next.role === 'executor'
    ? step(run, { type: 'prepare', executor: next.executor ?? run.executor })
    : startPlanner(run, next, moment);
}

/** The run as it was before a shift that never began, and the order for that shift. */
function withdrawn(run: ActiveRun, { words, packet, continues }: ExecutorShift): [WaitingRun, ExecutorOrder] {
  const before = inWaiting({ ...run, words: words ? run.words.slice(0, -1) : run.words }, { kind: 'not_launched' });
  return [before, { ...NEW_ATTEMPT, words, packet, continues }];
}

/** The host took back its offer: the same shift goes on by the next route. */
export function reroute(run: Run, event: EventOf<'route_refused'>): Step {
  if (run.phase !== 'starting' || !isExecutor(run.shift) || run.shift.token !== event.shiftToken) return step(run);
  const taken = { unavailable: clip(event.reason), direct: event.offer.spawn.direct };
  // Where a subagent comes first, a swap is tried only once that has been ruled out.
  const offer: Offer = { ...event.offer, ...(taken.direct && { spawn: taken }), [routeOf(run.shift)]: taken };
  return startExecutor(...withdrawn(run, run.shift), { ...event, offer });
}

/** Where the host does not say which model is selected, the first answer is checked instead. */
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
  const [from, order] = isActive(run) && isExecutor(run.shift) ? withdrawn(run, run.shift) : [run, NEW_ATTEMPT];
  const request = { ...event, offer: { ...event.offer, executor } };
  const next = handedOff(
    from,
    order,
    chooseRoute({ ...run.config, handoff_mode: 'manual-model' }, request.offer),
    request,
  );
  return step(begun(next, event.at), notify({ kind: 'resumed', model: executor.model }), instruct({ kind: 'brief' }));
}

/** The launch that the planner has been asked to make with a call of its own. */
export function callOf(run: Run | null): (ExecutorShift['launch'] & { kind: 'call' }) | null {
  const launch = isActive(run) ? launchOf(run.shift) : null;
  return launch?.kind === 'call' ? launch : null;
}

export const isLaunched = (run: Run): boolean =>
  callOf(run) !== null && (run.phase !== 'starting' || callOf(run)?.accepted === true);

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
  return step(agent ? begun(accepted, at, agent) : accepted);
}

/** Whether the turn or the subagent that has started is the shift's own. */
function carriesShift(run: ActiveRun, { shiftToken, agent }: EventOf<'shift_started'>): boolean {
  const launch = launchOf(run.shift);
  const { token } = run.shift;
  if (launch?.kind === 'call')
    return (
      agent !== null &&
      launch.call !== null &&
      (shiftToken ?? token) === token &&
      (launch.agent ?? agent) === agent &&
      !isDismissed(run, agent)
    );
  return (
    run.phase === 'starting' &&
    shiftToken === token &&
    launch?.kind !== 'manual-model' &&
    (agent !== null) === (launch?.kind === 'direct')
  );
}

export function shiftStarted(run: Run | null, event: EventOf<'shift_started'>): Step {
  const { agent, turn, log, at } = event;
  if (!isActive(run) || !carriesShift(run, event))
    return agent === null ? step(run, answer({ kind: 'handoff_gone' })) : step(run);
  const started = withLog(begun({ ...run, shift: { ...run.shift, turn_id: turn, log } }, at, agent), log);
  // A subagent of the adapter's own had its brief as its prompt.
  return launchOf(run.shift)?.kind === 'direct' ? step(started) : step(started, instruct({ kind: 'brief' }));
}

/** The root has stopped while it owes the call that starts the executor. */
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
