import { UserError } from '../errors.ts';
import { MAX_TASK_CHARS, MAX_TODOS_CAP } from '../limits.ts';
import { EFFORTS, isModelName } from '../models.ts';
import { clip, grouped } from '../text/display.ts';
import { unknownChoice } from '../text/nearest.ts';

export interface Options {
  preset?: string;
  into?: string;
  effort?: string;
  maxTodos?: number;
  fast?: boolean;
  review?: boolean;
  packet?: boolean;
  confirmedNotRunning?: boolean;
}

const ARMING_FLAGS = ['--preset', '--into', '--effort', '--max-todos', '--fast', '--no-pause', '--review'];
const HANDOFF_FLAGS = ['--into', '--effort', '--packet'];

/** Each command with its flags. Null takes the arguments as plain text. */
const COMMANDS = {
  prewalk: ARMING_FLAGS,
  pw: ARMING_FLAGS,
  'pw-go': HANDOFF_FLAGS,
  'pw-revise': null,
  'pw-status': null,
  'pw-retry': HANDOFF_FLAGS,
  'pw-reconcile': ['--confirmed-not-running'],
  'pw-resume': null,
  'pw-off': null,
  'pw-doctor': null,
  'pw-report': null,
} satisfies Record<string, string[] | null>;

export type CommandName = keyof typeof COMMANDS;

export interface TypedCommand {
  name: CommandName;
  args: string;
}

export function commandNamed(name: string, args: string): TypedCommand | null {
  return Object.hasOwn(COMMANDS, name) ? { name: name as CommandName, args } : null;
}

/** Only a prompt that starts with a command is one. */
export function readCommand(prompt: string, prefix: string): TypedCommand | null {
  const text = prompt.trimStart();
  const match = text.startsWith(prefix) ? /^([a-z-]+)(?:\s|[.,:!]?$)/.exec(text.slice(prefix.length)) : null;
  return match?.[1] ? commandNamed(match[1], text.slice(prefix.length + match[0].length)) : null;
}

export function checkedModel(value: string): string {
  if (isModelName(value)) return value;
  throw new UserError(`"${clip(value, 60)}" is not a model name. Use letters, digits and . : / @ + - _ only.`);
}

export function checkedEffort(value: string): string {
  const level = EFFORTS.find((effort) => effort === value.toLowerCase());
  if (level) return level;
  throw new UserError(unknownChoice('effort', value, EFFORTS));
}

export function checkedMaxTodos(value: string): number {
  const cap = /^\d{1,4}$/.test(value) ? Number(value) : 0;
  if (cap >= 1 && cap <= MAX_TODOS_CAP) return cap;
  throw new UserError(`--max-todos takes a whole number from 1 to ${MAX_TODOS_CAP}, not "${clip(value, 60)}".`);
}

export function checkedTask(text: string): string {
  if (text.length <= MAX_TASK_CHARS) return text;
  const size = `${grouped(text.length)} characters; the limit is ${grouped(MAX_TASK_CHARS)}`;
  throw new UserError(`The text has ${size}. Put the detail in a file and name the file instead.`);
}

const SWITCHES: Record<string, Options> = {
  '--fast': { fast: true },
  '--no-pause': { fast: true },
  '--review': { review: true },
  '--packet': { packet: true },
  '--confirmed-not-running': { confirmedNotRunning: true },
};

const VALUED: Record<string, (value: string) => Options> = {
  '--preset': (preset) => ({ preset }),
  '--into': (model) => ({ into: checkedModel(model) }),
  '--effort': (level) => ({ effort: checkedEffort(level) }),
  '--max-todos': (cap) => ({ maxTodos: checkedMaxTodos(cap) }),
};

// Keyboards with smart punctuation turn `--` into a dash and straight quotes into curly ones.
const FLAG = /^(?:--|[—–](?=[a-z]))([^\s=]*)(=?)/;
const VALUE = /^(?:["“]([^"”]*)["”]|['‘]([^'’]*)['’]|(?!--)(\S+))/;

/** Splits the leading options from the text after them, which is kept as typed. */
export function readOptions({ name, args }: TypedCommand): { options: Options; text: string } {
  const flags: string[] | null = COMMANDS[name];
  const options: Options = {};
  let rest = checkedTask(args).trimStart();
  for (let match = FLAG.exec(rest); flags && match; match = FLAG.exec(rest)) {
    const flag = `--${match[1]}`;
    rest = rest.slice(match[0].length);
    if (flag === '--') return { options, text: rest.trimStart() };
    if (!flags.includes(flag)) throw new UserError(unknownChoice('option', flag, flags));
    const read = VALUED[flag];
    if (read) {
      if (!match[2]) rest = rest.trimStart();
      const value = VALUE.exec(rest);
      if (!value) throw new UserError(`${flag} needs a value.`);
      Object.assign(options, read(value[1] ?? value[2] ?? value[3] ?? ''));
      rest = rest.slice(value[0].length);
    } else {
      if (match[2] && flag !== '--confirmed-not-running') throw new UserError(`${flag} takes no value.`);
      Object.assign(options, SWITCHES[flag]);
    }
    rest = rest.trimStart();
  }
  return { options, text: rest };
}
