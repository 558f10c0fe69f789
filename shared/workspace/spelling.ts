// On macOS and Windows a file answers to `a.js` after it was renamed to `A.js`. Taken for two files, undo would delete it.
import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { nameFrom, onDisk } from './names.ts';

function isSpelledSo(file: string, twin: string): boolean {
  if (file === twin) return true;
  try {
    const names = readdirSync(onDisk(dirname(file)), 'buffer').map((name) => nameFrom(name).normalize());
    return names.includes(basename(file).normalize()) && isSpelledSo(dirname(file), dirname(twin));
  } catch {
    return false;
  }
}

/** Among files whose paths differ in case alone, those that the disk does not spell that way. */
export function misspelled(files: string[]): Set<string> {
  const [first, wrong] = [new Map<string, string>(), new Set<string>()];
  for (const file of files) {
    const twin = first.get(file.toLowerCase()) ?? file;
    first.set(file.toLowerCase(), twin);
    if (!isSpelledSo(file, twin)) wrong.add(file);
    if (!isSpelledSo(twin, file)) wrong.add(twin);
  }
  return wrong;
}
