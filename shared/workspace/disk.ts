import {
  type BigIntStats,
  closeSync,
  constants,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  type Stats,
} from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../errors.ts';
import { LINK } from './manifest.ts';
import { isPlainText, onDisk, parentOf, pathFrom } from './names.ts';

export function statOf(root: string, path: string): BigIntStats | null {
  try {
    return lstatSync(onDisk(root, path), { bigint: true, throwIfNoEntry: false }) ?? null;
  } catch {
    return null;
  }
}

/** At half the cost of `statOf`, for a path that git gave and where exact times do not matter. */
export function quickStatOf(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(isPlainText(path) ? `${root}/${path}` : onDisk(root, path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Like `statOf`, but nothing is found behind a link. It remembers the folders, so use it for one look only. */
export function statsBelow(root: string): (path: string) => BigIntStats | null {
  const folders = new Map([['', true]]);
  const stat = (path: string): BigIntStats | null => {
    const parent = parentOf(path);
    if (!folders.has(parent)) folders.set(parent, stat(parent)?.isDirectory() ?? false);
    return folders.get(parent) ? statOf(root, path) : null;
  };
  return stat;
}

/** Whether a link leads nowhere for another reason than a missing target: a loop, or a closed folder. */
export function isImpassable(root: string, link: string): boolean {
  try {
    lstatSync(onDisk(root, `${link}/x`), { throwIfNoEntry: false });
    return false;
  } catch (error) {
    return codeOf(error) !== 'ENOTDIR';
  }
}

export const isFileOrLink = (stat: BigIntStats | null): stat is BigIntStats =>
  stat !== null && (stat.isFile() || stat.isSymbolicLink());

export const modeOf = (stat: BigIntStats | Stats): number =>
  stat.isSymbolicLink() ? LINK : Number(stat.mode) & 0o7777;

export const statId = (stat: BigIntStats): string =>
  `stat-${[stat.ino, stat.size, stat.mtimeNs, stat.ctimeNs].map((part) => part.toString(36)).join('-')}`;

/** A second edit within the clock's tick would leave the same times. Some file systems tick every two seconds. */
export function hasSettled(stat: BigIntStats, now: number): boolean {
  const tick = stat.ctimeNs % 1_000_000_000n === 0n ? 2100 : 30;
  return now - Number(stat.ctimeMs) > tick;
}

/** A link's bytes are its target. Null if the file cannot be read. */
export function rawBytes(root: string, path: string, stat: BigIntStats): Buffer | null {
  try {
    if (stat.isSymbolicLink()) return readlinkSync(onDisk(root, path), 'buffer');
    const file = openSync(onDisk(root, path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return readFileSync(file);
    } finally {
      closeSync(file);
    }
  } catch {
    return null;
  }
}

export const withCrlf = (bytes: Buffer): Buffer =>
  Buffer.from(bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1');

/** The link or file that stands where a folder between `top` and `file` should be. */
export function obstacleAbove(top: string, file: string): { file: string; isLink: boolean } | null {
  let folder = top;
  for (const name of pathFrom(top, file).split('/').slice(0, -1)) {
    folder = join(folder, name);
    const stat = statOf(folder, '');
    if (!stat) return null;
    if (!stat.isDirectory()) return { file: folder, isLink: stat.isSymbolicLink() };
  }
  return null;
}
