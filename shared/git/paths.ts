// Helpers for paths and file status, and for finding git checkouts on the disk. Nothing here starts git.
import { isUtf8 } from 'node:buffer';
import { type BigIntStats, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { readText } from '../system/files.ts';

/** Decodes file names. A byte that is not UTF-8 becomes a lone surrogate, which `encodeName` turns back. */
export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[^/\0]+/g, (part) => {
    const raw = Buffer.from(part, 'latin1');
    return isUtf8(raw) ? raw.toString() : String.fromCharCode(...[...raw].map((b) => (b < 0x80 ? b : 0xdc00 + b)));
  });
}

export function encodeName(name: string): Buffer {
  const parts = name.split(/([\uDC80-\uDCFF])/u);
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 ? 'latin1' : 'utf8')));
}

/** The path in the form that node:fs needs. */
export const onDisk = (file: string): string | Buffer => (/[\uDC80-\uDCFF]/u.test(file) ? encodeName(file) : file);

/** The relative path from `folder` to `file`, with forward slashes. */
export const pathFrom = (folder: string, file: string): string => relative(folder, file).split(sep).join('/');

export function isWithin(folder: string, file: string): boolean {
  const path = pathFrom(folder, file);
  return path !== '..' && !path.startsWith('../') && !isAbsolute(path);
}

/** Whether `paths` holds this absolute path, or a folder above it. */
export function isCovered(paths: ReadonlySet<string>, file: string): boolean {
  return paths.size > 0 && (paths.has(file) || (dirname(file) !== file && isCovered(paths, dirname(file))));
}

/** Resolves links in as much of the path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** The status of a file, without following a link. Returns null if it is missing or cannot be reached. */
export function statOf(file: string): BigIntStats | null {
  try {
    return lstatSync(onDisk(file), { bigint: true, throwIfNoEntry: false }) ?? null;
  } catch {
    return null;
  }
}

/** A text that changes whenever the file does, and is empty if there is no file. */
export const stampOf = (stat: BigIntStats | null): string =>
  stat ? `stat-${[stat.ino, stat.size, stat.mtimeNs, stat.ctimeNs].map((part) => part.toString(36)).join('-')}` : '';

export const namesIn = (folder: string): string[] => readdirSync(onDisk(folder), 'buffer').map(decodeName);

/**
 * Finds a link or a file that stands where a folder above `file` should be. Snapshots record paths with all links
 * resolved, so such a link appeared later and leads somewhere else.
 */
export function obstacleAbove(file: string): { file: string; isLink: boolean } | null {
  const folder = dirname(file);
  if (folder === file) return null;
  const higher = obstacleAbove(folder);
  const stat = higher ? null : statOf(folder);
  return stat && !stat.isDirectory() ? { file: folder, isLink: stat.isSymbolicLink() } : higher;
}

/** Returns a function that gives the status of a file or link. It gives null for a folder, or a path behind a link. */
export function statFiles(): (file: string) => BigIntStats | null {
  const isBlocked = new Map<string, boolean>();
  return (file) => {
    if (!isBlocked.has(dirname(file))) isBlocked.set(dirname(file), obstacleAbove(file) !== null);
    const stat = isBlocked.get(dirname(file)) ? null : statOf(file);
    return stat?.isFile() || stat?.isSymbolicLink() ? stat : null;
  };
}

/** The git directory of a checkout, or null if `root` is not the top of one. */
export function gitDirectoryOf(root: string): string | null {
  const marker = statOf(join(root, '.git'));
  if (!marker) return null;
  const target = marker.isFile() ? /^gitdir: (.+)/.exec(readText(join(root, '.git')) ?? '')?.[1] : '.git';
  return target && statOf(resolve(root, target, 'HEAD')) ? resolve(root, target) : null;
}

/** The git directory that all worktrees of the checkout's repository share. */
export function commonDirectoryOf(root: string): string | null {
  const own = gitDirectoryOf(root);
  return own && realPath(resolve(own, readText(join(own, 'commondir'))?.trim() ?? '.'));
}

/** The top folder of the nearest checkout at or above `path`. */
export function checkoutOf(path: string): string | null {
  if (gitDirectoryOf(path)) return path;
  return dirname(path) === path ? null : checkoutOf(dirname(path));
}

/** Whether this checkout was made by `git worktree add`. */
export const isLinkedWorktree = (root: string): boolean =>
  statOf(join(gitDirectoryOf(root) ?? root, 'commondir')) !== null;
