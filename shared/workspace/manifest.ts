// A snapshot is a list of areas. A file in an area is what the topmost of three layers says:
// the area's own files, its base's files, and the base's commit.
import { parseJson, readText } from '../files.ts';
import { type Committed, SUBMODULE } from './git.ts';
import { damaged, openRecord, put, stored } from './store.ts';

export const LINK = 0o120000;

export interface Entry {
  /** The blob id of the raw bytes, or `stat-…` for a file that was not read. */
  id: string;
  /** Permission bits, or `LINK`. */
  mode: number;
  /** A committed blob that holds these bytes, but for line ends. Without it they are in the store. */
  blob?: string;
  unsaved?: true;
}

export interface Slot {
  /** Null where there is no file. */
  now: Entry | null;
  head: Committed | null;
  tracked: boolean;
  uncommitted: boolean;
}

/** What changes only when HEAD moves. Outside git, the files as first seen. */
export interface Base {
  head: string | null;
  /** The permissions that committed files have here, unless `files` says otherwise. */
  modes: { plain: number; executable: number };
  /** Files that git calls unchanged, but whose raw bytes or permissions the commit does not give. */
  files: [string, Slot][];
  /** Submodules, and files whose changes git was told not to report. */
  watched: [string, Committed][];
}

/** One checkout, submodule or folder outside git. Its paths are relative to `root`. */
export interface Area {
  root: string;
  inGit: boolean;
  base: string;
  files: [string, Slot][];
  /** Paths past a limit, where a file's absence from the layers says nothing. */
  unseen: string[];
  /** Files in `unseen` that the session named. */
  named: string[];
  /** For another checkout: its base when it was first seen, and the uncommitted files that were old by then. */
  joined?: { base: string; older: string[] };
}

export interface Manifest {
  project: string;
  gitMissing: boolean;
  areas: Area[];
}

/** Each area's ignored paths, by its root. */
export type Ignored = Map<string, Set<string>>;

export const isUnread = (entry: Entry): boolean => entry.id.startsWith('stat-');

export const sameEntry = (a: Entry | null, b: Entry | null): boolean => a?.id === b?.id && a?.mode === b?.mode;

export function entryOf(head: Committed | null, { modes }: Pick<Base, 'modes'>): Entry | null {
  if (!head || head[0] === SUBMODULE) return null;
  const [mode, blob] = head;
  return { id: blob, blob, mode: mode === '120000' ? LINK : mode === '100755' ? modes.executable : modes.plain };
}

export function openManifest(home: string, id: string, verify = true): Manifest {
  const manifest = openRecord<Manifest>(home, 'snapshots', id, verify);
  if (!Array.isArray(manifest.areas)) throw damaged('it lists no files');
  return manifest;
}

export function openBase(home: string, id: string, verify = true): Base {
  const base = openRecord<Base>(home, 'bases', id, verify);
  if (!Array.isArray(base.files)) throw damaged('it lists no files');
  return base;
}

export function openIgnored(home: string, id: string): Ignored {
  const lists = parseJson(readText(stored(home, 'ignored', id)));
  if (!Array.isArray(lists)) throw damaged('its list of ignored files is lost');
  return new Map(lists.map(([root, paths]) => [root, new Set(paths)]));
}

/** Kept beside the snapshot, and only ever added to: an ignored file that comes or goes must not change the id. */
export function addIgnored(home: string, id: string, found: Ignored): void {
  let known: Ignored = new Map();
  try {
    known = openIgnored(home, id);
  } catch {
    // A new snapshot.
  }
  const lists = [...found].map(
    ([root, paths]) => [root, [...new Set([...(known.get(root) ?? []), ...paths])]] as const,
  );
  if (lists.some(([root, paths]) => paths.length !== known.get(root)?.size))
    put(home, 'ignored', id, JSON.stringify(lists));
}
