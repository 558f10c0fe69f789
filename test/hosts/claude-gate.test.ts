import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, READING, ROUTES, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import {
  CLAUDE,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  isolated,
  start,
  who,
} from '../support/hosts.ts';

const viaShell = ({ write, content }) => ({ shell: `cat > ${write} <<'EOF'\n${content}EOF` });
const history = ({ body }) => JSON.parse(body.replace(/,"cache_control":\{[^}]*\}/g, '')).messages;

isolated('the first edit and the gate in Claude Code', () => {
  test('the executor has the very next request, and the host runs the checks', async () => {
    const plan = [[{ plan: PLAN }, READING[0]], READING[1], [viaShell(EDIT_1), { shell: 'echo also-ran' }]];
    const work = [[EDIT_2, EDIT_3], { shell: 'cd src && node ../test/routes.test.js 2>&1 | tail -3' }, DONE];
    const rig = await start(CLAUDE, { plan, work });
    const chat = await converse(rig, undefined, ['--effort', 'max']);
    const twoFolders = '--check "cd src && node home.js" --check "cd test && node store.test.js"';
    const { requests } = await chat.finish(`prewalk --fast ${twoFolders} ${TASK}`);
    expect(requests.map(({ model, effort }) => `${model} ${effort}`)).toEqual([
      ...Array(3).fill('claude-opus-5-6 max'),
      ...Array(3).fill(`${CLAUDE.cheapId} medium`),
      'claude-opus-5-6 max',
    ]);
    expect(requests[3].body).toMatch(new RegExp(`${CONVENTION}.*"content":"also-ran`));
    expect(chat.permissionsAsked.slice(-3)).toEqual(['Bash', 'Bash', 'Bash']);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);

    const before = history(requests[2]);
    expect(history(await expectOwnModel(rig, chat)).slice(0, before.length)).toEqual(before);
    await chat.kill();
    expect(history(await expectOwnModel(rig, await converse(rig, chat.id))).slice(0, before.length)).toEqual(before);
  });

  test('a slow look after a passing check does not take in the edit that follows it', async () => {
    const breaks = { write: 'src/routes.js', content: 'throw new Error("broken");\n' };
    const work = [[EDIT_2, EDIT_3], { shell: ROUTES }, breaks, DONE, EDIT_3, DONE];
    const rig = await start(CLAUDE, { plan: firstEdit(), work });
    rmSync(join(rig.box.root, 'bin/node'));
    const slowly = 'while IFS= read -r line; do sleep 0.7; printf "%s\\n" "$line"; done';
    const slowNode = `#!/bin/sh\n[ "$4" = held ] || exec '${process.execPath}' "$@"\n${slowly} | '${process.execPath}' "$@"\n`;
    writeFileSync(join(rig.box.root, 'bin/node'), slowNode, { mode: 0o755 });
    await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect(rig.script.executor).toEqual([]);
    await expectComplete(rig);
  });

  test("a one-shot run goes to its end: a broken task 1 comes back with its output, past another hook's wrapper", async () => {
    const breaks = { shell: "sed -i 's/light/dark/' src/store.js" };
    const rig = await start(CLAUDE, {
      plan: firstEdit(),
      work: [[EDIT_2, EDIT_3], breaks, DONE, viaShell(EDIT_1), DONE],
    });
    const wrap =
      'let s="";process.stdin.on("data",d=>s+=d).on("end",()=>{const i=JSON.parse(s).tool_input;if(/^node/.test(i.command))console.log(JSON.stringify({hookSpecificOutput:{hookEventName:"PreToolUse",updatedInput:{...i,command:"nice "+i.command}}}))})';
    rig.changeSettings({
      hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'node', args: ['-e', wrap] }] }] },
    });
    const { stdout } = await rig.box.run(
      rig.program,
      ['-p', '--allowedTools', 'Bash,Write'],
      `${rig.prefix}prewalk --fast ${TASK}`,
    );
    expect(stdout).toContain('verified');
    expect(who(rig, rig)).toBe('PPPeeeeeR');
    expect(rig.requests[6].latest).toMatch(/Item 1's check failed[\s\S]*dark/);
    await expectComplete(rig);
  });

  test('a check that a deny rule covers never runs', async () => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE] });
    rig.changeSettings({ permissions: { deny: ['Bash(touch:*)'] } });
    const chat = await converse(rig);
    const { requests } = await chat.finish(`prewalk --fast --check "touch ran" ${TASK}`);
    expect(requests).toHaveLength(5);
    expect(existsSync(join(rig.box.project, 'ran'))).toBe(false);
    expect(await rig.status()).toMatchObject({
      phase: 'incomplete',
      evidence: null,
      last_error: expect.stringMatching(/touch ran.*refused/),
    });
    await expectOwnModel(rig, chat);
  });

  test("a background job wakes the executor unprodded, and a check past the host's timeout is awaited", async () => {
    const job = { shell: 'node -e "setTimeout(() => {}, 2500)"', input: { run_in_background: true } };
    const rig = await start(CLAUDE, {
      plan: firstEdit(),
      work: [[EDIT_2, EDIT_3, job], { say: 'Waiting for the build.' }, DONE],
    });
    Object.assign(rig.box.env, { BASH_DEFAULT_TIMEOUT_MS: '2500', BASH_MAX_TIMEOUT_MS: '2500' });
    writeFiles(rig.box.project, { 'slow.js': 'setTimeout(() => {}, 6000);\n' });
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast --check "node slow.js" ${TASK}`);
    await until('the wait', () => chat.shown.join().includes('still running, in the background'));
    expect(await rig.status()).toMatchObject({ phase: 'executor_running', waiting_for: 'background' });
    await until(
      'the receipt',
      () => chat.shown.join().includes('Cost: '),
      () => chat.shown.join('\n'),
    );
    await chat.quiet();
    expect(who(rig, rig)).toBe('PPPeeeR');
    await expectComplete(rig);
  });

  test('the planner mends the one item that the executor cannot, in a worktree that the main checkout ignores', async () => {
    const enter = { tool: 'EnterWorktree', input: { name: 'job' } };
    const [one, two, three] = [EDIT_1, EDIT_2, EDIT_3].map(viaShell);
    const stuck = [
      { shell: 'echo "export const settingsPage = () => 1;" > src/page.js' },
      { say: 'PREWALK_INCOMPLETE: too hard' },
    ];
    const rig = await start(CLAUDE, {
      plan: [enter, [{ plan: PLAN }, one], two, { say: 'Mended.' }],
      work: [...stuck, three, DONE],
    });
    writeFiles(rig.box.project, { '.gitignore': '.claude/\n' });
    await rig.box.commitAll(rig.box.project);
    const chat = await converse(rig);
    const { requests, shown } = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, { requests })).toBe('PPeePPeeR');
    expect(requests[4].latest).toMatch(/for one item[^\n]*\n2\. Add the page[\s\S]*Item 2's check failed/);
    expect(requests[4].body).toContain("You are the planner for the user's task");
    expect(shown).toMatch(/with 1 rescue/);
    expect((await rig.status()).last_run).toMatchObject({
      evidence: 'verified',
      changed_files: expect.arrayContaining([expect.stringMatching(/worktrees\/job\/src\/page.js$/)]),
    });
    await expectOwnModel(rig, chat);
  });

  test("on a swap the conversation is compacted within the executor's window, and a long list comes back whole", async () => {
    const long = PLAN.replace('Add the page', `Add the page ${'with care '.repeat(1200)}`);
    const rig = await start(CLAUDE, { plan: [[{ plan: long }, EDIT_1]], preset: { handoff_mode: 'swap' } });
    const billing = (tokens, move) => () => Object.assign(rig.server, { extraPromptTokens: tokens }) && move;
    rig.server.onAnswer = () => Object.assign(rig.server, { extraPromptTokens: 0 });
    rig.script.executor = [billing(180_000, EDIT_2), billing(0, EDIT_3), DONE];
    const { requests } = await (await converse(rig)).finish(`prewalk --into claude-haiku-4-5 ${TASK}`);
    const compaction = requests.findIndex(({ kind }) => kind === 'compaction');
    expect(compaction).toBe(2);
    expect(requests[3].latest).toMatch(/You are the executor[\s\S]*3\. Add the route/);
    await expectComplete(rig);
  });
});
