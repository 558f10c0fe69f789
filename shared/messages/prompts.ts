import type { Prompt } from '../machine/effects.ts';
import { isActive, type Run } from '../machine/run.ts';
import { briefFor } from './briefs.ts';
import { nextCommand } from './next.ts';
import * as planner from './planner-prompts.ts';
import {
  checksFailedPrompt,
  doubtsPrompt,
  noChangePrompt,
  noMarkerPrompt,
  notReworkedPrompt,
  RESCUE_ENDS,
  runChecksPrompt,
  STAND_DOWN,
} from './reminders.ts';
import type { Changes } from './review-request.ts';
import { NO_VERDICT } from './review-request.ts';

/** What differs between the hosts in a prompt. */
export interface Dialect {
  /** What the user types before a command's name. */
  prefix: string;
  planForm: planner.PlanForm;
}

/** Empty for a prompt about a run that has gone meanwhile. `changes` are for a reviewer's brief. */
export function wordPrompt(
  prompt: Prompt,
  run: Run | null,
  { prefix, planForm }: Dialect,
  changes: Changes | null = null,
): string {
  const ofRun = (word: (run: Run) => string): string => (run ? word(run) : '');
  switch (prompt.kind) {
    case 'text':
      return prompt.text;
    case 'plan':
      return ofRun((each) => planner.plannerPrompt(each, planForm));
    case 'plan_again':
      return ofRun((each) => planner.plannerRefresher(each, planForm));
    case 'plan_first':
      return planner.planFirstPrompt(planForm);
    case 'plan_missing':
      return planner.planMissingPrompt(planForm);
    case 'plan_noted':
      return planner.PLAN_NOTED;
    case 'plan_ignored':
      return planner.PLAN_IGNORED;
    case 'bad_plan':
      return planner.badPlanPrompt(prompt.faults);
    case 'start_now':
      return planner.START_NOW;
    case 'wrap_up':
      return planner.WRAP_UP;
    case 'waiting':
      return ofRun((each) => planner.waitingPrompt(each, prompt.another));
    case 'hold':
      return planner.holdPrompt(`${prefix}${nextCommand(run)}`);
    case 'revise':
      return run ? planner.revisionPrompt(run, prompt.changes, planForm) : '';
    case 'rejected':
      return planner.rejectionPrompt(prompt.defects);
    case 'brief':
      return isActive(run) ? briefFor(run, planForm, changes) : '';
    case 'no_marker':
      return ofRun(noMarkerPrompt);
    case 'no_change':
      return ofRun(noChangePrompt);
    case 'not_reworked':
      return ofRun(notReworkedPrompt);
    case 'no_verdict':
      return NO_VERDICT;
    case 'rescue_ends':
      return RESCUE_ENDS;
    case 'run_checks':
      return runChecksPrompt(prompt.lines, run);
    case 'checks_failed':
      return checksFailedPrompt(prompt.failures, run);
    case 'doubts':
      return doubtsPrompt(prompt.doubts);
    case 'standing':
      return planner.standingPrompt(planForm);
    case 'standing_off':
      return planner.STANDING_OFF;
    case 'cancel':
      return planner.CANCEL;
    case 'no_web_search':
      return planner.NO_WEB_SEARCH;
    case 'stand_down':
      return STAND_DOWN;
    case 'bad_token':
      return 'This call does not carry the token of a waiting prewalk handoff. Do not repeat it.';
    case 'already_launched':
      return 'The prewalk executor has been started already. Do not start another.';
  }
}
