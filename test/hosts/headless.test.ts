// Whole runs of `prewalk run` through the real hosts.
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, TASK } from '../rig/example.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { exitOf, writeFiles } from '../rig/sandbox.ts';
import { textIn } from '../rig/script.ts';
import {
  bare,
  CHECKS,
  expectNothingLeft,
  finishing,
  HANG,
  processesOf,
  runArgs,
  startCommand,
  typeResumeLine,
} from '../support/headless.ts';
import {
  byExecutor,
  CLAUDE,
  CODEX,
  expectComplete,
  expectReportMatchesBill,
  isolated,
  onBothHosts,
  start,
  who,
} from '../support/hosts.ts';
import { commandFromTarball } from '../support/package.ts';

const ONE_COST = /^(?![\s\S]*Cost: [\s\S]*Cost: )[\s\S]*Cost: \$/;

/** Waits for a point in a run, and fails with the command's own words if it exits before. */
async function untilOrExit(command, holds) {
  let said = '';
  command.stderr.on('data', (text) => (said += text));
  await until(
    'the run to get that far',
    () => holds() || command.exitCode !== null,
    () => said,
  );
  expect(command.exitCode, said).toBeNull();
}

onBothHosts('prewalk run', (host) => {
  const run = (rig, ...args) => rig.prewalk(runArgs(rig, ...args));

  test('from a tarball with no plugin installed, passes the doctor and does a task with a piped log', async () => {
    const rig = await bare(host);
    const command = await commandFromTarball(rig);
    const settings = rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml');
    const doctor = await rig.box.run('node', [command, 'doctor', '--host', host.name]);
    expect(doctor).toMatchObject({ code: 0, stdout: expect.stringContaining('does not need') });

    const [task, log] = ['Add a --fast "page" $(touch x) 007', `${'ok\n'.repeat(9000)}FAIL test/page.test.js -> 404`];
    const { code, stdout, stderr } = await rig.box.run('node', [command, ...runArgs(rig, '--json', task)], log);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: 'complete',
      evidence: 'verified',
      review: 'accepted',
      route: 'spawn',
      changed_files: ['src/page.js', 'src/routes.js', 'src/store.js'],
      message: 'That is the job.',
      resume: null,
      receipt: { cost_usd: expect.any(Number) },
    });
    expect(stderr).toMatch(/\[planning\][\s\S]*\[executor running\][\s\S]*src\/routes\.js[\s\S]*Cost: /);
    expect(stderr).toMatch(ONE_COST);
    for (const hidden of [rig.prefix, 'PREWALK_']) expect(stderr).not.toContain(hidden);

    const [first] = rig.requests;
    for (const words of [task, log]) expect(textIn(JSON.parse(first.body))).toContain(words);
    // Codex tells its models by itself what the sandbox allows.
    expect(first.body).toMatch(host.name === 'claude' ? /allow commands:\\n- Bash\(node:\*\)/ : /`workspace-write`/);
    expect(byExecutor(rig, rig.requests)[0]).toMatchObject({
      model: host.cheapId,
      body: expect.stringContaining(CONVENTION),
    });
    expect(who(rig, rig)).toMatch(/^[Pe]+R$/);
    expect(rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml')).toBe(settings);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
    await expectNothingLeft(rig);
    expect(readdirSync(rig.box.env.TMPDIR).filter((name) => /^prewalk-\w+$/.test(name))).toEqual([]);
  });

  test('beside an installed plugin, exits 1 for a review that fails and 3 for one with no verdict', async () => {
    const rig = await start(host, { plan: firstEdit(), work: finishing() });
    rig.script.reviews = Array(9).fill({ httpError: 500 });
    const failed = await run(rig, TASK);
    expect(failed, failed.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(ONE_COST) });
    expect(rig.requests[0].body.split('You are the planner')).toHaveLength(2);

    const objection = { say: 'The route leaks a secret, so this must not be merged.' };
    Object.assign(rig.script, { reviews: [objection, objection], planner: [objection] });
    const { code, stdout, stderr } = await typeResumeLine(rig, failed);
    expect([code, stdout], stderr).toEqual([3, `${objection.say}\n`]);
    expect(stderr).toMatch(ONE_COST);
    await expectComplete(rig, 'unverified');
  });

  test('exits 3 when the planner gives up with nothing changed, and 1 for a question, which --resume answers', async () => {
    const rig = await bare(host, { plan: [{ say: 'There is no such app.\n\nPREWALK_INCOMPLETE: nothing to change' }] });
    const gaveUp = await rig.prewalk(runArgs(rig, '-'), TASK);
    expect(gaveUp, gaveUp.stderr).toMatchObject({ code: 3, stderr: expect.stringMatching(ONE_COST) });
    expect(gaveUp.stdout).toMatch(/^There is no such app\.(?![\s\S]*PREWALK)/);

    rig.script.planner = [{ say: 'PREWALK_QUESTION: Which theme?' }, ...firstEdit()];
    const asked = await run(rig, '--json', TASK);
    expect([asked.code, JSON.parse(asked.stdout).waiting_for], asked.stderr).toEqual([1, 'answer']);
    const { code, stdout, stderr } = await typeResumeLine(rig, asked, '/clear, the light one');
    expect([code, stdout], stderr).toEqual([0, 'That is the job.\n']);
    expect(rig.requests[2].body).toContain('/clear, the light one');
  });

  test('stops an executor and a reviewer that loop, and the run at its cost, and goes on each time', async () => {
    const failing = { shell: 'node -e "process.exit(4)"' };
    const rig = await bare(host, { work: Array(40).fill(failing) });
    const looped = await run(rig, '--rescues', '0', TASK);
    expect(looped, looped.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(/Stopped: .*(same|repeat)/) });
    // Codex makes a few more requests, whose calls are denied, while it is being stopped.
    expect(byExecutor(rig, rig.requests).length).toBeLessThan(20);

    const reads = Array.from({ length: 40 }, (_, line) => ({ shell: `node -p ${line}` }));
    Object.assign(rig.script, { executor: finishing(), reviews: [reads[0]], planner: reads.slice(1) });
    const reading = await typeResumeLine(rig, looped);
    expect(reading, reading.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(/15 requests/) });
    expect(reads.length - rig.script.planner.length).toBeLessThan(27);

    rig.script.planner = [];
    const reviewed = await typeResumeLine(rig, reading);
    expect(reviewed.code, reviewed.stderr).toBe(0);

    rig.script.planner = reads;
    const dear = await run(rig, '--max-cost', '0.01', 'Add another page');
    expect(dear, dear.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(/max.cost[\s\S]*--resume/) });
    expect(reads.length).toBeGreaterThan(28);
  });

  test('leaves no host behind after SIGKILL, a timeout or Ctrl-C, never has two, and finishes on --resume', async () => {
    const rig = await bare(host, { plan: [HANG], work: [] });
    const { script } = rig;
    // Each new start of the executor adds steps to the planner's thread, and four are more than its cache reaches over.
    rig.server.expectedMisses = ['beyond the look-back'];
    const killed = startCommand(rig, runArgs(rig, TASK));
    await untilOrExit(killed, () => script.planner.length === 0);
    await until('the run to be stored', () => rig.readConfig('prewalk-state.json')?.includes('host_args'));
    killed.kill('SIGKILL');
    await expectNothingLeft(rig);
    // The host has lost the conversation too, so the run goes on in a new one.
    rmSync(join(rig.configHome, host.name === 'claude' ? 'projects' : 'sessions'), { recursive: true, force: true });
    const resume = ['run', '--host', host.name, '--resume', (await rig.status()).session_id];

    Object.assign(script, {
      planner: firstEdit(),
      executor: [EDIT_2, { shell: 'node -e "setTimeout(() => {}, 59999)"' }],
    });
    const second = startCommand(rig, resume);
    await untilOrExit(second, () => processesOf(rig).some((line) => /^node -e .*59999/.test(line)));
    expect(rig.requests[1].body).toContain(TASK);
    expect(await rig.prewalk(resume)).toMatchObject({ code: 2, stderr: expect.stringContaining('still going') });
    second.kill('SIGKILL');
    await expectNothingLeft(rig);

    script.executor = [HANG];
    const third = startCommand(rig, resume);
    await untilOrExit(third, () => script.executor.length === 0);
    third.kill('SIGINT');
    const interrupted = await exitOf(third);
    expect(interrupted).toMatchObject({ code: 130, stderr: expect.stringMatching(ONE_COST) });
    expect([processesOf(rig), (await rig.status()).phase]).toEqual([[], 'incomplete']);

    script.executor = [HANG];
    const late = await typeResumeLine(rig, interrupted, '--timeout 0.08');
    expect(late, late.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(/Cost: \$[\s\S]*--timeout/) });
    expect(processesOf(rig)).toEqual([]);

    script.executor = [EDIT_3, CHECKS, DONE];
    const { code, stderr } = await typeResumeLine(rig, late);
    expect(code, stderr).toBe(0);
    expect(byExecutor(rig, rig.requests).at(-1).body).toContain(CONVENTION);
    await expectComplete(rig);
  });

  test('exits 2 for a set-up that cannot work, and grants no permission by itself', async () => {
    const rig = await bare(host, { plan: Array(20).fill({ httpError: 404 }) });
    const cases = [
      [['run', '--host', host.name, '--bin', '/no/such/host', TASK], /Cannot run/],
      [runArgs(rig, '--timeout', 'soon', TASK), /--timeout takes minutes/],
      [runArgs(rig, '--planner', host.cheapId, '--into', host.cheapId, TASK), /both/],
      [runArgs(rig, '--resume', 'nobody'), /Cannot resume/],
      [runArgs(rig, TASK), /404|selected model/],
    ];
    for (const [args, message] of cases)
      expect(await rig.prewalk(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect((await rig.status()).phase).toBe('idle');

    rig.script.planner = [[{ plan: PLAN }, EDIT_1], ...Array(3).fill({ say: 'I was not allowed.' })];
    if (host.name === 'codex') rig.changeConfig({ sandbox_mode: 'read-only' });
    const { code, stderr } = await rig.prewalk(['run', '--host', host.name, '--bin', rig.program, TASK]);
    expect([code, await rig.box.mustRun('git', ['status', '--porcelain'])], stderr).toEqual([3, '']);
  });
});

isolated('prewalk run', () => {
  test('stops a model that works with no run, because a setting keeps the plugin from loading', async () => {
    const rig = await bare(CLAUDE, { plan: [{ shell: 'node -e "setTimeout(() => {}, 59999)"' }, EDIT_1] });
    rig.changeSettings({ disableAllHooks: true });
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect([code, rig.requests.length], stderr).toEqual([2, 1]);
    expect(stderr).toContain('prewalk doctor --host claude');
  });

  test("gives Codex's app server the profile and the added folders, and keeps the rest of the sandbox", async () => {
    const rig = await bare(CODEX);
    const folders = ['added', 'configured', 'other'].map((name) => join(rig.box.root, name));
    for (const folder of folders) mkdirSync(folder);
    rig.changeConfig({ sandbox_workspace_write: { writable_roots: [folders[1]] } });
    writeFiles(rig.configHome, { 'ci.config.toml': 'developer_instructions = "Use tabs."' });
    rig.script.planner = [folders.map((folder) => ({ shell: `touch ${folder}/file` })), { say: 'Done.' }];
    await rig.prewalk([...runArgs(rig, TASK), '--profile', 'ci', '--add-dir', folders[0]]);
    expect(rig.requests[0].body).toContain('Use tabs.');
    expect(folders.map((folder) => readdirSync(folder))).toEqual([['file'], ['file'], []]);
  });

  test('says why it waits for an input that stays silent, and then uses all of it', async () => {
    const rig = await bare(CODEX, { plan: [{ say: 'It is a missing route.' }] });
    const command = rig.box.start(process.execPath, [COMMAND_LINE, ...runArgs(rig, 'Why does this fail?')]);
    expect(String((await once(command.stderr, 'data'))[0])).toContain('Waiting for standard input');
    command.stdin.end('GET /settings 404');
    expect(await exitOf(command)).toMatchObject({ code: 3 });
    expect(rig.requests[0].latest).toContain('GET /settings 404');
  });
});
