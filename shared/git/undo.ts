// Undo puts back the files that a run changed, and redo takes an undo back.

import { basename, join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { once } from '../system/once.ts';
import { algorithmOf, GitDir, isSame, readBlobs } from './blobs.ts';
import { unlessGitFails } from './command.ts';
import { byPath, compareSnapshots } from './compare.ts';
import { type FileHistory, joinHistories, readHistory, simplify, type Work } from './history.ts';
import { EMPTY_JOURNAL, type Journal, readJournal, saveReplaced, sortByLatestUndo, writeJournal } from './journal.ts';
import { isWithin, pathFrom, realPath, statOf } from './paths.ts';
import { type Commit, findCommitHolding, listIgnored, readRepository, unstage } from './repository.ts';
import {
  type LeftFile,
  type Move,
  makeMoves,
  planMoves,
  readCurrent,
  removeEmptyFolders,
  removeTemporaryFiles,
} from './restore.ts';
import { openSnapshot, takeSnapshot } from './snapshot.ts';
import { KEPT_DAYS, randomName, saveForReading, unlessLost } from './store.ts';
import type { Snapshot } from './tree.ts';

const MOST_COPIES = 40;
/** Files that usually hold secrets. A new one may have been moved out of an ignored folder that is now gone. */
const SECRET = /(?:^|\/)\.env(?:\.(?!example|sample|template)[\w.]+)?$|\.(?:pem|key)$/;

/** What an undo or a redo did, or would do in a dry run. */
export interface Undone {
  restored: string[];
  /** Those of `restored` that went back only as far as an edit that someone else made in between. */
  partly: string[];
  /** The files that stay as they are, though the run changed them or may have. */
  left: LeftFile[];
  /** The files that only others changed. */
  others: string[];
  unstaged: string[];
  /** Ignored files that existed during the run and are now gone. No snapshot holds them, so they cannot be restored. */
  lostIgnored: string[];
  hasGap: boolean;
  /** A commit that holds work of the run. */
  commit: Commit | null;
  /** Where HEAD was at first and where it is now. It is null if HEAD has not moved, or `commit` explains the move. */
  moved: { from: string; to: string } | null;
}

const NOTHING: Undone = {
  restored: [],
  partly: [],
  left: [],
  others: [],
  unstaged: [],
  lostIgnored: [],
  hasGap: false,
  commit: null,
  moved: null,
};

const temporaryName = (): string => `.prewalk-${randomName()}.tmp`;

/** Reports the moves that were made. One that was planned and not made counts as left, since its file changed. */
function describeMoves(moves: Move[], made: Move[], left: LeftFile[]): Undone {
  const done = new Set(made);
  const overtaken = moves
    .filter((move) => !done.has(move))
    .map(({ path }): LeftFile => ({ path, why: 'changed_since' }));
  return {
    ...NOTHING,
    restored: made.map(({ path }) => path),
    partly: made.flatMap(({ path, isPartial }) => (isPartial ? path : [])),
    left: [...left, ...overtaken].sort(byPath),
  };
}

/** Reads the journal, and clears up after a process that was killed. */
function resumeJournal(home: string, run: string, isDry: boolean): Journal {
  const journal = readJournal(home, run);
  if (journal.unfinished && !isDry) removeTemporaryFiles(journal.undos.at(-1) ?? [], journal.unfinished);
  return journal;
}

/** Saves the first version of each file that was left, so that the user can still have it. */
function withCopies(home: string, histories: FileHistory[], left: LeftFile[]): LeftFile[] {
  const firstVersions = new Map(histories.map(({ path, steps }) => [path, steps[0]?.before ?? null]));
  const wanted = new Set(left.filter(({ path }) => firstVersions.get(path)).slice(0, MOST_COPIES));
  const bytesOf = readBlobs(
    home,
    [...wanted].map(({ path }) => firstVersions.get(path) ?? null),
  );
  return left.map((file) => {
    const version = wanted.has(file) && firstVersions.get(file.path);
    const bytes = version && bytesOf(version);
    return bytes ? { ...file, copy: saveForReading(home, basename(file.path), bytes) } : file;
  });
}

/**
 * Whether a move would destroy what may be the last copy of an ignored file, which no snapshot holds. `earlier` are the
 * blobs that the run replaced, and `goneNames` are the names of the ignored files and folders that have disappeared.
 */
function isLastCopy(
  { path, file, from, to }: Move,
  began: number,
  earlier: Set<string | undefined>,
  goneNames: string[],
): boolean {
  // After `mv .env .env.bak`, the file under the new name is older than the run.
  const stat = from && !earlier.has(from.id) ? statOf(file) : null;
  if (stat?.nlink === 1n && stat.birthtimeNs > 0n && stat.birthtimeMs < began && stat.mtimeMs < began) return true;
  // After `cp -r a b; rm -r a` the copy is new, so only its name can connect it with what is gone.
  const names = path.split('/');
  const words = names.at(-1)?.split(/[._-]/) ?? [];
  const isLike = (name: string): boolean =>
    names.includes(name) || (name.startsWith('.') && words.includes(name.slice(1)));
  return !to && goneNames.some((name) => isLike(name) || SECRET.test(path));
}

/** The entries to set in the index of one checkout. */
interface Unstaging {
  folder: string;
  gitDir: string;
  entries: [path: string, entry: string][];
}

/** For each path, the entry that was staged before the run's commands, if any, and the one that they staged. */
type StagedPaths = Map<string, { before: string | undefined; after: string }>;

/** Finds the index entries that the run's commands staged and that are still there, each with what to put back. */
function findStaged(home: string, { spans }: Work): Unstaging[] {
  const roots = new Map<string, { gitDir: string; paths: StagedPaths }>();
  for (const span of spans.filter(({ staged }) => staged)) {
    const [from, to] = unlessLost<Snapshot[]>([], () => [openSnapshot(home, span.from), openSnapshot(home, span.to)]);
    for (const { folder, gitDir, repository } of to?.roots ?? []) {
      const earlier = from?.roots.find((root) => root.folder === folder)?.repository;
      const wasStaged = new Map(earlier?.staged.map(({ path, after }) => [path, after]));
      const { paths } = roots.get(folder) ?? { paths: new Map() };
      roots.set(folder, { gitDir, paths });
      if (!earlier || !repository) continue;
      for (const { path, after } of repository.staged) {
        const [known, before] = [paths.get(path), wasStaged.get(path)];
        if (after !== before)
          paths.set(path, { before: known && known.after === before ? known.before : before, after });
      }
    }
  }
  return [...roots].flatMap(([folder, { gitDir, paths }]) => {
    const staged = paths.size > 0 ? readRepository(folder, algorithmOf(gitDir), null)?.staged : null;
    const entries = (staged ?? []).flatMap(({ path, before, after }): [string, string][] =>
      paths.get(path)?.after === after ? [[path, paths.get(path)?.before ?? before]] : [],
    );
    return entries.length > 0 ? { folder, gitDir, entries } : [];
  });
}

/** Finds a commit that holds the run's work, or another move of HEAD. Undo changes no commit, so it reports these. */
function describeCommits(first: Snapshot, changed: FileHistory[]): Pick<Undone, 'commit' | 'moved'> {
  for (const { folder, gitDir, repository: was } of first.roots) {
    const now = was && readRepository(folder, algorithmOf(gitDir), was);
    if (!was || !now || now.head === was.head) continue;
    const inside = changed.filter(({ file }) => isWithin(folder, file));
    const blobs = new Map(inside.map(({ file, steps }) => [pathFrom(folder, file), steps[0]?.before?.id ?? '']));
    const commit = findCommitHolding(folder, was.head, blobs);
    const isSwitch = was.branch !== null && now.branch !== was.branch;
    const [from = '', to = ''] = [was, now].map(
      ({ branch, head }) => (isSwitch && branch) || head?.slice(0, 7) || 'no commit',
    );
    return { commit, moved: commit && !isSwitch ? null : { from, to } };
  }
  return { commit: null, moved: null };
}

/**
 * Finds the run's files that the user has since told git to ignore. Undo leaves them, as the user means to keep them.
 */
function findNewlyIgnored({ roots }: Snapshot, changed: FileHistory[]): Set<string> {
  if (changed.some(({ path }) => basename(path) === '.gitignore')) return new Set();
  const files = roots.flatMap(({ kind, folder, secret }) => {
    const inside = changed.filter(
      ({ file }) => kind === 'checkout' && isWithin(folder, file) && !secret.includes(file),
    );
    const paths = inside.map(({ file }) => pathFrom(folder, file));
    return paths.length > 0 ? listIgnored(folder, paths).map((path) => join(folder, path)) : [];
  });
  return new Set(files);
}

/** The ignored files and folders that the run found, and that are no longer there. */
function findGoneIgnored(starts: Snapshot[], last: Snapshot): string[] {
  const ignored = new Set(starts.flatMap(({ roots }) => roots.flatMap((root) => root.ignored)));
  return [...ignored].filter((file) => !statOf(file) && !last.roots.some(({ named }) => named.includes(file)));
}

/** Decides which files go back and which are left, and gathers the facts for the report. It changes no project file. */
function planUndo(home: string, work: Work, journal: Journal) {
  const { all, unsure, others, hasGap } = readHistory(home, work.spans);
  const readable = work.spans.flatMap(({ from, to }) =>
    unlessLost([], () => [{ from: openSnapshot(home, from), to: openSnapshot(home, to) }]),
  );
  const [first, last] = [readable[0]?.from, readable.at(-1)?.to] as [Snapshot, Snapshot];
  const goneIgnored = findGoneIgnored(
    readable.map(({ from }) => from),
    last,
  );
  // A new snapshot shows the files that were added after the run, which the report names as the work of others.
  const afterwards = unlessGitFails([], () =>
    compareSnapshots(home, last, takeSnapshot(home, { project: last.project, previous: last.id })),
  );
  const added = afterwards.flatMap(({ path, before, outside }) => (before || outside ? [] : path));
  const netChanged = new Set(simplify(all).map(({ file }) => file));
  const changed = all.filter(({ file }) => netChanged.has(file));
  const newlyIgnored = findNewlyIgnored(last, changed);
  const isNewlyIgnored = ({ file }: FileHistory): boolean => newlyIgnored.has(file);
  const histories = changed.filter((history) => !isNewlyIgnored(history));
  const earlier = new Set(histories.flatMap(({ steps }) => steps.map(({ before }) => before?.id)));
  const goneNames = goneIgnored.map((file) => basename(file));
  const { moves, left: blocked } = planMoves(home, histories, (move) =>
    isLastCopy(move, first.takenAt, earlier, goneNames) ? 'only_copy' : null,
  );

  const undone = joinHistories(journal.undos.flat());
  const currentOf = readCurrent();
  const isAsLeft = (history: FileHistory): boolean =>
    isSame(currentOf(history).version, history.steps.at(-1)?.after ?? null);
  // A file that an earlier undo took further back must not be reported as changed by the user.
  const settled = new Set(blocked.length > 0 ? undone.filter(isAsLeft).map(({ path }) => path) : []);
  const stuck = blocked.filter(({ path, why }) => why !== 'changed_since' || !settled.has(path));
  const unsureLeft = unsure
    .filter((history) => !stuck.some(({ path }) => path === history.path))
    .filter((history) => isAsLeft(history) || netChanged.has(history.file));
  const left: LeftFile[] = [
    ...stuck,
    ...changed.filter(isNewlyIgnored).map(({ path }): LeftFile => ({ path, why: 'now_ignored' })),
    ...unsureLeft.map(
      ({ path, author }): LeftFile => ({ path, why: author === 'check' ? 'during_check' : 'unknown_author' }),
    ),
  ];
  const known = new Set([...all, ...unsure, ...undone].map(({ path }) => path));
  const facts = {
    others: [...new Set([...others, ...added])].filter((path) => !known.has(path)).sort(),
    lostIgnored: goneIgnored.map((file) => pathFrom(work.project, file)).sort(),
    hasGap,
    ...describeCommits(first, moves.length + left.length > 0 ? changed : []),
  };
  return { moves, left, histories, earlierVersions: [...unsure, ...changed], began: first.takenAt, facts };
}

const absentAtFirst = (histories: FileHistory[]): FileHistory[] => histories.filter(({ steps }) => !steps[0]?.before);

/** The new paths of the files that the run moved. A moved folder keeps its creation time, so it would pass for old. */
function movedByRun(moves: Move[]): Move[] {
  const returning = new Set(moves.flatMap(({ from, to }) => (to && !from ? to.id : [])));
  return moves.filter(({ from, to }) => from && !to && returning.has(from.id));
}

/** Puts back the files that the run changed, and unstages what it staged. A dry run only tells what that would do. */
export function undo(home: string, work: Work, isDry = false): Undone {
  if (work.spans.length === 0) return NOTHING;
  const project = realPath(work.project);
  // A damaged record of earlier undos stops their redo, but not a new undo.
  const journal = unlessLost(EMPTY_JOURNAL, () => resumeJournal(home, work.run, isDry));
  const { moves, left, histories, earlierVersions, began, facts } = planUndo(home, work, journal);
  const staged = findStaged(home, work);
  const unstaged = staged.flatMap(({ folder, entries }) =>
    entries.map(([path]) => pathFrom(project, join(folder, path))),
  );
  if (isDry) return { ...describeMoves(moves, moves, left), ...facts, unstaged };

  // An undo that was cut short is merged with this one, so that one redo takes both back.
  const cutShort = journal.unfinished ? journal.undos.at(-1) : undefined;
  const older = journal.unfinished ? journal.undos.slice(0, -1) : journal.undos;
  const replaced = moves.map((move) => saveReplaced(home, work.run, move));
  const undos = [...older, joinHistories([...(cutShort ?? []), ...replaced])];
  const temporary = temporaryName();
  if (moves.length > 0) writeJournal(home, work.run, { undos, unfinished: temporary });
  const result = describeMoves(moves, makeMoves(home, moves, temporary), left);
  if (moves.length > 0 || cutShort) {
    removeEmptyFolders(absentAtFirst(histories), project, began);
    removeEmptyFolders(movedByRun(moves), project, 0);
    writeJournal(home, work.run, { undos, unfinished: null });
  }
  for (const { folder, gitDir, entries } of staged) unstage(new GitDir(home, gitDir), folder, entries);
  return { ...result, ...facts, unstaged, left: withCopies(home, earlierVersions, result.left) };
}

/** Takes back the latest undo of these runs. If it can bring no file back, an older undo that can is taken instead. */
export function redo(home: string, project: string, runs: string[], isDry = false): Undone & { run: string } {
  const standing = sortByLatestUndo(home, runs).flatMap((run) => {
    const { undos, unfinished } = resumeJournal(home, run, isDry);
    const histories = undos.at(-1);
    return histories ? { run, undos, histories, unfinished, plan: once(() => planMoves(home, histories)) } : [];
  });
  const chosen = standing.find(({ plan, unfinished }) => unfinished || plan().moves.length > 0) ?? standing[0];
  if (!chosen)
    throw new UserError(`There is nothing to redo: no undo in this project stands from the last ${KEPT_DAYS} days.`);
  const { run, undos, histories } = chosen;
  const { moves, left } = chosen.plan();
  if (isDry) return { ...describeMoves(moves, moves, left), run };
  const temporary = temporaryName();
  writeJournal(home, run, { undos, unfinished: temporary });
  const result = describeMoves(moves, makeMoves(home, moves, temporary), left);
  removeEmptyFolders(absentAtFirst(histories), realPath(project), 0);
  // A file that was left stays in the journal, for a redo after the user has cleared the way.
  const waiting = new Set(result.left.map(({ path }) => path));
  const next = joinHistories([...(undos.at(-2) ?? []), ...histories.filter(({ path }) => waiting.has(path))]);
  writeJournal(home, run, { undos: [...undos.slice(0, -2), ...(next.length > 0 ? [next] : [])], unfinished: null });
  const passedOver = standing
    .slice(0, standing.indexOf(chosen))
    .flatMap((each) => withCopies(home, each.histories, each.plan().left));
  return { ...result, run, left: [...passedOver, ...withCopies(home, histories, result.left)] };
}
