// What the loop needs from outside. A hook passes in the disk and the host; a test passes in memory.

import type { EffectOf } from '../machine/effects.ts';
import type { Answer, Input, Look, PlannerCache, Prepared } from '../machine/events.ts';
import type { Run } from '../machine/run.ts';
import type { Session, SessionStep, StayReason } from '../machine/session.ts';
import type { Voice } from '../messages/next.ts';
import type { Dialect } from '../messages/prompts.ts';
import type { Changes } from '../messages/review-request.ts';
import type { ModelChoice } from '../models.ts';
import type { Reply } from './reply.ts';

type Soon<T> = T | Promise<T>;

/** What performing an effect adds to the reply, and the events that answer it. */
export type Outcome = Partial<Reply> & { answers?: Input[] };

export interface World {
  store: {
    read(): Session;
    /** One locked read, decision and write. */
    update(decide: (session: Session) => SessionStep, at: number): SessionStep & { repairs: string[] };
  };
  snapshots: {
    look(session: Session, input: Input): Look | null;
    countChanges(since: number): number;
    inspect(run: Run, commands: string[]): Soon<Answer>;
    /** The run's diff, put into words for a model that has not seen it. */
    workSoFar(run: Run): Soon<string | false>;
    /** Null where the snapshots are lost. */
    changesForReview(run: Run): Soon<Changes | null>;
    followRewind(run: Run | null, since: number): Soon<string>;
  };
  host: Dialect & {
    endsTurns: boolean;
    cache?: PlannerCache;
    prepared(run: Run, executor: ModelChoice): Soon<Prepared>;
    recallTurn(): Soon<{ prompt: string; read: string[] }>;
    launchCall(attempt: number, token: string): Soon<string>;
    begin(effect: EffectOf<'begin'>): Soon<'now' | 'queued'>;
    /** Null where the host takes no call now, so that the model comes back with a later event. */
    restore(own: ModelChoice, lent: string[]): Soon<{ lingers: boolean } | null>;
  };
  /** What needs the presets, the prices or the history. */
  books: {
    considerAuto(session: Session): Soon<Outcome>;
    countStayed(reason: StayReason): Soon<void>;
    checkpointNotice(run: Run): Soon<string>;
    settleReceipt(session: Session, userHasSpoken: boolean): Soon<Outcome>;
  };
  voice: Voice;
  /** Whether a notice would reach the user now. */
  audible: boolean;
  now(): number;
  newToken(): string;
  /** Set where the user has asked for a log of transitions. A row holds kinds and phases, and nobody's words. */
  trace?(row: { at: number; event: string; from: string; to: string; effects: string[] }): void;
}

/** Work that yields what it waits for. It runs under `await` in a hook, and straight through in a test. */
export type Task<T> = Generator<unknown, T, unknown>;

export function* settled<T>(value: Soon<T>): Task<T> {
  return (yield value) as T;
}

export async function awaiting<T>(task: Task<T>): Promise<T> {
  let next = task.next();
  while (!next.done)
    next = await Promise.resolve(next.value).then(
      (value) => task.next(value),
      (error: unknown) => task.throw(error),
    );
  return next.value;
}
