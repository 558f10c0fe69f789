import { expect, test } from 'vitest';
import { PLANNER_KEY } from '../../scripts/rig/claude-rig.ts';
import { providerAt } from '../../scripts/rig/codex-rig.ts';
import { until } from '../../scripts/rig/conversation.ts';
import {
  CONVENTION,
  DONE,
  executing,
  PACKET,
  planning,
  TASK,
  TASK_1,
  TASK_2,
  TASK_3,
} from '../../scripts/rig/example.ts';
import { COMMAND_LINE } from '../../scripts/rig/rig.ts';
import { exitOf, writeFiles } from '../../scripts/rig/sandbox.ts';
import { ROOT } from '../../scripts/root.ts';
import { byExecutor, converse, expectComplete, expectReportMatchesBill, onBothHosts, start } from '../support/hosts.ts';

const runArgs = (rig, ...args) => ['run', '--host', rig.name, '--bin', rig.program, ...args, '--', ...rig.permissions];
const bare = (host, options = {}) => start(host, { marketplace: null, ...options });

onBothHosts('prewalk run', (host) => {
  test.each([null, ROOT])('completes in one conversation (plugin: %s)', async (marketplace) => {
    const rig = await start(host, { marketplace });
    const task = 'Add a --fast "page" $(touch x) 007';
    const { code, stdout, stderr } = await rig.prewalk(runArgs(rig, '--json', '--effort', 'high', task));
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: 'complete',
      evidence: 'verified',
      receipt: { cost_usd: expect.any(Number) },
    });
    expect(stderr).toMatch(/\[planning\][\s\S]*Checkpoint, verified[\s\S]*\[executor running\][\s\S]*Cost: /);
    expect(rig.requests[0].latest).toContain(task);
    expect(rig.requests.slice(5).map(({ model, effort }) => [model, effort])).toEqual(
      Array(5).fill([host.cheapId, 'high']),
    );
    expect(rig.requests[5].body).toContain(CONVENTION);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('validates, escalates and reviews through the same core', async () => {
    const plan = [TASK_1[0], { say: PACKET }, TASK_1[1], { say: PACKET }, { say: 'Looks right.' }];
    const rig = await bare(host, {
      plan,
      work: [DONE, DONE, DONE, ...executing()],
      preset: { fallback_executors: [host.other] },
    });
    const { code, stdout, stderr } = await rig.prewalk(runArgs(rig, '--review', TASK));
    expect([code, stdout], stderr).toEqual([0, 'Looks right.\n']);
    expect(rig.requests[2].latest).toContain('never seen to run');
    expect(byExecutor(rig, rig.requests).at(-1).model).toContain(host.other);
    await expectReportMatchesBill(rig);
  });

  test('grants no permission by itself', async () => {
    const rig = await bare(host, { plan: [...TASK_1, { say: 'I was not allowed.' }] });
    if (host.name === 'codex') rig.changeConfig({ sandbox_mode: 'read-only' });
    const { code, stderr } = await rig.prewalk(['run', '--host', host.name, '--bin', rig.program, TASK]);
    expect([code, await rig.box.mustRun('git', ['status', '--porcelain'])], stderr).toEqual([1, '']);
  });

  test('set-up errors exit with 2 and leave no run', async () => {
    const rig = await bare(host, { plan: Array(20).fill({ httpError: 404 }) });
    const cases = [
      [['run', '--host', host.name, '--bin', '/no/such/host', TASK], /Cannot run/],
      [runArgs(rig, '--preset', 'nope', TASK), /Unknown preset/],
      [runArgs(rig), /Give a task/],
      [runArgs(rig, '--fsat', TASK), /Unknown argument: fsat/],
      [[...runArgs(rig, TASK), '--model', 'x'], /--planner/],
      [runArgs(rig, '--planner', host.cheapId, TASK), /both/],
      [runArgs(rig, TASK), /404|selected model/],
    ];
    for (const [args, message] of cases)
      expect(await rig.prewalk(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect((await rig.status()).phase).toBe('idle');
  });

  test('Ctrl-C stops the host, and --resume finishes the run', async () => {
    const rig = await bare(host, { work: [...TASK_2, { hang: true }], preset: { fallback_executors: [host.other] } });
    const child = rig.box.start(process.execPath, [COMMAND_LINE, ...runArgs(rig, TASK)]);
    await until('the executor to hang', () => rig.script.executor.length === 0);
    child.kill('SIGINT');
    const { code, stderr } = await exitOf(child);
    expect(code).toBe(130);
    const hostIsLeft = async () =>
      (await rig.box.mustRun('ps', ['-eo', 'pgid=,stat=,args=']))
        .split('\n')
        .filter((line) => line.trim().startsWith(`${child.pid} `) && !/ Z/.test(line));
    expect(await hostIsLeft()).toEqual([]);
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', attempt: 1 });
    rig.script.executor.push(...TASK_3, DONE);
    const resumed = await rig.prewalk(runArgs(rig, '--resume', /--resume (\S+)/.exec(stderr)[1]));
    expect(resumed.code, resumed.stderr).toBe(0);
    expect(rig.requests.at(-1).body).toContain(CONVENTION);
    await expectComplete(rig);
  });
});

onBothHosts('an executor on another server', (host) => {
  const LOGIN = 'dummy-stored-login';

  async function twoServers(executor, key) {
    const [first, ...rest] = planning();
    const work = executing();
    const rig = await start(host, {
      plan: [[{ think: 'UExBTk5FUg' }, first], ...rest],
      work: [[{ think: 'RVhFQ1VUT1I' }, { shell: 'node -p process.env' }], ...work],
    });
    const local = await rig.secondServer();
    if (key) rig.box.env.LOCAL_KEY = key;
    if (host.name === 'claude') {
      rig.writePreset({
        executor,
        executor_provider: { base_url: local.url, ...(key && { api_key_env: 'LOCAL_KEY' }) },
      });
      rig.changeSettings({
        apiKeyHelper: `echo ${LOGIN}`,
        env: { ANTHROPIC_BASE_URL: rig.server.url, ANTHROPIC_CUSTOM_HEADERS: `x-team: ${LOGIN}` },
      });
    } else {
      rig.writePreset({ executor, executor_provider: 'local' });
      rig.changeConfig({
        model_providers: {
          scripted: providerAt(rig.server.url, 'SCRIPTED_API_KEY'),
          local: providerAt(local.url, key && 'LOCAL_KEY'),
        },
      });
      writeFiles(rig.configHome, { 'auth.json': { auth_mode: 'apikey', OPENAI_API_KEY: LOGIN } });
    }
    return { rig, local };
  }

  test.each([
    ['qwen3-coder', 'dummy-local-key'],
    [host.cheapId, undefined],
  ])("%s gets the reads, and none of the planner's credentials or reasoning", async (executor, key) => {
    const { rig, local } = await twoServers(executor, key);
    const { code, stderr } = await rig.prewalk(runArgs(rig, '--review', TASK));
    expect(code, stderr).toBe(0);
    expect(rig.requests.map((request) => rig.script.isPlanner(request))).toEqual(Array(6).fill(true));
    expect(rig.requests[1].body).toContain('UExBTk5FUg');
    expect(rig.requests[5].body).not.toContain('RVhFQ1VUT1I');
    expect(local.requests.map(({ model }) => model)).toEqual(Array(6).fill(executor));
    for (const { body, headers } of local.requests) {
      expect(body).toContain(CONVENTION);
      for (const secret of [PLANNER_KEY, LOGIN, 'UExBTk5FUg'])
        expect(`${JSON.stringify(headers)}${body}`).not.toContain(secret);
      if (key) expect(headers.authorization).toBe(`Bearer ${key}`);
    }
    if (host.name === 'codex') {
      for (const { body } of [local.requests[0], rig.requests[5]])
        expect(body).toMatch(/"name":"exec(_command)?","desc/);
      // Ollama and llama.cpp refuse a request with any other kind of item.
      const kinds = new Set(JSON.parse(local.requests[0].body).input.map(({ type }) => type));
      if (executor === 'qwen3-coder') expect([...kinds]).toEqual(['message', 'function_call', 'function_call_output']);
    }
    await expectComplete(rig);
    const report = await expectReportMatchesBill(rig, [...rig.requests, ...local.requests]);
    expect(report.cost_usd === null).toBe(executor === 'qwen3-coder');
  });

  test('arming in a session points to prewalk run, and a missing key stops the run before it starts', async () => {
    const { rig } = await twoServers('qwen3-coder', 'dummy-local-key');
    expect(await (await converse(rig)).command(`prewalk ${TASK}`)).toMatchObject({
      requests: [],
      shown: expect.stringContaining('prewalk run'),
    });
    expect(await rig.prewalk(runArgs(rig, TASK), '', { LOCAL_KEY: '' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('LOCAL_KEY'),
    });
    expect(rig.requests).toEqual([]);
  });
});
