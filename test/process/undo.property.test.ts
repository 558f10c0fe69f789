import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redo, undo } from '../../shared/git/undo.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { DONE, planOf } from '../support/machine.ts';
import { applyChanges, changes } from '../support/random-changes.ts';
import { COMMIT, diffOf, IN_GIT, projectWith, RUN } from '../support/repository.ts';
import { Session } from '../support/session.ts';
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
    const { root, outer, home, project, sh, take, work } = projectWith(`${setUp}; ${BYSTANDERS}`);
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
      setUp !== 'true' && treeOf(join(root, '.git')),
    ];
    const untouched = rest();
    const diff = diffOf(home, run);
    expect(diff.files).toHaveLength(changed.length);

    expect(undo(home, run)).toMatchObject({ restored: diff.files.map(({ path }) => path), left: [] });
    expect([treeOf(root), rest()]).toEqual([before, untouched]);
    if (changed.length === 0) return;
    expect(redo(home, project, [RUN]).left).toEqual([]);
    expect([treeOf(root), rest()]).toEqual([after, untouched]);
  });
  fc.assert(property, { seed: 11, numRuns: 10 });
});

test('git applies the patch, and gets the later files', () => {
  const flat = changes.map((list) => list.map((change) => ({ ...change, path: change.path.slice(0, 1) })));
  const property = fc.property(flat, flat, (first, second) => {
    const [ours, copy] = [projectWith('true'), projectWith('true')];
    for (const { root } of [ours, copy]) applyChanges(root, first);
    const from = ours.take().id;
    applyChanges(ours.root, second);
    const patch = diffOf(ours.home, ours.work({ from, to: ours.take().id })).patch;
    execFileSync('git', ['apply', '--allow-empty'], {
      cwd: copy.root,
      env: copy.env,
      input: Buffer.from(patch, 'latin1'),
      stdio: 'pipe',
    });
    expect(asPatched(treeOf(copy.root))).toEqual(asPatched(treeOf(ours.root)));
  });
  fc.assert(property, { seed: 11, numRuns: 10 });
});

const CHECK = 'sh ../check';
const PLAN = planOf(...['one', 'two', 'three'].map((name) => `Add ${name} - verify: \`${CHECK}\``));
const OURS = ['a', 'b', 'd/a', 'd/notes.log', 'report.out'];
const THEIRS = ['t', 'd/t', 'd/t.log'];
const edits = (paths) =>
  fc.array(fc.record({ path: fc.constantFrom(...paths), deletes: fc.nat(3).map((n) => n === 0) }), {
    minLength: 1,
    maxLength: 3,
  });
const steps = fc.array(
  fc.oneof(
    fc.record({ by: fc.constantFrom('command', 'tool'), list: edits(OURS) }),
    fc.record({ by: fc.constant('other'), list: edits([...THEIRS, ...THEIRS, ...OURS]) }),
  ),
  { minLength: 4, maxLength: 8 },
);

test('with a second writer and a host that dies, undo takes the run alone, and loses no version', async () => {
  const seen = { died: 0, shared: 0, restored: 0 };
  const lastCall = fc.option(edits(OURS), { freq: 2 });
  const property = fc.asyncProperty(steps, lastCall, edits(OURS), fc.boolean(), async (made, last, later, isInGit) => {
    const setUp = `mkdir d; echo > ../check; echo 0 | tee a d/t; ${isInGit ? IN_GIT : ':'}; echo 0 | tee b t d/notes.log`;
    const project = projectWith(setUp);
    const { root } = project;
    const session = new Session(project);
    await session.type('/prewalk --rescues 0 --no-review Add three files');
    await session.write('one', 'planner');
    await session.stop(PLAN);
    await session.type('/pw-go');

    // What each file has to come back to: the handoff, or the second writer's latest version.
    const wanted = treeOf(root);
    const [theirs, ours] = [new Set(), new Set()];
    let version = 0;
    const apply = (list) => {
      for (const { path, deletes } of list) {
        if (deletes) rmSync(join(root, path), { force: true });
        else writeFiles(root, { [path]: `version ${++version}` });
      }
    };
    const byRun = (list) => {
      apply(list);
      for (const { path } of list) ours.add(path);
    };
    const byOther = async (list) => {
      const before = treeOf(root);
      apply(list);
      for (const path of differing(before, treeOf(root))) {
        wanted[path] = treeOf(root)[path];
        theirs.add(path);
      }
    };
    for (const { by, list } of made) {
      if (by === 'other') await byOther(list);
      else if (by === 'tool')
        await session.call({ wrote: list.map(({ path }) => join(root, path)) }, () => byRun(list));
      else await session.shell('sh ../work', () => byRun(list));
    }
    if (last) {
      await session.diesIn(() => byRun(last));
      await session.type('/pw-off');
    } else await session.stop(DONE);
    seen.died += Number(last !== null);
    await byOther(later.slice(1).map(({ path }) => ({ path })));

    const [before, stamps] = [treeOf(root), treeOf(root, { times: true })];
    await session.type('/pw-undo');
    const after = treeOf(root);
    const notOurs = (tree) => without(tree, [...ours]);
    expect(notOurs(treeOf(root, { times: true }))).toEqual(notOurs(stamps));
    // A file that the second writer has deleted may go on back, if that is how the run found it at some point.
    expect(differing(after, wanted).filter((path) => wanted[path] || !theirs.has(path) || !ours.has(path))).toEqual([]);
    seen.shared += [...ours].filter((path) => theirs.has(path)).length;
    seen.restored += differing(before, after).length;
    if (differing(before, after).length > 0) await session.type('/pw-undo --redo');
    expect(treeOf(root)).toEqual(before);
  });
  await fc.assert(property, { seed: 11, numRuns: 6 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});
