// Records which runs have been undone. This is a file of its own because the history's older rows are never rewritten,
// and the files that an undo saves expire after a week.
import * as z from 'zod/mini';
import { parseJson } from '../files.ts';
import { isoTime } from './history.ts';
import { appendLine, linesOf } from './json-lines.ts';
import { undoneFile } from './paths.ts';

/** A row is an undo of some `runs`, or a redo. A redo cancels the latest undo whose last run it names. */
const rowSchema = z.union([z.object({ at: z.string(), runs: z.array(z.string()) }), z.object({ redone: z.string() })]);

export const noteUndo = (home: string, runs: string[]): void =>
  appendLine(undoneFile(home), { at: isoTime(Date.now()), runs });

export const noteRedo = (home: string, run: string): void => appendLine(undoneFile(home), { redone: run });

/** Returns, for each run that is still undone, the time of its latest undo. */
export function standingUndos(home: string): Map<string, string> {
  let undos: { at: string; runs: string[] }[] = [];
  for (const line of linesOf(undoneFile(home))) {
    const row = rowSchema.safeParse(parseJson(line.toString())).data;
    if (!row) continue;
    if ('runs' in row) undos.push(row);
    else {
      const latest = undos.findLast(({ runs }) => runs.at(-1) === row.redone);
      undos = undos.filter((undo) => undo !== latest);
    }
  }
  return new Map(undos.flatMap(({ at, runs }) => runs.map((run) => [run, at])));
}
