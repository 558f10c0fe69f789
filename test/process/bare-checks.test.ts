import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { bareCheck, hidesStatus } from '../../shared/checks/calls.ts';
import { folderWith } from '../support/folder.ts';

/** `step N` leaves its number in a file, and fails when it is the one chosen to. */
const STEP = 'step() { echo "$1" >> ran; [ "$1" != "$FAILING" ]; }\n';

function run(line, failing) {
  const cwd = folderWith();
  const env = { PATH: process.env.PATH, FAILING: failing };
  const { status, stderr } = spawnSync('bash', ['--norc', '-c', STEP + line], { cwd, env, encoding: 'utf8' });
  return { status, stderr, ran: spawnSync('cat', ['ran'], { cwd, encoding: 'utf8' }).stdout };
}

test.each([
  'step 1; step 2; step 3',
  'step 1\n\nstep 2 # why; not\n# a comment\nstep 3\n',
  'step 1 | tail -5; echo next; step 2 2>&1 | head; step 3; echo "exit $?"',
  'step 1 <<E\na; b\nE\nstep 2 <<-"F"; step 3\n\tc\n\tF\n',
  'step 1; false || step 2; step 3',
  'step 1; step 2; step 3; s=$?; rm gone 2> /dev/null; exit $s',
  'step 1; false; test $? -eq 1; step 2; step 3',
  'step 1; [ -d gone ] && rm -r gone; step 2; grep -q x ran && exit 1; step 3',
  'set -e; step 1 && step 2; step 3',
  'sleep 0 & step 1; step 2; wait; step 3',
  '(step 1; step 2); { step 3; echo done; }',
  'step 1; seq 2 | sort > saved; test -s saved; step 2; step 3',
  'if true; then step 1; step 2; else step 4; fi; step 3',
  'for n in 1 2 3; do step $n; done',
  'for n in 1 2 3\ndo\n  step $n | tail -1 # each\n  echo ok\ndone\necho all',
  'for n in 1 2 3; do step $n || echo "FAIL $n"; done',
  'for a in 1; do for n in 1 2; do (step $n; true); done; done; step 3',
  'for ((n = 1; n < 4; n++)); do step $n && echo ok; done | tail -3',
  'seq 3 | while read n; do step $n; done',
  'n=0; while [ $n -lt 3 ]; do ((n++)); step $n; done',
  'n=1; until [ $n = 4 ]; do step $n; n=$((n + 1)); done',
])('%j passes as before, and fails with any of its steps', (check) => {
  const bare = bareCheck(check);
  expect([bareCheck(bare), hidesStatus(bare), run(check, '1').status]).toEqual([bare, false, 0]);
  expect(run(bare, '')).toEqual({ status: 0, stderr: '', ran: '1\n2\n3\n' });
  expect(['1', '2', '3'].map((failing) => run(bare, failing).status)).toEqual([1, 1, 1]);
});
