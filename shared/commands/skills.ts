import { TAG } from '../messages/tag.ts';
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

/** Hooks answer every command, so a skill only has to notice when they did not. */
export function skillBody(howToTurnHooksOn: string): string {
  return `A hook answers this command with a message that starts with ${TAG}, in this same turn. Follow that message.

If this turn has no such message, prewalk's hooks did not run and nothing is armed. Do not start the task, and call no tool. Tell the user: "prewalk's hooks are not running. ${howToTurnHooksOn}"
`;
}
