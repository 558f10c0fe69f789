import type { Defect } from '../machine/reasons.ts';
import type { Run } from '../machine/run.ts';
import { handoffPoint, obstacleOf } from '../machine/view.ts';
import { COMPLETE_MARKER, GO_MARKER, QUESTION_MARKER, SKIPPED_MARKER } from '../plan/markers.ts';
import { PLAN_TOOL_NAME } from '../plan/tool.ts';
import { bullets, lines } from '../text/display.ts';
import { describeDefect, describeReason } from './causes.ts';
import { failureReport, section, wholeList } from './lists.ts';
import { TAG } from './tag.ts';

const ITEM_FORM = '1. [ ] <what, in which files> - verify: `<command>`';
const TEXT_FORM = `${ITEM_FORM}
Notes: <conventions to keep, traps, dead ends>
The command is the item's check: it must exit 0 when the item is done, with no pipe. Where no command can tell, use words without backticks.`;

/**
 * How a plan reaches prewalk word for word. Claude's models deliver text before a tool call only as a summary, so
 * theirs is a `tool` call, or else the last message of a `turn`. Others write it as `text`.
 */
export type PlanForm = 'tool' | 'turn' | 'text';

/** Ends a sentence such as "Before any edit, …". */
export const WRITE_THE_PLAN: Record<PlanForm, string> = {
  tool: `call the tool ${PLAN_TOOL_NAME} with the plan. Name each item's files, and give it a check where a command can tell. The user sees the call, so do not repeat the plan in your reply.`,
  turn: `end your turn with the plan, and then the line ${GO_MARKER}. You will be told to begin. Its form:\n${TEXT_FORM}`,
  text: `write the plan in your reply (not in a file or a todo tool):\n${TEXT_FORM}`,
};

const WHEN_TO_BEGIN: Record<PlanForm, string> = {
  tool: 'In the same response as that call',
  turn: 'Once you are told to begin',
  text: 'In the same reply',
};

export const standingPrompt = (form: PlanForm): string =>
  `${TAG} Standing instruction. For any job that will take several more edits, a follow-up too, read what you need. Then, before editing, ${WRITE_THE_PLAN[form]}
${WHEN_TO_BEGIN[form]}, make item 1's edits, real and in the project's style: you may be stopped there, for a cheaper model to imitate them. For a question, a commit or a fix of one or two files, make no plan.`;

const FIRST_CHANGE = {
  'first-edit':
    "make item 1's first edit, or the few that belong together. Make it real, and in this project's conventions: it sets the pattern. The executor takes over from there.",
  'task-1':
    'start on item 1, and do nothing more than that item. Make it real, and in this project\'s conventions: it sets the pattern. Run its check, and end your turn with a short summary: the user has asked for the rest to be handed over there. If the check cannot run here, say why on a line that starts with "UNVERIFIED:".',
};

export function plannerPrompt(run: Run, form: PlanForm): string {
  const { max_todos, allow_web_search, checks } = run.config;
  const underWay =
    "- The task is the work under discussion, so do not reread files that you have seen. If you have already changed files for it, list those changes first, marked as done, and make no new edit: run item 1's check and end your turn.";
  return lines(
    `${TAG} You are the planner for the user's task. A cheaper model will finish it, from what you have read and by imitating your first change. This holds until a later ${TAG} message says otherwise.`,
    `\nIf the task is one or two small edits, skip the plan: make them, check them, and end with ${COMPLETE_MARKER} on its own line. Otherwise:`,
    `- Read what the work touches, its tests, and an example or two of what you will add.${allow_web_search ? '' : ' Do not search the web.'}`,
    `- Before any edit, ${WRITE_THE_PLAN[form]}`,
    `- The plan has at most ${max_todos} items. Its checks start in the folder that your shell is in when you write it.`,
    `- ${WHEN_TO_BEGIN[form]}, ${FIRST_CHANGE[handoffPoint(run)]}`,
    run.origin === 'conversation' && underWay,
    `\nIf you need the user's decision, end with "${QUESTION_MARKER}:" and the question.`,
    section("The user's own checks, which must pass at the end too", checks),
  );
}

export function plannerRefresher(run: Run, form: PlanForm): string {
  return lines(
    plannerPrompt(run, form),
    run.task && `\nThe task:\n${run.task}`,
    run.plan && `\nYour plan so far:\n${wholeList(run)}`,
  );
}

const lostPlan = (run: Run): string | false =>
  run.plan !== null && (!run.plan.in_context || run.shifts.length > 0) && `\nThe plan as it stands:\n${wholeList(run)}`;

export function revisionPrompt(run: Run, changes: string, form: PlanForm): string {
  if (!run.plan) return lines(plannerRefresher(run, form), `\nThe user asks:\n${changes}`);
  return lines(
    `${TAG} You are the planner again, until the next handoff. Revise the plan as the user asks below, and leave the open items to the executor. If any file has changed since item 1's check last ran, run it again. Then end your turn with the whole list, each item as:`,
    ITEM_FORM,
    lostPlan(run),
    `\nThe user asks:\n${changes}`,
  );
}

export function rejectionPrompt(defects: Defect[]): string {
  const failures = defects.flatMap((defect) => (defect.kind === 'check_failed' ? [defect.failure] : []));
  const isOfChecks = defects.every(({ kind }) => kind === 'check_failed' || kind === 'check_not_run');
  return lines(
    `${TAG} The checkpoint was not accepted:`,
    bullets(defects.map(describeDefect)),
    failures.length > 0 && failureReport(failures),
    isOfChecks
      ? 'Mend item 1, or write the plan again if its check is wrong. Run the check exactly as listed, unpiped, and end your turn.'
      : 'Fix all of these, and send the whole plan again.',
  );
}

export function waitingPrompt(run: Run, mayStartAnother: boolean): string {
  const reason = obstacleOf(run);
  return lines(
    `${TAG} A job is waiting for the executor, a cheaper model${reason ? `, since ${describeReason(reason)}` : ''}. Answer the user yourself, and start on the open items only if they ask you to.`,
    `- If they want the executor to go on, in any words, end with ${GO_MARKER} on its own line: it is then given their words. Otherwise do not.`,
    `- If they only drop items, write the line "${SKIPPED_MARKER}: N", with their numbers. For any other change to the plan, write the whole list again in your last message, each item as: ${ITEM_FORM}`,
    `- If this is about something else, just do that${mayStartAnother ? ', with a plan of its own if it is a large job' : ''}.`,
    lostPlan(run),
  );
}

export const holdPrompt = (next: string): string =>
  `${TAG} The plan's open items are reserved for the executor. Answer the user, but do not start on them: if asked to go on, point to ${next}.`;

export const planFirstPrompt = (form: PlanForm): string =>
  `${TAG} If this is a job of one or two edits, or you have just given its plan, carry on. If it is done and checked, end with ${COMPLETE_MARKER} on its own line. Otherwise, before any other edit, ${WRITE_THE_PLAN[form]}`;

export const planMissingPrompt = (form: PlanForm): string =>
  `${TAG} You have changed several files with no plan. If at most one more edit is left, or the user wants this done by you, just finish. Otherwise a cheaper model should do the rest, so before any other edit, ${WRITE_THE_PLAN[form]}\nItem 1 is what you have done, marked as done. The other items are what is left.${form === 'text' ? ' Then make the next edit.' : ''}`;

export const PLAN_NOTED = 'The plan is recorded.';

export const PLAN_IGNORED = 'Nothing was recorded: no plan is wanted from you now. Go on with your work.';

export const badPlanPrompt = (faults: string[]): string =>
  lines('The plan was not recorded. Mend this, and call the tool again:', bullets(faults));

export const START_NOW = `${TAG} The plan is noted, but no file has changed. Start item 1 now, as your instructions say.`;
export const WRAP_UP = `${TAG} Wrap up: write the plan if you have not, finish and check item 1, and end your turn. Leave the rest to the executor.`;
export const STOP_NOW = `${TAG} That is your part done: the user has asked for a cheaper model to take over here, checks included. Call no more tools: end your turn now, with one short sentence.`;
export const CANCEL = `${TAG} The prewalk run is over, and its planner and executor instructions no longer apply. Use no PREWALK_ markers, and work as usual.`;
export const STANDING_OFF = `${TAG} The standing instruction to write plans no longer applies. Work as usual.`;
export const NO_WEB_SEARCH = `${TAG} No web search while planning: the executor would pay to read every result again. Plan from the repository. The user can allow it with allow_web_search in the preset.`;
