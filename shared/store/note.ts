// A small file per session. That it exists is what wakes the hooks. It holds the part of the session that outlives a
// run, and what a host must know without opening the state file.

import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { isObject, parseJson, readText } from '../files.ts';
import { SCHEMA_VERSION } from '../machine/run.ts';
import { IDLE_SESSION, type Surroundings, surroundingsSchema } from '../machine/session.ts';
import { modelChoiceSchema } from '../machine/settings.ts';
import { noteFile } from './paths.ts';
import { savedByNewer } from './record.ts';
import { fromNote6 } from './schema-6.ts';
import { replaceFile } from './write.ts';

/** Worked out from the session at every write, and never read back by the machine. */
export interface Projection {
  /** The calls that have to be asked about before they run. `writes` matter only if a plan has just been written.
   * The hooks' filter finds it by its text, so it comes first. */
  guard: 'all' | 'web' | 'writes' | null;
  /** What has to be reported: everything, only what may lead to a run, or no tool call at all. */
  hears: 'run' | 'watch' | 'prompts';
  status: string | null;
  /** The model that requests of `agent` must go to. `confirmed` is the name that it has been seen to answer with. */
  pin: {
    model: string;
    effort: string | null;
    token: string;
    agent: string | null;
    confirmed: string | null;
    window: number | null;
  } | null;
  /** Whether a watched turn's changes matter with no plan. Once they no longer do, its end does. */
  counts_files: boolean;
  /** Whether the planner may be asked for a plan. */
  takes_plan: boolean;
  /** How many requests may go unreported before even a read has to be. Null for any number. */
  quiet_requests: number | null;
  /** No call of the pinned executor can get an answer, so the host may go on while one is reported. */
  routine: boolean;
}

export type Note = Projection & Surroundings & { schema_version: number };

function fromSchema5(note: unknown): Surroundings | undefined {
  const text = z.string();
  const schema = z.object({
    swapped: z.nullable(z.object({ own: modelChoiceSchema, from: text })),
    comeback: z.nullable(z.object({ own: text, from: z.array(text) })),
    held: z.array(text),
    review: z.nullable(text),
    open_receipt: z.nullable(z.object({ id: text, shown: z.boolean() })),
  });
  const old = schema.safeParse(note).data;
  if (!old) return undefined;
  const { swapped, comeback, held, review, open_receipt: receipt } = old;
  const lingering = comeback && { own: { model: comeback.own, effort: null }, lent: comeback.from, owed: false };
  return {
    ...IDLE_SESSION,
    loan: swapped ? { own: swapped.own, lent: [swapped.from], owed: true } : lingering,
    outbox: held.map((said) => ({ kind: 'text', text: said })),
    prompts_due: review === null ? [] : [{ kind: 'text', text: review }],
    receipt,
  };
}

export function readNote(home: string, session: string): { text: string | null; surroundings: Surroundings } {
  const text = readText(noteFile(home, session));
  const note = parseJson(text);
  const version = isObject(note) && typeof note.schema_version === 'number' ? note.schema_version : 5;
  if (version > SCHEMA_VERSION) throw savedByNewer(version);
  const read =
    text === null
      ? undefined
      : version === 5
        ? fromSchema5(note)
        : version === 6
          ? fromNote6(note)
          : surroundingsSchema.safeParse(note).data;
  return { text, surroundings: read ?? IDLE_SESSION };
}

export function writeNote(home: string, session: string, text: string | null): void {
  const file = noteFile(home, session);
  if (text === null) {
    rmSync(file, { force: true });
    return;
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, text);
}
