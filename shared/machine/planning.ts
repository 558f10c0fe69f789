import { judgeTaskOne, uncheckableDefects } from '../evidence/verdicts.ts';
import { MAX_PACKET_CHARS, MAX_PACKET_REJECTIONS, MAX_REMEMBERED_FILES } from '../limits.ts';
import { answersAs, describeModel } from '../models.ts';
import { finishYourselfPrompt, plannerPrompt, rejectionPrompt, revisionPrompt } from '../prompts/planner.ts';
import { bullets, clip, grouped, lines } from '../text/display.ts';
import { readMarker } from '../text/marker.ts';
import { readSections, readUnverifiedNote, sectionDefects } from '../text/packet.ts';
import { planDefects, readPlan } from '../text/plan.ts';
import { type Effect, instruct, notify, refuse, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { nextLine } from './next.ts';
import { chooseRoute, describeRoute, obstacleTo, routeWarnings } from './routes.ts';
import { commonOf, FRESH_PLANNING, newRun, type PlanningRun, type Run, type WaitingRun } from './run.ts';

const FEWEST_TASKS_WORTH_A_HANDOFF = 2;

function isThePlanner({ settings, planner }: Pick<Run, 'settings' | 'planner'>): boolean {
  const { executor, executor_provider } = settings;
  const sameEffort = executor.effort === null || executor.effort === planner.effort;
  return !executor_provider && sameEffort && planner.model !== null && answersAs(executor.resolved, planner.model);
}

export function arm(event: EventOf<'arm'>): Step {
  const { task, planner, offer, prefix } = event;
  const settings = { ...event.settings, executor: offer.executor };
  const choice = chooseRoute(settings, offer);
  const notArmed = (why: string): Step => step(null, refuse(`Not armed. ${why}`));
  if (!task.trim()) return notArmed(`Give a task: ${prefix}prewalk [options] <task>`);
  const obstacle = obstacleTo(settings, offer);
  if (obstacle) return notArmed(obstacle);
  if (isThePlanner({ settings, planner })) {
    return notArmed(`Planner and executor are both ${describeModel(planner)}. Pick another with --into or --effort.`);
  }
  if (settings.handoff_mode !== 'auto' && choice.route !== settings.handoff_mode) {
    return notArmed(`The preset's handoff_mode cannot be used here (${choice.skipped[0]}). Set it to "auto".`);
  }
  const run: PlanningRun = {
    ...newRun({ id: event.id, task, settings, created_at: event.at }),
    project: event.project,
    git_head: event.gitHead,
    planner,
    logs: event.log ? [event.log] : [],
  };
  const when = settings.fast ? 'takes over with no pause' : `takes over at ${prefix}pw-go`;
  const summary = lines(
    `Armed. Planner: ${describeModel(planner)}. Executor: ${describeModel(settings.executor)}, which ${when}.`,
    `Route: ${describeRoute(choice)}.`,
    ...routeWarnings(choice, offer),
  );
  return step(run, notify(summary), instruct(plannerPrompt(settings)));
}

export function revise(run: PlanningRun | WaitingRun, { changes, prefix }: EventOf<'revise'>): Step {
  if (!changes.trim()) return step(run, refuse(`Say what should change: ${prefix}pw-revise <changes>`));
  const revising: PlanningRun = { ...commonOf(run), ...FRESH_PLANNING, last_error: null };
  return step(revising, notify('Back to the planner.'), instruct(revisionPrompt(run, changes)));
}

function reject(run: PlanningRun, defects: string[], prefix: string): Step {
  if (run.rejections < MAX_PACKET_REJECTIONS) {
    return step({ ...run, rejections: run.rejections + 1 }, instruct(rejectionPrompt(defects)));
  }
  const stalled = { ...run, last_error: `the packet was not accepted: ${clip(defects.join(' '), 500)}` };
  const text = lines('No checkpoint: the packet is still faulty.', bullets(defects), nextLine(stalled, prefix));
  return step(stalled, notify(text));
}

function finishedByPlanner(run: PlanningRun, ...effects: Effect[]): Step {
  return step(
    null,
    { type: 'archive', ending: { run, outcome: 'finished_by_planner', evidence: null, warning: null } },
    notify('No handoff: too little is left to be worth one, so the planner finishes the job itself.'),
    ...effects,
  );
}

export function plannerStopped(run: PlanningRun, { message, changes, at, prefix }: EventOf<'stopped'>): Step {
  const sections = readSections(message.slice(0, MAX_PACKET_CHARS));
  if (message.length > MAX_PACKET_CHARS) {
    const size = `${grouped(message.length)} characters; the limit is ${grouped(MAX_PACKET_CHARS)}`;
    return sections ? reject(run, [`The packet has ${size}. Shorten it.`], prefix) : step(run);
  }
  if (!sections) return readMarker(message)?.kind === 'complete' ? finishedByPlanner(run) : step(run);

  const plan = readPlan(sections['Full Todo List'] ?? '');
  const [first] = plan;
  const left = plan.filter((task) => !task.done).length;
  if (first && left < FEWEST_TASKS_WORTH_A_HANDOFF) {
    return left > 0 ? finishedByPlanner(run, instruct(finishYourselfPrompt())) : finishedByPlanner(run);
  }
  const verdict = first && judgeTaskOne(first, readUnverifiedNote(sections), run.observations, changes);
  const defects = [
    ...sectionDefects(sections),
    ...planDefects(plan, run.settings.max_todos),
    ...uncheckableDefects(plan),
    ...(verdict && 'defects' in verdict ? verdict.defects : []),
  ];
  if (defects.length > 0 || !verdict || 'defects' in verdict) return reject(run, defects, prefix);

  const changed_files = changes.files.slice(0, MAX_REMEMBERED_FILES);
  const checkpoint = { packet: message, plan, ...verdict, changed_files, at, handed_off_at: null, in_context: true };
  return step(
    { ...commonOf(run), phase: 'checkpoint_ready', checkpoint, advances: run.settings.fast, last_error: null },
    { type: 'announce_checkpoint' },
  );
}
