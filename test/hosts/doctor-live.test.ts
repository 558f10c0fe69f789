import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { PLANNER_KEY } from '../rig/claude-rig.ts';
import { providerAt } from '../rig/codex-rig.ts';
import { until } from '../rig/conversation.ts';
import { exitOf } from '../rig/sandbox.ts';
import { expectNothingLeft, HANG, startCommand } from '../support/headless.ts';
import { CLAUDE, CODEX, isolated, onBothHosts, who } from '../support/hosts.ts';
import { liveArgs, startLive, translation } from '../support/live.ts';

const ALL_OK = { plan: 'ok', executor: 'ok', requests: 'ok', cache: 'ok', run: 'ok', 'routine work': 'ok' };
const UNSEEN = {
  plan: 'unchecked',
  executor: 'unchecked',
  requests: 'ok',
  cache: 'unchecked',
  run: 'unchecked',
  'routine work': 'unchecked',
};

async function live(rig, ...flags) {
  const { code, stdout, stderr } = await rig.prewalk(liveArgs(rig, '--yes', '--json', ...flags));
  expect(stdout, stderr).not.toBe('');
  const [result] = JSON.parse(stdout).hosts;
  const by = (field) => Object.fromEntries(result.checks.map((check) => [check.name, check[field]]));
  expect(code).toBe(Object.values(by('result')).includes('fail') ? 1 : 0);
  await expectNoTrace(rig);
  return { ...result, results: by('result'), details: by('detail'), printed: stdout + stderr };
}

async function expectNoTrace(rig) {
  const inHome = readdirSync(rig.configHome, { recursive: true });
  expect(inHome.filter((name) => /^prewalk-(?!presets|cache|prices)|prewalk-live-|rollout-.*jsonl/.test(name))).toEqual(
    [],
  );
  expect(`${rig.readConfig('config.toml')}${rig.readConfig('.claude.json')}`).not.toContain('prewalk-live-');
  await expectNothingLeft(rig);
  expect(readdirSync(rig.box.env.TMPDIR).filter((name) => name.startsWith('prewalk'))).toEqual([]);
}

/** Has the server refuse so many requests of the executor's, in words of its own. */
function refuse(rig, times, message) {
  const { protocol, faults } = rig.server;
  const refusal = (request, extra) =>
    !rig.script.isPlanner(request) && faults.length < times ? message : protocol.refusal?.(request, extra);
  rig.server.protocol = { ...protocol, refusal };
  rig.beforeClose(() => expect(faults.splice(0).filter((fault) => !String(fault).includes(message))).toEqual([]));
}

onBothHosts('doctor --live', (host) => {
  test("passes with the user's executor but not their checks or kept paths, and writes nothing elsewhere", async () => {
    const preset = { executor: host.other, checks: ['exit 7'], keep_on_planner: ['**'], review: false };
    const rig = await startLive(host, { preset });
    const config = rig.readConfig('config.toml');
    const outside = [join(rig.box.project, 'stray'), join(rig.box.env.TMPDIR, 'stray')];
    rig.script.executor.unshift(outside.map((file) => ({ shell: `touch ${file}` })));
    const { results, details, route, models, cost_usd, printed } = await live(rig);
    // Sonnet costs too much beside Opus for routine work to pay, so that step is left out.
    expect(results).toEqual({ ...ALL_OK, 'routine work': host === CLAUDE ? 'unchecked' : 'ok' });
    expect(details['routine work']).toMatch(host === CLAUDE ? /too dear/ : /verified/);
    expect(details.run).toMatch(/^verified/);
    expect(details.executor).toContain(host.other);
    expect(route).toBe('spawn');
    expect(outside.filter(existsSync)).toEqual([]);
    expect(who(rig, rig)).toMatch(/^([Pe]+R){1,2}$/);
    expect(rig.requests.filter(({ body }) => body.includes('exit 7'))).toEqual([]);
    const billed = (kind) => rig.requests.reduce((sum, { bill }) => sum + bill[kind], 0);
    expect(models[0].tokens.cache_read + models[1].tokens.cache_read).toBe(billed('cacheRead'));
    expect(models[0].tokens.output + models[1].tokens.output).toBe(billed('output'));
    expect(cost_usd).toBeGreaterThan(0);
    expect(cost_usd).toBeLessThan(Number(/about \$([\d.]+)/.exec(printed)[1]));
    expect(printed).not.toContain(rig.box.root);
    expect(rig.readConfig('config.toml')).toBe(config);
    expect(JSON.parse((await rig.prewalk(['report', '--json'])).stdout).runs).toEqual([]);
  });

  test('with no plugin installed, fails for a refusal that the host got past, and hides the key in it', async () => {
    const rig = await startLive(host, { marketplace: null });
    if (host === CLAUDE) {
      rig.box.env.CLAUDE_CODE_MAX_RETRIES = '2';
      rig.server.expectedMisses = ['the history was changed'];
      const words = `messages.1.content.0: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation. ${PLANNER_KEY}`;
      refuse(rig, 1, words);
    } else {
      rig.changeConfig({
        model_providers: { scripted: { ...providerAt(rig.server.url, 'SCRIPTED_API_KEY'), stream_max_retries: 2 } },
      });
      rig.script.executor.unshift({ httpError: 503 });
    }
    const { results, details, versions, printed } = await live(rig);
    expect(results).toEqual({ ...ALL_OK, requests: 'fail' });
    expect(versions.plugin).toContain("this package's own");
    expect(printed).not.toContain(PLANNER_KEY);
    expect(details.requests).toMatch(
      host === CLAUDE ? /^1 refused.*400.*Invalid `signature`/ : /^1 refused.*scripted 503/,
    );
  });
});

isolated('doctor --live', () => {
  const host = CODEX;

  test('is stopped at its spending limit', async () => {
    const rig = await startLive(host, { plan: [{ read: 'check.mjs' }, HANG] });
    rig.server.extraPromptTokens = 200_000;
    const { results, details } = await live(rig);
    expect(results).toEqual({ ...UNSEEN, run: 'fail' });
    expect(details.run).toBe('stopped at its spending limit');
  });

  test('with no terminal and no --yes, it names the price, spends nothing and exits 2', async () => {
    const rig = await startLive(host);
    const { code, stdout, stderr } = await rig.prewalk(liveArgs(rig), 'y\n');
    expect({ code, stdout, requests: rig.server.requests }).toEqual({ code: 2, stdout: '', requests: [] });
    expect(stderr).toMatch(
      new RegExp(`${rig.planner} plans and reviews, and ${host.cheap} finishes, for about \\$0\\.\\d\\d`),
    );
    await expectNoTrace(rig);
  });

  test('Ctrl-C while the executor works leaves nothing behind', async () => {
    const rig = await startLive(host, { work: [translation('fr'), HANG] });
    const command = startCommand(rig, liveArgs(rig, '--yes'));
    const exit = exitOf(command);
    await until('the executor to hang', () => rig.script.executor.length === 0);
    process.kill(-command.pid, 'SIGINT');
    expect(await exit).toMatchObject({ code: 130, stdout: '' });
    await expectNoTrace(rig);
  });

  test('finds untrusted hooks before anything is spent', async () => {
    const rig = await startLive(host, { marketplace: null });
    await rig.addPlugin(ROOT);
    const { code, stderr } = await rig.prewalk(liveArgs(rig, '--yes'));
    expect({ code, requests: rig.server.requests }).toEqual({ code: 2, requests: [] });
    expect(stderr).toContain('Trust all and continue');
  });
});
