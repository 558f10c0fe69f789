// Reads, writes and summarises the rows that `prewalk benchmark` records.

import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { readUserText } from '../config/document.ts';
import { appendLine } from '../store/json-lines.ts';
import { UserError } from '../system/errors.ts';
import { parseJson } from '../system/files.ts';
import { dollars, grouped, lines, table } from '../text/display.ts';

/**
 * Who did the task. `baseline` is the planner alone, and `executor` is the executor alone, which only `compare`
 * records.
 */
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

function parseRow(value: unknown, place: string): Row {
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
  const row = parseRow({ schema_version: 1, recorded_at: new Date().toISOString(), ...facts }, 'Not recorded');
  mkdirSync(dirname(file), { recursive: true });
  appendLine(file, row, 0o666);
  return row;
}

export function readRows(file: string): Row[] {
  const text = readUserText(file);
  if (text === null) throw new UserError(`${file} does not exist.`);
  return text
    .split('\n')
    .flatMap((line, index) => (line.trim() ? parseRow(parseJson(line.trim()), `${file}, line ${index + 1}`) : []));
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

const MEASURES: Record<string, { of: (row: Row) => number | null | undefined; show: (value: number) => string }> = {
  tokens: { of: (row) => row.input_tokens + row.output_tokens, show: grouped },
  seconds: { of: (row) => row.duration_seconds, show: (value) => value.toFixed(1) },
  cost: { of: (row) => row.cost_usd, show: dollars },
};

/**
 * Formats a mean and its sample standard deviation, as in "12.0 ± 1.5". It adds "(2 of 3)" if some rows lack the
 * figure.
 */
function describeMean(values: number[], rows: number, show: (value: number) => string): string {
  if (values.length === 0) return 'unknown';
  const centre = mean(values);
  const deviation = Math.sqrt(values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1));
  const known = values.length < rows ? ` (${values.length} of ${rows})` : '';
  return `${show(centre)}${values.length > 1 ? ` ± ${show(deviation)}` : ''}${known}`;
}

function compareWithBaseline(baseline: Row[], prewalk: Row[]): string | false {
  const changes = Object.entries(MEASURES).flatMap(([name, { of }]) => {
    const [before = 0, after = 0] = [baseline, prewalk].map((rows) => mean(rows.flatMap((row) => of(row) ?? [])));
    const percent = (after / before - 1) * 100;
    return Number.isFinite(percent) ? `${name} ${percent >= 0 ? '+' : ''}${percent.toFixed(1)}%` : [];
  });
  return changes.length > 0 && `prewalk against baseline: ${changes.join(', ')}`;
}

export function summariseRows(rows: Row[]): string {
  const inMode = (mode: string): Row[] => rows.filter((row) => row.mode === mode);
  const body = MODES.filter((mode) => inMode(mode).length > 0).map((mode) => {
    const group = inMode(mode);
    const passRate = `${(mean(group.map((row) => Number(row.passed))) * 100).toFixed(1)}%`;
    const figures = Object.values(MEASURES).map(({ of, show }) =>
      describeMean(
        group.flatMap((row) => of(row) ?? []),
        group.length,
        show,
      ),
    );
    return [mode, String(group.length), passRate, ...figures];
  });
  return lines(
    table([['mode', 'runs', 'pass rate', 'mean total tokens', 'mean seconds', 'mean cost'], ...body]),
    compareWithBaseline(inMode('baseline'), inMode('prewalk')),
  );
}
