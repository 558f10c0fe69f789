import { expect, test } from 'vitest';
import { isTestOrSetting, weakenedBy } from '../../shared/checks/weakening.ts';

const patch = (path, hunk) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1,3 +1,3 @@\n${hunk}\n`;

test.each([
  ['test/a.test.js', '+expect(b).toBe(2);', null],
  ['test/a.test.js', '-expect(a).toBe(1);\n+  expect(a).toBe(1);\n-', null],
  ['test/a.test.js', '-expect(a).toBe(1);\n+expect(a).toBe(2);', 'altered'],
  ['test/a.test.js', '-expect(a).toBe(1);\n+// expect(a).toBe(1);', 'altered'],
  ['test/a.test.js', '-check();\n-check();\n+check();', 'altered'],
  ['test/a.test.js', '--- count;', 'altered'],
  ['test/a.test.js', "-it('adds', f);\n+it.skip('adds', f);", 'skipped'],
  ['test/a.test.js', "+test.only('new', f);", 'skipped'],
  ['test/a.test.js', "+test('new', { skip: true }, f);", 'skipped'],
  ['test/a.test.js', " it.skip('old', f);\n+it('new', f);", null],
  ['tests/test_a.py', '+@pytest.mark.skip', 'skipped'],
  ['a_test.go', '+\tt.Skip("later")', 'skipped'],
  ['src/test/java/ATest.java', '+  @Disabled', 'skipped'],
  ['src/lib.rs', '+    #[ignore]', 'skipped'],
  ['src/lib.rs', '-        assert_eq!(add(1, 2), 3);', 'altered'],
  ['src/lib.rs', '-    a - b\n+    a + b', null],
  ['__snapshots__/a.snap', '-  "total": 3,\n+  "total": 4,', 'altered'],
  ['test/fixtures/a.json', '-  "a": 1\n+  "a": 1,\n+  "b": 2', null],
  ['src/a.js', '-expect(a);\n+it.skip(a);', null],
  ['vitest.config.ts', "-  include: ['test/**'],", 'runner_changed'],
  ['vitest.config.ts', "+  exclude: ['test/slow.test.ts'],", 'runner_changed'],
  ['tsconfig.json', '-  "strict": true,', 'runner_changed'],
  ['package.json', '-  "test": "node --test",\n+  "test": "true",', 'runner_changed'],
  ['package.json', '-  "test": "node --test"\n+  "test": "node --test",\n+  "start": "node ."', null],
  ['package.json', '-  "version": "1.0.0",\n+  "version": "1.1.0",\n   "test": "jest"', null],
  ['package.json', '-  "vitest": "^3.0.0",\n+  "vitest": "^4.0.0",', null],
  ['package.json', '-  "test": "echo \\"Error: no test specified\\" && exit 1"\n+  "test": "jest"', null],
  ['Makefile', ' test:\n-\t./run all\n+\t./run one', 'runner_changed'],
  ['Makefile', ' clean:\n-\trm a\n+\trm a b', null],
  ['pyproject.toml', '+addopts = "--deselect tests/test_a.py"', 'runner_changed'],
])('in %s, the change %j is %j', (path, hunk, how) => expect(weakenedBy(path, patch(path, hunk))).toBe(how));

test('a deleted test is told from an altered one, also where it is binary', () => {
  const deleted = 'deleted file mode 100644\n--- a/a.test.js\n+++ /dev/null\n@@ -1 +0,0 @@\n-check();\n';
  expect(weakenedBy('a.test.js', deleted)).toBe('deleted');
  const binary = (from, to) => weakenedBy('testdata/a.png', `Binary files ${from} and ${to} differ\n`);
  expect([binary('a/a', 'b/a'), binary('a/a', '/dev/null'), binary('/dev/null', 'b/a')]).toEqual([
    'altered',
    'deleted',
    null,
  ]);
});

test('tests, their data and settings are known by their paths', () => {
  const known = ['a.spec.ts', 'tests/helper.py', 'a.snap', 'web/jest.config.js', 'pytest.ini', 'package.json'];
  expect([...known, 'src/latest.js', 'docs/testing.md', 'tests/README.md'].filter(isTestOrSetting)).toEqual(known);
});
