import { join } from 'node:path';
import { TASK } from '../rig/example.ts';

export const resultsOf = (rig) => join(rig.box.root, 'results.jsonl');
export const compare = (rig, check, ...flags) => [
  ...['benchmark', 'compare', '--host', rig.name, '--bin', rig.program, '--task', TASK, '--check', check],
  ...[...flags, resultsOf(rig), '--', ...rig.permissions],
];
export const worktreesOf = async (rig) => (await rig.box.mustRun('git', ['worktree', 'list'])).trim().split('\n');
