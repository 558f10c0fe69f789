import { answersAs, describeModel } from '../models.ts';
import { executorPrompt } from '../prompts/executor.ts';
import { clip, lines } from '../text/display.ts';
import { answer, type Effect, instruct, notify, refuse, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { nextLine } from './next.ts';
import type { Offer } from './offer.ts';
import { chooseRoute, describeRoute, obstacleTo, type RouteChoice, routeWarnings } from './routes.ts';
import { type ActiveRun, commonOf, newAttempt, type WaitingRun } from './run.ts';
import type { Settings } from './settings.ts';

interface Request {
  offer: Offer;
  token: string;
  project: string | null;
  at: number;
  prefix: string;
}

const OTHER_PROJECT = 'This run belongs to another project folder. Resume the session there.';

function withAttempt(
  run: WaitingRun | ActiveRun,
  settings: Settings,
  choice: RouteChoice,
  request: Request,
): ActiveRun {
  const { offer, token, at } = request;
  const { route, context, effort_applied, same_turn } = choice;
  return {
    ...commonOf(run),
    phase: 'handoff_requested',
    project: request.project,
    settings,
    last_event_at: at,
    needs_refresher: false,
    checkpoint: { ...run.checkpoint, handed_off_at: run.checkpoint.handed_off_at ?? at },
    attempt: {
      ...newAttempt({ number: run.past_attempts.length + 1, token, route, requested_at: at }),
      context,
      effort_applied,
      same_turn,
      own: route === 'swap' ? offer.own : null,
      host_pid: offer.hostPid,
    },
  };
}

function start(from: WaitingRun | ActiveRun, settings: Settings, request: Request): Step {
  const choice = chooseRoute(settings, request.offer);
  const run = withAttempt(from, settings, choice, request);
  const { number, token } = run.attempt;
  const { executor } = settings;
  const summary = lines(
    `Handing off to ${describeModel(executor)}${number > 1 ? `, attempt ${number}` : ''}, by ${describeRoute(choice)}.`,
    ...routeWarnings(choice, request.offer),
    run.checkpoint.warning && `Unverified: ${run.checkpoint.warning}.`,
  );
  if (choice.route === 'manual-model') {
    return step(run, answer(lines(summary, `Switch with /model ${executor.model}`, nextLine(run, request.prefix))));
  }
  const begin: Effect =
    choice.route === 'swap'
      ? { type: 'swap', token, executor, brief: executorPrompt(run) }
      : { type: 'request_launch', attempt: number, token };
  return step(run, begin, notify(summary));
}

export function handOff(run: WaitingRun, event: EventOf<'go' | 'retry' | 'advance'>): Step {
  const { offer, prefix } = event;
  const packetOnly = event.type !== 'advance' && event.packetOnly;
  const settings: Settings = {
    ...run.settings,
    executor: offer.executor,
    ...(packetOnly && { executor_context: 'packet', handoff_mode: 'spawn' }),
  };
  const obstacle = event.project === null ? OTHER_PROJECT : obstacleTo(settings, offer);
  if (!obstacle) return start(run, settings, event);
  const command = `${prefix}${run.phase === 'incomplete' ? 'pw-retry' : 'pw-go'}`;
  const hint = event.project !== null && `Name another executor with ${command} --into <model>`;
  return step({ ...run, advances: false }, refuse(lines(`No handoff. ${obstacle}`, hint)));
}

/** The host took back its offer of a swap: the same attempt goes on by the next route. */
export function reroute(run: ActiveRun, event: EventOf<'swap_refused'>): Step {
  const { attempt } = run;
  if (attempt.route !== 'swap' || attempt.token !== event.token || attempt.started_at !== null) return step(run);
  const offer: Offer = { ...event.offer, swap: { unavailable: clip(event.reason) } };
  const rerouted = start(run, run.settings, { ...event, offer, project: run.project });
  return step(rerouted.run, ...restoreEffects(run), ...rerouted.effects);
}

export function restoreEffects({ attempt, settings }: ActiveRun): Effect[] {
  return attempt.own ? [{ type: 'restore', own: attempt.own, from: settings.executor.model }] : [];
}

/** Where the host does not say which model is selected, the first answer is checked instead. */
export function resumeByHand(run: WaitingRun | ActiveRun, event: EventOf<'resume'>): Step {
  const { currentModel, offer, prefix } = event;
  if (event.project === null) return step(run, refuse(OTHER_PROJECT));
  let { executor } = offer;
  if (currentModel !== null && !answersAs(executor.resolved, currentModel)) {
    const isPlanner = run.planner.model !== null && answersAs(run.planner.model, currentModel);
    if (run.settings.require_model_routing || isPlanner) {
      const how = `Switch with /model ${executor.model}, then type ${prefix}pw-resume again.`;
      return step(run, refuse(`This session is still on ${currentModel}. ${how}`));
    }
    executor = { model: currentModel, effort: null, resolved: currentModel };
  }
  const settings = { ...run.settings, executor };
  const choice = chooseRoute({ ...settings, handoff_mode: 'manual-model' }, offer);
  const requested = withAttempt(run, settings, choice, event);
  const running: ActiveRun = {
    ...requested,
    phase: 'executor_running',
    attempt: { ...requested.attempt, started_at: event.at },
  };
  return step(running, notify(`${executor.model} goes on in this conversation.`), instruct(executorPrompt(running)));
}
