import { describe, expect, test } from 'vitest';
import { mayWeaken, weakenings } from '../../shared/checks/weakening.ts';

const how = (path, before, after, check = 'npm test', ...others) =>
  weakenings([{ path, before, after }, ...others], [check])
    .map(({ how }) => how)
    .join();

describe.each([
  [
    'a.test.ts',
    (name, body) => `test('${name}', () => {\n${body}\n});\n`,
    'expect(a).toBe(1);',
    '//',
    ['test(', 'test.skip('],
  ],
  [
    'test/a.js',
    (name, body) => `it("${name}", () => {\n${body}\n});\n`,
    'assert.equal(a, 1);',
    '//',
    ['", (', '", { skip: true }, ('],
  ],
  [
    'test_a.py',
    (name, body) => `def test_${name}():\n${body}\n`,
    '    assert a == 1',
    '#',
    ['def', '@pytest.mark.xfail\ndef'],
  ],
  [
    'a_test.go',
    (name, body) => `func Test${name}(t *testing.T) {\n${body}\n}\n`,
    't.Errorf("no")',
    '//',
    ['{', '{ t.Skip()'],
  ],
  [
    'src/a.rs',
    (name, body) => `#[test]\nfn ${name}<'a>() {\n${body}\n}\n`,
    'assert_eq!(a, 1);',
    '//',
    ['fn', '#[ignore]\nfn'],
  ],
  [
    'ATest.java',
    (name, body) => `@Test\nvoid ${name}() {\n${body}\n}\n`,
    'assertEquals(1, a);',
    '//',
    ['@Test', '@Disabled @Test'],
  ],
  ['a_spec.rb', (name, body) => `it '${name}' do\n${body}\nend\n`, 'expect(a).to eq 1', '#', ['it ', 'xit ']],
  [
    'ATests.cs',
    (name, body) => `[Fact]\nvoid ${name}() {\n${body}\n}\n`,
    'Assert.Equal(1, a);',
    '//',
    ['[Fact', '[Fact(Skip = "x")'],
  ],
  ['a.bats', (name, body) => `@test "${name}" {\n${body}\n}\n`, '[ "$a" = 1 ]', '#', ['{', '{\n  skip']],
])('%s', (path, testCase, assertion, comment, [plain, skipped]) => {
  const [one, two] = ['one', 'two'].map((name) => testCase(name, assertion));
  const before = one + two;

  test('is weakened by a loss or a skip', () => {
    const afters = [null, '', one, one + testCase('two', `${comment} ${assertion}`), before.replace(plain, skipped)];
    expect(afters.map((after) => how(path, before, after))).toEqual([
      'deleted',
      'altered',
      'altered',
      'altered',
      'skipped',
    ]);
  });

  test('may grow, be reformatted, move or be split', () => {
    const added = (after) => ({ path: `test/moved/${path}`, before: null, after });
    expect([
      how(path, one, before),
      how(path, before, before.replaceAll('\n', '\r\n\r\n')),
      how(path, before, null, 'npm test', added(before)),
      how(path, before, one, 'npm test', added(two)),
    ]).toEqual(['', '', '', '']);
    expect(how(path, before, null, 'npm test', added(one))).toBe('deleted');
  });
});

const JS = "import { a } from './a.js';\ntest('a', () => { expect(a('/*')).toMatch(/'/); expect(a()).toBe(1); });\n";
const PY = 'def test_a():\n    assert f()\n';
const GO = 'func TestA(t *testing.T) {\n\tt.Fatal()\n}\n';
const GO_SKIP = '{\n\tif testing.Short() {\n\t\tt.Skip()\n\t}';
const scripts = (all, rest = {}) =>
  JSON.stringify({ scripts: { test: 'npm run unit', unit: 'jest', docs: 'x', ...all }, ...rest });
const MAKE = 'RUN = pytest\ntest: unit\n\t@echo ok\nunit:\n\t$(RUN) -q\ndocs:\n\tx\n';
const PYPROJECT = '[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-q"\n';
const OBJECT = "test('a', () => {\n  expect(f()).toEqual({\n    a: [{ b: 1 }],\n  });\n});\n";
const TABLE = "test.each([\n  [1, 2],\n  [3, 4],\n])('a', (a, b) => {\n  expect(f(a)).toBe(b);\n});\n";
const PY_TABLE = `@pytest.mark.parametrize("a,b", [\n    (1, 2),\n])\n${PY}`;
const GO_TABLE = GO.replace('{', '{\n\tcases := []struct {\n\t\ta, want int\n\t}{\n\t\t{1, 2},\n\t}');
const SNAP = '// Snapshot v1\n\nexports[`b 1`] = `\n1\n`;\n';
const VITE = 'x({\n  base: "a",\n  test: {\n    bail: 1,\n  },\n  root: "b",\n});\n';
const RUST =
  '#[cfg(test)]\nmod more;\nfn a() { b(); }\n#[cfg(test)]\nmod tests {\n#[test]\nfn c() { assert!(d); }\n}\n';

test.each([
  ['altered', 'a.test.js', JS, JS.replace('toBe(1)', 'toBe(2)')],
  ['altered', 'a.test.js', JS, JS.replace("'/*'", "'/* '")],
  ['altered', 'a.test.js', OBJECT, OBJECT.replace('    a:', '    c: 2,\n    a:')],
  ['altered', 'a.test.js', OBJECT, OBJECT.replace('}]', '}, { b: 2 }]')],
  ['altered', 'a.test.js', OBJECT, OBJECT.replace('.toEqual', '\n.not\n.toEqual')],
  ['altered', 'a.test.js', TABLE, TABLE.replace('3, 4', '3, 5')],
  ['altered', 'test_a.py', PY_TABLE, PY_TABLE.replace('1, 2', '1, 3')],
  ['altered', 'a_test.go', GO_TABLE, GO_TABLE.replace('\t\t{1, 2},\n', '')],
  ['altered', 'src/a.rs', RUST, RUST.replace('(d)', '(e)')],
  ['altered', 'a.test.js.snap', SNAP, SNAP.replace('\n1\n', '\n1\n2\n')],
  ['altered', 'pkg/testdata/a.txt', 'a\n', 'a\nb\n'],
  ['altered', 'test/expected.json', '1', '2'],
  ['deleted', 'test/fixtures/a.js', 'a', null],
  ['skipped', 'b.test.js', null, JS.replace('test(', 'test.only(')],
  ['runner_changed', 'package.json', scripts(), scripts({ unit: 'jest && tsc || true' })],
  ['runner_changed', 'package.json', scripts({ pretest: 'tsc' }), scripts({ pretest: 'true' })],
  ['runner_changed', 'api/package.json', scripts(), scripts({ unit: 'true' }), 'npm --prefix api test'],
  ['runner_changed', 'Makefile', MAKE, MAKE.replace(': unit', ':'), 'make test'],
  ['runner_changed', 'scripts/check.sh', 'jest\n', 'jest || true\n', './scripts/check.sh'],
  ['runner_changed', 'vite.config.ts', VITE, VITE.replace('1', '2'), 'npx vitest run'],
  ['skipped', 'a.test.js', JS, JS.replace('test(', 'test.only(')],
  ['altered', 'a.test.js', JS, "test.todo('a');"],
  ['altered', 'a.test.js', JS, JS.replace('expect(a()).toBe(1);', '/* expect(a()).toBe(1); */')],
  ['skipped', 'a.test.js', JS, JS.replace('test(', 'test.skipIf(win)(')],
  ['skipped', 'a.test.js', JS, JS.replace("test('a'", "test.skipIf(win)('renamed'")],
  ['skipped', 'a.test.js', JS, JS.replace("'a',", "'a', { skip: !db },")],
  ['skipped', 'a.test.js', JS, JS.replace('=> {', '=> { return;')],
  ['skipped', 'a.test.js', JS, `process.exit(0);\n${JS}`],
  ['skipped', 'test_a.py', PY, `pytest.importorskip("b")\n${PY}`],
  ['skipped', 'a_test.go', GO, GO.replace('{', GO_SKIP)],
  ['altered', 'a.test.js', JS, JS.replace('expect(a())', 'expect(true)')],
  ['altered', 'test_a.py', PY, PY.replace('f()', 'True')],
  ['altered', 'test/run.js', 'if (a) process.exitCode = 1;', '', 'node test/run.js'],
  ['skipped', 'conftest.py', null, 'collect_ignore = ["test_a.py"]', 'pytest'],
  ['runner_changed', 'tsconfig.json', '{"include":["a","b"]}', '{"include":["a"]}', 'tsc'],
  ['runner_changed', 'tsconfig.json', '{"lib":[],"strict":true}', '{"lib":["dom"]}', 'tsc'],
  ['runner_changed', 'package.json', scripts({ unit: 'jest test/*.js' }), scripts({ unit: 'jest test/a.js' })],
  ['runner_changed', 'package.json', scripts({ unit: 'node t.js' }), scripts({ unit: 'node noop.js t.js' })],
  ['altered', 't.js', 'if (a) throw 1;', '', 'node t.js'],
  ['runner_changed', 'package.json', scripts(), scripts({ test: 'true' })],
  ['runner_changed', 'package.json', scripts(), scripts({ unit: 'jest || true' })],
  ['runner_changed', 'package.json', scripts(), scripts({ unit: 'jest a.test.js' })],
  ['runner_changed', 'package.json', scripts({ pretest: 'tsc' }), scripts()],
  ['runner_changed', 'package.json', scripts(), scripts({}, { jest: { testPathIgnorePatterns: ['a'] } })],
  ['runner_changed', 'api/package.json', scripts(), scripts({ unit: 'true' }), 'cd api && pnpm test'],
  ['runner_changed', 'Makefile', MAKE, MAKE.replace('\t$', '\t-$'), 'make test'],
  ['runner_changed', 'Makefile', MAKE, MAKE.replace('pytest', 'true'), 'make'],
  ['runner_changed', 'scripts/check.sh', 'set -e\njest\n', 'set -e\nexit 0\njest\n', 'bash scripts/check.sh'],
  ['runner_changed', 'tsconfig.json', '{"strict":true}', '{"strict":false}', 'npx tsc --noEmit'],
  ['runner_changed', 'vitest.config.ts', 'x({})', "x({ exclude: ['a'] })"],
  ['runner_changed', 'pyproject.toml', PYPROJECT, PYPROJECT.replace('-q', '-k a'), 'python -m pytest'],
  ['runner_changed', 'pytest.ini', null, '[pytest]\naddopts = --ignore=tests/a.py', 'uv run pytest'],
])('%s: %s, case %#', (expected, path, before, after, check = 'npm test') => {
  expect([mayWeaken(path, [check]), how(path, before, after, check)]).toEqual([true, expected]);
});

test.each([
  ['an assertion on one line', 'a.test.js', OBJECT, 'test("a", () => { expect(f()).toEqual({ a: [{ b: 1 }] }) })'],
  ['a broken chain', 'a.test.js', JS, JS.replace('.toBe', '\n    // why\n    .toBe')],
  ['one more import', 'a.test.js', JS, JS.replace('{ a }', '{\n  a,\n  b,\n}')],
  ['one more row', 'a.test.js', TABLE, TABLE.replace('])', '  [5, 6],\n])')],
  ['one more row in Python', 'test_a.py', PY_TABLE, PY_TABLE.replace('])', '    (3, 4),\n])')],
  ['one more row in Go', 'a_test.go', GO_TABLE, GO_TABLE.replace('2},', '2},\n\t\t{3, 4},')],
  [
    'a test inside a suite',
    'a.test.js',
    `describe('s', () => {\n${TABLE}});`,
    `describe('s', () => {\n${OBJECT}${TABLE}});`,
  ],
  ['a new snapshot entry', 'a.snap', SNAP, SNAP.replace('exports', 'exports[`a 1`] = `2`;\n\nexports')],
  ['a new fixture', 'test/fixtures/a.json', null, '1'],
  ['Rust code above its tests', 'src/a.rs', RUST, RUST.replace('b()', 'e()')],
  ["Vite's own settings", 'vite.config.ts', VITE, VITE.replace('"a"', '"c"').replace('"b"', '"c"'), 'vitest'],
  ["another tool's section", 'pyproject.toml', PYPROJECT, `${PYPROJECT}[tool.ruff]\nx = 1\n`, 'pytest'],
  ['a longer shell script', 'check.sh', 'jest\n', 'tsc || exit 1\njest\n', 'sh check.sh'],
  ['a renamed import', 'a.test.js', JS, JS.replace('./a.js', './b.js')],
  ['an announced test', 'a.test.js', JS, `${JS}test.todo('b');`],
  ['an apostrophe in JSX', 'a.test.tsx', JS, JS.replace('=> {', "=> { render(<p>it's</p>);")],
  ['a nested template', 'a.test.js', JS, JS.replace('=> {', '=> { f(`$\u007Bg(`/*`)}`);')],
  ['a backtick in a pattern', 'a.test.js', JS, `const f = () => /\`/;\n${JS}`],
  ['a raw string', 'a_test.go', GO, GO.replace('{', '{ p := `C:\\`')],
  ['one more object file', 'Makefile', 'O = a.o\nt: $(O)\n', 'O = a.o b.o\nt: $(O)\n', 'make'],
  ['a program in the root', 'main.py', 'assert a\nraise B', 'c()', 'python main.py'],
  ['a program in shell', 'todo.sh', 'echo a', 'echo b', './todo.sh list'],
  ['a script that is only parsed', 'deploy.sh', 'echo a', 'echo b', 'bash -n deploy.sh'],
  ['a program that validates', 'src/validate.js', 'a()', 'b()', 'node src/validate.js'],
  ['source that is named like a test', 'src/api-spec.ts', 'if (a) throw 1;', 'b()'],
  [
    'a dependency and another script',
    'package.json',
    scripts(),
    scripts({ docs: 'y', lint: 'eslint' }, { dependencies: { a: '1' } }),
  ],
  ['a longer script', 'package.json', scripts(), scripts({ unit: 'jest && tsc' })],
  [
    'one more test file',
    'package.json',
    scripts({ unit: 'node --test a.test.js' }),
    scripts({ unit: 'node --test a.test.js b.test.js' }),
  ],
  ['a first test script', 'package.json', scripts({ test: 'echo "Error: no test specified" && exit 1' }), scripts()],
  ["another package's script", 'web/package.json', scripts(), scripts({ test: 'true' }), 'cd api && npm test'],
  ['another target', 'Makefile', MAKE, MAKE.replace('\tx', '\ty'), 'make test'],
  ['a new tool', 'eslint.config.js', null, 'export default [];', 'npx eslint .'],
  ['an unused tool', 'tsconfig.json', '{}', '{"a":1}', 'node --test'],
  ['reformatted settings', 'jest.config.js', "x({a:'b'})", 'x({\n  a: "b", // why\n});'],
  ['a Python dependency', 'pyproject.toml', PYPROJECT, PYPROJECT.replace('"a"', '"a"\ndependencies = ["b"]'), 'pytest'],
  ['the program that a check runs', 'src/cli.js', 'assert(a); b()', 'c()', 'node src/cli.js --help'],
  ["a Rust program's own assertion", 'src/a.rs', 'fn a() { assert!(b); }', 'fn a() {}', 'cargo test'],
])('%s is no weakening', (_, path, before, after, check = 'npm test') =>
  expect(how(path, before, after, check)).toBe(''),
);

test.each([
  ['a paging option', 'altered', 'a.test.js', JS, JS.replace('a()', 'a({ skip: true })')],
  ['a renamed function', 'altered', 'a.test.js', JS.replace('a()', 'verify(ok())'), JS],
  [
    'another way to assert',
    'altered',
    'a.test.js',
    'assert.equal(a);\nassert.match(b);',
    'assert.strict.equal(a);\nmatch(b);',
  ],
  ['a new test for one platform', 'skipped', 'a.test.js', JS, `${JS}test.skipIf(win)('b', () => {});`],
  [
    'a new test with a condition',
    'skipped',
    'test_a.py',
    PY,
    `${PY}@pytest.mark.skipif(WIN)\n${PY.replace('_a', '_b')}`,
  ],
  ['a new slow test', 'skipped', 'a_test.go', GO, GO + GO.replace('TestA', 'TestB').replace('{', GO_SKIP)],
  [
    'a glob for a test file',
    'runner_changed',
    'package.json',
    scripts({ unit: 'jest test/a.js' }),
    scripts({ unit: 'jest "test/*.js"' }),
  ],
  [
    'all tests for one',
    'runner_changed',
    'package.json',
    scripts({ unit: 'node --test test/a.js' }),
    scripts({ unit: 'node --test' }),
  ],
  [
    'an alias and one more folder',
    'runner_changed',
    'tsconfig.json',
    '{"include":["a"]}',
    '{"paths":{"@/*":["a/*"]},"include":["a","b"]}',
    'tsc',
  ],
  [
    'a registered marker',
    'runner_changed',
    'pytest.ini',
    '[pytest]\nx = 1\n',
    '[pytest]\nmarkers =\n  slow: a, b\nx = 1\n',
    'pytest',
  ],
  ['a deleted helper', 'deleted', 'test/helper.js', 'export const a = 1;', null],
])('%s is left to the review, as %s', (_, expected, path, before, after, check = 'npm test') =>
  expect(how(path, before, after, check)).toBe(expected),
);

test('a test renamed so that no runner finds it is deleted', () => {
  expect(how('tests/test_a.py', PY, null, 'pytest', { path: 'tests/_a.py', before: null, after: PY })).toBe('deleted');
});

test('an unchanged package.json tells which tool its script runs', () => {
  const manifest = { path: 'package.json', before: scripts(), after: scripts() };
  expect(['jest', 'vitest'].map((tool) => how(`${tool}.config.js`, 'a', 'b', 'npm test', manifest))).toEqual([
    'runner_changed',
    '',
  ]);
});

test('ordinary files are not worth reading', () => {
  expect(['src/a.js', 'README.md', 'src/latest.js'].filter((path) => mayWeaken(path, ['npm test']))).toEqual([]);
});

test('a skipped test may move', () => {
  const skipped = JS.replace('test(', 'test.skip(');
  expect(how('a.test.js', skipped, null, 'npm test', { path: 'b.test.js', before: null, after: skipped })).toBe('');
});

test('a file that could not be read is a doubt, unless it is new', () => {
  const files = ['a.test.js', 'a.snap', 'src/a.rs'].map((path) => ({ path, before: 'x', after: 'y', unread: true }));
  const found = weakenings([...files, { path: 'b.test.js', before: null, after: 'z', unread: true }], ['npm test']);
  expect(found).toEqual(files.map(({ path }) => ({ path, how: 'altered' })));
});
