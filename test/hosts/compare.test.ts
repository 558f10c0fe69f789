// `prewalk benchmark compare` through the real hosts.
import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { EDIT_1, EDIT_2, EDIT_3 } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { compare, resultsOf, worktreesOf } from '../support/compare.ts';
import { CLAUDE, onBothHosts, start } from '../support/hosts.ts';
import { BEGIN, CHECK, finishing } from '../support/moves.ts';

onBothHosts('benchmark compare', (host) => {
  test('asks first, then judges three kinds of run in worktrees of their own', async () => {
    // The plugin is installed and in automatic mode, and must still stay out of the first two runs.
    const rig = await start(host, {
      plan: [[EDIT_1, EDIT_2, EDIT_3], { say: 'Done.' }, BEGIN],
      work: [EDIT_1, { say: 'That is all I can do.' }, ...finishing()],
      preset: { auto: 'on' },
    });
    writeFiles(rig.box.project, { 'notes.txt': 'uncommitted' });
    const args = compare(rig, `${CHECK.shell} && echo judged`);

    const declined = await rig.prewalk(args, host === CLAUDE ? '' : 'n\n');
    expect(declined).toMatchObject({ code: 2, stderr: expect.stringMatching(/3 paid runs.*Nothing was started/s) });
    expect([rig.requests, existsSync(resultsOf(rig))]).toEqual([[], false]);

    const { code, stdout, stderr } = await rig.prewalk(args, 'y\n');
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/baseline +\d +100\.0% .*\nexecutor +\d +0\.0%.*\nprewalk +\d +100\.0%/);
    expect(rig.requests.slice(0, 4).filter(({ body }) => /mcp__prewalk|\[prewalk\]/.test(body))).toEqual([]);
    const rows = readFileSync(resultsOf(rig), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rows.map(({ mode }) => mode)).toEqual(['baseline', 'executor', 'prewalk']);
    expect(rows.at(-1).notes).toMatch(/complete$/);
    const billed = rig.requests.flatMap(({ bill = {} }) => Object.values(bill)).reduce((sum, tokens) => sum + tokens);
    expect(rows.reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0)).toBe(billed);
    expect(rig.requests.filter(({ body }) => body.includes('echo judged'))).toEqual([]);
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('?? notes.txt\n');
    expect(await worktreesOf(rig)).toHaveLength(1);
  });
});
