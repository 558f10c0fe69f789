import { printable } from '../text/display.ts';
import { sidesOf } from './contents.ts';
import { sectionsOf } from './patch.ts';
import { blobId, put } from './store.ts';
import type { History } from './work.ts';
import { historyOf, netOf, type Work } from './work.ts';

export type { Work };

const MAX_SHOWN_BYTES = 1 << 20;

export interface Diff extends Pick<History, 'others' | 'gap'> {
  /** Sorted by path. A file that is binary or not saved counts no lines. */
  files: { path: string; added: number; removed: number }[];
  /** Safe to print, and cut after a megabyte. */
  patch: string;
  /** Writes the whole patch, byte for byte, to prewalk's folder, and gives its path. */
  save(): string;
}

export function diffOf(home: string, work: Work): Diff {
  const { asLeft, others, gap } = historyOf(home, work);
  const trails = netOf(asLeft);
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
    others,
    gap,
    patch: printable(whole.toString('utf8', 0, MAX_SHOWN_BYTES)),
    save: () => put(home, 'patches', `${blobId(whole).slice(0, 12)}.patch`, whole),
  };
}
