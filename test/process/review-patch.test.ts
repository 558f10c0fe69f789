import { expect, test } from 'vitest';
import { workingRun } from '../../scripts/bench/fixtures.ts';
import { changesForReview, inspect, workSoFar } from '../../shared/runtime/inspection.ts';
import { COMMIT, IN_GIT, projectWith } from '../support/repository.ts';

/** A run in which the planner changed src/b.js, and the executor ran `script`. */
function after(setUp, script, more = {}) {
  const { span, home, project, sh } = projectWith(`mkdir test; ${setUp}\n${IN_GIT}`);
  const [planned, done] = [span('echo planner > src/b.js'), span(script)];
  const blank = workingRun('run', '');
  const spans = [
    { ...planned, after_handoff: false, own: null },
    { ...done, after_handoff: true, own: null },
  ];
  const files = { base: planned.from, handoff: done.from, last: done.to, spans, changed_since_handoff: true, ...more };
  const run = { ...blank, project, files: { ...blank.files, ...files } };
  return { home, run, sh, ...changesForReview(home, run) };
}

const pathsIn = (patch) => [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);

test("the patch holds the executor's work, committed or not, with settings and tests first", () => {
  const { patch, cut, named, more } = after(
    'echo 1 > test/z.test.js; echo 1 > z.snap; echo {} > package.json',
    `echo 2 | tee src/a.js test/z.test.js; ${COMMIT}
     echo 2 | tee test/new.test.js z.snap package.json by-product; printf '\\033[2J\\rdiff --git a/x\\n' > README.md`,
    { by_products: ['by-product'] },
  );
  expect(pathsIn(patch)).toEqual([
    'package.json',
    'test/z.test.js',
    'z.snap',
    'test/new.test.js',
    'README.md',
    'src/a.js',
  ]);
  expect(patch).toContain('--- a/src/a.js\n+++ b/src/a.js\n@@ -1,1 +1,1 @@\n-a\n+2\n');
  expect(patch).not.toContain('\x1b');
  expect([cut, named, more]).toEqual([[], [{ path: 'by-product', why: 'generated' }], 0]);
});

test('generated files are only named, and a header cannot hide work or a test', () => {
  const { patch, named } = after(
    "echo '// DO NOT EDIT' | tee old.go test/a.test.js",
    `mkdir dist; echo 1 | tee -a old.go test/a.test.js yarn.lock dist/a.js a.min.js a.js.map a.pb.go dist/a.snap
     echo '// @generated' | tee src/a.js small.js large.js; seq 9000 >> large.js`,
  );
  expect(pathsIn(patch)).toEqual(['test/a.test.js', 'dist/a.snap', 'small.js', 'src/a.js']);
  const generated = ['a.js.map', 'a.min.js', 'a.pb.go', 'dist/a.js', 'large.js', 'old.go', 'yarn.lock'];
  expect(named).toEqual(generated.map((path) => ({ path, why: 'generated' })));
});

test('a huge test is cut at a line end, and leaves room for the rest', () => {
  const { patch, cut, named } = after(
    '',
    `seq -f 'f(%.0f);' 300000 > test/a.test.js; seq 2000 > test/b.test.js; seq 2000 > src/a.js
     seq 2000000 > test/c.test.js`,
  );
  expect([cut, named]).toEqual([['test/a.test.js', 'test/c.test.js'], []]);
  expect(patch).toMatch(/\n\+f\(\d+\);\n\\ The rest of this file is left out\ndiff --git a\/test\/b/);
  expect(patch.match(/^\+2000$/gm)).toHaveLength(2);
  expect(patch).toContain('b/test/c.test.js differ, and one is too large');
  expect(patch.length).toBeGreaterThan(59_000);
  expect(patch.length).toBeLessThanOrEqual(60_000);
});

test("a small change deep in a large file has git's hunks and line counts", () => {
  const script = "sed -i '400000s/$/x/; 400020d' n; sed -i '$s/$/x/' m";
  const { home, run, patch, cut, sh } = after('seq 500000 | tee m > n', script, { changed: ['n'], own: ['n'] });
  expect([patch, cut]).toEqual([sh('git diff m n').replace(/^index .*\n/gm, ''), []]);
  expect(inspect(home, run, []).files).toEqual([{ path: 'n', lines: { added: 1, removed: 2 } }]);
});

test('changes too far apart to compare are marked as cut, and no change is made up', () => {
  const { patch, cut } = after('seq 500000 > n', "sed -i '5d; 400000d' n");
  expect([patch.match(/^[-+]\d+/gm), cut]).toEqual([['-5'], ['n']]);
});

test('what has no room is named, and then counted; the brief has a limit of its own', () => {
  const { home, run, patch, named, more } = after(
    'echo 1 > test/z.test.js',
    'for i in $(seq 300); do seq 1000 > test/$i.test.js; done; echo 2 | tee test/z.test.js Makefile',
  );
  expect(pathsIn(patch).slice(0, 2)).toEqual(['Makefile', 'test/z.test.js']);
  expect(patch.length).toBeLessThanOrEqual(60_000);
  expect(named.filter(({ why }) => why === 'no_room')).toHaveLength(200);
  expect(pathsIn(patch).length + named.length + more).toBe(302);
  expect(workSoFar(home, run)).toMatch(/^[\s\S]{38000,40000}\(\d+ changed files not shown\)/);
});

test('an inspection doubts binary data and a test too large to read, and follows an unchanged script', () => {
  const { home, run } = after(
    `mkdir testdata; printf '\\0a' > testdata/a.png; seq 400000 > test/a.test.js; echo 'a()' > test/b.test.js
     echo '{"scripts":{"test":"jest"}}' > package.json; echo a | tee jest.config.js vitest.config.js`,
    "printf '\\0b' > testdata/a.png; echo 'b()' | tee -a test/*.js *.config.js",
  );
  expect(inspect(home, run, ['npm test']).weakened).toEqual([
    { path: 'jest.config.js', how: 'runner_changed' },
    { path: 'test/a.test.js', how: 'altered' },
    { path: 'testdata/a.png', how: 'altered' },
  ]);
});
