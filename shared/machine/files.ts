// Which changes to the project count for the gate, and so what its tree is.

import { digest } from '../checks/digest.ts';
import { MAX_TRACKED_PATHS } from '../limits.ts';
import { isLockFile } from '../plan/lock-files.ts';
import { isNamedIn } from '../plan/named-files.ts';
import type { Change, Look, Seen } from './events.ts';
import type { Doings } from './ownership.ts';
import { latestTimes, withOwners } from './ownership.ts';
import type { Files, Plan } from './run.ts';

/** Who can have made the changes that a look shows. `nobody` is a model at work that made no call. */
export type Author =
  | { by: 'user' | 'nobody' | 'check' }
  | { by: 'edit'; paths: string[] }
  /** `command` is empty for a tool that does not say what it writes. */
  | { by: 'call'; command: string };

export interface Subject {
  files: Files;
  plan: Plan | null;
}

const LOG_FILE = /\.(?:log|pid)$|(?:^|\/)nohup\.out$/;

const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|cs|swift|c|h|cc|cpp|hpp|sh|sql)$/;

export const isOfAJob = (path: string): boolean => !isLockFile(path) && !LOG_FILE.test(path);

export const slashed = (path: string): string => path.replaceAll('\\', '/');
const latest = (paths: Iterable<string>): string[] => [...new Set(paths)].slice(-MAX_TRACKED_PATHS);

function names(author: Author, path: string): boolean {
  const tail = path.replace(/^(?:\.\.\/)+/, '');
  if (author.by === 'edit') return author.paths.some((named) => `/${slashed(named)}`.endsWith(`/${tail}`));
  if (author.by !== 'call' || LOG_FILE.test(path)) return false;
  // A sibling folder's file of the same name is another session's.
  return author.command.includes(tail === path ? path.slice(path.lastIndexOf('/') + 1) : tail);
}

export const planNames = (plan: Plan | null, path: string): boolean =>
  plan?.items.some(({ text }) => isNamedIn(text, path)) ?? false;

export function counter({
  authored,
  by_products,
}: Pick<Files, 'authored' | 'by_products'>): (change: Pick<Change, 'path' | 'tracked' | 'outside'>) => boolean {
  const own = new Set(authored);
  const others = new Set(by_products.filter((path) => !path.endsWith('/')));
  const folders = by_products.filter((path) => path.endsWith('/'));
  const isByProduct = (path: string): boolean => others.has(path) || folders.some((folder) => path.startsWith(folder));
  return ({ path, tracked, outside }) => own.has(path) || (!outside && (tracked || !isByProduct(path)));
}

/** Too many to list, as of a coverage report, are kept as their folders. */
function gathered(paths: string[]): string[] {
  const all = [...new Set(paths)];
  return all.length <= MAX_TRACKED_PATHS ? all : latest(all.map((path) => path.replace(/\/.*/, '/')));
}

function sorted({ files, plan }: Subject, look: Seen, author: Author): Files {
  // The look after another call may have seen this call's change first.
  const candidates = look.exact && author.by !== 'edit' ? look.sinceLast : [...look.sinceStart, ...look.sinceLast];
  const named = candidates.filter(({ path }) => names(author, path));
  // Code that a check once wrote is the model's once a command of its own has changed it, named or not.
  const rewritten = author.by === 'call' ? look.sinceLast.filter(({ path }) => SOURCE_FILE.test(path)) : [];
  const takenOver = rewritten.filter(({ path }) => files.by_products.includes(path));
  const authored = latest([...files.authored, ...[...named, ...takenOver].map(({ path }) => path)]);
  const own = new Set(authored);
  const isUnexplained = author.by === 'check' || (look.exact && (author.by === 'nobody' || author.by === 'edit'));
  // Code that a model's script has made stays the model's when a formatter goes over it.
  const isWork = (path: string): boolean =>
    own.has(path) || planNames(plan, path) || (SOURCE_FILE.test(path) && files.changed.includes(path));
  // A file that was there before the run is someone's, unless it is a log that a server goes on writing.
  const added = new Set(look.sinceStart.filter((change) => change.added).map(({ path }) => path));
  const arisen = look.sinceLast
    .filter(({ tracked, content }) => !tracked && content !== null)
    .filter(({ path }) => ((isUnexplained && added.has(path)) || LOG_FILE.test(path)) && !isWork(path));
  const kept = files.by_products.filter((path) => !own.has(path));
  return { ...files, authored, by_products: gathered([...kept, ...arisen.map(({ path }) => path)]) };
}

/** The plan's checks follow the session into a worktree, and back. */
function moved(plan: Plan | null, from: string | null, to: string): Plan | null {
  const isIn = (root: string): boolean => `${slashed(plan?.folder ?? '')}/`.startsWith(`${slashed(root)}/`);
  if (!plan || from === null || from === to || !isIn(from) || (isIn(to) && to.length > from.length)) return plan;
  return { ...plan, folder: to + plan.folder.slice(from.length) };
}

function afresh(files: Files, snapshot: string, uncommitted: string[], lost: boolean): Files {
  const earlier = lost ? [...(files.earlier ?? []), ...files.changed] : files.earlier;
  const isUnderWay = files.handoff !== null;
  return {
    ...files,
    base: snapshot,
    handoff: isUnderWay ? snapshot : null,
    last: lost ? files.last : null,
    lost: files.lost || lost,
    unseen: files.unseen + Number(lost),
    earlier: earlier ?? latest([...files.changed, ...uncommitted]),
    worked_unseen:
      isUnderWay && (files.changed_since_handoff || uncommitted.some((path) => !files.changed.includes(path))),
  };
}

/** `edits` are the files that count and that the run has just changed, lock files apart. */
export function afterLook(
  subject: Subject,
  look: Look,
  author: Author,
  doings: Doings,
  at: number,
): Subject & { edits: string[] } {
  const before = subject.files;
  if ('fault' in look) {
    const files = {
      ...before,
      fault: look.fault,
      unlooked: latestTimes(before.unlooked, doings.ran),
      tree: '',
      change_count: before.change_count + 1,
      unseen: before.unseen + 1,
    };
    return { plan: subject.plan, files, edits: [] };
  }
  const start = before.base === null || look.lost ? afresh(before, look.snapshot, look.uncommitted, look.lost) : before;
  const { files, claimed } = withOwners(sorted({ ...subject, files: start }, look, author), look, doings);
  const counts = counter(files);
  const changes = look.sinceStart.filter(counts);
  const step = look.sinceLast.filter(counts).map(({ path }) => path);
  const counted = new Set([...step, ...changes.map(({ path }) => path)]);
  const mayHaveWritten = !look.exact && (author.by === 'call' || author.by === 'edit');
  const unseen = files.unseen + Number(mayHaveWritten);
  const tree = digest(JSON.stringify([unseen, changes.map(({ path, content }) => [path, content])]));
  const hasMoved = step.length > 0 || (before.tree !== '' && tree !== before.tree);
  const isEdited = mayHaveWritten || (hasMoved && author.by !== 'check');
  return {
    plan: moved(subject.plan, before.root, look.root),
    edits: claimed.filter((path) => counted.has(path) && !isLockFile(path)),
    files: {
      ...files,
      last: look.snapshot,
      root: look.root,
      checkouts: look.checkouts,
      tree,
      unseen,
      change_count: files.change_count + Number(isEdited),
      changed_at: tree === before.tree ? before.changed_at : at,
      changed: changes.slice(0, MAX_TRACKED_PATHS).map(({ path }) => path),
      changed_since_handoff: files.worked_unseen || look.sinceHandoff.some(counts),
      last_at: look.snapshot === before.last ? before.last_at : at,
      exact: look.exact,
      git_missing: look.gitMissing,
      fault: null,
    },
  };
}

/** Everything that has changed and counts, whoever changed it, before the run began too where that is the job's. */
export const changedPaths = ({ earlier, changed }: Files): string[] => [...new Set([...(earlier ?? []), ...changed])];
