import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { readUserText } from '../config/document.ts';
import { UserError } from '../errors.ts';
import { parseJson } from '../files.ts';
import { appendLine } from '../store/json-lines.ts';

/** `baseline` is the planner alone. Only `benchmark compare` writes `executor`, the executor alone. */
export const MODES = ['baseline', 'executor', 'prewalk'] as const;

const amount = (expected: string) => z.number(expected).check(z.gte(0, expected));
const WHOLE = 'must be a whole number, 0 or more';
const tokens = amount(WHOLE).check(z.refine(Number.isSafeInteger, WHOLE));

const rowSchema = z.object(
  {
    schema_version: z.optional(z.literal(1, 'must be 1')),
    recorded_at: z.optional(z.string('must be text')),
    mode: z.enum(MODES, `must be one of ${MODES.join(', ')}`),
    task: z.string('must be text'),
    input_tokens: tokens,
    output_tokens: tokens,
    duration_seconds: amount('must be a number, 0 or more'),
    passed: z.boolean('must be true or false'),
    notes: z.nullish(z.string('must be text')),
    cost_usd: z.nullish(amount('must be a number, 0 or more')),
  },
  'not a JSON object; each line holds exactly one, in strict JSON',
);

export type Row = z.infer<typeof rowSchema>;
export type Mode = Row['mode'];

function checkedRow(value: unknown, place: string): Row {
  const { data, error } = rowSchema.safeParse(value);
  if (data) return data;
  throw new UserError(`${place}: ${error.issues.map(({ path, message }) => [...path, message].join(' ')).join('; ')}.`);
}

export function checkWritable(file: string): void {
  mkdirSync(dirname(file), { recursive: true });
  const exists = existsSync(file);
  accessSync(exists ? file : dirname(file), constants.W_OK);
  if (exists) readRows(file);
}

export function appendRow(file: string, facts: Omit<Row, 'schema_version' | 'recorded_at'>): Row {
  const row = checkedRow({ schema_version: 1, recorded_at: new Date().toISOString(), ...facts }, 'Not recorded');
  mkdirSync(dirname(file), { recursive: true });
  appendLine(file, row, 0o666);
  return row;
}

export function readRows(file: string): Row[] {
  const text = readUserText(file);
  if (text === null) throw new UserError(`${file} does not exist.`);
  return text
    .split('\n')
    .flatMap((line, index) => (line.trim() ? checkedRow(parseJson(line.trim()), `${file}, line ${index + 1}`) : []));
}
