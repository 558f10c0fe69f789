// Which paths of an area need a look: git's answer, or a walk's.
import { opendirSync } from 'node:fs';
import { statOf } from './disk.ts';
import { type Committed, committed, fields, git, type Setting } from './git.ts';
import { nameFrom, onDisk } from './names.ts';
import type { Algorithm } from './store.ts';

export interface Listing {
  head: string | null;
  algorithm: Algorithm;
  hasFilters: boolean;
  /** Tracked paths that differ from HEAD, with what HEAD has there. */
  changed: Map<string, Committed | null>;
  /** Files, and the folders of nested repositories. */
  untracked: string[];
  ignored: string[];
  unseen: string[];
}

const STATUS = 'status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignored=matching'.split(' ');
const GENERATED = new Set('.git .hg .svn node_modules .venv __pycache__ .pytest_cache .cache target'.split(' '));

const emptyListing = (): Listing => ({
  head: null,
  algorithm: 'sha1',
  hasFilters: false,
  changed: new Map(),
  untracked: [],
  ignored: [],
  unseen: [],
});

const isGenerated = (path: string): boolean => GENERATED.has(path.slice(path.lastIndexOf('/') + 1));

export function listWithGit(root: string): Listing {
  const settings = fields(git(root, ['config', '-z', '--list']));
  const filters = settings.map((setting) => setting.replace(/\n.*/s, '')).filter((key) => key.startsWith('filter.'));
  const algorithm: Algorithm = settings.includes('extensions.objectformat\nsha256') ? 'sha256' : 'sha1';
  const listing = { ...emptyListing(), algorithm, hasFilters: filters.length > 0 };
  // Status would run the repository's filters outside the sandbox, and git can only turn them off by name.
  const filtersOff = filters.map((key): Setting => [key, key.endsWith('.required') ? 'false' : '']);
  for (const line of fields(git(root, [...STATUS, '--ignore-submodules=dirty'], undefined, filtersOff))) {
    if (line[0] === '?' || line[0] === '!') {
      (line[0] === '?' ? listing.untracked : listing.ignored).push(line.slice(2).replace(/\/$/, ''));
      continue;
    }
    const words = line.split(' ');
    if (words[0] === '1') listing.changed.set(words.slice(8).join(' '), committed(words[3], words[6]));
    else if (words[0] === 'u') listing.changed.set(words.slice(10).join(' '), committed(words[4], words[8]));
    else if (words[1] === 'branch.oid' && words[2] !== '(initial)') listing.head = words[2] ?? null;
  }
  return listing;
}

/** Each name with whether it is a folder. Null if there are more than `limit`, or they cannot be read. */
function namesIn(root: string, folder: string, limit: number): [string, boolean][] | null {
  try {
    const directory = opendirSync(onDisk(root, folder), { encoding: 'latin1', bufferSize: 256 });
    try {
      const names: [string, boolean][] = [];
      for (let entry = directory.readSync(); entry; entry = directory.readSync())
        if (names.push([nameFrom(Buffer.from(entry.name, 'latin1')), entry.isDirectory()]) > limit) return null;
      return names.sort(([a], [b]) => (a < b ? -1 : 1));
    } finally {
      directory.closeSync();
    }
  } catch {
    return null;
  }
}

/** Breadth first from `start`, up to `limit` names. `isLeftOut` paths count as ignored. */
export function listByWalking(
  root: string,
  start: string,
  limit: number,
  isLeftOut: (path: string) => boolean,
): Listing {
  const listing = emptyListing();
  const folders = [start];
  let left = limit;
  for (const folder of folders) {
    if (folder && statOf(root, `${folder}/.git`)) {
      listing.untracked.push(folder);
      continue;
    }
    const names = left > 0 ? namesIn(root, folder, limit) : null;
    if (!names) listing.unseen.push(folder);
    left -= names ? names.length : limit / 10;
    for (const [name, isFolder] of names ?? []) {
      const path = folder ? `${folder}/${name}` : name;
      if (name === '.git' || (isFolder && isGenerated(name)) || isLeftOut(path)) listing.ignored.push(path);
      else (isFolder ? folders : listing.untracked).push(path);
    }
  }
  return listing;
}
