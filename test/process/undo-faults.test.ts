import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redo, undo } from '../../shared/git/undo.ts';
import { IN_GIT, projectWith, RUN } from '../support/repository.ts';
import { treeOf } from '../support/tree.ts';

const SET_UP = `mkdir d; echo d > d/f; ln -s src l; echo f > f; ${IN_GIT}; seq 9000 > notes; echo mine >> src/a.js`;
const ATTEMPT = 'rm -r d l f notes; echo z | tee d src/a.js; mkdir -p l f new/deep; echo z | tee l/a.js f/x new/deep/n';

function attempt() {
  const { span, work, home, root, outer, env } = projectWith(SET_UP);
  const before = treeOf(root);
  const run = work(span(ATTEMPT));
  const outfile = join(outer, 'undoer.cjs');
  buildSync({ entryPoints: [join(import.meta.dirname, 'undoer.ts')], bundle: true, platform: 'node', outfile });
  const start = (job, wrapper = []) => {
    const [program, ...args] = [...wrapper, process.execPath, outfile, JSON.stringify({ home, work: run, ...job })];
    return spawnSync(program, args, { env, encoding: 'utf8' });
  };
  return { home, root, run, start, trees: { undo: before, redo: treeOf(root) } };
}

test('killed or out of space at random points, no file is half-written, and either command finishes', () => {
  const { home, root, run, start, trees } = attempt();
  const commands = { undo: () => undo(home, run), redo: () => redo(home, root, [RUN]) };
  const writes = () => Object.fromEntries(['undo', 'redo'].map((command) => [command, start({ command }).stdout]));
  // The first undo also stores a snapshot, which later ones find there.
  writes();
  const calls = writes();
  const command = fc.constantFrom('undo', 'redo');
  const fault = fc.constantFrom('kill', 'kill', 'full');
  const faults = fc.record({ command, fault, point: fc.noBias(fc.nat(1000)), next: command });
  let [halfDone, littered] = [0, 0];
  for (const { command, fault, point, next } of fc.sample(faults, {
    seed: 11,
    numRuns: 10,
  })) {
    if (command === 'redo') commands.undo();
    const { signal, stdout, stderr } = start({ command, fault, at: 1 + (point % Number(calls[command])) });
    // It may finish first: caches make the number of writes vary, and a folder that stays is no error.
    if (!stdout) expect(signal ?? stderr).toMatch(fault === 'kill' ? /SIGKILL/ : /^UserError: .*the disk is full/);

    const files = Object.entries(treeOf(root)).filter(([path]) => !path.endsWith('.tmp'));
    expect(files.filter(([path, file]) => file !== trees.undo[path] && file !== trees.redo[path])).toEqual([]);
    littered += Number(files.length < Object.keys(treeOf(root)).length);
    const isLike = (tree) => JSON.stringify(files) === JSON.stringify(Object.entries(tree));
    halfDone += Number(!isLike(trees.undo) && !isLike(trees.redo));

    const order = next === 'redo' && !isLike(trees.redo) ? ['redo'] : ['undo', 'redo'];
    for (const name of order) expect([commands[name]().left, treeOf(root)]).toEqual([[], trees[name]]);
    expect(commands.redo).toThrow(/nothing to redo/);
  }
  expect(Math.min(halfDone, littered)).toBeGreaterThan(0);
});

test('a write that the system cuts short is named, holds back no other file, and a second undo finishes', () => {
  const { home, root, run, start, trees } = attempt();
  const { stderr } = start({ command: 'undo' }, ['sh', '-c', 'ulimit -f 32; exec "$@"', 'sh']);
  expect(stderr).toMatch(/Cannot write .*notes: the file size limit was reached. Nothing is lost/);
  expect(Object.keys(treeOf(root)).filter((path) => /notes|tmp/.test(path))).toEqual([]);
  expect([undo(home, run).restored, treeOf(root)]).toEqual([['notes'], trees.undo]);
});
