// What a run knows of the project's files, and what a snapshot tells it.

import * as z from 'zod/mini';
import { isLockFile, isNamedIn } from '../../plan/named-files.ts';
import { flag, maybeText, number, text, texts } from '../state/fields.ts';
import type { Plan } from '../state/job.ts';

/** Says who made the changes between two snapshots. A path that is in none of the lists was changed by someone else. */
export const spanSchema = z.object({
  from: text,
  to: text,
  after_handoff: flag,
  /** The run's changes. Null means all of them. The field is missing in runs that version 0.6 stored. */
  own: z.optional(z.nullable(texts)),
  during_check: z.optional(texts),
  /** Changes that the run may have made, as through a job in the background. */
  unsure: z.optional(texts),
  /** Whether a command of the run's changed what is staged in the user's repository. */
  staged: z.optional(flag),
});

/** A call that may write, and whose changes no snapshot has fully seen yet. */
const openCallSchema = z.object({
  id: text,
  agent: maybeText,
  kind: z.enum(['edit', 'command', 'check']),
  /** The files that an editing tool named. */
  paths: texts,
  /** If its end is never reported, it is taken to have run until this time at most. */
  until: number,
  /** Whether it has ended, though the snapshot after it failed. */
  has_ended: flag,
  /** Whether it began while the run was waiting. */
  while_waiting: flag,
  /** The run's `change_count` when it began. */
  change_count: number,
});

export const filesSchema = z.object({
  /** The snapshots from the start of the run and from the handoff, and the latest one. */
  base: maybeText,
  handoff: maybeText,
  last: maybeText,
  /** The checkout that the session works in now. */
  root: maybeText,
  /** A digest of the changes that count. A check's result holds for as long as this stays the same. */
  tree: text,
  /** Rises with each change that no check made. */
  change_count: number,
  /** Rises with each call that may have changed what the snapshots cannot see. */
  unseen: number,
  /** The files that differ from the start of the run and that count, whoever changed them. */
  changed: texts,
  changed_since_handoff: flag,
  /** The job's changes from before its first snapshot. While it is null, that snapshot has yet to list them. */
  earlier: z.nullable(texts),
  /** Whether the executor changed files at a time that no snapshot covers, as when earlier snapshots were lost. */
  worked_unseen: flag,
  /** Files that a call named. They count even if they are outside the project, or seem to be by-products. */
  authored: texts,
  /** Files such as logs and coverage reports, whose changes void no pass. A path that ends in a slash is a folder. */
  by_products: texts,
  spans: z.array(spanSchema),
  /** The files that the run's calls have changed. It is null in a run of 0.6, which took every change for its own. */
  own: z._default(z.nullable(texts), null),
  calls: z._default(z.array(openCallSchema), []),
  /** Whether the run has left a job in the background, so that changes between calls may be its work. */
  had_job: z._default(flag, false),
  /** Files that the run changed and that could not be saved, so that neither the review nor undo can reach them. */
  unsaved: z._default(texts, []),
  /** False if the snapshots may miss changes, as past the limit of untracked files. */
  exact: flag,
  /** Whether git does not work on this machine, and what it said. */
  git_missing: flag,
  git_fault: z._default(maybeText, null),
  /** Whether a snapshot expired or was damaged while the run was going. */
  lost: flag,
  /** Why the latest snapshot failed. */
  fault: maybeText,
});

export type Files = z.infer<typeof filesSchema>;
export type OpenCall = z.infer<typeof openCallSchema>;

export const NO_FILES: Files = {
  base: null,
  handoff: null,
  last: null,
  root: null,
  tree: '',
  change_count: 0,
  unseen: 0,
  changed: [],
  changed_since_handoff: false,
  earlier: [],
  worked_unseen: false,
  authored: [],
  by_products: [],
  spans: [],
  own: [],
  calls: [],
  had_job: false,
  unsaved: [],
  exact: true,
  git_missing: false,
  git_fault: null,
  lost: false,
  fault: null,
};

export interface Change {
  path: string;
  /** A short id of the file's bytes and permissions. It is null for a file that is gone. */
  content: string | null;
  added: boolean;
  /** It is in none of the folders that count as the project. */
  outside: boolean;
  /** One of its two versions could not be saved. */
  unsaved?: boolean;
  /** When the file was last changed, if it is still there. */
  changedAt?: number;
  /** Set where a pull or a switch of branch made all of the change, or a part of it. */
  pulled?: 'all' | 'part';
}

/** The project's files just after an event. */
export type SnapshotReport =
  | { fault: string }
  | {
      id: string;
      sinceLast: Change[];
      sinceStart: Change[];
      sinceHandoff: Change[];
      /** The files that the event's editing tool names, by the paths that changes have. */
      named: string[];
      /** Whether what is staged differs from the last snapshot. */
      staged: boolean;
      /** What differs from the last commit and may belong to the job. Only a run's first snapshot lists it. */
      uncommitted: string[];
      root: string;
      exact: boolean;
      gitFault: string | null;
      /** Whether an earlier snapshot was gone, so that this one starts afresh. */
      lost: boolean;
    };

/** A snapshot that did not fail. */
export type TakenSnapshot = Exclude<SnapshotReport, { fault: string }>;

export const isLog = (path: string): boolean => /\.(?:log|pid)$|(?:^|\/)nohup\.out$/.test(path);

/** Claude Code writes this file itself, just as a command starts, when the user allows that command for good. */
export const isWrittenByHost = (path: string): boolean => `/${path}`.endsWith('/.claude/settings.local.json');

/** Whether a change to this file is work, and not something that a tool writes along the way. */
export const countsTowardsJob = (path: string): boolean => !isLockFile(path) && !isLog(path);

export const withForwardSlashes = (path: string): string => path.replaceAll('\\', '/');

export const planNames = (plan: Plan | null, path: string): boolean =>
  plan?.items.some(({ text }) => isNamedIn(text, path)) ?? false;

/** Returns a function that says whether a change counts, which means that it voids earlier passes. */
export function countsFor(
  files: Pick<Files, 'authored' | 'by_products'>,
): (change: Pick<Change, 'path' | 'outside'>) => boolean {
  const [authored, byProducts] = [new Set(files.authored), new Set(files.by_products)];
  const folders = files.by_products.filter((path) => path.endsWith('/'));
  const isByProduct = (path: string): boolean =>
    byProducts.has(path) || folders.some((folder) => path.startsWith(folder));
  return ({ path, outside }) => authored.has(path) || (!outside && !isByProduct(path));
}

/** Every changed file that counts, whoever changed it, including those from before the first snapshot. */
export const changedPaths = ({ earlier, changed }: Files): string[] => [...new Set([...(earlier ?? []), ...changed])];
