// The records of what has happened: finished runs, undos, and large jobs that automatic mode left with the planner.
// Each kind has its own file, with one row on each line.
import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { flag, maybeText, number, text } from '../machine/state/fields.ts';
import { evidenceSchema, ITEM_STATES, SCHEMA_VERSION, spanSchema } from '../machine/state/run.ts';
import { routeSchema, STAY_REASONS } from '../machine/state/settings.ts';
import { requestSchema } from '../model-request.ts';
import { parseJson } from '../system/files.ts';
import { once } from '../system/once.ts';
import { appendLine, linesOf, recentLinesOf } from './json-lines.ts';
import { withLock } from './lock.ts';
import { historyFile, stayedFile, undoneFile } from './paths.ts';
import { cannotWrite, replaceFile } from './write.ts';

// Finished runs

/** A row of any schema from 5 on. Later schemas only added fields, so defaults are enough to open an older row. */
const entrySchema = once(() =>
  z.object({
    schema_version: z.literal([5, 6, 7, SCHEMA_VERSION]),
    id: text,
    session_id: text,
    task: text,
    project: maybeText,
    outcome: z.enum(['complete', 'finished_by_planner', 'abandoned']),
    evidence: z.nullable(evidenceSchema),
    warning: maybeText,
    route: z.nullable(routeSchema),
    planner: maybeText,
    executor: text,
    /** The models that were seen to answer as the executor, over all attempts. */
    models_seen: z.array(text),
    attempts: number,
    started_at: text,
    handed_off_at: maybeText,
    ended_at: text,
    logs: z.array(text),
    /** Null until the host's logs have been read. */
    requests: z.nullable(z.array(requestSchema)),
    /** The plan as a packet. It is kept only for a run that was abandoned. */
    packet: maybeText,
    // A row of schema 5 has none of the rest.
    items: z._default(z.array(z.object({ number, text, check: text, state: z.enum(ITEM_STATES) })), []),
    changed_files: z._default(z.array(text), []),
    /** Whether it was routine work, handed off with no first edit. */
    routine: z._default(flag, false),
    rescues: z._default(number, 0),
    /** The planner's attempts after the handoff. `alone` marks a review that 0.7 held outside the conversation. */
    planner_shifts: z._default(
      z.array(
        z.object({
          from: number,
          to: number,
          role: z.enum(['rescuer', 'reviewer', 'finisher']),
          alone: z.optional(flag),
        }),
      ),
      [],
    ),
    review: z._default(z.nullable(z.literal('accepted')), null),
    reworks: z._default(number, 0),
    /** When a check first failed after the executor said it was done, or the planner first sent the work back. */
    setback_at: z._default(maybeText, null),
    checks_asked_at: z._default(maybeText, null),
    instruction_tokens: z._default(number, 0),
    /** The tokens of the host's own instructions and tools. Only rows from before 0.8 have a count. */
    opening_tokens: z._default(number, 0),
    /** The checks that the user gave, as opposed to the plan's. */
    checks: z._default(z.array(text), []),
    /** Requests that are in none of the logs. */
    unlogged: z._default(z.array(requestSchema), []),
    /** The times of other turns in the conversation, whose requests are not the run's. */
    asides: z._default(z.array(z.object({ from: number, to: number })), []),
    /** Who changed which files between which snapshots. Diff and undo need this. */
    work: z._default(
      z.nullable(
        z.object({
          spans: z.array(spanSchema),
          authored: z.array(text),
          by_products: z.array(text),
          earlier: z._default(z.nullable(z.array(text)), null),
        }),
      ),
      null,
    ),
  }),
);

export type HistoryEntry = z.infer<ReturnType<typeof entrySchema>>;

export const isoTime = (ms: number): string => new Date(ms).toISOString();

export function appendEntry(home: string, entry: HistoryEntry): void {
  try {
    appendLine(historyFile(home), entry);
  } catch (error) {
    throw cannotWrite(historyFile(home), error);
  }
}

const parseEntry = (line: Buffer | string): HistoryEntry | undefined =>
  entrySchema().safeParse(parseJson(line.toString())).data;

/** Returns the finished runs, oldest first. A crash can record a run twice, and it then counts once. */
export function readHistory(home: string): HistoryEntry[] {
  const entries = new Map<string, HistoryEntry>();
  for (const line of linesOf(historyFile(home))) {
    const entry = parseEntry(line);
    if (entry) entries.set(entry.id, entry);
  }
  return [...entries.values()];
}

/** Returns the latest finished run of a session, or of any session when none is given. */
export function lastEntry(home: string, session: string | null): HistoryEntry | null {
  for (const line of recentLinesOf(historyFile(home))) {
    const entry = line.includes(session ?? '') ? parseEntry(line) : undefined;
    if (entry && (session === null || entry.session_id === session)) return entry;
  }
  return null;
}

/** Replaces a run's row. A row that an older version wrote is left as it is. */
export function amendEntry(home: string, entry: HistoryEntry): void {
  if (entry.schema_version !== SCHEMA_VERSION) return;
  const file = historyFile(home);
  withLock(home, () => {
    const rows = readFileSync(file, 'utf8').split('\n');
    const isRowOfEntry = (row: string): boolean => row.includes(entry.id) && parseEntry(row)?.id === entry.id;
    replaceFile(file, rows.map((row) => (isRowOfEntry(row) ? JSON.stringify(entry) : row)).join('\n'));
  });
}

// Undos. They have their own file because older rows of the history are never rewritten, and because the files that an
// undo saves expire after a week.

/** A row is an undo of some `runs`, or a redo. A redo cancels the latest undo whose last run it names. */
const undoSchema = z.union([z.object({ at: z.string(), runs: z.array(z.string()) }), z.object({ redone: z.string() })]);

export const recordUndo = (home: string, runs: string[]): void =>
  appendLine(undoneFile(home), { at: isoTime(Date.now()), runs });

export const recordRedo = (home: string, run: string): void => appendLine(undoneFile(home), { redone: run });

/** Returns, for each run that is still undone, the time of its latest undo. */
export function undoneRuns(home: string): Map<string, string> {
  let undos: { at: string; runs: string[] }[] = [];
  for (const line of linesOf(undoneFile(home))) {
    const row = undoSchema.safeParse(parseJson(line.toString())).data;
    if (!row) continue;
    if ('runs' in row) undos.push(row);
    else {
      const latest = undos.findLast(({ runs }) => runs.at(-1) === row.redone);
      undos = undos.filter((undo) => undo !== latest);
    }
  }
  return new Map(undos.flatMap(({ at, runs }) => runs.map((run) => [run, at])));
}

// Large jobs that stayed on the planner. A row holds nothing of the prompt or the project.

const stayedSchema = z.object({ at: z.string(), session_id: z.string(), reason: z.enum(STAY_REASONS) });

export type Stayed = z.infer<typeof stayedSchema>;

export const appendStayed = (home: string, job: Stayed): void => appendLine(stayedFile(home), job);

export function stayedSince(home: string, from: number): Stayed[] {
  const rows = Array.from(linesOf(stayedFile(home)), (line) => stayedSchema.safeParse(parseJson(line.toString())).data);
  return rows.filter((row): row is Stayed => row !== undefined && Date.parse(row.at) >= from);
}
