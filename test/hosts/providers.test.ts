import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { factsAbout } from '../../claude-code/src/catalog.ts';
import { SettingsFiles } from '../../claude-code/src/settings.ts';
import { answersAs } from '../../shared/models.ts';
import { checkServer } from '../../shared/providers/server-check.ts';
import { providerAt } from '../rig/codex-rig.ts';
import { CONVENTION, TASK } from '../rig/example.ts';
import { Sandbox, writeFiles } from '../rig/sandbox.ts';
import { bare, finishing, runArgs, typeResumeLine } from '../support/headless.ts';
import { byExecutor, CLAUDE, CODEX, expectComplete, isolated, onBothHosts, start } from '../support/hosts.ts';
import { emptyModel, llamaServer, serveLlama } from '../support/llama.ts';

const QWEN = 'qwen3-coder';
const run = (rig, ...args) => rig.prewalk(runArgs(rig, ...args, TASK));
const vllmWith = (id, max_model_len) => ({ '/v1/models': { data: [{ id, owned_by: 'vllm', max_model_len }] } });

/** DeepSeek's rule: nothing but calls and outputs may stand between a call and its output. */
function splitsACall({ body }) {
  let open = 0;
  for (const { type } of JSON.parse(body).input ?? []) {
    if (type === 'function_call') open++;
    else if (type === 'function_call_output') open--;
    else if (open > 0) return true;
  }
  return false;
}

const behind = (refusal, lines) =>
  lines.map((line) => (request) => refusal(request) ?? (typeof line === 'function' ? line(request) : line));

/** What the servers' bug trackers report that they refuse. */
function refusalOf({ body, effort }) {
  const { messages, input, tools, thinking } = JSON.parse(body);
  const roles = (messages ?? input).map(({ role = 'call' }) => role).join(' ');
  if (/system|developer/.test(roles.replace(/^developer /, ''))) return { httpError: 500 };
  const hasOddTool = tools.some(({ type = 'function' }) => type !== 'function');
  return hasOddTool || splitsACall({ body }) || thinking || (effort && effort !== 'none') ? { httpError: 400 } : null;
}

onBothHosts('a local server', (host) => {
  async function withLocalServer() {
    const rig = await bare(host);
    const local = await rig.secondServer();
    rig.writePreset({ executor: QWEN, executor_provider: host.name === 'claude' ? { base_url: local.url } : 'local' });
    if (host.name === 'claude') rig.changeSettings({ env: { CLAUDE_CODE_EFFORT_LEVEL: 'max' } });
    else {
      const model_providers = {
        scripted: providerAt(rig.server.url, 'SCRIPTED_API_KEY'),
        local: providerAt(local.url),
      };
      rig.changeConfig({ model_providers, model_reasoning_effort: 'ultra', developer_instructions: 'Use tabs.' });
    }
    return { rig, local };
  }

  test('is sent nothing that it refuses, and no prompt twice', async () => {
    const { rig, local } = await withLocalServer();
    local.pages = vllmWith(QWEN, 65_536);
    if (host.name === 'codex') {
      const docs = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
        const { id, method, params } = JSON.parse(line);
        const result = {
          initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'docs', version: '1' } },
          'tools/list': { tools: [{ name: 'look_up', inputSchema: { type: 'object' } }] },
        }[method];
        const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
      })`;
      const config = `[mcp_servers.docs]\ncommand = "node"\nrequired = true\nargs = ["-e", ${JSON.stringify(docs)}]`;
      writeFiles(rig.box.project, { '.codex/config.toml': config });
      const context = { hookSpecificOutput: { hookEventName: 'PostToolUse', additionalContext: 'Mind the style.' } };
      const command = `grep -q '"model":"gpt' && echo '${JSON.stringify(context)}'; exit 0`;
      writeFiles(rig.configHome, {
        'hooks.json': { hooks: { PostToolUse: [{ hooks: [{ type: 'command', command }] }] } },
      });
      await rig.trustHooks();
    }
    rig.script.executor = behind(refusalOf, rig.script.executor);
    const { code, stderr } = await run(rig);
    expect(local.requests.map(refusalOf).filter(Boolean)).toEqual([]);
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain('Warning');
    const { body } = local.requests[0];
    expect(body).toContain(CONVENTION);
    if (host.name === 'claude') expect(JSON.parse(body).max_tokens).toBe(16_384);
    else {
      expect(rig.requests[0].body).toContain('mcp__docs');
      expect(body).toContain('Mind the style.');
      const times = (words) => body.split(words).length - 1;
      const prompts = ['You are Codex', 'You are a coding agent running', '<permissions instructions>', 'Use tabs.'];
      expect(prompts.map(times)).toEqual([0, 1, 1, 1]);
    }
    await expectComplete(rig);
  });

  test('that lacks the model or is down is found before the planner is paid, and --resume --into leaves it', async () => {
    const { rig, local } = await withLocalServer();
    local.pages = vllmWith('Qwen/Qwen3-Coder', 65_536);
    expect(await run(rig)).toMatchObject({ code: 2, stderr: expect.stringMatching(/not list qwen3-coder.*Qwen\//) });
    expect(rig.requests).toEqual([]);

    local.pages = vllmWith(QWEN, 65_536);
    rig.script.executor = [{ read: 'package.json' }, ...Array(9).fill({ httpError: 404 })];
    const failed = await run(rig);
    expect(failed.code, failed.stderr).toBe(1);
    local.close();
    const paid = rig.requests.length;
    expect(await run(rig)).toMatchObject({ code: 2, stderr: expect.stringMatching(/does not answer.*Start it/) });
    expect(await typeResumeLine(rig, failed)).toMatchObject({ code: 2, stderr: expect.stringContaining('--into') });
    expect(rig.requests).toHaveLength(paid);

    rig.script.executor = finishing();
    const { code, stderr } = await typeResumeLine(rig, failed, `--into ${host.cheap}`);
    expect(code, stderr).toBe(0);
    expect(byExecutor(rig, rig.requests)[0]).toMatchObject({
      model: host.cheapId,
      body: expect.stringContaining(CONVENTION),
    });
    await expectComplete(rig);
  });
});

isolated('a cloud provider', () => {
  const executorsOf = (rig) => new Set(byExecutor(rig, rig.requests).map(({ model, effort }) => `${model} ${effort}`));

  test("Claude Code is known to send each model's own effort, and haiku's meaning on Foundry", async () => {
    const rig = await start(CLAUDE, { marketplace: null, plan: [], work: [] });
    const env = {
      CLAUDE_CODE_USE_FOUNDRY: '1',
      ANTHROPIC_FOUNDRY_API_KEY: 'dummy',
      ANTHROPIC_FOUNDRY_BASE_URL: rig.server.url,
      ANTHROPIC_DEFAULT_OPUS_MODEL: 'claude-opus-4-7',
    };
    rig.changeSettings({ env, modelOverrides: { 'claude-sonnet-4-6': 'team-sonnet' } });
    vi.stubEnv('CLAUDE_CONFIG_DIR', rig.configHome);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['haiku', 'sonnet', 'opus', 'team-sonnet']) {
      const { modelUsage } = JSON.parse(await rig.host('--model', name, '--output-format', 'json', '-p', 'Hello'));
      const { model, effort = null } = rig.requests.at(-1);
      const { resolved, defaultEffort, window } = factsAbout(name, new SettingsFiles(rig.box.project));
      expect([defaultEffort, window], name).toEqual([effort, Object.values(modelUsage)[0].contextWindow]);
      expect(name === 'team-sonnet' ? resolved === 'claude-sonnet-4-6' : answersAs(resolved, model), name).toBe(true);
    }
  });

  test("Codex on Amazon Bedrock gets the catalog's name for its executor", async () => {
    const rig = await bare(CODEX, { planner: 'openai.gpt-6.3-astra' });
    const bedrock = { base_url: `${rig.server.url}/v1` };
    rig.changeConfig({ model_provider: 'amazon-bedrock', model_providers: { 'amazon-bedrock': bedrock } });
    Object.assign(rig.box.env, {
      AWS_BEARER_TOKEN_BEDROCK: 'dummy',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    });
    const { code, stdout, stderr } = await run(rig, '--json');
    expect(code, stderr).toBe(0);
    expect([...executorsOf(rig)]).toEqual(['openai.gpt-6.1-terra low']);
    expect(JSON.parse(stdout).receipt.cost_usd).toBeGreaterThan(0);
  });
});

isolated('llama.cpp', () => {
  test('tells its models, its window and its need for a key', async ({ skip }) => {
    skip(!llamaServer(), 'llama-server is not on the PATH, and LLAMA_SERVER does not name it');
    const box = new Sandbox();
    onTestFinished(() => box.close());
    const file = join(box.project, 'tiny.gguf');
    writeFileSync(file, emptyModel());
    const ask = (url, model, headers = {}) => checkServer({ url: `${url}/v1`, headers }, [model], 32_000);
    const tooSmall = { warnings: [expect.stringMatching(/4,096 tokens.*--ctx-size/)] };

    const single = await serveLlama(box, ['--model', file, '--ctx-size', '4096', '--api-key', 'dummy']);
    expect(await ask(single, 'any-name', { authorization: 'Bearer dummy' })).toMatchObject(tooSmall);
    await expect(ask(single, 'any-name', { authorization: 'Bearer wrong' })).rejects.toThrow(/another key/);

    const router = await serveLlama(box, ['--models-dir', box.project, '--ctx-size', '4096']);
    expect(await ask(router, 'tiny')).toMatchObject(tooSmall);
    await expect(ask(router, 'tinny')).rejects.toThrow(/does not list tinny.*tiny/);
  });
});
