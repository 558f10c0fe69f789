// The large jobs that automatic mode left with the planner. A row holds nothing of the prompt or the project.
import * as z from 'zod/mini';
import { parseJson } from '../files.ts';
import { STAY_REASONS } from '../machine/session.ts';
import { appendLine, linesOf } from './json-lines.ts';
import { stayedFile } from './paths.ts';

const stayedSchema = z.object({ at: z.string(), session_id: z.string(), reason: z.enum(STAY_REASONS) });

export type Stayed = z.infer<typeof stayedSchema>;

export const appendStayed = (home: string, job: Stayed): void => appendLine(stayedFile(home), job);

export function stayedSince(home: string, from: number): Stayed[] {
  const rows = Array.from(linesOf(stayedFile(home)), (line) => stayedSchema.safeParse(parseJson(line.toString())).data);
  return rows.filter((row): row is Stayed => row !== undefined && Date.parse(row.at) >= from);
}
