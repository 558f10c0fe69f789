import { expect, test } from 'vitest';
import { argumentHint, helpFor } from '../../shared/commands/help.ts';
import { misplacedCommand, readCommand, readOptions } from '../../shared/commands/options.ts';
import { COMMAND_NAMES } from '../../shared/commands/table.ts';
import { printable } from '../../shared/text/display.ts';

const options = (args, name = 'prewalk') => readOptions({ name, args });

test.each([
  'Fix the user\'s "settings" page',
  '$(touch x) `touch y`',
  'one\n  two\n',
  '添加设置页面 🎉',
  'Add a --fast flag to the CLI',
  '- a list item',
  '— an aside',
  '-h should print the usage',
])('the task %j is kept as typed', (task) => {
  expect(options(task)).toEqual({ options: {}, text: task });
  expect(options(`--review ${task}`).text).toBe(task);
});

test.each([
  ['--preset=a --into m --effort HIGH --max-todos=3 t', { preset: 'a', into: 'm', effort: 'high', maxTodos: 3 }, 't'],
  ['--max-cost 2 t', { maxCost: 2 }, 't'],
  ['--max-cost=$2.50 t', { maxCost: 2.5 }, 't'],
  ['--max-cost .5 t', { maxCost: 0.5 }, 't'],
  ['--no-pause\nt', { fast: true }, 't'],
  ['--preset "my preset" t', { preset: 'my preset' }, 't'],
  ['—fast --preset “a b” t', { fast: true, preset: 'a b' }, 't'],
  ['--fast -- --review is broken', { fast: true }, '--review is broken'],
  ['--at Task-1 --rescues=0 t', { at: 'task-1', rescues: 0 }, 't'],
  ['--check make --check="a b" --check make t', { checks: ['make', 'a b'] }, 't'],
  ['--check pytest --fast t', { checks: ['pytest'], fast: true }, 't'],
  ['--check "a && b | tail -5" t', { checks: ['a && b'] }, 't'],
  ['--check make -- test it', { checks: ['make'] }, 'test it'],
])('options in %j', (args, expected, text) => {
  expect(options(args)).toEqual({ options: expected, text });
});

test.each([
  ['--max-todos five t', /whole number from 1/],
  ['--max-todos 0 t', /whole number from 1/],
  ...['0', '-1', '1,50', '5€', '1e3', 'Add'].map((cost) => [`--max-cost ${cost} t`, /US dollars above 0/]),
  ['--fsat t', /Did you mean "--fast"\? Valid: --preset/],
  ['--effort hihg t', /Did you mean "high"/],
  ['--into --fast t', /needs a value/],
  ['--into $(x) t', /not a model name/],
  ['--at frist-edit t', /Did you mean "first-edit"/],
  ['--rescues -1 t', /whole number from 0/],
  ['--check --fast t', /needs a value/],
  ['--check "" t', /a command on one line/],
  ['--check "a\nb" t', /a command on one line/],
  ['--check "npm test Add a page', /no closing "/],
  ['--check "npm run lint; npm test" t', /could hide a failure.*&&/],
  ['--check "npm test || true" t', /could hide a failure/],
  ['--skip 3 t', /Unknown option "--skip"/],
  ['--check a '.repeat(101), /at most 100 options/],
  ['--fast=no t', /takes no value/],
  ['x'.repeat(100_001), /the limit is 100,000/],
])('bad options are refused (%#)', (args, message) => {
  expect(() => options(args)).toThrow(message);
});

test.each([
  ['"npm test"', 'npm test'],
  ['`npm test`', 'npm test'],
  ['"`npm test`"', 'npm test'],
  ['``npm test``', 'npm test'],
  ['"npm test",', 'npm test'],
  ['./check.sh', './check.sh'],
  [`'node -e "x  y"'`, 'node -e "x  y"'],
  [`"grep -q 'a b' f"`, "grep -q 'a b' f"],
  ['"node -e \\"x y\\""', 'node -e "x y"'],
  ['"pytest -k "a or b""', 'pytest -k "a or b"'],
  ['"! grep -rn "old name" src"', '! grep -rn "old name" src'],
  ['"test "$x" = """', 'test "$x" = ""'],
  ['"test -z `git status -s`"', 'test -z `git status -s`'],
  ['"grep -E \'a\\.b\' C:\\src"', "grep -E 'a\\.b' C:\\src"],
  ['“pytest —quiet -k “a or b””', 'pytest --quiet -k "a or b"'],
  ['"grep “é” f"', 'grep “é” f'],
])('--check %s is the command %j', (typed, command) => {
  const task = 'add the user\'s "settings" “page” in `src`';
  expect(options(`--check ${typed} ${task}`)).toEqual({ options: { checks: [command] }, text: task });
});

test.each([
  'npm test',
  'go vet',
  'make test',
  'make test-unit',
  'pytest -q',
  'pytest --verbose',
  'pytest tests/unit',
  'mypy app.py',
  'eslint .',
  'make && ctest',
  'CI=1 make',
])('--check %s with no quotes is refused, not cut in two', (command) => {
  expect(() => options(`--check ${command} Add a page`)).toThrow(/Put quotes around the whole command/);
});

test.each([
  ['--skip 3,5', [3, 5], ''],
  ['--skip 5, 3 keep it small', [3, 5], 'keep it small'],
  ['--skip=3-5 --skip 1 --skip 4', [1, 3, 4, 5], ''],
  ['--skip 2, 3–4, and #6', [2, 3, 4, 6], ''],
  ['--skip "3, 5" go', [3, 5], 'go'],
  ['--skip 3, and use tabs', [3], 'and use tabs'],
])('%j', (args, skip, text) => {
  for (const name of ['pw-go', 'pw-retry']) expect(options(args, name)).toEqual({ options: { skip }, text });
});

test.each([
  ['--skip', /needs a value/],
  ['--skip three', /item numbers, such as/],
  ['--skip 3 5', /item numbers, such as/],
  ['--skip 3,5x', /item numbers, such as/],
  ['--skip 0', /from 1 to 1000/],
  ['--skip 1-99999999999', /from 1 to 1000/],
  ['--skip 5-3', /runs backwards/],
])('pw-go %s is refused', (args, message) => {
  expect(() => options(args, 'pw-go')).toThrow(message);
});

test.each([
  ['pw-go', '--now --preset a --check "b c" do it', { now: true, preset: 'a', checks: ['b c'] }, 'do it'],
  ['pw-go', '--now --max-cost 3 do it', { now: true, maxCost: 3 }, 'do it'],
  ['pw-retry', '--clean', { clean: true }, ''],
  ['pw-diff', '--all', { all: true }, ''],
  ['pw-undo', '--all --redo', { all: true, redo: true }, ''],
  ['pw-report', '--since 2026-12-01', { since: '2026-12-01' }, ''],
  ['pw-auto', 'ask', {}, 'ask'],
  ['pw-revise', '--help is out of scope', {}, '--help is out of scope'],
  ['pw-reconcile', '--confirmed-not-running=I looked', { confirmedNotRunning: true }, 'I looked'],
])('%s %s', (name, args, expected, text) => {
  expect(options(args, name)).toEqual({ options: expected, text });
});

test.each(COMMAND_NAMES)('%s answers --help, which lists the options of its hint', (name) => {
  for (const args of ['--help', '-h', ' —help\n']) expect(options(args, name).options).toEqual({ help: true });
  const help = helpFor(name, '/prewalk:');
  expect(help).toMatch(new RegExp(`^/prewalk:${name}\\s`));
  for (const flag of argumentHint(name).match(/--[a-z-]+/g) ?? []) expect(help).toContain(`\n  ${flag}`);
});

test('--help wins over the options and the task around it', () => {
  expect(options('--fast --help Add a page')).toEqual({ options: { help: true }, text: '' });
});

test.each([
  ['Add the helpers using $prewalk:prewalk', 'prewalk'],
  ['$prewalk:nope, then ($prewalk:pw-go).', 'pw-go'],
  ['$prewalk:pw Explain $prewalk:pw-off', null],
  ['What is $prewalk:pw-offer?', null],
  ['Use prewalk', null],
])('the misplaced command in %j is %s', (prompt, name) => {
  expect(misplacedCommand(prompt, '$prewalk:')).toBe(name);
});

test('only a prompt that starts with a command is one', () => {
  expect(readCommand('what does $prewalk:pw-off do?', '$prewalk:')).toBeNull();
  expect(readCommand('$prewalk:pw-offer', '$prewalk:')).toBeNull();
  expect(readCommand('$prewalk:constructor', '$prewalk:')).toBeNull();
  expect(readCommand('  $prewalk:pw-revise\n--less', '$prewalk:')).toEqual({ name: 'pw-revise', args: '--less' });
  expect(options('--less', 'pw-revise').text).toBe('--less');
});

test('terminal escapes are never printed', () => {
  expect(printable('a\u001b]0;x\u0007\u009b2J\u202Eb\r\nc')).toBe('a�]0;x��2J�b\nc');
});
