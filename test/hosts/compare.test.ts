import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { EDIT_1, EDIT_2, EDIT_3, firstEdit, TASK } from '../rig/example.ts';
import { exitOf, writeFiles } from '../rig/sandbox.ts';
import { bare, expectNothingLeft, finishing, processesOf, startCommand } from '../support/headless.ts';
import { CLAUDE, isolated, onBothHosts, start } from '../support/hosts.ts';

const resultsOf = (rig) => join(rig.box.root, 'results.jsonl');
const compare = (rig, check, ...flags) => [
  ...['benchmark', 'compare', '--host', rig.name, '--bin', rig.program, '--task', TASK, '--check', check],
  ...[...flags, resultsOf(rig), '--', ...rig.permissions],
];
const worktreesOf = async (rig) => (await rig.box.mustRun('git', ['worktree', 'list'])).trim().split('\n');

onBothHosts('benchmark compare', (host) => {
  test('asks first, then judges three kinds of run in worktrees of their own', async () => {
    // The plugin is installed and in automatic mode, and must still stay out of the first two runs.
    const rig = await start(host, {
      plan: [[EDIT_1, EDIT_2, EDIT_3], { say: 'Done.' }, ...firstEdit()],
      work: [EDIT_1, { say: 'That is all I can do.' }, ...finishing()],
      preset: { auto: 'on' },
    });
    writeFiles(rig.box.project, { 'notes.txt': 'uncommitted' });
    const args = compare(rig, 'node --test && echo judged');

    for (const answer of ['', 'n\n']) {
      expect(await rig.prewalk(args, answer)).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/3 paid runs.*Nothing was started/s),
      });
    }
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

isolated("benchmark compare's check", () => {
  test('stops it before the paid runs if it cannot start, and is ended at once by SIGTERM', async () => {
    const rig = await bare(CLAUDE, { plan: [EDIT_1, { say: 'Done.' }] });
    const broken = {
      'no-such-runner --all': /cannot start.*no-such-runner/,
      './package.json': /cannot start/,
      'echo "x': /not a shell command/,
    };
    for (const [check, message] of Object.entries(broken))
      expect(await rig.prewalk(compare(rig, check, '--yes'))).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(message),
      });
    expect(rig.requests).toEqual([]);

    const stubborn = `test -f src/store.js && node -e "process.on('SIGINT', () => {}); setInterval(() => {}, 999)"`;
    const child = startCommand(rig, compare(rig, stubborn, '--yes'));
    await until('the check', () => processesOf(rig).some((line) => line.startsWith('node -e')));
    child.kill('SIGTERM');
    expect((await exitOf(child)).code).toBe(130);
    await expectNothingLeft(rig);
    expect([rig.requests.length, existsSync(resultsOf(rig)), (await worktreesOf(rig)).length]).toEqual([2, false, 1]);
  });
});
