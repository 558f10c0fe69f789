import { type Change, differences } from './differences.ts';
import { openBase, openManifest, sameEntry } from './manifest.ts';
import { UNKNOWN, type Version } from './views.ts';

export interface Work {
  run: string;
  project: string;
  /** The stretches in which a model of the run was at work, oldest first, as snapshot ids. */
  spans: { from: string; to: string }[];
  /** False for a by-product, or a file of another session. */
  counts(change: Change): boolean;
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

export function trailsIn(home: string, work: Work, { from, to }: Work['spans'][number]): Trail[] {
  return differences(home, from, to).flatMap(({ change, file, top, before, after, predates }) => {
    const step = { before: predates ? { ...UNKNOWN, root: top } : before, after };
    return work.counts(change) ? { path: change.path, file, top, steps: [step] } : [];
  });
}

/** Whether a model of the run moved the HEAD of a checkout. */
export function movedHead(home: string, work: Work): boolean {
  return work.spans.some(({ from, to }) => {
    const earlier = openManifest(home, from).areas;
    return openManifest(home, to).areas.some(({ root, base, joined }) => {
      const was = earlier.find((area) => area.root === root)?.base ?? joined?.base ?? base;
      return was !== base && openBase(home, was).head !== openBase(home, base).head;
    });
  });
}
