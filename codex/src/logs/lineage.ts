// Tells whether the user has just rewound or forked the conversation. A rewind keeps the thread's id and a fork gets a
// new one. Both open a new rollout, whose first row points at the rows that were kept.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import type { Branch } from '../../../shared/runtime/carry-over.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { parseJson } from '../../../shared/system/files.ts';
import { type Log, type ThreadFacts, threadFacts } from './rollout.ts';
import { headOfRow } from './usage-rows.ts';

const TURN_ENDS = ['task_complete', 'turn_aborted'];

export interface Lineage {
  /** The time of the last row that a rewind kept. */
  rewoundTo: number | null;
  fork: Branch | null;
}

function rolloutsIn(home: string): string[] {
  return ['sessions', 'archived_sessions']
    .map((name) => join(home, name))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)));
}

/** Whether a rollout holds a turn besides the one that is just starting. */
function hasEarlierTurn(file: string): boolean {
  let started = 0;
  for (const line of linesOf(file)) {
    const kind = headOfRow(parseJson(line.toString()))?.kind ?? '';
    if (TURN_ENDS.includes(kind) || (kind === 'task_started' && ++started > 1)) return true;
  }
  return false;
}

/** Returns the time of the last row that a rewind kept. If that row is gone, it returns the time of the rewind. */
function timeOfLastKeptRow(rollouts: string[], { history_base: base, timestamp }: ThreadFacts): number {
  if (!base) return 0;
  const file = rollouts.find((name) => name.endsWith(`${base.thread_id}.jsonl`));
  const ordinal = base.end_ordinal_exclusive - 1;
  const schema = z.object({ timestamp: z.string(), ordinal: z.literal(ordinal) });
  for (const line of file ? linesOf(file) : []) {
    const row = line.includes(`"ordinal":${ordinal},`) ? schema.safeParse(parseJson(line.toString())).data : null;
    if (row) return Date.parse(row.timestamp);
  }
  return Date.parse(timestamp ?? '');
}

/**
 * Returns the rewind or fork that opened this rollout. After the first turn it returns neither, so each counts once.
 */
export function findNewLineage(home: string, thread: string, log: Log): Lineage {
  const facts = threadFacts(log);
  // A rewind's rollout has the thread's id in its name, followed by `_` and an id of its own.
  const isRewound = basename(log ?? '').includes(`${thread}_`);
  // Side conversations and subagents are forks too, but the user's work does not go on in them.
  const from = facts.thread_source === 'user' ? facts.forked_from_id : null;
  if (!log || (!isRewound && !from) || hasEarlierTurn(log)) return { rewoundTo: null, fork: null };

  const rollouts = rolloutsIn(home);
  const ofThread = (id: string): string[] => rollouts.filter((file) => basename(file).includes(id));
  const rewoundTo = isRewound ? timeOfLastKeptRow(rollouts, facts) : null;
  if (!from || ofThread(thread).some(hasEarlierTurn)) return { rewoundTo, fork: null };
  const at = Math.min(...[log, ...ofThread(thread)].map((file) => Date.parse(threadFacts(file).timestamp ?? '')));
  const isInSameFolder = ofThread(from).some((file) => threadFacts(file).cwd === facts.cwd);
  return { rewoundTo, fork: { from, at, isInSameFolder } };
}
