import { type Change, type Difference, differences } from './differences.ts';
import { sameEntry } from './manifest.ts';
import { LostSnapshot } from './store.ts';
import { UNKNOWN, type Version } from './views.ts';

export interface Work {
  run: string;
  project: string;
  /** Oldest first. */
  spans: Span[];
}

/** The changes between two snapshots, of which some are the run's. */
export interface Span {
  from: string;
  to: string;
  isOwn(change: Change): boolean;
}

export interface Step {
  before: Version | null;
  after: Version | null;
}

/** What happened to one file, oldest step first. Where two steps do not meet, someone else changed it. */
export interface Trail {
  path: string;
  file: string;
  top: string;
  steps: Step[];
}

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** One trail for each file, sorted by path. */
export function joinTrails(trails: Trail[]): Trail[] {
  const joined = new Map<string, Trail>();
  for (const trail of trails)
    joined.set(trail.file, { ...trail, steps: [...(joined.get(trail.file)?.steps ?? []), ...trail.steps] });
  return [...joined.values()].sort(byPath);
}

/** Makes one step of those that meet, and drops what comes to no change. */
export function netSteps(steps: Step[]): Step[] {
  const net: Step[] = [];
  for (const { before, after } of steps) {
    const last = net.at(-1);
    if (last && sameEntry(last.after, before)) last.after = after;
    else net.push({ before, after });
  }
  return net.filter(({ before, after }) => !sameEntry(before, after));
}

export interface History {
  /** Every step that the run has made. */
  all: Trail[];
  /** Those that still stood at its end, without what was taken back on the way, as by `pw-go --clean`. */
  standing: Trail[];
  /** Those that stood after its last change, so that they can still be read after an undo. */
  asLeft: Trail[];
  /** The other files that changed meanwhile. */
  others: string[];
  /** Why some of the run's changes can no longer be made out. */
  gap: string | null;
}

const trailOf = ({ change, file, top, before, after, predates }: Difference): Trail => ({
  path: change.path,
  file,
  top,
  steps: [{ before: predates ? { ...UNKNOWN, root: top } : before, after }],
});

/** For each file, the states that the run has known it in, each with the steps that led there. */
type Stations = Map<string, { state: Version | null; steps: Step[] }[]>;

function advanced(standing: Trail[], own: Trail[], stations: Stations): Trail[] {
  const joined = joinTrails([...standing, ...own]);
  const moved = new Set(own.map(({ file }) => file));
  for (const { file, steps } of joined.filter(({ file }) => moved.has(file))) {
    const { before, after } = steps.at(-1) as Step;
    const known = stations.get(file) ?? [];
    stations.set(file, [...known, { state: before, steps: steps.slice(0, -1) }, { state: after, steps }]);
  }
  return joined;
}

/** Drops the steps that someone has taken back, and takes up again those that a redo has returned. */
function followed(standing: Trail[], changes: Difference[], stations: Stations): Trail[] {
  const states = new Map(changes.map(({ file, after }) => [file, after]));
  return standing.map((trail) => {
    const now = states.get(trail.file);
    const station = now === undefined ? null : stations.get(trail.file)?.find(({ state }) => sameEntry(state, now));
    return station ? { ...trail, steps: station.steps } : trail;
  });
}

/** It reads snapshots alone, so later edits and a later undo do not show. Throws if no span can be read at all. */
export function historyOf(home: string, { spans }: Work): History {
  const history: History = { all: [], standing: [], asLeft: [], others: [], gap: null };
  const stations: Stations = new Map();
  const losses: LostSnapshot[] = [];
  const onLostCommit = (): void => {
    history.gap = 'a commit that its snapshots rest on is gone';
  };
  for (const [index, { from, to, isOwn }] of spans.entries()) {
    try {
      const changes = differences(home, from, to, { onLostCommit });
      const pause = changesInPause(home, spans[index - 1]?.to ?? from, from);
      const others = [...pause, ...changes.filter(({ change }) => !isOwn(change))];
      const own = changes.filter(({ change }) => isOwn(change)).map(trailOf);
      history.all = joinTrails([...history.all, ...own]);
      history.standing = advanced(followed(history.standing, others, stations), own, stations);
      if (own.length > 0) history.asLeft = history.standing;
      history.others = history.others.concat(others.flatMap(({ change }) => (change.outside ? [] : change.path)));
    } catch (error) {
      if (!(error instanceof LostSnapshot) || losses.push(error) === spans.length) throw error;
      history.gap = 'a snapshot has expired or is damaged';
    }
  }
  const own = new Set(history.all.map(({ path }) => path));
  return { ...history, others: [...new Set(history.others)].filter((path) => !own.has(path)).sort() };
}

/** Only 0.6.0 left changes between two spans. None of them is the run's, so a loss there is no gap. */
function changesInPause(home: string, from: string, to: string): Difference[] {
  try {
    return from === to ? [] : differences(home, from, to);
  } catch (error) {
    if (error instanceof LostSnapshot) return [];
    throw error;
  }
}

/** The trails that come to a change, each in as few steps as it can be told. */
export const netOf = (trails: Trail[]): Trail[] =>
  trails.map((trail) => ({ ...trail, steps: netSteps(trail.steps) })).filter(({ steps }) => steps.length > 0);
