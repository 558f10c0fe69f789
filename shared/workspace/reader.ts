import type { BigIntStats } from 'node:fs';
import { parseJson, readText } from '../files.ts';
import { hasSettled, modeOf, rawBytes, statId, withCrlf } from './disk.ts';
import { MAX_FILE_BYTES } from './limits.ts';
import { type Entry, isUnread } from './manifest.ts';
import { shortName } from './names.ts';
import { type Algorithm, blobId, hasId, hasRoom, put, renew, stored } from './store.ts';

/** What the areas of one snapshot share. */
export interface Budget {
  home: string;
  bytesLeft: number;
}

export interface Sighting {
  path: string;
  stat: BigIntStats;
  /** The blob that HEAD has at this path. */
  blob: string | undefined;
}

type Seen = [path: string, stat: string, entry: Entry];

function differsInLineEndsAlone(bytes: Buffer, blob: string): boolean {
  if (!bytes.includes('\r\n')) return false;
  const plain = Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  return hasId(plain, blob) && withCrlf(plain).equals(bytes);
}

function read(budget: Budget, root: string, algorithm: Algorithm, { path, stat, blob }: Sighting): Entry {
  const mode = modeOf(stat);
  const bytes = stat.size <= Math.min(MAX_FILE_BYTES, budget.bytesLeft) ? rawBytes(root, path, stat) : null;
  if (!bytes) return { id: statId(stat), mode, unsaved: true };
  budget.bytesLeft -= bytes.length;
  const id = blobId(bytes, algorithm);
  if (blob && (blob === id || differsInLineEndsAlone(bytes, blob))) return { id, mode, blob };
  if (renew(budget.home, 'files', id, bytes.length)) return { id, mode };
  if (!hasRoom(budget.home, bytes.length)) return { id, mode, unsaved: true };
  put(budget.home, 'files', id, bytes);
  return { id, mode };
}

/** Identifies and saves files, reading only those that changed since the last call with this `purpose`. */
export function readFiles(
  budget: Budget,
  root: string,
  algorithm: Algorithm,
  purpose: 'base' | 'area',
  sightings: Sighting[],
): Map<string, Entry> {
  const name = `${purpose}-${algorithm}-${shortName(root)}`;
  const rows = parseJson(readText(stored(budget.home, 'seen', name)));
  const known = new Map(
    (Array.isArray(rows) ? (rows as Seen[]).filter(Array.isArray) : []).map((row) => [row[0], row]),
  );
  const entries = new Map<string, Entry>();
  const seen: Seen[] = [];
  let learned = false;
  // Smallest first, so that data files do not use up the budget before the sources.
  for (const sighting of sightings.toSorted((a, b) => Number(a.stat.size - b.stat.size))) {
    const { path, stat } = sighting;
    const [row, key] = [known.get(path), statId(stat)];
    const cached = row?.[1] === key && row[2]?.mode === modeOf(stat) ? row[2] : null;
    const settled = cached !== null || hasSettled(stat, Date.now());
    const entry = cached ?? read(budget, root, algorithm, sighting);
    entries.set(path, entry);
    if (!settled && !isUnread(entry)) continue;
    seen.push([path, key, entry]);
    learned ||= !cached;
  }
  if (learned) put(budget.home, 'seen', name, JSON.stringify(seen));
  return entries;
}
