import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { PLANNER_KEY } from '../rig/claude-rig.ts';
import { providerAt } from '../rig/codex-rig.ts';
import { CONVENTION, DONE, EDIT_1, PLAN, READING, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { bare, CHECKS, finishing, runArgs } from '../support/headless.ts';
import { byExecutor, converse, expectComplete, expectReportMatchesBill, onBothHosts } from '../support/hosts.ts';
import { commandFromTarball } from '../support/package.ts';

onBothHosts('an executor on another server', (host) => {
  const LOGIN = 'dummy-stored-login';

  async function twoServers(executor, key, marketplace = null) {
    const stopping = host.name === 'codex' ? [{ say: 'The executor takes over.' }] : [];
    const rig = await bare(host, {
      marketplace,
      plan: [[{ think: 'UExBTk5FUg' }, ...READING], [{ plan: PLAN }, EDIT_1], ...stopping],
    });
    const spying = [{ think: 'RVhFQ1VUT1I' }, { shell: 'node -p process.env' }];
    rig.script.executor = [spying, ...finishing()];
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

  test("from a tarball, gets the reads but none of the planner's secrets, and is reviewed and sent back", async () => {
    const [executor, key] = host.name === 'claude' ? ['qwen3-coder', 'dummy-local-key'] : [host.cheapId, undefined];
    const { rig, local } = await twoServers(executor, key);
    const command = await commandFromTarball(rig);
    rig.script.reviews = [{ say: 'PREWALK_REWORK: add the file src/theme.js' }];
    rig.script.executor.push({ write: 'src/theme.js', content: 'export {};\n' }, CHECKS, DONE);
    const { code, stdout, stderr } = await rig.box.run('node', [command, ...runArgs(rig, '--json', TASK)]);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      route: 'swap',
      review: 'accepted',
      reworks: 1,
      message: 'That is the job.',
    });

    expect(byExecutor(rig, rig.requests)).toEqual([]);
    const review = rig.requests.at(-1);
    expect(rig.script.isReview(review)).toBe(true);
    for (const kept of ['UExBTk5FUg', 'src/theme.js']) expect(review.body).toContain(kept);
    expect(review.body).not.toContain('RVhFQ1VUT1I');

    expect(local.requests.map(({ model }) => model)).toEqual(Array(7).fill(executor));
    expect(rig.requests[0].body).toContain('You are the planner');
    for (const { body, headers } of local.requests) {
      for (const kept of [CONVENTION, TASK]) expect(body).toContain(kept);
      for (const secret of [PLANNER_KEY, LOGIN, 'UExBTk5FUg', 'You are the planner'])
        expect(`${JSON.stringify(headers)}${body}`).not.toContain(secret);
      if (key) expect(headers.authorization).toBe(`Bearer ${key}`);
    }
    await expectComplete(rig);
    await expectReportMatchesBill(rig, [...rig.requests, ...local.requests]);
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
