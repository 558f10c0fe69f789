import { TAG } from '../prompts/tag.ts';
import type { CommandName } from './options.ts';

export interface Skill {
  description: string;
  arguments?: string;
}

const ARMING_ARGUMENTS = '[--preset NAME] [--into MODEL] [--effort LEVEL] [--max-todos N] [--fast] [--review] <task>';
const HANDOFF_ARGUMENTS = '[--into MODEL] [--effort LEVEL] [--packet]';

export const SKILLS: Record<CommandName, Skill> = {
  prewalk: { description: 'Plan a task on this model, and let a cheaper one finish it', arguments: ARMING_ARGUMENTS },
  pw: { description: 'Short for prewalk', arguments: ARMING_ARGUMENTS },
  'pw-go': { description: 'Accept the checkpoint and hand off to the executor', arguments: HANDOFF_ARGUMENTS },
  'pw-revise': { description: 'Send the plan back to the planner', arguments: '<changes>' },
  'pw-status': { description: 'Show where the run stands, and the next command' },
  'pw-retry': { description: 'Start a new attempt from the same checkpoint', arguments: HANDOFF_ARGUMENTS },
  'pw-reconcile': {
    description: 'Settle a run whose executor may be gone',
    arguments: '[--confirmed-not-running <why>]',
  },
  'pw-resume': { description: 'Go on here after switching to the executor with /model' },
  'pw-off': { description: "Forget the run and return to this session's own model" },
  'pw-doctor': { description: "Check prewalk's set-up, with a fix for each failure" },
  'pw-report': { description: 'Show what the last run cost, per model' },
};

/** Hooks answer every command, so a skill only has to notice when they did not. */
export function skillBody(howToTurnHooksOn: string): string {
  return `A hook answers this command with a message that starts with ${TAG}, in this same turn. Follow that message.

If this turn has no such message, prewalk's hooks did not run and nothing is armed. Do not start the task, and call no tool. Tell the user: "prewalk's hooks are not running. ${howToTurnHooksOn}"
`;
}
