import { expect, test } from 'vitest';
import { readCommand, readOptions } from '../../shared/commands/options.ts';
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
])('the task %j is kept as typed', (task) => {
  expect(options(task)).toEqual({ options: {}, text: task });
  expect(options(`--review ${task}`).text).toBe(task);
});

test.each([
  ['--preset=a --into m --effort HIGH --max-todos=3 t', { preset: 'a', into: 'm', effort: 'high', maxTodos: 3 }, 't'],
  ['--no-pause\nt', { fast: true }, 't'],
  ['--preset "my preset" t', { preset: 'my preset' }, 't'],
  ['—fast --preset “a b” t', { fast: true, preset: 'a b' }, 't'],
  ['--fast -- --review is broken', { fast: true }, '--review is broken'],
])('options in %j', (args, expected, text) => {
  expect(options(args)).toEqual({ options: expected, text });
});

test.each([
  ['--max-todos five t', /whole number from 1/],
  ['--max-todos 0 t', /whole number from 1/],
  ['--fsat t', /Did you mean "--fast"\? Valid: --preset/],
  ['--effort hihg t', /Did you mean "high"/],
  ['--into --fast t', /needs a value/],
  ['--into $(x) t', /not a model name/],
  ['--fast=no t', /takes no value/],
  ['x'.repeat(100_001), /the limit is 100,000/],
])('bad options are refused (%#)', (args, message) => {
  expect(() => options(args)).toThrow(message);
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
