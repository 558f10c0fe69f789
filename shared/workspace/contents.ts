import { readFileSync } from 'node:fs';
import { isCheckout } from './checkouts.ts';
import { withCrlf } from './disk.ts';
import { blobSizes, readBlobs } from './git.ts';
import { isUnread } from './manifest.ts';
import { damaged, hasId, stored } from './store.ts';
import { fromCommits, type Version } from './views.ts';

const BATCH_BYTES = 8 << 20;

export function fromStore(home: string, id: string): Buffer | null {
  try {
    const bytes = readFileSync(stored(home, 'files', id));
    return hasId(bytes, id) ? bytes : null;
  } catch {
    return null;
  }
}

/** Splits the blobs into groups of bounded size, and gives each blob its group. */
function batches(root: string, blobs: string[]): Map<string, string[]> {
  const sizes = blobs.length > 1 ? blobSizes(root, blobs) : [];
  const groups = new Map<string, string[]>();
  let [group, total]: [string[], number] = [[], 0];
  for (const [index, blob] of blobs.entries()) {
    const size = sizes[index] || 0;
    if (total + size > BATCH_BYTES) [group, total] = [[], 0];
    group.push(blob);
    total += size;
    groups.set(blob, group);
  }
  return groups;
}

export type Contents = (version: Version) => Buffer | null;

/** Gives the raw bytes of `versions`, or null for one not saved or whose repository is gone.
 * Asked in their order, it seldom starts git. */
export function contentsOf(home: string, versions: (Version | null)[]): Contents {
  const repositories = new Map<string, { groups: Map<string, string[]>; loaded: Map<string, Buffer> }>();
  const committed = (root: string, blob: string): Buffer | undefined => {
    const all = (): string[] => [...new Set(versions.flatMap((each) => (each?.root === root && each.blob) || []))];
    const repository = repositories.get(root) ?? { groups: batches(root, all()), loaded: new Map() };
    repositories.set(root, repository);
    if (!repository.loaded.has(blob)) repository.loaded = readBlobs(root, repository.groups.get(blob) ?? [blob]);
    return repository.loaded.get(blob);
  };
  return (version) => {
    const { root, id, blob } = version;
    if (version.unsaved || (blob && !repositories.has(root) && !isCheckout(root))) return null;
    const bytes = blob ? fromCommits(() => committed(root, blob)) : fromStore(home, id);
    if (!bytes) throw damaged(blob ? `git no longer has the blob ${blob}` : `${stored(home, 'files', id)} is lost`);
    return blob && blob !== id && !isUnread(version) ? withCrlf(bytes) : bytes;
  };
}
