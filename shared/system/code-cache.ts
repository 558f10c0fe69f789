// Keeps V8's compiled code for the hooks' bundle on disk, so that each hook starts more quickly.

import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { hookKind } from '../hooks/arguments.ts';
import { codeCacheFolder } from '../store/paths.ts';

/** Returns undefined if `work` throws. The cache only saves time, so a hook must run the same without it. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * Reads the cache, which holds the code twice, and returns undefined if the copies differ. V8 checks only the header
 * and crashes on damage past it, and a checksum would need a module to be loaded.
 */
function readCache(file: string): Buffer | undefined {
  const bytes = readFileSync(file);
  const code = bytes.subarray(0, bytes.length >> 1);
  return code.equals(bytes.subarray(code.length)) ? code : undefined;
}

/** Writes the cache. The first one for a new build removes those of all earlier builds. */
function replaceCache(file: string, code: Buffer): void {
  const build = dirname(file);
  if (!existsSync(build)) {
    rmSync(dirname(build), { recursive: true, force: true });
    for (const folder of [dirname(build), build]) mkdirSync(folder, { mode: 0o700 });
  }
  writeFileSync(`${file}.${process.pid}`, Buffer.concat([code, code]), { flush: true });
  renameSync(`${file}.${process.pid}`, file);
}

/** Returns the folder for this very copy of the bundle. V8 would take any source of the same length for it. */
export function compiledCodeFolder(bundle: string, home: string): string {
  const { ino, ctimeMs } = statSync(bundle);
  return join(codeCacheFolder(home), `${ino}-${ctimeMs}`);
}

/** Runs an ASCII CommonJS bundle from V8's compiled code, since compiling it is the largest part of a hook's time. */
export function runCached(bundle: string, home: string): void {
  // V8 keeps only the functions that have run, so each kind of hook has a cache to itself.
  const cache = join(compiledCodeFolder(bundle, home), hookKind());
  const cachedData = ifPossible(() => readCache(cache));
  const source = `(function (require, __filename) {${readFileSync(bundle, 'latin1')}\n})`;
  const script = new Script(source, { filename: bundle, cachedData });
  if (script.cachedDataRejected !== false) {
    process.on('exit', () => ifPossible(() => replaceCache(cache, script.createCachedData())));
  }
  script.runInThisContext()(require, bundle);
}
