// Runs vitest without a network. Under CI, a missing tool is a failure instead of a reason to skip.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { canIsolate, hasTmux, runIsolated } from '../test/rig/isolation.ts';
import { ROOT } from './root.ts';

const vitest = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', ...process.argv.slice(2)];
const isolates = canIsolate();
const project = { type: 'string', multiple: true } as const;
const onlyUnit = parseArgs({ options: { project }, strict: false }).values.project?.join() === 'unit';
const needs = [
  !isolates && 'The tests that run a real host or our command line need a network namespace (`unshare -n` and `ip`).',
  !hasTmux() && 'The terminal UI tests need tmux.',
];
// The unit tests start no host, so they also run on macOS and Windows.
const missing = onlyUnit ? [] : needs.filter(Boolean);

for (const need of missing) console.error(`${need} ${process.env.CI ? 'CI must run them.' : 'They are skipped.'}`);
if (process.env.CI && missing.length > 0) process.exit(1);
process.exit(
  isolates
    ? runIsolated([process.execPath, ...vitest])
    : (spawnSync(process.execPath, vitest, { stdio: 'inherit' }).status ?? 1),
);
