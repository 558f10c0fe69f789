// What diff and undo have to say.
import { clip, count, lines } from '../text/display.ts';
import type { Diff } from '../workspace/diff.ts';
import type { Undone } from '../workspace/undo.ts';
import { someOf } from './causes.ts';
import { fileWithLines } from './summary.ts';

const MOST_FILES_LISTED = 40;

const WHY_LEFT: Record<Undone['left'][number]['why'], string> = {
  changed_since: 'changed afterwards',
  now_ignored: 'ignored by git since',
  not_saved: 'too large to have been saved',
  commit_gone: 'saved only in a commit that is gone',
  only_copy: 'perhaps the only copy of an ignored file',
  behind_link: 'behind a link',
};

const named = (paths: string[]): string => someOf(paths.map((path) => clip(path, 120)));

/** What is none of the run's doing. `earlier` is the job's, but older than its first snapshot. */
export const describeUntouched = (others: string[], earlier: string[] = []): string =>
  lines(
    earlier.length > 0 && `Earlier edits stay, since no snapshot was taken before them: ${named(earlier)}`,
    others.length > 0 && `Left alone, not changed by this run: ${named(others)}`,
  );

/** A patch of more than `mostChars` is cut, and the whole is saved. */
export function describeDiff(diff: Diff, since: string, mostChars: number): string {
  const { files, patch, others, gap } = diff;
  const besides = lines(
    gap && `Some of the run's changes cannot be shown: ${gap}.`,
    others.length > 0 && `Changed meanwhile, and not by this run: ${named(others)}`,
  );
  if (files.length === 0) return lines(`No file has changed ${since}.`, besides);
  const sum = (side: 'added' | 'removed'): number => files.reduce((total, file) => total + file[side], 0);
  const listed = files
    .slice(0, MOST_FILES_LISTED)
    .map(({ path, ...counts }) => `  ${fileWithLines({ path, lines: counts })}`);
  const isLong = patch.length > mostChars;
  const shown = isLong ? patch.slice(0, patch.lastIndexOf('\n', mostChars) + 1) : patch;
  return lines(
    `${count(files.length, 'file')} changed ${since}, +${sum('added')} -${sum('removed')}:`,
    ...listed,
    files.length > listed.length && `  and ${files.length - listed.length} more`,
    besides,
    `\n${shown.trimEnd()}`,
    isLong && `\nCut here. The whole patch: ${diff.save()}`,
  );
}

interface Telling {
  asThey: string;
  /** The command that takes an undo back. Null for a redo. */
  redo: string | null;
  earlier?: string[];
  isDry?: boolean;
}

export function describeUndone(undone: Undone, { asThey, redo, earlier = [], isDry }: Telling): string {
  const { restored, partly, left, others, lostIgnored, gap, commit } = undone;
  const isPartial = left.length + partly.length + earlier.length > 0 || gap !== null || commit !== null;
  const partial = `${isDry ? 'It would be partly' : 'Partly'} ${redo === null ? 'redone' : 'undone'}.`;
  const put = isDry ? 'Would put back' : 'Put back';
  const done =
    restored.length > 0
      ? `${put} ${count(restored.length, 'file')} ${asThey}: ${named(restored)}`
      : `No file ${isDry ? 'would be' : 'was'} put back.`;
  const whys = [...new Set(left.map(({ why }) => why))];
  const copies = left.flatMap(({ path, copy }) => (copy ? `  ${clip(path, 120)}: ${copy}` : []));
  return lines(
    [isDry && 'Dry run: nothing was changed.', isPartial && partial, done].filter(Boolean).join(' '),
    partly.length > 0 && `Only as far as someone else's edit: ${named(partly)}`,
    ...whys.map(
      (why) =>
        `Left alone, ${WHY_LEFT[why]}: ${named(left.filter((file) => file.why === why).map(({ path }) => path))}`,
    ),
    copies.length > 0 && lines('What the undo took from them is saved here:', ...copies.slice(0, MOST_FILES_LISTED)),
    lostIgnored.length > 0 && `Gone, and never saved because git ignores them: ${named(lostIgnored)}`,
    gap && `Some of the run's changes can no longer be made out, and stay: ${gap}.`,
    commit && `The commit ${commit.id} ("${clip(commit.subject, 80)}") holds work of this run, and the commit stays.`,
    describeUntouched(others, earlier),
    restored.length > 0 && redo && !isDry && `To take this back: ${redo}`,
  );
}

export const describeRemaining = (paths: string[], undoCommand: string): string =>
  lines(
    `The rewind left ${count(paths.length, 'file')} changed: ${named(paths)}`,
    `To undo the latest run's changes: ${undoCommand}`,
  );
