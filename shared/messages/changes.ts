// What diff and undo tell the user.
import type { FilePatch } from '../git/diff.ts';
import type { WhyLeft } from '../git/restore.ts';
import type { Undone } from '../git/undo.ts';
import { clip, count, lines } from '../text/display.ts';
import { someOf } from './causes.ts';
import { fileWithLines } from './result.ts';

const MOST_FILES_LISTED = 40;

const WHY_LEFT: Record<WhyLeft, string> = {
  changed_since: 'changed afterwards',
  now_ignored: 'ignored by git since',
  not_saved: 'too large to have been saved',
  filtered: 'since only your own git may run its filter (`git restore <file>` brings back the committed version)',
  copy_gone: 'saved only in a commit that is gone, or in a copy that is lost',
  only_copy: 'perhaps the only copy of an ignored file',
  behind_link: 'behind a link',
  during_check: 'changed during a check, perhaps by you',
  unknown_author: 'changed perhaps by the run and perhaps by someone else',
};

const named = (paths: string[]): string => someOf(paths.map((path) => clip(path, 120)));

/** Names what is none of the run's doing. `earlier` are the job's edits from before its first snapshot. */
export const describeUntouched = (others: string[], earlier: string[] = []): string =>
  lines(
    earlier.length > 0 && `Earlier edits stay, since no snapshot was taken before them: ${named(earlier)}`,
    others.length > 0 && `Left alone, not changed by this run: ${named(others)}`,
  );

export interface Diff {
  files: Pick<FilePatch, 'path' | 'lines'>[];
  /** Safe to print. */
  patch: string;
  /** Where the whole patch is saved, if `patch` is only its start. */
  wholePatch: string | null;
  /** Files whose changes are not printed, since the model reads what a command prints and they may hold secrets. */
  hidden: string[];
  unsure: string[];
  others: string[];
  hasGap: boolean;
}

export function describeDiff(
  { files, patch, wholePatch, hidden, unsure, others, hasGap }: Diff,
  since: string,
): string {
  const besides = lines(
    hasGap && "Some of the run's changes cannot be shown, since a snapshot has expired or is damaged.",
    hidden.length > 0 && `Not shown, since they are ignored or outside the project: ${named(hidden)}`,
    unsure.length > 0 && `Changed meanwhile, perhaps by a check or a background job: ${named(unsure)}`,
    others.length > 0 && `Changed meanwhile, and not by this run: ${named(others)}`,
  );
  if (files.length === 0) return lines(`No file has changed ${since}.`, besides);
  const sum = (side: 'added' | 'removed'): number =>
    files.reduce((total, file) => total + (file.lines?.[side] ?? 0), 0);
  const listed = files.slice(0, MOST_FILES_LISTED).map((file) => `  ${fileWithLines(file)}`);
  return lines(
    `${count(files.length, 'file')} changed ${since}, +${sum('added')} -${sum('removed')}:`,
    ...listed,
    files.length > listed.length && `  and ${files.length - listed.length} more`,
    besides,
    patch && `\n${patch.trimEnd()}`,
    wholePatch && `\nThe whole patch: ${wholePatch}`,
  );
}

interface Wording {
  /** Completes "Put back 2 files ...". */
  asThey: string;
  /** The command that takes the undo back. It is null for a redo. */
  redo: string | null;
  earlier?: string[];
  /** What the planner changed before the handoff, and the command that takes that back too. */
  planners?: { paths: string[]; command: string };
  isDry?: boolean;
}

export const describePlannersEdits = (planners: Wording['planners']): string | false =>
  !!planners &&
  planners.paths.length > 0 &&
  `The planner's edits from before the handoff stay: ${named(planners.paths)}. To take those back too: ${planners.command}`;

export const describeMoved = (moved: Undone['moved']): string | null =>
  moved &&
  `The branch moved from ${clip(moved.from, 80)} to ${clip(moved.to, 80)}. It stays there, with what it brought in.`;

export function describeUndone(undone: Undone, { asThey, redo, earlier = [], planners, isDry }: Wording): string {
  const { restored, partly, left, others, unstaged, lostIgnored, hasGap, commit, moved } = undone;
  const isPartial = left.length + partly.length + earlier.length > 0 || hasGap || commit !== null;
  const partial = `${isDry ? 'It would be partly' : 'Partly'} ${redo === null ? 'redone' : 'undone'}.`;
  const done =
    restored.length > 0
      ? `${isDry ? 'Would put back' : 'Put back'} ${count(restored.length, 'file')} ${asThey}: ${named(restored)}`
      : `No file ${isDry ? 'would be' : 'was'} put back.`;
  const leftBecause = (why: WhyLeft): string[] => left.flatMap((file) => (file.why === why ? file.path : []));
  const copies = left.flatMap(({ path, copy }) => (copy ? `  ${clip(path, 120)}: ${copy}` : []));
  const copiesAre =
    redo === null ? 'What the undo took from them is saved here:' : 'Their earlier versions are saved here:';
  return lines(
    [isDry && 'Dry run: nothing was changed.', isPartial && partial, done].filter(Boolean).join(' '),
    partly.length > 0 && `Only as far as someone else's edit: ${named(partly)}`,
    ...[...new Set(left.map(({ why }) => why))].map(
      (why) => `Left alone, ${WHY_LEFT[why]}: ${named(leftBecause(why))}`,
    ),
    copies.length > 0 && lines(copiesAre, ...copies),
    unstaged.length > 0 && `${isDry ? 'Would unstage' : 'Unstaged'} what the run staged: ${named(unstaged)}`,
    lostIgnored.length > 0 && `Gone, and never saved because git ignores them: ${named(lostIgnored)}`,
    hasGap && "Some of the run's changes stay, since a snapshot has expired or is damaged.",
    commit && `The commit ${commit.id} ("${clip(commit.subject, 80)}") holds work of this run, and the commit stays.`,
    describeMoved(moved),
    describeUntouched(others, earlier),
    describePlannersEdits(planners),
    restored.length > 0 && redo && !isDry && `To take this back: ${redo}`,
  );
}

export const describeRemaining = (paths: string[], undoCommand: string): string =>
  lines(
    `The rewind left ${count(paths.length, 'file')} changed: ${named(paths)}`,
    `To undo the latest run's changes: ${undoCommand}`,
  );
