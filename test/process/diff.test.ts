import { expect, test } from 'vitest';
import { withPatches } from '../../shared/git/diff.ts';
import { diffOf, IN_GIT, projectWith } from '../support/repository.ts';

test("the patch is git's own", () => {
  const { span, work, home, sh } = projectWith(`seq 40 > n; printf x > end; echo 1 > 'a b'; echo 1 > link; ${IN_GIT}`);
  const edits =
    "sed -i '1d; 8s/$/x/; 20,21d; 40s/$/\\nlast/' n; echo y | tee -a end 'a b'; rm src/b.js; chmod +x src/a.js";
  const diff = diffOf(home, work(span(`${edits}; ln -sf n link`)));
  expect(diff.patch).toBe(sh('git diff --full-index'));
  expect(diff.files).toEqual([
    { path: 'a b', added: 1, removed: 0 },
    { path: 'end', added: 1, removed: 1 },
    { path: 'link', added: 1, removed: 1 },
    { path: 'n', added: 2, removed: 4 },
    { path: 'src/a.js', added: 0, removed: 0 },
    { path: 'src/b.js', added: 0, removed: 1 },
  ]);
});

test('binary and unsaved files are named, and a change that was taken back is not', () => {
  const { span, work, home } = projectWith();
  const spans = [span("printf '\\0' > bin; truncate -s 2G big; echo z > src/a.js"), span('echo a > src/a.js')];
  const { files, patch } = diffOf(home, work(...spans));
  expect(files).toEqual([{ path: 'big' }, { path: 'bin' }]);
  expect(patch).toContain('Files /dev/null and b/big differ, and one was not saved\n');
  expect(patch).toContain('Binary files /dev/null and b/bin differ\n');
});

test("neither the project's attributes nor a file's own text can hide a change", () => {
  const { span, work, home } = projectWith(`echo '* -diff' > .gitattributes; ${IN_GIT}`);
  const { patch } = diffOf(home, work(span("echo 'diff --git a/00000001 b/00000001' | tee src/a.js src/b.js")));
  expect(patch.match(/^\+diff --git a\/00000001 b\/00000001$/gm)).toHaveLength(2);
});

test('the start of each patch can be read alone, wherever it lies in a long diff', () => {
  const { changes, home, sh } = projectWith();
  const files = changes('for n in 1 2 3; do seq "$n"00000 > $n; done').map((change) => ({
    ...change,
    steps: [change],
  }));
  const read = withPatches(home, files, (patches) =>
    patches.map((patch) => [patch.lines.added, String(patch.read(18))]),
  );
  expect(read).toEqual([1, 2, 3].map((n) => [n * 100_000, `diff --git a/${n} b/${n}`]));
  expect(sh(`find ${home} -name 'patch-*'`)).toBe('');
});
