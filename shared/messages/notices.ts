// What the user reads during a run.

import type { Notice, Obstacle } from '../machine/effects.ts';
import { itemsLeft } from '../machine/facts/items.ts';
import { standingRework } from '../machine/facts/review.ts';
import type { RouteChoice } from '../machine/facts/routes.ts';
import { handoffPoint } from '../machine/facts/view.ts';
import { isExecutor, type Role } from '../machine/state/attempt.ts';
import type { Reason } from '../machine/state/reasons.ts';
import { type Item, isActive, type Run } from '../machine/state/run.ts';
import type { AutoMode, Executor } from '../machine/state/settings.ts';
import { describeModel } from '../models.ts';
import { clip, count, lines } from '../text/display.ts';
import { describeReason, quoteCommand, someOf } from './causes.ts';
import { describeStanding, nextLine, type Voice } from './next.ts';
import { describeSummary, failedBeforeLine } from './result.ts';

/** A clause may end in a model's or a host's own words, which may have a full stop already. */
const asSentence = (clause: string): string => (/[.!?…]$/.test(clause) ? clause : `${clause}.`);

type WithRoute = Extract<Notice, { choice: RouteChoice }>;

/** Says how the executor is reached, where that is not the usual fork. */
export function routeRemark({ route, context, noSubagent }: RouteChoice): string | false {
  if (route === 'swap') return 'It works on your other server, in a copy of this conversation.';
  if (route === 'manual-model')
    return `You switch to it yourself, with /model${noSubagent ? `, since no subagent can be used here: ${noSubagent}` : ''}.`;
  return context === 'packet' && 'It gets the plan and your prompts, but not the rest of this conversation.';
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
    case 'plan_mode':
      return 'In Plan mode the executor could change no file. Leave it with Shift+Tab, and type the command again.';
    case 'needs_user':
      return 'Here a handoff needs you to switch with /model.';
    case 'host':
      return obstacle.text;
    case 'forbidden':
      return `The executor cannot be started: ${obstacle.text}.`;
    case 'kept_by_rule':
      return `The plan names ${clip(obstacle.path, 120)}, which keep_on_planner reserves. Ask your own model to do it, or skip that item.`;
    case 'other_server':
      return `A session cannot move to another server, as executor_provider asks. In a shell, use: prewalk run${obstacle.preset ? ` --preset ${obstacle.preset}` : ''}`;
    case 'same_model':
      return `Planner and executor are both ${describeModel(obstacle)}. Pick another with --into or --effort.`;
    case 'route_unusable':
      return `The preset's handoff_mode cannot be used here (${obstacle.choice.noSubagent}). Set it to "auto".`;
    case 'no_such_item':
      return `There is no item ${obstacle.item} to skip: the plan has ${count(obstacle.numbers.length, 'item')}${obstacle.numbers.length > 0 ? `, ${obstacle.numbers[0]} to ${obstacle.numbers.at(-1)}` : ''}.`;
  }
}

const yourChecks = ({ config }: Run): string | false =>
  config.checks.length > 0 && `Your checks: ${config.checks.map(quoteCommand).join(', ')}`;

function describeArming(notice: WithRoute, run: Run, { headless }: Voice): string {
  const { executor, config, planner } = run;
  const point = handoffPoint(run) === 'first-edit' ? 'the first edit' : 'the first item';
  const when = config.fast || headless ? `after ${point}` : `once you have seen ${point}`;
  return lines(
    `${planner.model ? describeModel(planner) : 'Your model'} will plan this job. ${describeModel(executor)} takes over ${when}.`,
    routeRemark(notice.choice),
    yourChecks(run),
    ...routeWarnings(notice, executor),
  );
}

const MOST_ITEMS_SHOWN = 12;

/** The items as the user sees them. Their checks are shown where the host has folded the plan's own call away. */
export const listItems = (items: Item[], { watchHint }: Voice): string =>
  lines(
    ...items
      .slice(0, MOST_ITEMS_SHOWN)
      .map(
        ({ number, text, check }) =>
          `  ${number}. ${clip(text)}${watchHint && check ? ` - check: ${clip(check, 160)}` : ''}`,
      ),
    items.length > MOST_ITEMS_SHOWN && `  and ${items.length - MOST_ITEMS_SHOWN} more`,
  );

/** Where the conversation will not show the executor's work, the handoff shows the plan and where to watch. */
function describeHandoff(notice: WithRoute & { token: string }, run: Run, voice: Voice): string {
  if (!isActive(run) || !isExecutor(run.attempt) || run.attempt.token !== notice.token) return '';
  const { executor, effort, attempt_number, continues } = run.attempt;
  const { route } = notice.choice;
  const watchHint = route === 'spawn' && !voice.headless && voice.watchHint;
  const name = describeModel(watchHint ? { model: executor.model, effort } : executor);
  const items = standingRework(run) === null ? itemsLeft(run) : [];
  const left = items.length > 0 && !run.routine ? `: ${count(items.length, 'item')} left` : '';
  if (continues && route === 'spawn') return `${name} goes on${left}.`;
  const last = run.attempts.at(-1)?.reason;
  const isSetback = last && !['done', 'interrupt', 'paused'].includes(last.kind);
  return lines(
    isSetback && `The last attempt ended because ${asSentence(describeReason(last))}`,
    `Handing off ${run.routine ? 'this routine work ' : ''}to ${name}${isSetback ? `, attempt ${attempt_number}` : ''}${left}.`,
    watchHint && listItems(items, voice),
    watchHint,
    routeRemark(notice.choice),
    !last && run.origin !== 'typed' && run.origin !== 'conversation' && yourChecks(run),
    ...routeWarnings(notice, executor),
    run.plan?.excuse && `The planner could not check item 1: ${run.plan.excuse}.`,
    route === 'manual-model' && lines(`Switch with /model ${executor.model}`, nextLine(run, voice)),
  );
}

function describeStop(
  { reason, role }: { reason: Reason; role?: Role },
  headline: string,
  next: string | null,
  { headless, prefix }: Voice,
): string {
  if (reason.kind === 'question')
    return `Question: ${reason.text}${headless ? '' : '\nAnswer in your own words, and the run goes on.'}`;
  if (reason.kind === 'interrupt' && !headless) return 'Paused. Say "go" to continue.';
  const why = describeReason(reason, role === 'executor' ? role : 'planner');
  return lines(
    `${headline}: ${asSentence(why)}`,
    reason.kind === 'limit' && !headless ? `Nothing is lost. To allow as much again: ${prefix}pw-go` : next,
  );
}

const AUTO: Record<AutoMode, string> = {
  on: 'Automatic mode is on: your model plans each large job, and a cheaper one takes over after its first edit.',
  ask: 'Automatic mode is set to ask: your model plans each large job, and waits for you after its first edit.',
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
      return [describeStanding(run), run && next].filter(Boolean).join(' ');
    case 'already_active':
      return lines(`A run is already active. ${describeStanding(run)}`, nextLine(run, voice, 'pw-off to drop the run'));
    case 'not_now': {
      const mayGoNow = notice.command === 'pw-go' && (run === null || run.phase === 'planning');
      return lines(
        `${notice.command} does not apply now. ${describeStanding(run)}`,
        mayGoNow ? `Next: ${prefix}pw-go --now (hands off at once)` : next,
      );
    }
    case 'host_warning':
      return `Auto permission mode warns of the executor's work: ${notice.text}`;
    case 'routine_returned':
      return `The planner takes this back, because ${asSentence(describeReason(notice.reason))}`;
    case 'git_fails':
      return `Git does not work here${notice.text ? ` (${clip(notice.text)})` : ''}. Undo will reach only the files that an editing tool changes, and the run cannot be verified.`;
    case 'too_large':
      return `Too large to save, so undo cannot put it back and the run cannot be verified: ${someOf(notice.paths.map((path) => clip(path, 120)))}`;
    case 'too_many_files':
      return 'The project has too many new files to save them all, so undo may miss some and the run cannot be verified. Add generated folders to .gitignore.';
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
      return lines(`No executor is running. ${describeStanding(run)}`, next);
    case 'not_armed':
      return `No run was started. ${describeObstacle(notice.obstacle, voice)}`;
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
      return run ? describeArming(notice, run, voice) : '';
    case 'handing_off':
      return run ? describeHandoff(notice, run, voice) : '';
    case 'stalled':
      return describeStop(notice, 'Planning has stopped', nextLine(run, voice, 'pw-off to leave'), voice);
    case 'incomplete':
      return lines(
        describeStop(notice, 'The run is incomplete', notice.goesOn ? null : next, voice),
        run && failedBeforeLine(run, notice.reason),
      );
    case 'planner_finishes':
      return 'Too little is left to be worth a handoff, so the planner finishes the job itself.';
    case 'reviewing':
      return 'The checks pass. The planner now reviews the change.';
    case 'sent_back':
      return `The planner sends the work back: ${clip(notice.text, 600)}`;
    case 'rescuing':
      return `The planner takes over item ${notice.item}, because ${asSentence(describeReason(notice.reason))}`;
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
        notice.subagentMayRun && 'The executor has been told to stop.',
      );
    case 'auto':
      return AUTO[notice.mode];
    case 'kept_by_rule':
      return `The planner keeps this job: its plan names ${clip(notice.path, 120)}, which keep_on_planner reserves.`;
    case 'kept':
      return `The planner keeps this job: ${notice.why}.`;
  }
}
