import type { Notice, Obstacle } from '../machine/effects.ts';
import { itemsLeft } from '../machine/items.ts';
import type { Reason } from '../machine/reasons.ts';
import { standingRework } from '../machine/review.ts';
import type { RouteChoice } from '../machine/routes.ts';
import { isActive, type Run } from '../machine/run.ts';
import type { AutoMode, Executor } from '../machine/settings.ts';
import type { Role } from '../machine/shift.ts';
import { isExecutor } from '../machine/shift.ts';
import { handoffPoint } from '../machine/view.ts';
import { describeModel } from '../models.ts';
import { clip, count, lines } from '../text/display.ts';
import { describeReason, quoted } from './causes.ts';
import { nextLine, standing, type Voice } from './next.ts';
import { describeSummary } from './summary.ts';

type WithRoute = Extract<Notice, { choice: RouteChoice }>;

const passedOver = ({ skipped }: RouteChoice): string[] =>
  skipped.map(({ route, why }) => `no ${route}: ${why ?? 'packet mode needs a subagent'}`);

export function describeRoute(choice: RouteChoice): string {
  const subagent = choice.context === 'full' ? 'a fork of this conversation' : 'a subagent that gets the packet';
  const what = { swap: 'this same conversation', spawn: subagent, 'manual-model': 'you switch with /model' }[
    choice.route
  ];
  return `${choice.route} (${[what, ...passedOver(choice)].join('; ')})`;
}

function routeWarnings({ choice, warnings }: WithRoute, { effort }: Executor): string[] {
  return [
    ...warnings,
    ...(choice.unpinned ? [`The executor's model is not pinned: ${choice.unpinned}.`] : []),
    ...(effort && !choice.appliesEffort ? [`This route does not apply the effort "${effort}".`] : []),
  ].map((warning) => `Warning: ${warning}`);
}

function describeObstacle(obstacle: Obstacle, { prefix }: Voice): string {
  switch (obstacle.kind) {
    case 'no_task':
      return `Give a task: ${prefix}prewalk [options] <task>`;
    case 'no_conversation':
      return `There is nothing to hand off yet. Say what to do: ${prefix}pw-go --now <task>`;
    case 'other_project':
      return 'This run belongs to another project folder. Resume the session there.';
    case 'nothing_left':
      return `That would skip all that is left. To end the run: ${prefix}pw-off`;
    case 'needs_user':
      return 'Here a handoff needs you to switch with /model.';
    case 'host':
      return obstacle.text;
    case 'kept_by_rule':
      return `The plan names ${clip(obstacle.path, 120)}, which keep_on_planner reserves. Ask your own model to do it, or skip that item.`;
    case 'other_server':
      return `A session cannot move to another server, as executor_provider asks. In a shell, use: prewalk run${obstacle.preset ? ` --preset ${obstacle.preset}` : ''}`;
    case 'same_model':
      return `Planner and executor are both ${describeModel(obstacle)}. Pick another with --into or --effort.`;
    case 'route_unusable':
      return `The preset's handoff_mode cannot be used here (${passedOver(obstacle.choice)[0]}). Set it to "auto".`;
    case 'no_such_item':
      return `There is no item ${obstacle.item} to skip: the plan has ${count(obstacle.numbers.length, 'item')}${obstacle.numbers.length > 0 ? `, ${obstacle.numbers[0]} to ${obstacle.numbers.at(-1)}` : ''}.`;
  }
}

function armed(notice: WithRoute, run: Run, { prefix }: Voice): string {
  const { executor, config } = run;
  const point = handoffPoint(run) === 'first-edit' ? 'at the first edit' : 'after task 1';
  const when = config.fast ? `takes over ${point}, with no pause` : `takes over at ${prefix}pw-go`;
  return lines(
    `Armed. Planner: ${describeModel(run.planner)}. Executor: ${describeModel(executor)}, which ${when}.`,
    `Route: ${describeRoute(notice.choice)}.`,
    yourChecks(run),
    ...routeWarnings(notice, executor),
  );
}

const yourChecks = ({ config }: Run): string | false =>
  config.checks.length > 0 && `Your checks: ${config.checks.map(quoted).join(', ')}`;

function handingOff(notice: WithRoute & { token: string }, run: Run, voice: Voice): string {
  if (!isActive(run) || !isExecutor(run.shift) || run.shift.token !== notice.token) return '';
  const { executor, attempt, continues } = run.shift;
  const { route } = notice.choice;
  const last = run.shifts.at(-1)?.reason;
  const left =
    itemsLeft(run).length > 0 && standingRework(run) === null ? `: ${count(itemsLeft(run).length, 'item')} left` : '';
  if (continues && route !== 'manual-model') return `${describeModel(executor)} goes on${left}.`;
  const { skipped, direct, context } = notice.choice;
  const isUsual = skipped.length === 0 && (route === 'swap' || (direct && context === 'full'));
  const by = isUsual ? '' : `, by ${describeRoute(notice.choice)}`;
  return lines(
    last && last.kind !== 'done' && `Last blocker: ${describeReason(last)}`,
    `Handing off to ${describeModel(executor)}${attempt > 1 ? `, attempt ${attempt}` : ''}${by}${left}.`,
    !last && run.origin !== 'typed' && run.origin !== 'conversation' && yourChecks(run),
    ...routeWarnings(notice, executor),
    run.plan?.excuse && `Unverified: the planner could not check task 1: ${run.plan.excuse}.`,
    route === 'manual-model' && lines(`Switch with /model ${executor.model}`, nextLine(run, voice)),
  );
}

function stopped(
  { reason, role }: { reason: Reason; role?: Role },
  headline: string,
  next: string | null,
  voice: Voice,
): string {
  if (reason.kind === 'question')
    return `Question: ${reason.text}${voice.headless ? '' : '\nAnswer in your own words, and the run goes on.'}`;
  const orWords = reason.kind === 'interrupt' ? ' (or say "go"; other words go to your own model)' : '';
  return lines(
    `${headline}: ${describeReason(reason, role === 'executor' ? role : 'planner')}`,
    next && `${next}${orWords}`,
  );
}

const AUTO: Record<AutoMode, string> = {
  on: 'Automatic mode is on: a job of several edits is planned here, and handed off at its first edit.',
  ask: 'Automatic mode is set to ask: a job of several edits is planned here, and waits for you after its first edit.',
  off: 'Automatic mode is off.',
};

/** `run` is the run as it stands when the notice is shown. */
export function wordNotice(notice: Notice, run: Run | null, voice: Voice): string {
  const { prefix } = voice;
  const next = nextLine(run, voice);
  switch (notice.kind) {
    case 'text':
      return notice.text;
    case 'standing':
      return [standing(run), run && next].filter(Boolean).join(' ');
    case 'already_active':
      return lines(`A run is already active. ${standing(run)}`, nextLine(run, voice, 'pw-off to drop the run'));
    case 'not_now': {
      const mayGoNow = notice.command === 'pw-go' && (run === null || run.phase === 'planning');
      return lines(
        `${notice.command} does not apply now. ${standing(run)}`,
        mayGoNow ? `Next: ${prefix}pw-go --now (hands off at once)` : next,
      );
    }
    case 'passed_on':
      return 'The executor gets your words after its next tool call.';
    case 'replaced':
      return 'This plan is another job, so it replaces the run that was waiting.';
    case 'rewound':
      return 'The rewind took back the turns of the run, so it is abandoned.';
    case 'moved':
      return `The run has followed the conversation into its branch, session ${notice.to}.`;
    case 'back_to_planner':
      return 'Back to the planner.';
    case 'needs_changes':
      return `Say what should change: ${prefix}pw-revise <changes>`;
    case 'no_proof':
      return `The host's records do not show that the executor has ended.\nOnce you are sure that it is not running: ${prefix}pw-reconcile --confirmed-not-running <why>`;
    case 'no_executor':
      return lines(`No executor is running. ${standing(run)}`, next);
    case 'not_armed':
      return `Not armed. ${describeObstacle(notice.obstacle, voice)}`;
    case 'no_handoff': {
      const { obstacle } = notice;
      const command = `${prefix}pw-go${run?.plan ? '' : ' --now'}`;
      const hint =
        obstacle.kind === 'host' &&
        !voice.headless &&
        `Name another executor with ${command} --into ${obstacle.alternative ?? '<model>'}`;
      return lines(`No handoff. ${describeObstacle(notice.obstacle, voice)}`, hint);
    }
    case 'auto_unusable':
      return `Automatic mode cannot work in this session, and is off. ${describeObstacle(notice.obstacle, voice)}`;
    case 'armed':
      return run ? armed(notice, run, voice) : '';
    case 'handing_off':
      return run ? handingOff(notice, run, voice) : '';
    case 'stalled':
      return stopped(notice, 'No checkpoint', nextLine(run, voice, 'pw-off to leave'), voice);
    case 'incomplete':
      return stopped(notice, 'Incomplete', notice.goesOn ? null : next, voice);
    case 'planner_finishes':
      return 'No handoff: too little is left to be worth one, so the planner finishes the job itself.';
    case 'reviewing':
      return 'The checks pass. The planner now reviews the change.';
    case 'sent_back':
      return `The planner sends the work back: ${clip(notice.text, 600)}`;
    case 'handoff_gone':
      return 'That handoff is no longer waiting.';
    case 'rescuing':
      return `The planner takes over item ${notice.item}, since ${describeReason(notice.reason)}`;
    case 'resumed':
      return `${notice.model} goes on in this conversation.`;
    case 'still_on':
      return `This session is still on ${notice.model}. Switch with /model ${notice.wanted}, then type ${prefix}pw-resume again.`;
    case 'switch_back':
      return `Switch back with /model ${notice.model ?? '<your model>'}`;
    case 'other_model':
      return `Warning: the host ran ${notice.seen} instead of ${notice.asked}, or under that name.`;
    case 'finished':
      return describeSummary(notice.summary);
    case 'off':
      return lines(
        'Prewalk is off. Your files are as they were left.',
        notice.subagentMayRun && 'The subagent was not stopped, and may still be working.',
      );
    case 'auto':
      return AUTO[notice.mode];
    case 'kept_by_rule':
      return `The planner keeps this job: its plan names ${clip(notice.path, 120)}, which keep_on_planner reserves.`;
    case 'kept':
      return `The planner keeps this job: ${notice.why}.`;
  }
}
