import type { Plugin } from 'esbuild';

/**
 * What the lock and write packages would load in every hook, for cases that a hook does not have: running out of
 * descriptors, worker threads, and cleaning up after a signal, which the store recovers from as it does from a kill.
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
