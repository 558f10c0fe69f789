import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { endingOfAbandoned } from '../../shared/machine/ending.ts';
import { historyEntryOf } from '../../shared/runtime/archive.ts';
import { appendEntry } from '../../shared/store/history.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { Sandbox, writeFiles } from '../rig/sandbox.ts';
import { isolated } from '../support/hosts.ts';
import { Machine } from '../support/machine.ts';

function setUp(files = {}) {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  writeFiles(box.home, files);
  return { box, prewalk: (...args) => box.run(process.execPath, [COMMAND_LINE, ...args]) };
}

const record = (changes = {}) =>
  Object.entries({
    mode: 'baseline',
    task: 't',
    'input-tokens': '900',
    'output-tokens': '100',
    'duration-seconds': '12.5',
    ...changes,
  }).flatMap(([flag, value]) => [`--${flag}`, value]);

isolated('the command line', () => {
  test('status is idle with no state, and shows a fingerprint but never the token', async () => {
    const empty = await setUp().prewalk('status', '--host', 'codex', '--json');
    expect(JSON.parse(empty.stdout)).toMatchObject({
      phase: 'idle',
      route: null,
      evidence: null,
      next: '$prewalk:prewalk <task>',
      last_run: null,
    });
    const { run } = new Machine().handedOff();
    const { prewalk } = setUp({
      '.claude/prewalk-state.json': {
        s: { ...run, task: 'a\u001b[2Jb', attempt: { ...run.attempt, token: 'secret' } },
      },
    });
    const { stdout } = await prewalk('status', '--host', 'claude');
    expect(stdout).toMatch(/stale[\s\S]*a�\[2Jb[\s\S]*token [0-9a-f]{8}[\s\S]*Next: \/prewalk:pw-reconcile/);
    expect(stdout + (await prewalk('status', '--host', 'claude', '--json')).stdout).not.toContain('secret');
  });

  test('report filters by date, and refuses one that it could misread', async () => {
    const { box, prewalk } = setUp({ '.claude/settings.json': {} });
    for (const day of ['2026-01-10', '2026-03-10']) {
      const ending = endingOfAbandoned({ ...new Machine().arm().run, id: day });
      appendEntry(join(box.home, '.claude'), historyEntryOf('s', ending, Date.parse(day)));
    }
    expect(JSON.parse((await prewalk('report', '--json', '--since', '2026-02-01')).stdout).runs).toMatchObject([
      { id: '2026-03-10', host: 'claude' },
    ]);
    expect(JSON.parse((await prewalk('report', '--json', '--by', 'project')).stdout).groups).toMatchObject([
      { runs: 2 },
    ]);
    for (const since of ['01/02/2026', '2026-02-30'])
      expect(await prewalk('report', '--since', since)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('YYYY-MM-DD'),
      });
  });

  test("benchmark record writes the Python plugin's rows, and report compares them, also through scripts/benchmark.ts", async () => {
    const { box, prewalk } = setUp();
    const file = join(box.project, 'new/rows.jsonl');
    await prewalk('benchmark', 'record', file, ...record({ task: '--fast 007' }), '--passed');
    await prewalk('benchmark', 'record', file, ...record({ 'input-tokens': '2900' }), '--failed', '--notes', 'n');
    await prewalk('benchmark', 'record', file, ...record({ mode: 'prewalk', 'cost-usd': '1.5' }), '--passed');
    expect(JSON.parse(readFileSync(file, 'utf8').split('\n')[0])).toEqual({
      ...{ schema_version: 1, recorded_at: expect.any(String), mode: 'baseline', task: '--fast 007' },
      ...{ input_tokens: 900, output_tokens: 100, duration_seconds: 12.5, passed: true, notes: '' },
    });
    const { stdout } = await box.run(process.execPath, [
      join(ROOT, 'node_modules/tsx/dist/cli.mjs'),
      join(ROOT, 'scripts/benchmark.ts'),
      'report',
      file,
    ]);
    expect(stdout).toMatch(
      /baseline +2 +50\.0% +2,000 ± 1,414 +12\.5 ± 0\.0 +unknown\nprewalk +1 +100\.0% +1,000 +12\.5 +\$1\.50\n.*tokens -50\.0%/,
    );
  });

  test.each([
    { 'input-tokens': '-1' },
    { 'input-tokens': '1,200' },
    { 'output-tokens': '1.5' },
    { 'output-tokens': '' },
    { 'duration-seconds': 'NaN' },
    { mode: 'x' },
  ])('benchmark record refuses %j', async (changes) => {
    const { box, prewalk } = setUp();
    expect(await prewalk('benchmark', 'record', 'rows', ...record(changes), '--passed')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(Object.keys(changes)[0]),
    });
    expect(existsSync(join(box.project, 'rows'))).toBe(false);
  });

  test('benchmark report takes a file saved on Windows, and names a bad line by its number', async () => {
    const row =
      '{"schema_version": 1, "mode": "prewalk", "task": "t", "input_tokens": 1, "output_tokens": 2, "duration_seconds": 3.0, "passed": true, "notes": ""}';
    const { prewalk } = setUp({
      'project/good': `\uFEFF${row}\r\n\r\n${row}`,
      'project/bad': `${row}\n\n${row.replace('true', '"no"')}\n`,
    });
    expect((await prewalk('benchmark', 'report', 'good')).stdout).toMatch(/prewalk +2 +100/);
    expect(await prewalk('benchmark', 'report', 'bad')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('line 3: passed must be true or false'),
    });
  });
});
