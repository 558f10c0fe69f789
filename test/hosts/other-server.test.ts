import { expect, test } from 'vitest';
import { PLANNER_KEY } from '../rig/claude-rig.ts';
import { CONVENTION, DONE, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { runArgs } from '../support/headless.ts';
import { byExecutor, CLAUDE, expectComplete, expectReportMatchesBill, onBothHosts } from '../support/hosts.ts';
import { LOCAL_KEY, LOGIN, PLANNERS_THOUGHT, QWEN, vllmWith, withLocalServer } from '../support/local-server.ts';
import { CHECK, EDITS } from '../support/moves.ts';

const run = (rig, ...args) => rig.prewalk(runArgs(rig, ...args, TASK));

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
  test("gets the planner's reads, but none of its secrets and nothing that it refuses, and its work is reviewed", async () => {
    const { rig, local } = await withLocalServer(host);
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
    const [spying, rework] = [{ shell: 'node -p process.env' }, { write: 'src/theme.js', content: 'export {};\n' }];
    const reworking = host === CLAUDE ? [] : [rework, CHECK, DONE];
    rig.script.executor = behind(refusalOf, [[spying, ...EDITS], CHECK, DONE, ...reworking]);
    if (host !== CLAUDE) rig.script.reviews = [{ say: 'PREWALK_REWORK: add the file src/theme.js' }];
    const { code, stdout, stderr } = await run(rig, '--json');
    expect(local.requests.map(refusalOf).filter(Boolean)).toEqual([]);
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain('Warning');
    expect(JSON.parse(stdout)).toMatchObject({ route: 'swap', review: 'accepted', reworks: Number(host !== CLAUDE) });
    expect([byExecutor(rig, rig.requests), rig.requests.at(-1).body.includes(PLANNERS_THOUGHT)]).toEqual([[], true]);
    for (const { body, headers } of local.requests) {
      for (const secret of [PLANNER_KEY, LOGIN, PLANNERS_THOUGHT, 'You are the planner'])
        expect(`${JSON.stringify(headers)}${body}`).not.toContain(secret);
      expect(headers.authorization).toBe(`Bearer ${LOCAL_KEY}`);
    }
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
    await expectReportMatchesBill(rig, [...rig.requests, ...local.requests]);
  });
});
