// Where repositories begin, read from their `.git` entries: asking git would cost a process for each place.
import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readText } from '../files.ts';
import { statOf } from './disk.ts';

/** Resolves links in as much of the path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

export function gitFolder(root: string): string | null {
  const marker = statOf(root, '.git');
  if (!marker) return null;
  const target = marker.isFile() ? /^gitdir: (.+)/.exec(readText(join(root, '.git')) ?? '')?.[1] : '.git';
  return target && statOf(resolve(root, target), 'HEAD') ? resolve(root, target) : null;
}

export const isCheckout = (folder: string): boolean => gitFolder(folder) !== null;

export function checkoutOf(path: string): string | null {
  if (isCheckout(path)) return path;
  return dirname(path) === path ? null : checkoutOf(dirname(path));
}

export const isLinkedWorktree = (root: string): boolean => statOf(gitFolder(root) ?? root, 'commondir') !== null;

/** The same for every checkout of one repository. */
export function repositoryOf(root: string): string {
  const folder = gitFolder(root) ?? root;
  return realPath(resolve(folder, readText(join(folder, 'commondir'))?.trim() ?? '.'));
}
