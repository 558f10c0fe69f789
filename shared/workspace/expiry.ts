import { existsSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { readText } from '../files.ts';
import { cannotWrite } from '../store/write.ts';
import { KEPT_DAYS, MAX_STORE_BYTES } from './limits.ts';
import { BLOCK, type Shelf, storeBytes, stored, storeFolder, tallyFile } from './store.ts';

const HOUR = 3_600_000;
/** What lives by its own age. The other shelves live as long as one of these names them. */
const ROOTS: Shelf[] = ['snapshots', 'undo', 'seen', 'patches'];
const PARTS: Shelf[] = ['ignored', 'bases', 'files'];

type Item = { shelf: Shelf; name: string; file: string; bytes: number; at: number };

function itemsOn(home: string, shelf: Shelf): Item[] {
  return (existsSync(stored(home, shelf)) ? readdirSync(stored(home, shelf)) : []).flatMap((name) => {
    const file = stored(home, shelf, name);
    const stat = statSync(file, { throwIfNoEntry: false });
    return stat ? { shelf, name, file, bytes: Math.ceil(stat.size / BLOCK) * BLOCK, at: stat.mtimeMs } : [];
  });
}

/** A snapshot that another process has just begun keeps it. */
function removeIfEmpty(home: string): void {
  rmSync(tallyFile(home), { force: true });
  for (const folder of [...[...ROOTS, ...PARTS].map((shelf) => stored(home, shelf)), storeFolder(home)])
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

/** Drops what is too old, and the oldest of the rest while the store is nearly full. `keep` are snapshots in use. */
export function expireSnapshots(home: string, now: number, keep: string[]): void {
  const isKept = (item: Item): boolean => item.shelf === 'snapshots' && keep.includes(item.name);
  const isOld = (item: Item): boolean => now - item.at > KEPT_DAYS * 24 * HOUR;
  // Another process may be in the middle of a snapshot.
  const isFresh = (item: Item): boolean => now - item.at < HOUR;
  const roots = ROOTS.flatMap((shelf) => itemsOn(home, shelf));
  const isCrowded = storeBytes(home) > MAX_STORE_BYTES * 0.75;
  if (!isCrowded && roots.length > 0 && !roots.some((item) => isOld(item) && !isKept(item))) return;

  const parts = PARTS.flatMap((shelf) => itemsOn(home, shelf));
  const byName = new Map(parts.map((item) => [item.name, item]));
  const live = new Set<Item>();
  let total = 0;
  const mark = (item: Item | undefined): void => {
    if (!item || live.has(item)) return;
    live.add(item);
    total += item.bytes;
    if (item.shelf === 'files' || item.shelf === 'ignored' || item.shelf === 'patches') return;
    for (const id of `${item.name} ${readText(item.file)}`.match(/[0-9a-f]{40,64}/g) ?? []) mark(byName.get(id));
  };
  // What an undo took may be the only copy, so it has its full time however crowded the store is.
  const isPromised = (item: Item): boolean => item.shelf === 'undo' && !isOld(item);
  for (const item of roots.filter((root) => isKept(root) || isFresh(root) || isPromised(root))) mark(item);
  for (const item of roots.sort((a, b) => b.at - a.at))
    if (!isOld(item) && !(isCrowded && total > MAX_STORE_BYTES / 2)) mark(item);
  for (const item of parts.filter(isFresh)) mark(item);
  try {
    for (const item of [...roots, ...parts]) if (!live.has(item)) rmSync(item.file, { force: true });
    // While the folder is there, each session's start comes here.
    if (live.size === 0) removeIfEmpty(home);
    else writeFileSync(tallyFile(home), Buffer.alloc(total / BLOCK));
  } catch (error) {
    throw cannotWrite(storeFolder(home), error);
  }
}
