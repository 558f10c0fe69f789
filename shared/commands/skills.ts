// The skills through which the hosts list prewalk's commands. The build writes one file for each.

import { TAG } from '../prompts/plumbing.ts';
import { argumentHint } from './help.ts';
import { COMMAND_NAMES, COMMANDS } from './table.ts';

export interface Skill {
  description: string;
  arguments?: string;
}

export const SKILLS: Record<string, Skill> = Object.fromEntries(
  COMMAND_NAMES.map((name) => [
    name,
    { description: COMMANDS[name].description, arguments: argumentHint(name) || undefined },
  ]),
);

/** Returns the text of every skill. The hooks answer each command, so the skill only has to notice when they did not run. */
export function skillBody(howToTurnHooksOn: string): string {
  return `The user typed a command of the prewalk plugin. Prewalk answers it in this same turn, with a message that starts with ${TAG}. Do what that message says.

If this turn has no such message, prewalk's hooks did not run and the command had no effect. In that case, do not start the task and do not call any tool. Tell the user: "prewalk's hooks are not running. ${howToTurnHooksOn}"
`;
}
