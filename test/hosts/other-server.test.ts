import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { PLANNER_KEY } from '../rig/claude-rig.ts';
import { providerAt } from '../rig/codex-rig.ts';
import { CONVENTION, READING, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { bare, finishing, handingOff, runArgs, thenPlanner } from '../support/headless.ts';
import { byExecutor, converse, expectComplete, expectReportMatchesBill, onBothHosts } from '../support/hosts.ts';

onBothHosts('an executor on another server', (host) => {
  const LOGIN = 'dummy-stored-login';

  async function twoServers(executor, key, marketplace = null) {
    const rig = await bare(host, {
      marketplace,
      plan: [[{ think: 'UExBTk5FUg' }, ...READING], ...handingOff().slice(2)],
    });
    const spying = [{ think: 'RVhFQ1VUT1I' }, { shell: 'node -p process.env' }];
    rig.script.executor = [thenPlanner(rig, spying, []), ...finishing()];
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
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect(code, stderr).toBe(0);
    expect(byExecutor(rig, rig.requests)).toEqual([]);
    const [, last, ...later] = rig.requests;
    const review = later.at(-1);
    // Claude Code's planner reviews outside the conversation.
    expect([rig.script.isReview(review), review.body.includes('UExBTk5FUg')]).toEqual([true, host.name === 'codex']);
    expect(review.body).toContain('src/routes.js');
    expect(review.body).not.toContain('RVhFQ1VUT1I');
    expect(local.requests.map(({ model }) => model)).toEqual(Array(4).fill(executor));
    for (const { body, headers } of local.requests) {
      expect(body).toContain(CONVENTION);
      for (const secret of [PLANNER_KEY, LOGIN, 'UExBTk5FUg'])
        expect(`${JSON.stringify(headers)}${body}`).not.toContain(secret);
      if (key) expect(headers.authorization).toBe(`Bearer ${key}`);
    }
    if (host.name === 'codex') {
      for (const { body } of [local.requests[0], review]) expect(body).toMatch(/"name":"exec(_command)?","desc/);
      expect(local.requests[0].body).toContain(TASK);
      expect(local.requests[0].body).not.toContain('You are the planner');
      const history = ({ body }) => JSON.parse(body).input.map(({ id, ...item }) => item);
      expect(history(review).slice(0, history(last).length)).toEqual(history(last));
      // Ollama and llama.cpp refuse a request with any other kind of item.
      const kinds = new Set(JSON.parse(local.requests[0].body).input.map(({ type }) => type));
      if (executor === 'qwen3-coder') expect([...kinds]).toEqual(['message', 'function_call', 'function_call_output']);
    }
    await expectComplete(rig);
    const report = await expectReportMatchesBill(rig, [...rig.requests, ...local.requests]);
    expect(report.cost_usd === null).toBe(executor === 'qwen3-coder');
  });

  test('arming in a session points to prewalk run, and a missing key stops the run before it starts', async () => {
    const { rig } = await twoServers('qwen3-coder', 'dummy-local-key', ROOT);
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
