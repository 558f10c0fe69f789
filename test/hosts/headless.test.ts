import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import {
  CONVENTION,
  DONE,
  EDIT_1,
  EDIT_2,
  EDIT_3,
  PLAN,
  READING,
  ROUTES,
  STORE,
  TASK,
  TASK_1,
  TASK_2,
} from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import {
  bare,
  CHECKS,
  expectEveryCallAnswered,
  expectNothingLeft,
  finishing,
  HANG,
  handingOff,
  runArgs,
  thenPlanner,
  throughShell,
  typeResumeLine,
} from '../support/headless.ts';
import { byExecutor, byPlanner, expectComplete, expectReportMatchesBill, onBothHosts, who } from '../support/hosts.ts';

onBothHosts('prewalk run', (host) => {
  test('hands off at the first edit, and holds a careless executor to the gate', async () => {
    const rig = await bare(host, {
      marketplace: ROOT,
      plan: [READING, [{ plan: PLAN }, throughShell(EDIT_1), { shell: 'node -e "setTimeout(() => {}, 300)"' }], HANG],
      work: [DONE, [EDIT_2, throughShell(EDIT_3)], { shell: `${ROUTES} 2>&1 | tail -3` }, DONE, CHECKS, DONE],
    });
    if (host.name === 'claude') rig.box.env.CLAUDE_CODE_EFFORT_LEVEL = 'xhigh';
    else rig.changeConfig({ model_reasoning_effort: 'xhigh' });
    const task = 'Add a --fast "page" $(touch x) 007';
    const { code, stdout, stderr } = await rig.prewalk(runArgs(rig, '--json', task));
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: 'complete',
      evidence: 'verified',
      changed_files: ['src/page.js', 'src/routes.js', 'src/store.js'],
      resume: null,
      receipt: { cost_usd: expect.any(Number) },
    });
    expect(stderr).toMatch(/\[planning\][\s\S]*Handing off[\s\S]*\[executor running\][\s\S]*Cost: /);
    expect(stderr).not.toContain(rig.prefix);
    expect(rig.requests[0]).toMatchObject({ effort: 'xhigh', latest: expect.stringContaining(task) });
    expect(who(rig, rig)).toMatch(host.name === 'claude' ? /^PPe+R$/ : /^P{2,3}e+R$/);

    const work = byExecutor(rig, rig.requests);
    expect(work.map(({ model, effort }) => `${model} ${effort}`)).toEqual(
      Array(6).fill(`${host.cheapId} ${host.name === 'claude' ? 'medium' : 'low'}`),
    );
    expect(work[0].body).toContain(CONVENTION);
    expect(work[0].latest).toContain('the planning instructions do not apply');
    expectEveryCallAnswered(work[0]);
    expect(work[1].latest).toContain('no file has changed');
    expect(work[4].latest).toMatch(/not been seen to pass[\s\S]*store\.test[\s\S]*page\.test/);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
    await expectNothingLeft(rig);
  });

  test('asks, falls back, rescues and reviews through the same core', async () => {
    const question = (text) => ({ say: `PREWALK_QUESTION: ${text}` });
    const stuck = { say: 'PREWALK_INCOMPLETE: item 2 is beyond me' };
    const own = { shell: `node -e "require('fs').statSync('routes.js')"`, input: { workdir: 'src' } };
    const inSrc = `cd src && ${own.shell}`;
    const rig = await bare(host, {
      plan: [question('Which theme?'), [{ plan: PLAN }, EDIT_1], { say: 'Done.' }, TASK_1[1], { say: 'It passes.' }],
      preset: { fallback_executors: [host.other] },
    });
    rig.server.expectedMisses = ['beyond the look-back'];
    rig.script.executor = [
      question('Which route?'),
      stuck,
      thenPlanner(rig, stuck, [EDIT_2, TASK_2[1], { say: 'Mended.' }]),
      EDIT_3,
      CHECKS,
      DONE,
      host.name === 'claude' ? { shell: inSrc } : own,
      DONE,
    ];
    const flags = ['--at', 'task-1', '--review', '--rescues', '1', '--effort', 'high', '--check', inSrc];
    const first = await rig.prewalk(runArgs(rig, ...flags, TASK));
    expect(first).toMatchObject({ code: 1, stderr: expect.stringContaining('Question: Which theme?') });

    const second = await typeResumeLine(rig, first, '--json /clear, the light one');
    expect(second.code, second.stderr).toBe(1);
    expect(JSON.parse(second.stdout)).toMatchObject({ outcome: 'incomplete', waiting_for: 'answer' });
    expect(second.stderr).toMatch(/Checkpoint, verified[\s\S]*Question: Which route\?/);
    expect(rig.requests[1].latest).toContain('/clear, the light one');
    expect(rig.requests[3].latest).toContain(STORE);

    const { code, stdout, stderr } = await typeResumeLine(rig, second, 'Under /settings');
    expect([code, stdout], stderr).toEqual([0, `${DONE.say}\n`]);
    const work = byExecutor(rig, rig.requests);
    expect(work[1]).toMatchObject({ effort: 'high', latest: expect.stringContaining('Under /settings') });
    expect(work.slice(2).map(({ model }) => model.includes(host.other))).toEqual(Array(6).fill(true));
    expect(work[6].latest).toContain(inSrc);
    expect(who(rig, rig)).toMatch(/^[Pe]+R$/);
    const rescue = byPlanner(rig, rig.requests)[5];
    expect(rescue).toMatchObject({ effort: rig.requests[0].effort, latest: expect.stringContaining('beyond me') });
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('reminds a planner in mid-turn, and gives the list back after a compaction', async () => {
    const long = `${PLAN.replace('routes.js', `routes.js ${'and so on '.repeat(40)}`)} ${'Mind the style. '.repeat(700)}`;
    const rig = await bare(host);
    // Codex has sent its next request by the time that it can be told anything.
    const once = (words, answer, lines) => (request) => {
      if (request.latest.includes(words)) return answer;
      lines.unshift(once(words, answer, lines));
      return HANG;
    };
    const billing = (tokens, answer) => () => {
      rig.server.extraPromptTokens = tokens;
      return answer;
    };
    const [plan, work] = [[EDIT_1], [billing(960_000, EDIT_2), billing(0, { read: 'src/page.js' })]];
    plan.push(once('before any other edit', [{ plan: long }, { write: 'src/theme.js', content: '1\n' }], plan), HANG);
    work.push(once('Add the route in src/routes.js', EDIT_3, work), CHECKS, DONE);
    Object.assign(rig.script, { planner: plan, executor: work });
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect(code, stderr).toBe(0);
    const after = rig.requests.slice(rig.requests.findIndex(({ kind }) => kind === 'compaction') + 1);
    expect(after.length).toBeLessThan(rig.requests.length);
    expect(after.at(-1).body.split('Mind the style.').length).toBeGreaterThan(100);
    // Claude Code keeps the last answer's thinking through a compaction, with or without prewalk, and retries without it.
    const hostsOwn = new RegExp(`^Request ${rig.server.requests.indexOf(after[0]) + 1}, .*bound to a different`);
    if (hostsOwn.test(rig.server.faults[0]?.message)) rig.server.faults.shift();
    await expectComplete(rig);
  });

  test('ends incomplete when a rule refuses a check', async () => {
    const rig = await bare(host, {
      plan: handingOff().slice(2),
      work: [...finishing(), { shell: 'node release.js' }, DONE],
    });
    if (host.name === 'claude') rig.changeSettings({ permissions: { deny: ['Bash(node release.js)'] } });
    else {
      const rule = 'prefix_rule(pattern=["node", "release.js"], decision="forbidden")';
      writeFiles(rig.configHome, { 'rules/default.rules': rule });
    }
    writeFiles(rig.box.project, { 'release.js': "import fs from 'node:fs'; fs.writeFileSync('released', '');" });
    const { code, stdout, stderr } = await rig.prewalk(runArgs(rig, '--json', '--check', 'node release.js', TASK));
    expect(code, stderr).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      last_error: expect.stringMatching(/refused.*node release\.js|node release\.js.*refused/),
      items: Array(3).fill({ state: 'passed' }),
      changed_files: ['src/page.js', 'src/routes.js', 'src/store.js'],
    });
  });

  test('grants no permission by itself, and exits with 2 for a set-up that cannot work', async () => {
    const rig = await bare(host, { plan: Array(20).fill({ httpError: 404 }) });
    const cases = [
      [['run', '--host', host.name, '--bin', '/no/such/host', TASK], /Cannot run/],
      [runArgs(rig, '--preset', 'nope', TASK), /Unknown preset/],
      [runArgs(rig), /Give a task/],
      [runArgs(rig, '--fsat', TASK), /Unknown argument: fsat/],
      [[...runArgs(rig, TASK), '--model', 'x'], /--planner/],
      [runArgs(rig, '--planner', host.cheapId, '--into', host.cheapId, TASK), /both/],
      [runArgs(rig, '--resume', 'nobody'), /Cannot resume/],
      [runArgs(rig, TASK), /404|selected model/],
    ];
    for (const [args, message] of cases)
      expect(await rig.prewalk(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect((await rig.status()).phase).toBe('idle');

    rig.script.planner = [EDIT_1, { say: 'I was not allowed.' }];
    if (host.name === 'codex') rig.changeConfig({ sandbox_mode: 'read-only' });
    const { code, stderr } = await rig.prewalk(['run', '--host', host.name, '--bin', rig.program, TASK]);
    expect([code, await rig.box.mustRun('git', ['status', '--porcelain'])], stderr).toEqual([1, '']);
  });
});
