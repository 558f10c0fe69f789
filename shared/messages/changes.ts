// What diff and undo have to say.
import { clip, count, lines } from '../text/display.ts';
import type { Diff } from '../workspace/diff.ts';
import type { Undone } from '../workspace/undo.ts';
import { someOf } from './causes.ts';
import { fileWithLines } from './summary.ts';

const MOST_FILES_LISTED = 40;

const WHY_LEFT: Record<Undone['left'][number]['why'], string> = {
  changed_since: 'changed afterwards',
  not_saved: 'too large to have been saved',
  behind_link: 'behind a link',
};

const named = (paths: string[]): string => someOf(paths.map((path) => clip(path, 120)));

/** A patch of more than `mostLines` is saved, and its path given instead. */
export function describeDiff(diff: Diff, since: string, mostLines: number): string {
  const { files, patch } = diff;
  if (files.length === 0) return `No file has changed ${since}.`;
  const sum = (side: 'added' | 'removed'): number => files.reduce((total, file) => total + file[side], 0);
  const listed = files
    .slice(0, MOST_FILES_LISTED)
    .map(({ path, ...counts }) => `  ${fileWithLines({ path, lines: counts })}`);
  const isLong = patch.split('\n').length > mostLines || patch.length > mostLines * 100;
  return lines(
    `${count(files.length, 'file')} changed ${since}, +${sum('added')} -${sum('removed')}:`,
    ...listed,
    files.length > listed.length && `  and ${files.length - listed.length} more`,
    isLong ? `The whole patch: ${diff.save()}` : `\n${patch.trimEnd()}`,
  );
}

export function describeUndone(
  { restored, partly, left, commitStays }: Undone,
  asThey: string,
  redoCommand: string | null,
): string {
  const whys = [...new Set(left.map(({ why }) => why))];
  return lines(
    restored.length > 0
      ? `Put back ${count(restored.length, 'file')} ${asThey}: ${named(restored)}`
      : 'No file was put back.',
    partly.length > 0 && `Only as far as your own edit: ${named(partly)}`,
    ...whys.map(
      (why) =>
        `Left alone, ${WHY_LEFT[why]}: ${named(left.filter((file) => file.why === why).map(({ path }) => path))}`,
    ),
    commitStays && 'A model made a commit, and the commit stays. Only the files went back.',
    restored.length > 0 && redoCommand && `To take this back: ${redoCommand}`,
  );
}

export const describeRemaining = (paths: string[], undoCommand: string): string =>
  lines(
    `The rewind left ${count(paths.length, 'file')} changed: ${named(paths)}`,
    `To undo the latest run's changes: ${undoCommand}`,
  );
