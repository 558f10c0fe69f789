// Whose change it is: the run's, if one of its editing tools named the file or one of its commands was running.
// The diff, the review, the last message and undo all go by what is recorded here.

import { MAX_TRACKED_PATHS } from '../limits.ts';
import type { Span } from '../model-request.ts';
import type { Files, Seen } from './files.ts';

/** File times come from a coarser clock than a call's. */
const CLOCK_TICK_MS = 10;
const MOST_UNCLAIMED = 500;

type Unclaimed = Files['unclaimed'][number];

/** What the run has done that may account for a change. A turn about something else is `aside`, and never will. */
export interface Doings {
  ran: Span[];
  written: string[];
  aside: boolean;
}

export const NOTHING_DONE: Doings = { ran: [], written: [], aside: false };

/** A command whose start is unknown is taken to have run ever since the last snapshot. */
export const timeOfCommand = ({ last_at }: Files, at: number): Span[] => [{ from: last_at, to: at }];

export const latestTimes = (known: Span[], more: Span[]): Span[] => [...known, ...more].slice(-MOST_UNCLAIMED);

const wasRunning = ({ ran }: Doings, change: Span): boolean =>
  ran.some(({ from, to }) => change.to >= from - CLOCK_TICK_MS && change.from <= to);

/** Calls can overlap, so the look after one may have seen another's change. */
function claimedLate({ unclaimed }: Files, { sinceLast }: Seen, doings: Doings): Unclaimed[] {
  const unseen = doings.written.filter((path) => !sinceLast.some((change) => change.path === path));
  const named = unseen.map((path) => unclaimed.findLast((change) => change.path === path));
  return unclaimed.filter((change) => named.includes(change) || wasRunning(doings, change));
}

/** A span that begins or ends with a fresh start is joined to no other, which might then be unreadable too. */
function spansWith({ spans, base, last, handoff }: Files, to: string, own: string[] | null): Files['spans'] {
  if (last === null) return spans;
  const after_handoff = handoff !== null;
  const open = base === last || base === to ? null : spans.at(-1);
  return own === null && open?.own === null && open.to === last && open.after_handoff === after_handoff
    ? spans.with(-1, { ...open, to })
    : [...spans, { from: last, to, after_handoff, own }];
}

/** Records whose the look's changes are. `claimed` are those that have just turned out to be the run's. */
export function withOwners(before: Files, look: Seen, done: Doings): { files: Files; claimed: string[] } {
  const doings = { ...done, ran: latestTimes(before.unlooked, done.ran) };
  const late = claimedLate(before, look, doings);
  const earlier = before.spans.map((span, at) => {
    const gained = late.filter((change) => change.span === at).map(({ path }) => path);
    return gained.length > 0 ? { ...span, own: [...(span.own ?? []), ...gained] } : span;
  });
  const isOwn = (change: Seen['sinceLast'][number]): boolean =>
    doings.written.includes(change.path) || wasRunning(doings, change);
  const own = look.sinceLast.filter(isOwn).map(({ path }) => path);
  const others = look.sinceLast.filter((change) => !isOwn(change));
  // Across a lost snapshot nothing is known here, but undo may still make out some of it.
  const isAll = look.lost ? doings.ran.length > 0 : others.length === 0 && !look.rebased;
  const hasChanges = look.lost ? isAll : look.sinceLast.length > 0;
  const spans = hasChanges ? spansWith({ ...before, spans: earlier }, look.snapshot, isAll ? null : own) : earlier;
  const open = doings.aside ? [] : others.map(({ path, from, to }) => ({ path, span: spans.length - 1, from, to }));
  // Once a tool has edited a file, a later one that names it cannot have made an older change.
  const isStillOpen = (change: Unclaimed): boolean => !late.includes(change) && !doings.written.includes(change.path);
  const claimed = [...late.map(({ path }) => path), ...own];
  return {
    claimed,
    files: {
      ...before,
      spans,
      unlooked: [],
      own: before.own && [...new Set([...before.own, ...claimed])].slice(-MAX_TRACKED_PATHS),
      unclaimed: [...before.unclaimed.filter(isStillOpen), ...open].slice(-MOST_UNCLAIMED),
    },
  };
}

/** Of the changes that count, those that the run made, with any from before its first snapshot. */
export function ownChanges({ earlier, changed, own }: Files): string[] {
  const made = own && new Set(own);
  return [...new Set([...(earlier ?? []), ...changed.filter((path) => made?.has(path) ?? true)])];
}

export function othersChanges(files: Files): string[] {
  const own = new Set(ownChanges(files));
  return files.changed.filter((path) => !own.has(path));
}
