import { expect, test } from 'vitest';
import { bareCheck, inFolder, isReadOnly, keysOfCheck, onlyRuns, partsOfCall } from '../../shared/checks/calls.ts';

const partOf = (check, line, folder = '/p') =>
  partsOfCall(line, folder).find(({ key }) => key === keysOfCheck(check, '/p').whole);

test.each([
  'npm test',
  'npm test 2>&1',
  'npm  "test" > out.log',
  'cd /p && npm test',
  'cd app; cd ..; npm test;',
  'env timeout 60 npm test',
  'time timeout -k 5 2m npm test',
  'rtk npm test',
  'rtk proxy npm test',
  '(cd . && npm test)',
  '(cd app && ls); npm test',
  "/bin/bash -lc 'npm test'",
  'npm test && echo ok',
  'npm ci &&\n  npm test # quickly',
  "# it's time\nnpm test\n",
  "cat > a <<'EOF'\nit's | text\nEOF\nnpm test",
  'set -o pipefail; npm test | tail -5',
  'set -euo pipefail\nnpm test\necho done',
  'if a; then b; fi; npm test',
])('a pass of %j proves npm test', (line) => expect(partOf('npm test', line)?.decisive).toBe(true));

test.each([
  'ls',
  'echo npm test',
  'echo "a; npm test"',
  '# npm test',
  'cat <<EOF\nnpm test\nEOF',
  'echo $(npm test)',
  'npm test -- one',
  '! npm test',
  'cd app && npm test',
  'cd app; npm test;',
  '(cd app && npm test)',
  'CI=1 npm test',
  'env CI=1 timeout 60 npm test',
  'export CI=1; npm test',
  'npm test < answers',
  'npm test <<E\ny\nE',
  'yes | npm test',
  'cd $X && npm test',
  '{ cd app; }; npm test',
  'source x && npm test',
  'command -v npm test',
  'f() { npm test; }',
])('%j is not npm test', (line) => expect(partOf('npm test', line)).toBeUndefined());

test.each([
  'npm test | tail -5',
  'npm test || true',
  'npm test; echo $?',
  'npm test\nls',
  'true || npm test',
  'npm test && ls || true',
  '(npm test) | cat',
  'npm test &',
  'exit 0; npm test',
  'set -e; if false; then\nnpm test\nfi',
  'a && { exit 0; }; npm test',
])('%j hides the status of npm test', (line) => expect(partOf('npm test', line)?.decisive).toBe(false));

test.each([
  ['cd /p && npm test', true],
  ['npm test && echo ok', true],
  ['ls; npm test', true],
  ['npm ci && npm test', false],
  ['npm test && ls', false],
  ['npm test | grep ok', false],
  ['set -e; ls; npm test', false],
])('whether a failure of %j is that of npm test: %j', (line, alone) =>
  expect(partOf('npm test', line).alone).toBe(alone),
);

test.each([
  ['cd api && npm test', 'cd web && npm test', false],
  ['cd api && npm test', 'cd /p/api/ && rtk npm test', true],
  ['STRICT=1 node t.js', 'node t.js', false],
  ['STRICT=1 node t.js', 'STRICT=0 node t.js', false],
  ['STRICT=1 node t.js', 'A=1 STRICT=1 node t.js', false],
  ['A=1 B=2 node t.js', 'export B="2" && A=1 node t.js', true],
  ['grep "a  b" x', "grep 'a  b' x", true],
  ['grep "a  b" x', 'grep "a b" x', false],
  ['test -n "$A"', "test -n '$A'", false],
  ['node <<E\na\nE', 'node <<E\nb\nE', false],
  ['! grep a x', 'ls && ! grep a x', true],
  ['a || b', 'cd /p && a || b', true],
  ['for f in *; do a $f; done', "bash -c 'for f in *; do a $f; done'", true],
])('whether %j is proven by %j: %j', (check, line, proven) =>
  expect(partOf(check, line)?.decisive ?? false).toBe(proven),
);

test('a chain is also proven by its parts, and keys stay short', () => {
  const key = (command, folder = '/p') => keysOfCheck(command, folder).whole;
  expect(keysOfCheck('cd api && a && b | c && echo ok', '/p').parts).toEqual([
    key('a', '/p/api'),
    key('b | c', '/p/api'),
  ]);
  expect(['a || b', 'a; b'].map((check) => keysOfCheck(check, '/p').parts)).toEqual([[], []]);
  expect(key('cd API && a', 'C:\\Work\\')).toBe(key('cd c:\\work\\api && a', 'D:/'));
  expect(key(`a ${'b'.repeat(5000)}`).length).toBeLessThan(30);
  expect(key(`a ${'b'.repeat(5000)}`)).not.toBe(key(`a ${'b'.repeat(4999)}c`));
});

test.each([
  ['npm test', true],
  ['cd /p && npm test 2>&1 | tail -5; echo $?', true],
  ['(npm test) | grep ok', true],
  ['npm test > log; cat log', true],
  ['ls', false],
  ['npm test && rm a', false],
  ['echo a > b; npm test', false],
  ['npm test | xargs rm', false],
  ['cd $(rm a); cd /p; npm test', false],
])('whether %j only runs the check: %j', (line, only) =>
  expect(onlyRuns(line, '/p', new Set([keysOfCheck('npm test', '/p').whole]))).toBe(only),
);

test.each([
  'cat a | head -3',
  'cd src && ls -la 2>/dev/null',
  'rg "a > b" src',
  "sed -n '1,20p;/a/p' a",
  'git -C x status && git diff 2>&1',
  'find . -name "*.js"',
  "bash -lc 'git log'",
  'sleep 1; true',
  "echo '$(rm a)'",
  'grep "a\\|b" src',
  'Get-ChildItem src\\lib -Recurse | Select-String page 2>$null',
  'git log @{u}',
])('%j is read-only', (line) => expect(isReadOnly(line)).toBe(true));

test.each([
  'npm test',
  'cat a > b',
  'echo a >> b',
  'ls &> b',
  '(ls) > b',
  'sed -i s/a/b/ a',
  "sed -n 'w b' a",
  'sed -n 1p -i a',
  'find . -delete',
  'find . -exec rm {} +',
  'git stash',
  'git diff --output=a',
  'echo "$(rm a)"',
  'cat <<E\n`rm a`\nE',
  'sort -o a a',
  'uniq a b',
  'ls | tee a',
  'ls; rm a',
  'rg --pre x a',
  'dir src\\; Remove-Item a',
  'dir src\\| Remove-Item',
  'echo "a\\" > b; echo "c"',
  "echo 'a’; rm b; echo ‘c'",
  'echo a\rrm b',
  'dir | Select-Object @{e={Remove-Item a}}',
  'Write-Output (Remove-Item a)',
  'Get-Content a *> b',
])('%j may write', (line) => expect(isReadOnly(line)).toBe(false));

test.each([
  ['node --test | tail -3', 'node --test'],
  ['npm test || true', 'npm test'],
  ['npm test 2>&1 | grep -E "passed|failed"', 'npm test 2>&1'],
  ['npm test; echo $?', 'npm test'],
  ['npm test &', 'npm test'],
  ['a && echo ok || echo no', 'a && echo ok'],
  ['a | tail && b | grep x | head', 'a && b | grep x'],
  ["sh -c 'a b | tail'", "sh -c 'a b'"],
  ['(a || true)', '(a)'],
  ['npm test 2>&1 | Tee-Object log | Select-String fail; $LASTEXITCODE', 'npm test 2>&1'],
  ['Test-Path a', null],
  ['Select-String -Path a -Pattern b', null],
  ['true', null],
  ['echo ok', null],
  ['cd a && echo ok | cat', null],
  ['', null],
  ...[
    'grep  "a | tail" x',
    '! grep a x',
    'a | grep -q ok',
    'set -o pipefail; a | tail',
    'grep a x && exit 1 || true',
    'cat a',
  ].map((same) => [same, same]),
])('the bare check of %j is %j', (check, bare) => expect(bareCheck(check)).toBe(bare));

test('a check is moved to its folder only when it must be, and then all of it', () => {
  expect(inFolder('a', 'C:\\p', 'c:/p/', 'powershell')).toBe('a');
  expect(inFolder('a', "/it's $x", '/q', 'posix')).toBe("cd '/it'\\''s $x' && a");
  expect(inFolder('a || b', '/p', '/q', 'posix')).toBe('cd /p && (\na || b\n)');
  expect(inFolder('a', "C:\\it's’", 'C:\\', 'powershell')).toBe(
    "Set-Location -LiteralPath 'C:\\it''s’’' -ErrorAction Stop; a",
  );
});
