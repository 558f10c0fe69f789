// Puts the stored reasons, warnings and faults of a plan into words, for users and for models.

import type { Weakening } from '../checks/weakening.ts';
import { MAX_PACKET_CHARS } from '../limits.ts';
import type { Defect, Reason, Warning } from '../machine/state/reasons.ts';
import { clip, grouped } from '../text/display.ts';

const MOST_NAMED = 8;

export const quoteCommand = (command: string): string => `\`${clip(command, 160)}\``;

export function someOf(names: string[], separator = ', '): string {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(separator) + (rest > 0 ? `, and ${rest} more` : '');
}

export function describeDefect(defect: Defect): string {
  switch (defect.kind) {
    case 'missing_section':
      return `The section "${defect.section}" is missing.`;
    case 'empty_section':
      return `The section "${defect.section}" is empty.`;
    case 'too_long':
      return `The packet has ${grouped(defect.characters)} characters; the limit is ${grouped(MAX_PACKET_CHARS)}. Shorten it.`;
    case 'no_items':
      return 'The Full Todo List has no items.';
    case 'too_many_items':
      return `The plan has ${defect.items} items; the limit is ${defect.cap}.`;
    case 'no_check':
      return `Item ${defect.item} has no check.`;
    case 'hidden_status':
      return `Item ${defect.item}'s check was refused. ${defect.text ?? 'It could hide a failure.'}`;
    case 'nothing_changed':
      return 'No file has changed, so task 1 is not done.';
    case 'check_not_run':
      return `Task 1's check was never seen to run to its end, unpiped, on the files as they are now: \`${defect.line}\``;
    case 'check_failed':
      return `Task 1's check ${quoteCommand(defect.failure.command)} failed.`;
  }
}

function describeLimit({ limit, value }: Reason & { kind: 'limit' }): string {
  if (limit === 'max_cost_usd') return `the run has reached its cost limit of $${value} (max_cost_usd)`;
  return limit === 'max_requests'
    ? `the executor has reached its limit of ${value} requests (max_requests)`
    : `the review has reached its limit of ${value} requests`;
}

/** A clause that can follow "because". The user is "you" in it, unless a model is to read it. */
export function describeReason(
  reason: Reason,
  worker: 'planner' | 'executor' = 'executor',
  reader: 'user' | 'model' = 'user',
): string {
  const [user, users] = reader === 'user' ? ['you', 'your'] : ['the user', "the user's"];
  switch (reason.kind) {
    case 'error':
    case 'gone':
      return clip(reason.text, 600);
    case 'interrupt':
      return `${user} stopped the ${worker}`;
    case 'paused':
      return `${user} typed a message`;
    case 'looping':
      return `the executor kept repeating ${reason.command ? quoteCommand(reason.command) : 'one call'} with the same result`;
    case 'limit':
      return describeLimit(reason);
    case 'done':
      return 'the run was stopped between two models';
    case 'confirmed':
      return `${user} confirmed that the executor is not running (${clip(reason.text)})`;
    case 'gave_up':
      return `the ${worker} gave up: ${reason.text}`;
    case 'question':
      return `the ${worker} asks: ${reason.text}`;
    case 'files_unreadable':
      return `the project's files could not be compared. ${reason.text}`;
    case 'sent_back':
      return `the planner sent the work back: ${clip(reason.text, 600)}`;
    case 'no_marker':
      return 'the executor kept stopping without saying whether it was done';
    case 'no_change':
      return 'the executor said it was done, but no file has changed since the handoff';
    case 'not_launched':
      return 'the planner did not launch the executor';
    case 'no_plan':
      return 'the planner changed files and stopped without a plan';
    case 'no_edit':
      return 'the planner wrote a plan, but has changed no file';
    case 'plan_rejected':
      return `the plan was not accepted: ${clip(reason.defects.map(describeDefect).join(' '), 500)}`;
    case 'checks_failed':
      return someOf(
        reason.failures.map(
          ({ command, item, failed_before, cannot_start }) =>
            `${item === null ? users : `item ${item}'s`} check ${quoteCommand(command)} ${cannot_start ? 'could not start' : 'failed'}${failed_before ? ' (it failed before the first edit too)' : ''}`,
        ),
        '; ',
      );
    case 'checks_not_run':
      return `${someOf(reason.commands.map(quoteCommand))} ${reason.commands.length > 1 ? 'were' : 'was'} never seen to run on the final files: left out by the model, or refused by the host`;
    case 'check_refused':
      return `the check ${quoteCommand(reason.command)} was refused, by ${user} or by a permission rule`;
    case 'check_timeout':
      return `the check ${quoteCommand(reason.command)} timed out, and did not end in the background either`;
    case 'wrong_model':
      return `the host ran ${reason.seen} instead of ${reason.asked}`;
    case 'launch_refused':
      return `the host would not start the executor${reason.text ? `: ${clip(reason.text, 400)}` : ''}`;
    case 'rescue_failed':
      return `the planner could not mend item ${reason.item} either${reason.text ? `: ${reason.text}` : ''}`;
  }
}

const WEAKENINGS: Record<Weakening | 'fewer_cases' | 'fewer_assertions', string> = {
  deleted: 'was deleted',
  altered: 'has a line altered or removed',
  fewer_cases: 'has fewer test cases',
  fewer_assertions: 'has fewer assertions',
  skipped: 'has a test newly skipped',
  runner_changed: 'changes what a check runs',
};

const PLAIN_WARNINGS = {
  no_check: 'no command checked the work',
  no_change: 'no file changed after the handoff',
  no_exit_status: 'the host did not report whether a check passed',
  no_git: 'git does not work here, so changes to the files could not be followed',
  inexact: 'some files could not be compared, so a change may have been missed',
  snapshot_lost: 'a snapshot of the files was lost or damaged, so earlier changes could not be examined',
  no_verdict: 'the planner gave no verdict',
  task_1_red: 'task 1 is a test, which fails until the rest is done',
  task_1_open: 'task 1 is begun, and not yet checked',
  task_1_by_hand: "task 1's check is not a command",
  task_1_outdated: "files have changed since task 1's check passed",
  task_1_failed: "task 1's check has failed since",
};

export function describeWarning(warning: Warning): string {
  switch (warning.kind) {
    case 'weakened':
      return someOf(
        warning.files.map(({ path, how }) => `${clip(path)} ${WEAKENINGS[how]}`),
        '; ',
      );
    case 'untouched':
      return someOf(
        warning.items.map(({ number, files }) => `item ${number} names ${someOf(files)}, which did not change`),
        '; ',
      );
    case 'kept_paths':
      return `${someOf(warning.paths.map((path) => clip(path)))} changed after the handoff, though keep_on_planner reserves that for the planner`;
    case 'unread':
      return `the planner did not see the changes in ${someOf(warning.paths.map((path) => clip(path)))}`;
    case 'unsaved':
      return `${someOf(warning.paths.map((path) => clip(path)))} changed, and ${warning.paths.length > 1 ? 'are' : 'is'} too large to save or compare`;
    case 'other_reviewer':
      return `the review was made by ${warning.seen}, and not by the planner, ${warning.planner}`;
    case 'skip_unasked':
      return `item ${warning.item} was skipped, though its number was not given`;
    case 'check_corrected':
      return `the planner changed item ${warning.item}'s check`;
    case 'excused':
      return `the planner could not check task 1: ${clip(warning.text)}`;
    case 'unsettled':
      return `the checks keep changing files after ${quoteCommand(warning.command)} has passed`;
    case 'no_test':
      return `${quoteCommand(warning.command)} ran no test`;
    case 'hidden_status':
      return `the exit status of ${quoteCommand(warning.command)} cannot show a failure`;
    case 'flaky':
      return `${quoteCommand(warning.command)} is flaky, and nothing else shows that its item was done`;
    case 'sent_back':
      return `the planner sent the work back, and that stands: ${clip(warning.text, 300)}`;
    default:
      return PLAIN_WARNINGS[warning.kind];
  }
}
