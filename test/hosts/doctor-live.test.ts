import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { PLANNER_KEY } from '../rig/claude-rig.ts';
import { providerAt } from '../rig/codex-rig.ts';
import { until } from '../rig/conversation.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { exitOf } from '../rig/sandbox.ts';
import { Terminal } from '../rig/terminal.ts';
import { expectNothingLeft, HANG, startCommand } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, isolated, onBothHosts, who } from '../support/hosts.ts';
import { liveArgs, startLive, translation } from '../support/live.ts';

const ALL_OK = { plan: 'ok', executor: 'ok', requests: 'ok', cache: 'ok', run: 'ok' };
const UNSEEN = { plan: 'unchecked', executor: 'unchecked', requests: 'ok', cache: 'unchecked', run: 'unchecked' };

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
  test("passes on the plugin's own route, with the user's executor but not their checks or kept paths", async () => {
    const preset = { executor: host.other, checks: ['exit 7'], keep_on_planner: ['**'], review: false };
    const rig = await startLive(host, { preset });
    const config = rig.readConfig('config.toml');
    const { results, details, route, models, cost_usd, printed } = await live(rig);
    expect(results).toEqual(ALL_OK);
    expect(details.run).toMatch(/^verified/);
    expect(details.executor).toContain(host.other);
    expect(route).toBe(host.route);
    expect(who(rig, rig)).toMatch(/^P+e+R$/);
    expect(rig.requests.filter(({ body }) => body.includes('exit 7') || body.includes(rig.box.project))).toEqual([]);
    const billed = (kind) => rig.requests.reduce((sum, { bill }) => sum + bill[kind], 0);
    expect(models[0].tokens.cache_read + models[1].tokens.cache_read).toBe(billed('cacheRead'));
    expect(models[0].tokens.output + models[1].tokens.output).toBe(billed('output'));
    expect(cost_usd).toBeGreaterThan(0);
    expect(cost_usd).toBeLessThan(Number(/about \$([\d.]+)/.exec(printed)[1]));
    expect(printed).not.toContain(rig.box.root);
    expect(rig.readConfig('config.toml')).toBe(config);
    expect(JSON.parse((await rig.prewalk(['report', '--json'])).stdout).runs).toEqual([]);
  });

  test('fails for a planner that does the job with no plan', async () => {
    const plan = [
      ['de', 'fr', 'es'].map(translation),
      { shell: 'node check.mjs' },
      { say: 'Done.\n\nPREWALK_COMPLETE' },
    ];
    expect((await live(await startLive(host, { plan }))).results).toEqual({ ...UNSEEN, plan: 'fail' });
  });

  test('fails for a refused request, whose words give away no key, address or path', async () => {
    const rig = await startLive(host);
    const words = `No access for ${PLANNER_KEY} at https://me:hunter2@gateway.example/v1?k=abc, see ${rig.box.project}/notes`;
    refuse(rig, Infinity, words);
    const { results, details, printed } = await live(rig);
    expect(results).toEqual({ ...UNSEEN, plan: 'ok', requests: 'fail' });
    expect(details.requests).toMatch(/refused.*No access for <secret> at <url> see <path>/);
    for (const secret of [PLANNER_KEY, 'hunter2', 'gateway.example', rig.box.root])
      expect(printed).not.toContain(secret);
  });

  test('fails for a refusal that the host got past without a word', async () => {
    const rig = await startLive(host);
    if (host === CLAUDE) {
      rig.box.env.CLAUDE_CODE_MAX_RETRIES = '2';
      rig.server.expectedMisses = ['the history was changed'];
      const words =
        'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
      refuse(rig, 1, words);
    } else {
      rig.changeConfig({
        model_providers: { scripted: { ...providerAt(rig.server.url, 'SCRIPTED_API_KEY'), stream_max_retries: 2 } },
      });
      rig.script.executor.unshift({ httpError: 503 });
    }
    const { results, details } = await live(rig);
    expect(results).toEqual({ ...ALL_OK, requests: 'fail' });
    expect(details.requests).toMatch(
      host === CLAUDE ? /^1 refused.*400.*Invalid `signature`/ : /^1 refused.*scripted 503/,
    );
  });

  test("fails for a cache that has kept only the host's own prompt", async () => {
    const rig = await startLive(host);
    rig.server.onAnswer = (request) => {
      if (!rig.script.isReview(request)) return;
      request.bill.cacheRead -= 1000;
      request.bill.cacheWrite += 1000;
    };
    expect((await live(rig)).results).toEqual({ ...ALL_OK, cache: 'fail' });
  });

  test('fails where the server has another model answer', async () => {
    const rig = await startLive(host);
    const { protocol } = rig.server;
    const model = host === CLAUDE ? 'claude-sonnet-5-5' : 'gpt-6-luna';
    const respond = (request, moves, bill) => {
      if (rig.script.isPlanner(request)) return protocol.respond(request, moves, bill);
      const { type, text } = protocol.respond({ ...request, model }, moves, bill);
      return { type, text: text.replace('"response":{', `$&"headers":{"openai-model":"${model}"},`) };
    };
    rig.server.protocol = { ...protocol, respond };
    const { results, details } = await live(rig);
    expect(results).toEqual({ ...(host === CLAUDE ? { ...UNSEEN, plan: 'ok' } : ALL_OK), executor: 'fail' });
    expect(details.executor).toBe(`${model} answered in place of ${host.cheap}`);
  });

  test('is stopped at its spending limit', async () => {
    const rig = await startLive(host, { plan: [{ read: 'check.mjs' }, HANG] });
    rig.server.extraPromptTokens = 200_000;
    const { results, details } = await live(rig);
    expect(results).toEqual({ ...UNSEEN, run: 'fail' });
    expect(details.run).toBe('stopped at its spending limit');
  });

  test('a model can write nothing outside the throw-away project', async () => {
    const rig = await startLive(host);
    const outside = [join(rig.box.project, 'stray'), join(rig.box.env.TMPDIR, 'stray')];
    rig.script.executor.unshift(...outside.map((file) => ({ shell: `touch ${file}` })));
    expect((await live(rig)).results).toEqual(ALL_OK);
    expect(outside.filter(existsSync)).toEqual([]);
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

  test('in a terminal it asks: no spends nothing, and yes runs it, beside a session that is open', async () => {
    const rig = await startLive(host);
    const { shown, requests } = await (await converse(rig)).command('pw-doctor --live');
    expect(shown).toContain(`run it in a shell: prewalk doctor --live --host ${host.name}`);
    expect(requests).toEqual([]);
    const twice = 'for try in 1 2; do node "$@"; echo "try $try: $?"; done; read end';
    const terminal = new Terminal(rig, ['-c', twice, 'sh', COMMAND_LINE, ...liveArgs(rig)], 'sh');
    await terminal.waitFor(/about \$.*\nRun it\? \[y\/N\]/);
    terminal.press('n', 'Enter');
    await terminal.waitFor(/Nothing was spent.*\ntry 1: 2\n[\s\S]*Run it\?/);
    expect(rig.requests).toEqual([]);
    terminal.press('y', 'Enter');
    const screen = await terminal.waitFor(/try 2: \d/);
    expect(screen).toMatch(/0 failures, 0 warnings, 0 not checked[\s\S]*try 2: 0/);
    expect(screen).toContain(`by the route ${host.route}`);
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
});

isolated('doctor --live', () => {
  test("on Claude Code with no plugin installed, it runs the package's own", async () => {
    const { results, versions } = await live(await startLive(CLAUDE, { marketplace: null }));
    expect(results).toEqual(ALL_OK);
    expect(versions.plugin).toContain("this package's own");
  });

  test('on Claude Code, a swap has no cache to judge', async () => {
    const { results, route } = await live(await startLive(CLAUDE, { preset: { handoff_mode: 'swap' } }));
    expect({ results, route }).toEqual({ results: { ...ALL_OK, cache: 'unchecked' }, route: 'swap' });
  });

  test('on Claude Code with no login, it says so', async () => {
    const rig = await startLive(CLAUDE);
    delete rig.box.env.ANTHROPIC_API_KEY;
    const { results, printed } = await live(rig);
    expect(Object.values(results).filter((result) => result !== 'unchecked')).toEqual(['fail']);
    expect(printed).toMatch(/log ?in|logged in|authentication/i);
  });

  test('on Codex, a missing plugin and untrusted hooks are found before anything is spent', async () => {
    const rig = await startLive(CODEX, { marketplace: null });
    const refusal = async () => {
      const { code, stderr } = await rig.prewalk(liveArgs(rig, '--yes'));
      expect({ code, requests: rig.server.requests }).toEqual({ code: 2, requests: [] });
      return stderr;
    };
    expect(await refusal()).toContain('codex plugin add prewalk@prewalk-marketplace');
    await rig.addPlugin(ROOT);
    expect(await refusal()).toContain('Trust all and continue');
  });

  test('on Codex, it follows the route spawn too', async () => {
    const { results, route } = await live(await startLive(CODEX, { preset: { handoff_mode: 'spawn' } }));
    expect({ results, route }).toEqual({ results: ALL_OK, route: 'spawn' });
  });
});
