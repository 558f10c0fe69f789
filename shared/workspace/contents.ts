import { readFileSync, statSync } from 'node:fs';
import { isCheckout } from './checkouts.ts';
import { withCrlf } from './disk.ts';
import { blobSizes, readBlobs } from './git.ts';
import { isUnread } from './manifest.ts';
import type { Side } from './patch.ts';
import { damaged, hasId, stored } from './store.ts';
import { fromCommits, type Version } from './views.ts';
import type { Step } from './work.ts';

const BATCH_BYTES = 1 << 20;
/** Of one version of a file, where memory must stay bounded. */
const MOST_LOADED_BYTES = 5 << 20;

export function fromStore(home: string, id: string): Buffer | null {
  try {
    const bytes = readFileSync(stored(home, 'files', id));
    return hasId(bytes, id) ? bytes : null;
  } catch {
    return null;
  }
}

/** Splits the blobs into groups of bounded size, and gives each blob its group. One over `most` bytes has none. */
function batches(root: string, blobs: string[], most: number): Map<string, string[] | null> {
  const sizes = blobs.length > 1 || most < Infinity ? blobSizes(root, blobs) : [];
  const groups = new Map<string, string[] | null>();
  let [group, total]: [string[], number] = [[], 0];
  for (const [index, blob] of blobs.entries()) {
    const size = sizes[index] || 0;
    groups.set(blob, null);
    if (size > most) continue;
    if (total + size > BATCH_BYTES) [group, total] = [[], 0];
    group.push(blob);
    total += size;
    groups.set(blob, group);
  }
  return groups;
}

export type Contents = (version: Version) => Buffer | null;

/** Gives the raw bytes of `versions`, or null for one not saved, over `most` bytes, or whose repository is gone.
 * Asked in their order, it seldom starts git. */
export function contentsOf(home: string, versions: (Version | null)[], most = Infinity): Contents {
  const repositories = new Map<string, { groups: Map<string, string[] | null>; loaded: Map<string, Buffer> }>();
  const committed = (root: string, blob: string): Buffer | null | undefined => {
    const all = (): string[] => [...new Set(versions.flatMap((each) => (each?.root === root && each.blob) || []))];
    const repository = repositories.get(root) ?? { groups: batches(root, all(), most), loaded: new Map() };
    repositories.set(root, repository);
    if (repository.groups.get(blob) === null) return null;
    if (!repository.loaded.has(blob)) repository.loaded = readBlobs(root, repository.groups.get(blob) ?? [blob]);
    return repository.loaded.get(blob);
  };
  return (version) => {
    const { root, id, blob } = version;
    if (version.unsaved || (blob && !repositories.has(root) && !isCheckout(root))) return null;
    if (!blob && (statSync(stored(home, 'files', id), { throwIfNoEntry: false })?.size ?? 0) > most) return null;
    const bytes = blob ? fromCommits(() => committed(root, blob)) : fromStore(home, id);
    // Git drops a blob once no commit holds it. A copy may still be in the store.
    if (blob && !bytes) return bytes === undefined ? fromStore(home, id) : null;
    if (!bytes) throw damaged(`${stored(home, 'files', id)} is lost`);
    return blob && blob !== id && !isUnread(version) ? withCrlf(bytes) : bytes;
  };
}

/** Gives the two sides of each of `steps`. A side has no bytes if it was not saved, or is over `most` bytes. */
export function sidesOf(home: string, steps: Step[], most = MOST_LOADED_BYTES): (step: Step) => [Side, Side] {
  const contents = contentsOf(
    home,
    steps.flatMap(({ before, after }) => [before, after]),
    most,
  );
  const sideOf = (version: Version | null): Side =>
    version && { mode: version.mode, bytes: isUnread(version) ? null : contents(version) };
  return ({ before, after }) => [sideOf(before), sideOf(after)];
}
