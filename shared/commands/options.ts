// Reads a typed prompt as a command with its options.
import { UserError } from '../system/errors.ts';
import { unknownChoice } from '../text/nearest.ts';
import { cutWord, FLAG } from './cutting.ts';
import { COMMANDS, type CommandName, type CommandSpec, FLAGS, type Flag, type Options, spellingsOf } from './table.ts';
import { parseTask } from './values.ts';

export type { CommandName, Options } from './table.ts';

export interface TypedCommand {
  name: CommandName;
  args: string;
}

export function commandNamed(name: string, args: string): TypedCommand | null {
  return Object.hasOwn(COMMANDS, name) ? { name: name as CommandName, args } : null;
}

/** Returns the command that a prompt starts with, or null. */
export function readCommand(prompt: string, prefix: string): TypedCommand | null {
  const text = prompt.trimStart();
  const match = text.startsWith(prefix) ? /^([a-z-]+)(?:\s|[.,:!]?$)/.exec(text.slice(prefix.length)) : null;
  return match?.[1] ? commandNamed(match[1], text.slice(prefix.length + match[0].length)) : null;
}

/** Returns the first command that a prompt mentions, if the prompt does not start with one. */
export function misplacedCommand(prompt: string, prefix: string): CommandName | null {
  if (readCommand(prompt, prefix)) return null;
  const mention = new RegExp(`(?<![\\w/])${prefix.replace(/\W/g, '\\$&')}([\\w-]+)`, 'g');
  for (const [, name = ''] of prompt.matchAll(mention)) {
    const command = commandNamed(name, '');
    if (command) return command.name;
  }
  return null;
}

const MAX_OPTIONS = 100;

/** Matches only when nothing follows, because "-h should print the usage" is a task. */
const ASKS_FOR_HELP = /^(?:-h|(?:--|[—–])help)\s*$/;

/** Moves the options in front of a command's one word, so that `on --save` reads as `--save on`. */
function optionsFirst(text: string): string {
  const words = text.trim().toLowerCase().replace(/[.!]$/, '').split(/\s+/);
  return words.sort((a, b) => Number(FLAG.test(b)) - Number(FLAG.test(a))).join(' ');
}

/** Splits the leading options from the text after them, which is kept as typed. */
export function readOptions({ name, args }: TypedCommand): { options: Options; text: string } {
  const { flags: names, oneWord }: CommandSpec = COMMANDS[name];
  const flags = new Map<string, Flag>(names.flatMap((key) => spellingsOf(key).map((typed) => [typed, FLAGS[key]])));
  const spellings = [...flags.keys()];
  const options: Options = {};
  let rest = parseTask(args).trimStart();
  if (oneWord) rest = optionsFirst(rest);
  for (let read = 0; !ASKS_FOR_HELP.test(rest); read++) {
    const match = flags.size > 0 && FLAG.exec(rest);
    if (!match) return { options, text: rest };
    if (read === MAX_OPTIONS) throw new UserError(`A command takes at most ${MAX_OPTIONS} options.`);
    const typed = `--${match[1]}`;
    rest = rest.slice(match[0].length);
    if (typed === '--') return { options, text: rest.trimStart() };
    if (typed === '--help') break;
    const flag = flags.get(typed);
    if (!flag) throw new UserError(unknownChoice('option', typed, [...spellings, '--help']));
    let value = '';
    if (flag.value) {
      const cut = (flag.cut ?? cutWord)(match[2] ? rest : rest.trimStart(), spellings);
      if (!cut) throw new UserError(`${typed} needs a value.`);
      ({ value, rest } = cut);
    } else if (match[2] && typed !== '--confirmed-not-running') throw new UserError(`${typed} takes no value.`);
    Object.assign(options, flag.read(value, options));
    rest = rest.trimStart();
  }
  return { options: { help: true }, text: '' };
}
