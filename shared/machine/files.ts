// Which changes to the project count for the gate, and so what its tree is.

import * as z from 'zod/mini';
import { digest } from '../checks/digest.ts';
import { MAX_TRACKED_PATHS } from '../limits.ts';
import type { Span } from '../model-request.ts';
import { isLockFile, isNamedIn } from '../plan/named-files.ts';
import { flag, maybeText, number, text, texts } from './fields.ts';
import type { Plan } from './ledger.ts';
import type { Doings } from './ownership.ts';
import { latestTimes, withOwners } from './ownership.ts';

/** The changes between two snapshots. `own` are those that the run made: null is all, and a span of 0.6.0 does not say. */
export const spanSchema = z.object({ from: text, to: text, after_handoff: flag, own: z.optional(z.nullable(texts)) });

export const filesSchema = z.object({
  /** Snapshots: at the start, at the handoff, and the latest. */
  base: maybeText,
  handoff: maybeText,
  last: maybeText,
  /** The checkout that the session works in now. */
  root: maybeText,
  checkouts: texts,
  tree: text,
  /** Rises with each change that no check made. */
  change_count: number,
  /** Rises with each call that may have changed what the snapshots cannot see. */
  unseen: number,
  changed_at: number,
  changed: texts,
  changed_since_handoff: flag,
  /** Changes that predate the first snapshot and belong to the work. Null asks the first look for them. */
  earlier: z.nullable(texts),
  /** Whether the executor was at work where no snapshot shows it. */
  worked_unseen: flag,
  authored: texts,
  by_products: texts,
  spans: z.array(spanSchema),
  /** The files that the run's calls have changed. Null in a run of 0.6.0, which took every change for its own. */
  own: z._default(z.nullable(texts), null),
  /** Changes that no call accounts for yet, each with its span and the time in which it was made. */
  unclaimed: z._default(z.array(z.object({ path: text, span: number, from: number, to: number })), []),
  /** When those calls ran after which the files could not be looked at. The next look accounts for them. */
  unlooked: z._default(z.array(z.object({ from: number, to: number })), []),
  /** Whether a job of the run's has been left in the background, so that others' changes may be its work. */
  had_job: z._default(flag, false),
  /** When the latest snapshot was first seen. */
  last_at: z._default(number, 0),
  exact: flag,
  git_missing: flag,
  lost: flag,
  fault: maybeText,
});

export type Files = z.infer<typeof filesSchema>;

export const NO_FILES: Files = {
  base: null,
  handoff: null,
  last: null,
  root: null,
  checkouts: [],
  tree: '',
  change_count: 0,
  unseen: 0,
  changed_at: 0,
  changed: [],
  changed_since_handoff: false,
  earlier: [],
  worked_unseen: false,
  authored: [],
  by_products: [],
  spans: [],
  own: [],
  unclaimed: [],
  unlooked: [],
  had_job: false,
  last_at: 0,
  exact: true,
  git_missing: false,
  lost: false,
  fault: null,
};

export interface Change {
  path: string;
  /** Null for a file that is gone. */
  content: string | null;
  added: boolean;
  tracked: boolean;
  /** In the project's repository, but not in its folder. */
  outside: boolean;
}

/** The project's files just after an event. */
export type Look =
  | { fault: string }
  | {
      snapshot: string;
      /** Each with the time in which it was made, as far as the file system tells. */
      sinceLast: (Change & Span)[];
      /** The files that the call named, as the changes name them. */
      written: string[];
      /** When calls ran that only the host's logs tell of. */
      unreported: Span[];
      sinceStart: Change[];
      sinceHandoff: Change[];
      /** What differs from the last commit and may belong to the job. Asked only of a first look. */
      uncommitted: string[];
      root: string;
      checkouts: string[];
      /** False where a change may have been missed, or the host went on while the look was taken. */
      exact: boolean;
      gitMissing: boolean;
      /** Whether an earlier snapshot was gone, so that this look starts afresh. */
      lost: boolean;
      /** Whether it rests on another commit than the last. Either may be pruned, so its changes are kept apart. */
      rebased?: boolean;
    };

/** A look that did not fail. */
export type Seen = Exclude<Look, { fault: string }>;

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
