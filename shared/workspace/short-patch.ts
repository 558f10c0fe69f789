// A patch for a model to read. Its length, and the memory that it takes, are bounded whatever has changed.
import { printable } from '../text/display.ts';
import { sidesOf } from './contents.ts';
import { type Side, sectionsOf } from './patch.ts';
import type { Trail } from './work.ts';

/** A file is shown only if this much of it fits, or all of it. */
const LEAST_SHOWN = 2000;
const CUT = '\\ The rest of this file is left out\n';

export interface ShortPatch {
  /** Safe to print. */
  patch: string;
  /** The paths that are shown in part. */
  cut: string[];
  /** The paths that `isSkipped` chose. */
  skipped: string[];
  /** The paths that did not fit. */
  left: string[];
}

export interface Selection {
  /** These have the first claim on the room, but one alone takes no more than half of it from the others. */
  first: Trail[];
  others: Trail[];
  /** Whether to leave a file out, by its oldest and its newest contents. */
  isSkipped(path: string, before: Side, after: Side): boolean;
}

type Shown = { path: string; text: string; isWhole: boolean; room: number };

export function shortPatch(home: string, { first, others, isSkipped }: Selection, limit: number): ShortPatch {
  const sides = sidesOf(
    home,
    [...first, ...others].flatMap(({ steps }) => steps),
  );
  const [skipped, left]: [string[], string[]] = [[], []];
  let free = limit;

  function read({ path, steps }: Trail): Shown | null {
    let [text, isWhole] = ['', true];
    for (const step of steps) {
      const [before, after] = sides(step);
      if (step === steps[0] && isSkipped(path, before, after)) return null;
      for (const section of sectionsOf(path, before, after, true)) {
        // A character takes four bytes at most. A lone CR would start a line that is not the patch's own.
        text += printable(
          Buffer.from(section.text.slice(0, 4 * limit), 'latin1')
            .toString()
            .replace(/\r(?!\n)/g, '\uFFFD'),
        );
        isWhole &&= !section.isPartial && section.text.length <= 4 * limit;
      }
      if (text.length > limit) break;
    }
    if (!isWhole) text += CUT;
    return { path, text, isWhole, room: Math.min(text.length, LEAST_SHOWN) };
  }

  /** Reads files until one has no room. */
  function admit(trails: Trail[]): Shown[] {
    const admitted: Shown[] = [];
    let isFull = false;
    for (const trail of trails) {
      const file: Shown | null | undefined = isFull ? undefined : read(trail);
      isFull = file !== null && (!file || file.room > free);
      if (file && !isFull) {
        admitted.push(file);
        free -= file.room;
      } else (isFull ? left : skipped).push(trail.path);
    }
    return admitted;
  }

  /** Shares the free room equally. What a short file does not need goes to the longer ones. */
  function widen(files: Shown[], most: number): void {
    for (const [index, file] of files.toSorted((a, b) => a.text.length - b.text.length).entries()) {
      const more = Math.min(Math.min(file.text.length, most) - file.room, Math.floor(free / (files.length - index)));
      file.room += more;
      free -= more;
    }
  }

  const leading = admit(first);
  widen(leading, limit / 2);
  const following = admit(others);
  widen(following, limit);
  widen(leading, limit);
  const files = [...leading, ...following];
  const fitted = ({ text, room }: Shown): string =>
    text.length <= room ? text : text.slice(0, text.lastIndexOf('\n', room - CUT.length - 1) + 1) + CUT;
  const cut = files.filter(({ text, room, isWhole }) => !isWhole || text.length > room).map(({ path }) => path);
  return { patch: files.map(fitted).join(''), cut, skipped, left };
}
