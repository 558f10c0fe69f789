// Replaces three modules in the hooks' bundles with tiny stand-ins, so that each hook starts faster.
import type { Plugin } from 'esbuild';

/**
 * The packages that lock and write files load these modules for cases that a hook does not have. It never runs out of
 * file descriptors, has no worker threads, and needs no clean-up after a signal, since the store recovers from a kill.
 */
const STAND_INS: Record<string, string> = {
  'graceful-fs': "module.exports = require('node:fs');",
  worker_threads: 'exports.threadId = 0;',
  'signal-exit': 'module.exports = () => () => {}; module.exports.onExit = module.exports;',
};

export const standIns: Plugin = {
  name: 'stand-ins',
  setup(build): void {
    const filter = new RegExp(`^(?:${Object.keys(STAND_INS).join('|')})$`);
    build.onResolve({ filter }, ({ path }) => ({ path, namespace: 'stand-in' }));
    build.onLoad({ filter, namespace: 'stand-in' }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};
