import { codeOf } from '../errors.ts';

const TRIES = 40;
const BUSY = ['EPERM', 'EBUSY', 'EACCES'];

export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Windows refuses to replace a file, or to make a folder again, while a reader or a virus scanner has the old one open. */
export function onceFree<T>(work: () => T, platform: string = process.platform): T {
  for (let left = platform === 'win32' ? TRIES : 0; ; left--) {
    try {
      return work();
    } catch (error) {
      if (left === 0 || !BUSY.includes(codeOf(error) ?? '')) throw error;
      pause(25);
    }
  }
}
