// Turns each kind of prompt that the machine can ask for into its text.

import type { Prompt } from '../machine/effects.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { nextCommand } from '../messages/next.ts';
import { withoutMarkers } from '../plan/markers.ts';
import { type BriefMaterial, briefFor } from './briefs.ts';
import * as planner from './planner.ts';
import {
  checksFailedPrompt,
  noChangePrompt,
  noMarkerPrompt,
  notReworkedPrompt,
  REPEATING,
  RESCUE_ENDS,
  runChecksPrompt,
  STAND_DOWN,
  warningsPrompt,
} from './reminders.ts';
import { NO_VERDICT } from './review.ts';

/** What differs between the hosts in a prompt. */
export interface Dialect extends planner.PlanChannel {
  /** What the user types before a command's name. */
  prefix: string;
}

/** Returns an empty text if the prompt is about a run that has ended in the meantime. */
export function wordPrompt(prompt: Prompt, run: Run | null, way: Dialect, material: BriefMaterial = {}): string {
  const ofRun = (word: (run: Run) => string): string => (run ? word(run) : '');
  switch (prompt.kind) {
    case 'text':
      return prompt.text;
    case 'plan':
      return ofRun((each) => planner.plannerPrompt(each, way));
    case 'plan_again':
      return ofRun((each) => planner.plannerRefresher(each, way));
    case 'plan_first':
      return planner.planFirstPrompt(way);
    case 'plan_missing':
      return planner.planMissingPrompt(way);
    case 'plan_form':
      return planner.planFormPrompt(way);
    case 'restate_plan':
      return planner.restatePrompt(prompt.source, way);
    case 'routine_noted':
      return planner.ROUTINE_NOTED;
    case 'plan_declined':
      return planner.PLAN_DECLINED;
    case 'work_alone':
      return planner.WORK_ALONE;
    case 'stop_now':
      return planner.STOP_NOW;
    case 'executor_asks':
      return planner.questionPrompt(prompt.text);
    case 'report':
      return planner.routineReportPrompt(withoutMarkers(prompt.text));
    case 'undone':
      return planner.undoPrompt(prompt.files, prompt.redo);
    case 'repeating':
      return REPEATING;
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
      return ofRun((each) => planner.waitingPrompt(each, prompt.another, way));
    case 'hold':
      return planner.holdPrompt(`${way.prefix}${nextCommand(run)}`);
    case 'revise':
      return run ? planner.revisionPrompt(run, prompt.changes, way) : '';
    case 'rejected':
      return planner.rejectionPrompt(prompt.defects);
    case 'brief':
      return isActive(run) ? briefFor(run, way, material) : '';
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
    case 'warnings':
      return warningsPrompt(prompt.warnings);
    case 'standing':
      return planner.standingPrompt(way, prompt.allowsRoutine);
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
