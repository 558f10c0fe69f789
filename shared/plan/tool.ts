// The plan as a tool call. Claude Code's module loads this too, so it uses no Node API.
import type { WrittenItem } from './item.ts';
import { asSpan } from './markdown.ts';
import type { WrittenPlan } from './read.ts';

export const PLAN_TOOL_NAME = 'mcp__prewalk__plan';

export const PLAN_TOOL = {
  name: 'plan',
  description:
    'Records the plan for a job that will take several more edits, so that a cheaper model can finish it. Call it only as a [prewalk] message asks, and never for a question or a small fix.',
  inputSchema: {
    type: 'object',
    required: ['items'],
    properties: {
      items: {
        type: 'array',
        description: 'The steps, in order. Each changes files.',
        items: {
          type: 'object',
          required: ['text'],
          properties: {
            text: { type: 'string', description: 'What to do, and in which files.' },
            check: {
              type: 'string',
              description:
                'One shell command, with no pipe, that exits 0 only once the step is done. Leave it out where no command can tell. Let the last check run the tests of all that the job could break.',
            },
            done: { type: 'boolean', description: 'True for a step that is finished already.' },
          },
        },
      },
      notes: { type: 'string', description: 'Conventions to keep, traps, dead ends.' },
    },
  },
} as const;

const MOST_FAULTS = 8;
const ITEM_KEYS = ['text', 'check', 'done'];

type Fields = Record<string, unknown>;
const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isAbsentOr = (value: unknown, type: 'string' | 'boolean'): boolean =>
  value === undefined || value === null || typeof value === type;

function faultsOfItem(item: unknown, number: number): string[] {
  if (!isFields(item)) return [`Item ${number} must be an object, as in {"text": "…", "check": "…"}.`];
  // A check under another name would be lost without a word.
  const stray = Object.keys(item).find((key) => !ITEM_KEYS.includes(key));
  return [
    (typeof item.text !== 'string' || !item.text.trim()) && `Item ${number} needs a "text" that says what to do.`,
    !isAbsentOr(item.check, 'string') && `Item ${number}'s "check" must be one string. Join commands with &&.`,
    typeof item.check === 'string' &&
      /[^\P{Cc}\t\r\n]/u.test(item.check) &&
      `Item ${number}'s "check" holds a control character.`,
    !isAbsentOr(item.done, 'boolean') && `Item ${number}'s "done" must be true or false.`,
    stray !== undefined &&
      `Item ${number} has ${JSON.stringify(stray.slice(0, 40))}; it takes only "text", "check" and "done".`,
  ].filter((fault) => fault !== false);
}

function itemOf(item: Fields, number: number): WrittenItem {
  const command = String(item.check ?? '')
    .trim()
    .replace(/^`([^`]+)`$/, '$1');
  return {
    number,
    text: String(item.text).replace(/\s+/g, ' ').trim(),
    ticked: item.done === true,
    check: command && asSpan(command),
    commands: command ? [command] : [],
  };
}

/** The plan in a call's input, or else what the model has to mend. */
export function readPlanCall(input: unknown): { plan: WrittenPlan } | { faults: string[] } {
  const { items, notes } = isFields(input) ? input : ({} as Fields);
  if (!Array.isArray(items) || items.length === 0)
    return { faults: ['"items" must be an array of one object or more, as in [{"text": "…", "check": "…"}].'] };
  const faults = items.flatMap((item, at) => faultsOfItem(item, at + 1));
  if (!isAbsentOr(notes, 'string')) faults.push('"notes" must be one string.');
  if (faults.length > 0) return { faults: faults.slice(0, MOST_FAULTS) };
  const written = items.map((item, at) => itemOf(item, at + 1));
  return { plan: { items: written, notes: String(notes ?? '').trim(), packet: null, excuse: null } };
}
