import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffOf } from '../../shared/workspace/diff.ts';
import { redo, undo } from '../../shared/workspace/undo.ts';
import { applyChanges, changes } from '../support/random-changes.ts';
import { COMMIT, projectWith } from '../support/repository.ts';
import { treeOf } from '../support/tree.ts';

const BYSTANDERS = 'mkdir ../far out; echo far | tee ../far/a ../far/b .env out/a';
const COMMIT_ALL = `${COMMIT} --allow-empty`;
const SET_UPS = ['true', 'git init -q', 'git init -q; git config core.autocrlf true'];

const differing = (a, b) => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);
const without = (tree, paths) => Object.entries(tree).filter(([path]) => !paths.includes(path));
/** A patch carries no permission but the owner's right to execute. */
const asPatched = (tree) =>
  Object.entries(tree).map(([path, file]) => [path, file.replace(/^100(\d)\d\d/, (_, owner) => owner % 2)]);

test('undo gives the bytes of the handoff, redo the later ones, and nothing else is touched', () => {
  const attempt = fc.array(fc.record({ list: changes, commits: fc.boolean() }), { minLength: 1, maxLength: 2 });
  const property = fc.property(fc.constantFrom(...SET_UPS), changes, changes, attempt, (setUp, held, dirty, turns) => {
    const { root, outer, home, sh, take, work } = projectWith(`${setUp}; ${BYSTANDERS}`);
    const commit = () => setUp !== 'true' && sh(COMMIT_ALL);
    applyChanges(root, held);
    commit();
    applyChanges(root, dirty);
    const before = treeOf(root);
    const spans = turns.map(({ list, commits }) => {
      const from = take().id;
      applyChanges(root, list);
      if (commits) commit();
      return { from, to: take().id };
    });
    const [run, after] = [work(...spans), treeOf(root)];
    const changed = differing(before, after);
    const rest = () => [
      without(treeOf(root, { times: true }), changed),
      treeOf(join(outer, 'far'), { times: true }),
      setUp !== 'true' && treeOf(join(root, '.git'), { times: true }),
    ];
    const untouched = rest();
    const diff = diffOf(home, run);
    expect(diff.files).toHaveLength(changed.length);

    expect(undo(home, run)).toMatchObject({ restored: diff.files.map(({ path }) => path), left: [] });
    expect([treeOf(root), rest()]).toEqual([before, untouched]);
    if (changed.length === 0) return;
    expect(redo(home, run).left).toEqual([]);
    expect([treeOf(root), rest()]).toEqual([after, untouched]);
  });
  fc.assert(property, { seed: 11, numRuns: 25 });
});

test('git applies the saved patch, and gets the later files', () => {
  const flat = changes.map((list) => list.map((change) => ({ ...change, path: change.path.slice(0, 1) })));
  const property = fc.property(flat, flat, (first, second) => {
    const [ours, copy] = [projectWith('true'), projectWith('true')];
    for (const { root } of [ours, copy]) applyChanges(root, first);
    const from = ours.take().id;
    applyChanges(ours.root, second);
    const patch = diffOf(ours.home, ours.work({ from, to: ours.take().id })).save();
    execFileSync('git', ['apply', '--allow-empty', patch], { cwd: copy.root, env: copy.env, stdio: 'pipe' });
    expect(asPatched(treeOf(copy.root))).toEqual(asPatched(treeOf(ours.root)));
  });
  fc.assert(property, { seed: 11, numRuns: 25 });
});
