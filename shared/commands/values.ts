// Validates the values of options. Each function returns the value, or throws an error that says what to type instead.
import { readCheck } from '../checks/command.ts';
import { MAX_TASK_CHARS, MAX_TODOS_CAP } from '../limits.ts';
import { HANDOFF_POINTS, type HandoffPoint } from '../machine/state/settings.ts';
import { EFFORTS, isModelName } from '../models.ts';
import { UserError } from '../system/errors.ts';
import { clip, grouped } from '../text/display.ts';
import { unknownChoice } from '../text/nearest.ts';
import { isOneLineCommand, tidyCommand } from '../text/typed-command.ts';

export function parseModel(value: string): string {
  if (isModelName(value)) return value;
  throw new UserError(`"${clip(value, 60)}" is not a model name. Use letters, digits and . : / @ + - _ only.`);
}

function oneOf<T extends string>(kind: string, value: string, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value.toLowerCase());
  if (choice) return choice;
  throw new UserError(unknownChoice(kind, value, choices));
}

export const parseEffort = (value: string): string => oneOf('effort', value, EFFORTS);
export const parseHandoffPoint = (value: string): HandoffPoint => oneOf('handoff point', value, HANDOFF_POINTS);

function wholeNumber(flag: string, value: string, least: number): number {
  const amount = /^\d{1,4}$/.test(value) ? Number(value) : -1;
  if (amount >= least && amount <= MAX_TODOS_CAP) return amount;
  throw new UserError(`${flag} takes a whole number from ${least} to ${MAX_TODOS_CAP}, not "${clip(value, 60)}".`);
}

export const parseMaxTodos = (value: string): number => wholeNumber('--max-todos', value, 1);
export const parseRescues = (value: string): number => wholeNumber('--rescues', value, 0);

/** Reads an amount of US dollars, such as `2`, `0.50` or `$2.50`. */
export function parseMaxCost(value: string): number {
  const amount = Number(/^\$?(\d{0,9}\.?\d{1,9})$/.exec(value)?.[1]);
  if (amount > 0) return amount;
  throw new UserError(`--max-cost takes an amount of US dollars above 0, such as 2.50, not "${clip(value, 60)}".`);
}

export function parseCheck(value: string): string {
  const line = tidyCommand(value);
  if (!isOneLineCommand(line))
    throw new UserError('--check takes a command on one line, with no control character. Repeat --check for more.');
  const read = readCheck(line);
  if ('fault' in read) throw new UserError(read.fault);
  return read.command;
}

/** Returns the item numbers that a list such as `3, 5-7` names. */
export function parseItemNumbers(list: string): number[] {
  const isNamed = new Uint8Array(MAX_TODOS_CAP + 1);
  for (const [range, from = '', to = from] of list.matchAll(/(\d+)(?: ?[-–] ?(\d+))?/g)) {
    const [first, last] = [wholeNumber('--skip', from, 1), wholeNumber('--skip', to, 1)];
    if (first > last) throw new UserError(`--skip ${range} runs backwards. Put the lower number first.`);
    isNamed.fill(1, first, last + 1);
  }
  return [...isNamed.keys()].filter((item) => isNamed[item]);
}

export function parseTask(text: string): string {
  if (text.length <= MAX_TASK_CHARS) return text;
  const size = `${grouped(text.length)} characters; the limit is ${grouped(MAX_TASK_CHARS)}`;
  throw new UserError(`The text has ${size}. Put the detail in a file and name the file instead.`);
}
