import { expect, test } from 'vitest';
import { commandInFolder, commandsOf, readCheck } from '../../shared/checks/command.ts';
import { isReadOnly } from '../../shared/checks/read-only.ts';

test.each([
  'npm test',
  'npm run build && npm test 2>&1',
  '(cd api && npm test) && make lint',
  '! grep -rn "a|b; c" src',
  "node -e 'a(); b() || c()'",
  'python -c "import a\nassert a.b"',
  'find . -name "*.sh" -exec shellcheck {} \\;',
  'test "$(ls | wc -l)" = 3',
  'npm test &> test.log',
  "bash -c 'make && make test'",
  '& "C:\\Program Files\\node.exe" --test',
])('%j is a check as it stands', (command) => expect(readCheck(command)).toEqual({ command }));

test.each([
  ' npm test\r\n',
  'npm test;',
  'npm test # all of them',
  'npm test | tail',
  'npm test 2>&1 | tail -n 20',
  'npm test 2>&1|tee out.log|head -5',
  'npm test |& tail',
  'npm test 2>&1 | Select-Object -Last 5',
])('the check %j is npm test', (line) => expect(readCheck(line)).toEqual({ command: 'npm test' }));

test.each([
  'npm test; npm run lint',
  'npm test || true',
  'npm test; echo $?',
  'for f in *.js; do node $f; done',
  'npm test | grep pass',
  'npm test | grep pass | tail',
  'npm test | tail && npm run lint',
  '(npm test | tail)',
  'npm test &',
  'npm start & curl localhost',
  'npm test\nnpm run lint',
  'npm test\rnpm run lint',
  "bash -lc 'npm test || true'",
  'timeout 60 sh -c "npm test; echo done"',
])('%j is refused, with advice', (line) =>
  expect(readCheck(line)).toEqual({ fault: expect.stringMatching(/could hide a failure.*&&.*script/) }),
);

test.each([
  ['', 'is empty'],
  ['# later', 'is empty'],
  ['true', 'tests nothing'],
  ['cd a && echo ok', 'tests nothing'],
  ['npm test &&', 'lacks a command'],
  ['npm test\u001b[2K', 'control character'],
])('the fault of %j is that it %s', (line, fault) =>
  expect(readCheck(line)).toEqual({ fault: expect.stringContaining(fault) }),
);

test.each([
  ['npm   test 2>&1', '/p/api/'],
  ['cd api && npm test', '/p'],
  ["cd '/p/api' && npm test", '/q'],
  ['cd .. && cd ./api && npm test', '/p/web'],
  ["Set-Location -LiteralPath '/p/api' -ErrorAction Stop; npm test", '/q'],
])('%j in %s is npm test in /p/api', (line, folder) =>
  expect(commandsOf(line, folder)).toEqual(commandsOf('npm test', '/p/api')),
);

test.each([
  ['npm test', '/p'],
  ['npm test -- one.js', '/p/api'],
  ['SKIP=1 npm test', '/p/api'],
  ['npm test | tail', '/p/api'],
  ['cd api; npm test', '/p'],
  ['cd $DIR && npm test', '/p/api'],
  ['(cd api) && npm test', '/p'],
])('%j in %s is another line', (line, folder) =>
  expect(commandsOf(line, folder)).not.toContain(commandsOf('npm test', '/p/api')[0]),
);

test('a check is moved to its folder only when it must be, and then all of it', () => {
  expect(commandInFolder('a', 'C:\\p', 'c:/p/', 'powershell')).toBe('a');
  expect(commandInFolder('a', "/it's $x", '/q', 'posix')).toBe("cd '/it'\\''s $x' && a");
  expect(commandInFolder('a || b', '/p', '/q', 'posix')).toBe('cd /p && (\na || b\n)');
  expect(commandInFolder('a', "C:\\it's’", 'C:\\', 'powershell')).toBe(
    "Set-Location -LiteralPath 'C:\\it''s’’' -ErrorAction Stop; a",
  );
});

test.each([
  'cat a | head -3',
  'cd src && ls -la 2>/dev/null',
  'rg "a > b" src',
  "sed -n '1,20p;40,$p' a",
  'git -C x status && git diff 2>&1',
  'find . -name "*.js"',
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
