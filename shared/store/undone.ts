// Which runs stand undone. The history's older rows are never rewritten, and an undo's own record lasts only a week.
import * as z from 'zod/mini';
import { parseJson } from '../files.ts';
import { isoTime } from './history.ts';
import { appendLine, linesOf } from './json-lines.ts';
import { undoneFile } from './paths.ts';

/** An undo goes by the name of the last of its `runs`, and a redo takes back the latest of that name. */
const rowSchema = z.union([z.object({ at: z.string(), runs: z.array(z.string()) }), z.object({ redone: z.string() })]);

export const noteUndo = (home: string, runs: string[]): void =>
  appendLine(undoneFile(home), { at: isoTime(Date.now()), runs });

export const noteRedo = (home: string, run: string): void => appendLine(undoneFile(home), { redone: run });

/** The time of each run's latest undo that has not been taken back. */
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
