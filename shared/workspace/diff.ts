import { printable } from '../text/display.ts';
import { sidesOf } from './contents.ts';
import { differences } from './differences.ts';
import { sameEntry } from './manifest.ts';
import { sectionsOf } from './patch.ts';
import { blobId, put } from './store.ts';
import { joinTrails, netSteps, type Trail, trailsIn, type Work } from './work.ts';

export type { Work };

const MAX_SHOWN_BYTES = 1 << 20;

export interface Diff {
  /** Sorted by path. A file that is binary or not saved counts no lines. */
  files: { path: string; added: number; removed: number }[];
  /** Safe to print, and cut after a megabyte. */
  patch: string;
  /** Writes the whole patch, byte for byte, to prewalk's folder, and gives its path. */
  save(): string;
}

/** Leaves out what was taken back between two spans, as by `pw-retry --clean`. */
function standingTrails(home: string, work: Work): Trail[] {
  let trails: Trail[] = [];
  for (const [index, span] of work.spans.entries()) {
    const pause = differences(home, work.spans[index - 1]?.to ?? span.from, span.from);
    const states = new Map(pause.map(({ file, after }) => [file, after]));
    const standing = trails.map((trail) => {
      const state = states.get(trail.file);
      const back = state === undefined ? -1 : trail.steps.findIndex(({ before }) => sameEntry(before, state));
      return back < 0 ? trail : { ...trail, steps: trail.steps.slice(0, back) };
    });
    trails = joinTrails([...standing, ...trailsIn(home, work, span)]);
  }
  return trails;
}

/** What the models of a run changed. It reads snapshots alone, so later edits and a later undo do not show. */
export const netTrails = (home: string, work: Work): Trail[] =>
  standingTrails(home, work)
    .map((trail) => ({ ...trail, steps: netSteps(trail.steps) }))
    .filter(({ steps }) => steps.length > 0);

export function diffOf(home: string, work: Work): Diff {
  const trails = netTrails(home, work);
  const sides = sidesOf(
    home,
    trails.flatMap(({ steps }) => steps),
    Infinity,
  );
  const parts: Buffer[] = [];
  const files = trails.map(({ path, steps }) => {
    const file = { path, added: 0, removed: 0 };
    for (const section of steps.flatMap((step) => sectionsOf(path, ...sides(step)))) {
      parts.push(Buffer.from(section.text, 'latin1'));
      file.added += section.added;
      file.removed += section.removed;
    }
    return file;
  });
  const whole = Buffer.concat(parts);
  return {
    files,
    patch: printable(whole.toString('utf8', 0, MAX_SHOWN_BYTES)),
    save: () => put(home, 'patches', `${blobId(whole).slice(0, 12)}.patch`, whole),
  };
}
