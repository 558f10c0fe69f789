// From the decision to start a shift to the moment its model is at work.
import { MAX_REMEMBERED_WORDS } from '../limits.ts';
import { answersAs, matchModel } from '../models.ts';
import { clip } from '../text/display.ts';
import { answer, type Effect, instruct, notify, type Obstacle, type Step, step } from './effects.ts';
import type { EventOf, Moment } from './events.ts';
import { dueFor, FRESH_WORK, newShift } from './fresh.ts';
import type { Offer } from './offer.ts';
import { chooseRoute, obstacleTo } from './routes.ts';
import { type ActiveRun, commonOf, type Due, isWaiting, type Run, type Shift } from './run.ts';
import type { Settings } from './settings.ts';
import { borrowsRoot, isDirect, lastExecutorShift } from './view.ts';

type Request = Moment & { offer: Offer; project: string | null };

export const withWords = <R extends Run>(run: R, words: string | null): R =>
  words ? { ...run, words: [...run.words, words].slice(-MAX_REMEMBERED_WORDS) } : run;

function withShift(run: Run, due: Due, { at, token }: Moment, facts: Partial<Shift> & Pick<Shift, 'route'>): ActiveRun {
  const last = run.shifts.at(-1)?.attempt ?? 0;
  const attempt = due.role === 'executor' && (!due.continues || last === 0) ? last + 1 : last;
  const shift = {
    ...newShift(due, { attempt, token, route: facts.route, requested_at: at }),
    ...facts,
    edition: run.files.edition,
  };
  // The user may have lifted a refusal since.
  const results = run.results.filter(({ status }) => status !== 'refused');
  return {
    ...commonOf(withWords(run, due.words)),
    ...FRESH_WORK,
    results,
    phase: 'starting',
    shift,
    last_event_at: at,
  };
}

/** The planner works in the root conversation. After a swap it needs its model back, and so a turn of its own. */
export function startPlanner(run: Run, due: Due, moment: Moment): Step {
  const before = run.shifts.at(-1);
  const next = withShift(run, due, moment, { route: before?.route ?? 'swap', host_pid: before?.host_pid ?? null });
  const swaps =
    before !== undefined && borrowsRoot(before) && run.phase === 'blocked' && run.due !== null && due.words === null;
  return step(next, { type: 'begin', token: moment.token, model: null, swaps, words: due.words });
}

/** A host that has refused to start this executor as a subagent will do so again. */
function inLightOfRefusals(run: Run, offer: Offer): Offer {
  const refusal = run.shifts.findLast(({ executor }) => executor?.model === offer.executor.model)?.reason;
  return refusal?.kind === 'launch_refused' && refusal.text
    ? { ...offer, spawn: { unavailable: refusal.text, direct: offer.spawn.direct } }
    : offer;
}

function handedOff(run: Run, due: Due, settings: Settings, request: Request): { next: ActiveRun; notice: Effect } {
  const { offer, at, project } = request;
  const choice = chooseRoute(settings, inLightOfRefusals(run, offer));
  const shifted = withShift(run, due, request, {
    route: choice.route,
    context: choice.context,
    executor: offer.executor,
    effort: choice.appliesEffort ? (offer.executor.effort ?? offer.defaultEffort) : null,
    effort_applied: choice.appliesEffort && offer.executor.effort !== null,
    window: offer.contextWindow,
    host_pid: offer.hostPid,
    call_id: choice.direct ? request.token : null,
  });
  const files = { ...run.files, handoff: run.files.handoff ?? run.files.last };
  const next = { ...shifted, project, files, handed_off_at: run.handed_off_at ?? at };
  const say = choice.route === 'manual-model' ? answer : notify;
  return { next, notice: say({ kind: 'handing_off', choice, warnings: offer.warnings }) };
}

export const refuseHandoff = (run: Run, obstacle: Obstacle): Step =>
  step(isWaiting(run) ? { ...run, due: null } : run, answer({ kind: 'no_handoff', obstacle }));

export const handoffObstacle = (run: Run, { project, offer }: Pick<Request, 'project' | 'offer'>): Obstacle | null =>
  project === null ? { kind: 'other_project' } : obstacleTo(run.config, offer);

/** A fork has to leave room for the work. */
const FULLEST_FORK = 0.8;

function outgrowsFork({ config, context_tokens }: Run, offer: Offer): boolean {
  return chooseRoute(config, offer).direct && (context_tokens ?? 0) > (offer.contextWindow ?? Infinity) * FULLEST_FORK;
}

export function startExecutor(run: Run, due: Due, request: Request): Step {
  const obstacle = handoffObstacle(run, request);
  if (obstacle) return refuseHandoff(run, obstacle);
  // After a switch by hand the session is on the executor already.
  const staysManual = due.continues && lastExecutorShift(run)?.route === 'manual-model';
  const settings: Settings = {
    ...run.config,
    ...((due.packet || outgrowsFork(run, request.offer)) && { executor_context: 'packet', handoff_mode: 'spawn' }),
    ...(staysManual && { handoff_mode: 'manual-model' }),
  };
  const { next, notice } = handedOff(run, due, settings, request);
  if (staysManual) return step(begun(next, request.at), instruct({ kind: 'brief' }));
  const { route, token, attempt, effort } = next.shift;
  if (route === 'manual-model') return step(next, notice);
  if (isDirect(next.shift)) return step(next, notice, { type: 'start_agent' });
  const model = { model: request.offer.executor.model, effort };
  const begin: Effect =
    route === 'swap'
      ? { type: 'begin', token, model, swaps: true, words: due.words }
      : { type: 'request_launch', attempt, token };
  return step(next, begin, notice);
}

export function begun(run: ActiveRun, at: number, facts: Partial<Shift> = {}): ActiveRun {
  const shift = { ...run.shift, ...facts, launched: true, started_at: run.shift.started_at ?? at };
  return { ...run, phase: 'working', shift, last_event_at: at };
}

/** The root can be prompted, so a shift that is due can start. An executor's needs the host's offer first. */
export function startDue(run: Run, moment: Moment): Step {
  if (!isWaiting(run) || !run.due) return step(run);
  const { executor } = run.due;
  return executor ? step(run, { type: 'prepare', executor }) : startPlanner(run, run.due, moment);
}

export const dueOf = ({ role, executor, packet, item, continues, words, tentative }: Shift): Due => ({
  role,
  executor: executor && { model: executor.model, effort: executor.effort },
  packet,
  item,
  continues,
  words,
  tentative,
});

/** The run as it was before a shift that never began. */
function withdrawn(run: ActiveRun): Run {
  const words = run.shift.words ? run.words.slice(0, -1) : run.words;
  return { ...commonOf(run), words, phase: 'blocked', reason: { kind: 'not_launched' }, due: null, halted: false };
}

/** The host took back its offer: the same shift goes on by the next route. */
export function reroute(run: ActiveRun, event: EventOf<'route_refused'>): Step {
  const { shift } = run;
  if (run.phase !== 'starting' || shift.token !== event.shiftToken) return step(run);
  const taken = { unavailable: clip(event.reason), direct: event.offer.spawn.direct };
  // Where a subagent comes first, a swap is tried only once that has been ruled out.
  const offer: Offer = { ...event.offer, ...(event.offer.spawn.direct && { spawn: taken }), [shift.route]: taken };
  return startExecutor(withdrawn(run), dueOf(shift), { ...event, offer });
}

/** Where the host does not say which model is selected, the first answer is checked instead. */
export function resumeByHand(run: Run, event: EventOf<'resume'>): Step {
  const { currentModel: model } = event;
  if (event.project === null) return refuseHandoff(run, { kind: 'other_project' });
  let { executor } = event.offer;
  const match = model === null ? 'same' : matchModel(executor, model, run.planner.model);
  if (model !== null && match === 'other') {
    const isPlanner = run.planner.model !== null && answersAs(run.planner.model, model);
    if (run.config.require_model_routing || isPlanner) {
      return step(run, answer({ kind: 'still_on', model, wanted: executor.model }));
    }
    executor = { model, effort: null, resolved: model };
  }
  const [from, due] = run.phase === 'starting' ? [withdrawn(run), dueOf(run.shift)] : [run, dueFor('executor')];
  const request = { ...event, offer: { ...event.offer, executor } };
  const { next } = handedOff(from, due, { ...run.config, handoff_mode: 'manual-model' }, request);
  return step(begun(next, event.at), notify({ kind: 'resumed', model: executor.model }), instruct({ kind: 'brief' }));
}
