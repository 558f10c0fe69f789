import { expect, test, vi } from 'vitest';
import { redo, undo } from '../../shared/git/undo.ts';
import { projectWith, RUN } from '../support/repository.ts';
import { treeOf } from '../support/tree.ts';

// Stands in for a file system that ignores case: `a.js` is also found as `A.js`, and the other way round.
const disk = vi.hoisted(() => ({ ignoresCase: false }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const found = (path) =>
    [path, ...['a.js', 'A.js'].map((name) => String(path).replace(/a\.js$/i, name))].find(fs.existsSync) ?? path;
  const lenient = (name) => [name, (path, ...rest) => fs[name](disk.ignoresCase ? found(path) : path, ...rest)];
  return { ...fs, ...Object.fromEntries(['lstatSync', 'readFileSync', 'unlinkSync'].map(lenient)) };
});

test('a rename that changes case alone goes back, where the file system ignores case', () => {
  const { span, work, home, project, root } = projectWith();
  const before = treeOf(root);
  const run = work(span('git mv src/a.js src/A.js'));
  const after = treeOf(root);
  disk.ignoresCase = true;
  expect([undo(home, run).restored, treeOf(root)]).toEqual([['src/A.js', 'src/a.js'], before]);
  expect([redo(home, project, [RUN]).left, treeOf(root)]).toEqual([[], after]);
});
