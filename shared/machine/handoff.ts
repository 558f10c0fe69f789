// The `due` and `starting` phases, which lead from the decision that a model is to work to its first request.
//
// A run is `due` when its next assignment is known, until the root can be prompted. From there it goes to:
//   starting   if the assignment is the executor's
//   working    if it is the planner's, which needs no launch
//   waiting    if a limit or an obstacle is in the way, or the user interrupts
//
// A run is `starting` from when the executor is asked for until it has begun. From there it goes to:
//   working    once the subagent has started, or the user has switched model and typed `pw-resume`
//   waiting    if the launch fails, or back to `due` if a fallback executor or the planner can take over

import { MAX_REMEMBERED_WORDS, MAX_REMINDERS } from '../limits.ts';
import { answersAs, matchModel } from '../models.ts';
import { judgeDoneClaim } from './checking.ts';
import { addEffects, answer, deny, instruct, type Notice, notify, type Obstacle, type Step, step } from './effects.ts';
import { endAttempt } from './ending.ts';
import type { EventOf, Moment, Prepared } from './events.ts';
import { plannerHasDoneAll } from './facts/items.ts';
import { keptPathOf } from './facts/kept-paths.ts';
import { withLog } from './facts/observing.ts';
import type { HostSupport, RouteChoice } from './facts/routes.ts';
import { BY_HAND, chooseRoute, needsOtherServer, ON_OTHER_SERVER } from './facts/routes.ts';
import { filesAtHandoff } from './facts/snapshots.ts';
import { hasPlanner, isDismissed, isOnOtherServer, lastExecutorAttempt, plannersLaunchOf } from './facts/view.ts';
import { limitFor } from './limits.ts';
import type { Assignment, Attempt, ExecutorAssignment, ExecutorAttempt, PlannerAssignment } from './state/attempt.ts';
import { FRESH_WORK, isExecutor, launchOf, NEW_ATTEMPT, PLANNER_FINISHES } from './state/attempt.ts';
import type { ActiveRun, DueRun, Run, RunCommon, WorkingRun } from './state/run.ts';
import { asWaiting, commonOf, inWaiting, inWorking, isActive, withWork } from './state/run.ts';
import type { Settings } from './state/settings.ts';

type HandoffRequest = Moment & Prepared;
type StartingRun = ActiveRun & { phase: 'starting' };

/**
 * A fork may fill this share of the executor's window at most. With a longer conversation, the executor gets the
 * packet.
 */
const FULLEST_FORK = 0.8;

export const rememberWords = <R extends RunCommon>(run: R, words: string | null): R =>
  words ? { ...run, words: [...run.words, words].slice(-MAX_REMEMBERED_WORDS) } : run;

function inStarting(run: RunCommon, attempt: Attempt): StartingRun {
  // A refused check gets another try in each attempt, because the user may have allowed it since.
  const results = run.results.filter(({ status }) => status !== 'refused');
  const common = { ...commonOf(rememberWords(run, attempt.words)), results, last_event_at: attempt.requested_at };
  return { ...common, phase: 'starting', attempt, work: FRESH_WORK };
}

/** The fields that every new attempt has. Only a fresh start of the executor gets the next attempt number. */
function commonFieldsOf(
  { attempts }: RunCommon,
  assignment: Assignment,
  { at, token }: Moment,
): Omit<Attempt, keyof Assignment> {
  const { attempt_number: last = 0, host_pid = null } = attempts.at(-1) ?? {};
  const startsAfresh = assignment.role === 'executor' && (!assignment.continues || last === 0);
  const attempt_number = startsAfresh ? last + 1 : last;
  return { attempt_number, token, host_pid, requested_at: at, started_at: null, turn_id: null, log: null };
}

/** Enters `working`, and ties the attempt to its subagent if it has one. */
function beginWork(run: ActiveRun, at: number, agent: string | null = null): WorkingRun {
  const attempt = { ...run.attempt, started_at: run.attempt.started_at ?? at };
  const bound =
    isExecutor(attempt) && 'agent' in attempt.launch ? { ...attempt, launch: { ...attempt.launch, agent } } : attempt;
  return inWorking({ ...run, attempt: bound, last_event_at: at });
}

/** Begins an attempt of the planner's. It is in the user's own conversation already, so it needs no launch. */
export function putPlannerToWork(run: RunCommon, assignment: PlannerAssignment, moment: Moment): WorkingRun {
  const basics = commonFieldsOf(run, assignment, moment);
  const attempt =
    assignment.role === 'reviewer' ? { ...assignment, ...basics, model_seen: null } : { ...assignment, ...basics };
  return beginWork(inStarting(run, attempt), moment.at);
}

/** Begins an attempt of the planner's and gives it its brief. Work that it may have done already is checked first. */
export function startPlanner(run: RunCommon, assignment: PlannerAssignment, moment: Moment): Step {
  // No model has just stopped, so the host has no response to add checks to.
  const working = putPlannerToWork({ ...run, shell: { ...run.shell, runner: null } }, assignment, moment);
  return assignment.role === 'finisher' && assignment.on_trial
    ? judgeDoneClaim(working, moment.at)
    : step(working, instruct({ kind: 'brief' }));
}

/** Says why no route at all can run this executor, or returns null if one can. */
export function obstacleTo(settings: Settings, support: HostSupport): Obstacle | null {
  if (needsOtherServer(settings, support) && !support.canCopyConversation)
    return { kind: 'other_server', preset: settings.preset };
  if (support.refusal) return { kind: 'host', text: support.refusal, alternative: support.alternative };
  const needsSubagent = settings.handoff_mode !== 'manual-model' && !needsOtherServer(settings, support);
  return support.forbidden && needsSubagent ? { kind: 'forbidden', text: support.forbidden } : null;
}

export function handoffObstacle(run: Run, { project, support }: Prepared): Obstacle | null {
  const path = keptPathOf(run);
  if (path !== null) return { kind: 'kept_by_rule', path };
  // Routine work may be only a search.
  if (support.forbidsEdits && !run.routine) return { kind: 'plan_mode' };
  return project === null ? { kind: 'other_project' } : obstacleTo(run.config, support);
}

export const refuseHandoff = (run: Run, obstacle: Obstacle): Step =>
  step(run.phase === 'due' ? asWaiting(run) : run, answer({ kind: 'no_handoff', obstacle }));

/** Whether the session is on the executor already, because the user switched to it by hand for the last attempt. */
const staysOnExecutor = (run: Run, { continues }: ExecutorAssignment): boolean =>
  continues && lastExecutorAttempt(run)?.launch.kind === 'manual-model';

function routeFor(run: Run, assignment: ExecutorAssignment, support: HostSupport): RouteChoice {
  if (staysOnExecutor(run, assignment)) return BY_HAND;
  const last = run.attempts.findLast(
    (attempt) => isExecutor(attempt) && attempt.executor.model === support.executor.model,
  );
  // A host that has refused the planner's call for this executor will do so again.
  const refusal = last && launchOf(last)?.kind === 'call' && last.reason.kind === 'launch_refused' && last.reason.text;
  const supported = refusal ? { ...support, spawn: { unavailable: refusal } } : support;
  const usual = chooseRoute(run.config, supported);
  const outgrowsFork = usual.direct && (run.context_tokens ?? 0) > (support.contextWindow ?? Infinity) * FULLEST_FORK;
  return assignment.packet || outgrowsFork
    ? chooseRoute({ ...run.config, executor_context: 'packet', handoff_mode: 'spawn' }, supported)
    : usual;
}

/** Makes the executor's attempt and enters `starting`. The run's first handoff also marks where its changes begin. */
function handOff(
  run: RunCommon,
  assignment: ExecutorAssignment,
  choice: RouteChoice,
  request: HandoffRequest,
): StartingRun {
  const { support, at, project } = request;
  const subagent = choice.direct
    ? ({ kind: 'direct', agent: null } as const)
    : ({ kind: 'call', agent: null, call: null, accepted: false } as const);
  const attempt: ExecutorAttempt = {
    ...assignment,
    ...commonFieldsOf(run, assignment, request),
    executor: support.executor,
    launch: choice.route === 'spawn' ? subagent : { kind: choice.route },
    context: choice.context,
    effort: choice.appliesEffort ? (support.executor.effort ?? support.defaultEffort) : null,
    window: support.contextWindow,
    host_pid: support.hostPid,
    model_seen: null,
    alternative: support.alternative,
  };
  const files = run.files.handoff === null ? filesAtHandoff(run.files) : run.files;
  return inStarting({ ...run, project, files, handed_off_at: run.handed_off_at ?? at }, attempt);
}

/** Starts the executor by the best route. If a rule of the user's forbids it, the planner finishes the job instead. */
export function startExecutor(run: Run, assignment: ExecutorAssignment, request: HandoffRequest): Step {
  const { support, token, at } = request;
  const obstacle = handoffObstacle(run, request);
  if (obstacle?.kind === 'forbidden' && hasPlanner(run)) {
    const finishing = startPlanner(run, { ...PLANNER_FINISHES, words: assignment.words }, request);
    return addEffects(finishing, notify({ kind: 'kept', why: obstacle.text }));
  }
  if (obstacle) return refuseHandoff(run, obstacle);
  const choice = routeFor(run, assignment, support);
  const next = handOff(run, assignment, choice, request);
  const notice: Notice = { kind: 'handing_off', choice, warnings: support.warnings, token };
  if (staysOnExecutor(run, assignment)) return step(beginWork(next, at), instruct({ kind: 'brief' }));
  if (choice.route !== 'spawn') return step(next, answer(notice));
  if (choice.direct) return step(next, { type: 'start_agent' }, notify(notice));
  return step(next, { type: 'request_launch', attempt_number: next.attempt.attempt_number, token }, notify(notice));
}

/**
 * Starts the work that is due, now that the root can be prompted. For the executor it first asks what the host can do,
 * and the answer leads to `startExecutor`.
 */
export function startDueWork(run: DueRun, moment: Moment): Step {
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

/** Returns the run as it was before a handoff whose executor never began. */
function withdrawHandoff(run: ActiveRun): RunCommon {
  const common = { ...commonOf(run), words: run.attempt.words ? run.words.slice(0, -1) : run.words };
  return run.attempts.length > 0 ? common : { ...common, handed_off_at: null, files: { ...run.files, handoff: null } };
}

/**
 * A planner that is asked to start the executor may still be in the middle of a batch of edits. Those are its own, and
 * if they turn out to be the whole job, there is no handoff after all.
 */
export function onLateEdits(before: StartingRun, edits: string[], moment: Moment): Step {
  if (edits.length === 0 || before.attempts.length > 0 || plannersLaunchOf(before)?.accepted) return step(before);
  const files = { ...filesAtHandoff(before.files), changed_since_handoff: false };
  const run = { ...before, files, edits: before.edits + edits.length };
  return run.plan && !run.routine && plannerHasDoneAll(run)
    ? addEffects(startPlanner(withdrawHandoff(run), PLANNER_FINISHES, moment), notify({ kind: 'planner_finishes' }))
    : step(run);
}

/**
 * Handles `pw-resume`, by which the user says that they have switched the root to the executor. If the host does not
 * name the current model, `checkWorkersModel` checks the first answer instead.
 */
export function resumeByHand(run: Run, event: EventOf<'resume'>): Step {
  const { currentModel: model } = event;
  if (event.project === null) return refuseHandoff(run, { kind: 'other_project' });
  if (event.support.forbidsEdits) return refuseHandoff(run, { kind: 'plan_mode' });
  const path = keptPathOf(run);
  if (path !== null) return refuseHandoff(run, { kind: 'kept_by_rule', path });
  let { executor } = event.support;
  const match = model === null ? 'same' : matchModel(executor, model, run.planner.model);
  if (model !== null && match === 'other') {
    const isPlanner = run.planner.model !== null && answersAs(run.planner.model, model);
    if (run.config.require_model_routing || isPlanner) {
      return step(run, answer({ kind: 'still_on', model, wanted: executor.model }));
    }
    executor = { model, effort: null, resolved: model };
  }
  const asked = isActive(run) && isExecutor(run.attempt) ? run.attempt : null;
  const { words, packet, continues } = asked ?? NEW_ATTEMPT;
  const next = handOff(
    isActive(run) ? withdrawHandoff(run) : run,
    { ...NEW_ATTEMPT, words, packet, continues },
    asked?.launch.kind === 'swap' ? ON_OTHER_SERVER : BY_HAND,
    { ...event, support: { ...event.support, executor } },
  );
  return step(
    beginWork(next, event.at),
    notify({ kind: 'resumed', model: executor.model }),
    instruct({ kind: 'brief' }),
  );
}

const withLaunch = (run: ActiveRun, launch: ExecutorAttempt['launch']): ActiveRun =>
  isExecutor(run.attempt) ? { ...run, attempt: { ...run.attempt, launch } } : run;

/**
 * Lets through the planner's call that starts the executor. A token starts one subagent, so any other such call is
 * denied.
 */
export function onLaunchRequested(
  run: Run | null,
  { launchToken, call, agent, at }: EventOf<'launch_requested'>,
): Step {
  const launch = plannersLaunchOf(run);
  if (!isActive(run) || !isExecutor(run.attempt) || !launch || run.attempt.token !== launchToken || agent !== null)
    return step(run, deny({ kind: 'bad_token' }));
  if (run.phase !== 'starting' || launch.accepted || (launch.call ?? call) !== call)
    return step(run, deny({ kind: 'already_launched' }));
  const { executor, effort, context } = run.attempt;
  const next = withLaunch({ ...run, last_event_at: at }, { ...launch, call });
  return step(next, { type: 'launch', model: executor.model, effort, inherits: context === 'full' });
}

export function onLaunchSucceeded(run: Run, { call, agent, at }: EventOf<'launch_succeeded'>): Step {
  const launch = plannersLaunchOf(run);
  if (run.phase !== 'starting' || launch?.call !== call || isDismissed(run, agent)) return step(run);
  const accepted = withLaunch(run, { ...launch, accepted: true });
  return step(agent ? beginWork(accepted, at, agent) : accepted);
}

/** Whether the subagent that has started is the one that this attempt's token was given to. */
function isOwnSubagent(run: ActiveRun, { attemptToken, agent }: EventOf<'agent_started'>): boolean {
  const launch = launchOf(run.attempt);
  const { token } = run.attempt;
  if (agent === null || isDismissed(run, agent)) return false;
  if (launch?.kind === 'direct') return run.phase === 'starting' && attemptToken === token;
  return (
    launch?.kind === 'call' &&
    launch.call !== null &&
    (attemptToken ?? token) === token &&
    (launch.agent ?? agent) === agent
  );
}

export function onAgentStarted(run: Run, event: EventOf<'agent_started'>): Step {
  const { agent, turn, log, at } = event;
  if (!isActive(run) || !isOwnSubagent(run, event)) return step(run);
  const started = withLog(beginWork({ ...run, attempt: { ...run.attempt, turn_id: turn, log } }, at, agent), log);
  // A subagent that the adapter started has had its brief already, as its prompt.
  return launchOf(run.attempt)?.kind === 'direct' ? step(started) : step(started, instruct({ kind: 'brief' }));
}

/**
 * Handles a planner that stops before the executor has started. If it never made the call, it is asked again, twice.
 */
export function onStopBeforeLaunch(run: ActiveRun, at: number): Step {
  const { attempt, work } = run;
  const launch = plannersLaunchOf(run);
  if (!launch || launch.accepted) return step(run);
  if (launch.call !== null) return endAttempt(run, { kind: 'launch_refused', text: null }, at);
  if (work.reminders >= MAX_REMINDERS) return endAttempt(run, { kind: 'not_launched' }, at);
  return step(withWork(run, { reminders: work.reminders + 1 }), {
    type: 'request_launch',
    attempt_number: attempt.attempt_number,
    token: attempt.token,
  });
}
