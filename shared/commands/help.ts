// Writes each command's `--help` and its argument hint, from the table of commands.

import { lines } from '../text/display.ts';
import {
  COMMAND_NAMES,
  COMMANDS,
  type CommandName,
  type CommandSpec,
  FLAGS,
  type Flag,
  type FlagName,
  spellingsOf,
} from './table.ts';

const joinWords = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');

function withValue(spelling: string, name: FlagName): string {
  const { value }: Flag = FLAGS[name];
  return joinWords(spelling, value);
}

/** Returns the hint that a host shows after the command's name while the user types it. */
export function argumentHint(name: CommandName): string {
  const { flags, text }: CommandSpec = COMMANDS[name];
  return joinWords(...flags.map((flag) => `[${withValue(flag, flag)}]`), text);
}

export function helpFor(name: CommandName, prefix: string): string {
  const { description, flags, text }: CommandSpec = COMMANDS[name];
  const usages = flags.map((flag) => withValue(spellingsOf(flag).join(', '), flag));
  const width = Math.max(...usages.map((usage) => usage.length));
  const others = COMMAND_NAMES.filter((other) => other.startsWith('pw-'));
  return lines(
    joinWords(`${prefix}${name}`, flags.length > 0 && '[options]', text),
    `${description}.`,
    ...flags.map((flag, row) => `  ${usages[row]?.padEnd(width)}  ${FLAGS[flag].meaning}`),
    !others.includes(name) && `Options come before the task. Other commands, each with --help: ${others.join(', ')}.`,
  );
}
