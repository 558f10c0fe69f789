import { describe, expect, test } from 'vitest';
import { combineTask } from '../../scripts/cli/run.ts';
import { readCommand, readOptions } from '../../shared/commands/options.ts';
import { fail, ok, unchecked, warn } from '../../shared/doctor/check.ts';
import { withoutInstall } from '../../shared/doctor/doctor.ts';
import { resumePrompt } from '../../shared/headless/resume.ts';
import { typeCommand } from '../../shared/headless/typed-commands.ts';
import { inWaiting, newRun } from '../../shared/machine/state/run.ts';

const PREFIX = '/prewalk:';
const readBack = (options, task) => readOptions(readCommand(typeCommand(PREFIX, 'prewalk', options, task), PREFIX));

describe('the command that a script types', () => {
  test('gives the plugin every option, and a task that looks like options as it is', () => {
    const options = {
      ...{ fast: true, preset: 'my team', into: 'haiku', effort: 'low', maxTodos: 4, maxCost: 0.5 },
      ...{ at: 'task-1', rescues: 0, review: false, checks: ['npm test', 'make'] },
    };
    const task = '--review the "page" $(touch x)\n  and --help';
    expect(readBack(options, task)).toEqual({ options, text: task });
  });

  test.each([
    `node -e "console.log('a b')"`,
    String.raw`grep -q "\"name\" " package.json`,
    String.raw`test -d C:\work\ && echo "it's" there`,
    'grep -q “quoted” notes.md',
  ])('keeps the check %s as it is', (check) => {
    expect(readBack({ checks: [check] }, 'Say "hello" there')).toEqual({
      options: { checks: [check] },
      text: 'Say "hello" there',
    });
  });

  test('refuses a check that no kind of quotes can carry', () => {
    const check = 'echo \\" a \\\' b \\` c';
    expect(() => typeCommand(PREFIX, 'prewalk', { checks: [check] }, 'Go')).toThrow(/Put it in a script/);
  });
});

describe('what --resume types', () => {
  const planning = newRun({ id: 'run', task: 'Add a page', config: { executor: {} }, created_at: 0 });
  const [stopped, asking] = ['error', 'question'].map((kind) => inWaiting(planning, { kind, text: '' }));

  test.each([
    [stopped, {}, '', '/prewalk:pw-go'],
    [stopped, { into: 'sonnet', skip: [2, 3], rescues: 1 }, '', '/prewalk:pw-go --into sonnet --skip 2,3'],
    [stopped, {}, '--now is wrong', '/prewalk:pw-revise --now is wrong'],
    [stopped, { now: true }, '--clean up', '/prewalk:pw-go --now -- --clean up'],
    [asking, {}, '/clear', 'The user answers:\n/clear'],
    [asking, { effort: 'high' }, 'Blue', '/prewalk:pw-go --effort high -- Blue'],
    [planning, {}, '', '/prewalk:pw-go'],
    [planning, {}, '/clear', 'The user says:\n/clear'],
    [planning, { now: true }, '', '/prewalk:pw-go --now'],
  ])('for case %#', (run, options, words, expected) => {
    expect(resumePrompt(PREFIX, run, options, words)).toBe(expected);
  });
});

describe('piped input', () => {
  test('is added under the task, or is the whole task after a dash', () => {
    expect(combineTask('Fix these', '  at a.js:3\n')).toMatch(/^Fix these\n\n.*\n\n {2}at a\.js:3$/);
    expect(combineTask('-', 'Add a page\n')).toBe('Add a page');
    expect(combineTask('Add a page', '\n')).toBe('Add a page');
  });

  test('is refused when it is missing after a dash, or too long to pass on whole', () => {
    expect(() => combineTask('-', '')).toThrow(/standard input was empty/);
    expect(() => combineTask('Fix these', 'x'.repeat(2_000_000))).toThrow(/Put the detail in a file/);
  });
});

describe('the doctor with no plugin installed', () => {
  const MISSING = fail('plugin', 'not installed', 'Install it.');
  const results = (checks) => withoutInstall(checks).map(({ name, result }) => `${result} ${name}`);

  test('warns of it, and leaves out the rows about an installed plugin', () => {
    const rows = [
      fail('hooks enabled', 'Codex lists no prewalk hook', 'Install it.'),
      unchecked('hooks trusted', 'there are none'),
      warn('hooks seen', 'never', 'Start a session.'),
    ];
    expect(results([ok('node', '22'), MISSING, ...rows])).toEqual(['ok node', 'warn plugin']);
  });

  test('still fails where hooks are turned off, or an installed plugin is', () => {
    const off = fail('hooks enabled', 'disableAllHooks is set', 'Remove it.');
    expect(results([MISSING, off])).toEqual(['warn plugin', 'fail hooks enabled']);
    expect(results([fail('plugin', 'disabled', 'Enable it.')])).toEqual(['fail plugin']);
  });
});
