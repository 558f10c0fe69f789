import { isUtf8 } from 'node:buffer';
import { isAbsolute, join, relative, sep } from 'node:path';

// A name that is not UTF-8 keeps each high byte as a lone surrogate, which no real text holds.
export const isPlainText = (name: string): boolean => !/[\uDC80-\uDCFF]/u.test(name);

export function nameFrom(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[^/\0]+/g, (part) => {
    const raw = Buffer.from(part, 'latin1');
    return isUtf8(raw) ? raw.toString() : String.fromCharCode(...[...raw].map((b) => (b < 0x80 ? b : 0xdc00 + b)));
  });
}

export function bytesOf(name: string): Buffer {
  const parts = name.split(/([\uDC80-\uDCFF])/u);
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 ? 'latin1' : 'utf8')));
}

export function onDisk(root: string, path = ''): string | Buffer {
  const file = join(root, path);
  return isPlainText(file) ? file : bytesOf(file);
}

export const pathFrom = (root: string, file: string): string => relative(root, file).split(sep).join('/');

export function isWithin(folder: string, file: string): boolean {
  const path = pathFrom(folder, file);
  return path !== '..' && !path.startsWith('../') && !isAbsolute(path);
}

/** Two folders with one name only share a cache, which goes by inodes. */
export const shortName = (text: string): string =>
  [...text].reduce((sum, letter) => (sum * 131 + letter.charCodeAt(0)) % 2 ** 45, 0).toString(36);

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Whether `paths` holds this path or a folder above it. The root is ''. */
export function isCovered(paths: ReadonlySet<string>, path: string): boolean {
  return paths.size > 0 && (paths.has(path) || (path !== '' && isCovered(paths, parentOf(path))));
}
