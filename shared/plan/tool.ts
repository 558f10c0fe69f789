// Defines the plan tool as a model sees it, and reads the model's calls to it.
// Claude Code's module loads this too, so it uses no Node API.

import { readCheck } from '../checks/command.ts';
import { asSpan } from './markdown.ts';
import type { WrittenItem, WrittenPlan } from './read.ts';

export const PLAN_TOOL_NAME = 'mcp__prewalk__plan';

export const PLAN_TOOL = {
  name: 'plan',
  description:
    'Records your plan for a job, so that a cheaper model can carry it out and you can review the result. Call it only when a [prewalk] message has asked you to, and not for a small fix or a question that you can answer at once. Send the whole plan each time: a new call replaces the last one.',
  inputSchema: {
    type: 'object',
    required: ['items'],
    properties: {
      items: {
        type: 'array',
        description: 'The steps, in order. Each one changes files, unless it is manual or "start" is "now".',
        items: {
          type: 'object',
          required: ['text'],
          properties: {
            text: { type: 'string', description: 'What to do, with the path of each file to change.' },
            check: {
              type: 'string',
              description:
                'One command line that ends by itself, and exits 0 only once the step is done. You may join commands with &&. A pipe, ";", "||", "&" or a loop is refused. Leave it out if no command can tell. Make the last check run the tests of everything that the job could break.',
            },
            done: { type: 'boolean', description: 'True if the step is already finished.' },
            manual: {
              type: 'boolean',
              description:
                'True only if a person must do the step, such as entering a secret or trying a real device. It is left to the user. A step that merely has no check is not manual.',
            },
          },
        },
      },
      notes: {
        type: 'string',
        description: 'What the other model must know: conventions to keep, traps, and approaches that failed.',
      },
      start: {
        type: 'string',
        enum: ['now'],
        description:
          'Set it to "now" to hand off routine work at once, with no first edit of yours, if the [prewalk] message allows that. Otherwise leave it out, and make the first edit yourself.',
      },
    },
  },
} as const;

const MOST_FAULTS = 8;
const ITEM_KEYS = ['text', 'check', 'done', 'manual'];

type Fields = Record<string, unknown>;
const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isAbsentOr = (value: unknown, type: 'string' | 'boolean'): boolean =>
  value === undefined || value === null || typeof value === type;

/** Captures a check that the model has wrapped in backticks. */
const IN_BACKTICKS = /^`([^`]+)`$/;

/** Returns the item, or a sentence for each fault in it. */
function readItem(item: unknown, number: number): WrittenItem | string[] {
  if (!isFields(item)) return [`Item ${number} must be an object, as in {"text": "…", "check": "…"}.`];
  const text = typeof item.text === 'string' ? item.text.replace(/\s+/g, ' ').trim() : '';
  const line = typeof item.check === 'string' ? item.check.trim().replace(IN_BACKTICKS, '$1') : '';
  const check = line ? readCheck(line) : { command: '' };
  // An unknown key is a fault, because a check under a name such as "verify" would otherwise be lost unnoticed.
  const unknownKey = Object.keys(item).find((key) => !ITEM_KEYS.includes(key));
  const faults = [
    !text && `Item ${number} needs a "text" that says what to do.`,
    !isAbsentOr(item.check, 'string') && `Item ${number}'s "check" must be one string. Join commands with &&.`,
    'fault' in check && `Item ${number}: ${check.fault}`,
    !isAbsentOr(item.done, 'boolean') && `Item ${number}'s "done" must be true or false.`,
    !isAbsentOr(item.manual, 'boolean') && `Item ${number}'s "manual" must be true or false.`,
    unknownKey !== undefined &&
      `Item ${number} has ${JSON.stringify(unknownKey.slice(0, 40))}; it takes only "text", "check", "done" and "manual".`,
  ].filter((fault) => fault !== false);
  if (faults.length > 0 || 'fault' in check) return faults;
  const { command } = check;
  return {
    number,
    text,
    ticked: item.done === true,
    check: command && asSpan(command),
    commands: command ? [command] : [],
    manual: item.manual === true,
  };
}

/** Returns the plan in a call's input, or else the faults that the model has to mend. */
export function readPlanCall(input: unknown): { plan: WrittenPlan } | { faults: string[] } {
  const { items, notes, start } = isFields(input) ? input : ({} as Fields);
  if (!Array.isArray(items) || items.length === 0)
    return { faults: ['"items" must be an array of one object or more, as in [{"text": "…", "check": "…"}].'] };
  const read = items.map((item, at) => readItem(item, at + 1));
  const faults = read.flatMap((item) => (Array.isArray(item) ? item : []));
  if (!isAbsentOr(notes, 'string')) faults.push('"notes" must be one string.');
  if (start && start !== 'now') faults.push('"start" must be "now", or be left out.');
  if (faults.length > 0) return { faults: faults.slice(0, MOST_FAULTS) };
  return {
    plan: {
      items: read.flatMap((item) => (Array.isArray(item) ? [] : item)),
      notes: String(notes ?? '').trim(),
      packet: null,
      excuse: null,
      startsNow: start === 'now',
    },
  };
}
