import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { executing, planning, TASK, TASK_1 } from '../../scripts/rig/example.ts';
import { writeFiles } from '../../scripts/rig/sandbox.ts';
import { onBothHosts, start } from '../support/hosts.ts';

onBothHosts('benchmark compare', (host) => {
  test('asks first, then judges three kinds of run in worktrees of their own', async () => {
    const twice = (moves) => [...moves, ...moves];
    const plan = twice([...TASK_1, ...executing(), ...planning()]);
    const work = twice([...TASK_1, { say: 'That is all I can do.' }, ...executing()]);
    const rig = await start(host, { marketplace: null, plan, work });
    writeFiles(rig.box.project, { 'notes.txt': 'uncommitted' });
    const file = join(rig.box.root, 'results.jsonl');
    const args = [
      'benchmark',
      'compare',
      '--host',
      host.name,
      '--bin',
      rig.program,
      '--task',
      TASK,
      '--check',
      'node --test',
      '--repeat',
      '2',
      file,
      '--',
      ...rig.permissions,
    ];

    for (const answer of ['', 'n\n']) {
      expect(await rig.prewalk(args, answer)).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/6 paid runs[\s\S]*Nothing was started/),
      });
    }
    expect([rig.requests, existsSync(file)]).toEqual([[], false]);

    const { code, stdout, stderr } = await rig.prewalk(args, 'y\n');
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/baseline +2 +100\.0% .* ± .*\nexecutor +2 +0\.0%.*\nprewalk +2 +100\.0%/);
    const rows = readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rows.map(({ mode }) => mode)).toEqual(twice(['baseline', 'executor', 'prewalk']));
    const billed = rig.requests.reduce(
      (sum, { bill }) => sum + bill.input + bill.cacheRead + bill.cacheWrite + bill.output,
      0,
    );
    expect(rows.reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0)).toBe(billed);
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('?? notes.txt\n');
    expect((await rig.box.mustRun('git', ['worktree', 'list'])).trim().split('\n')).toHaveLength(1);
  });
});
