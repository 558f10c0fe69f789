// Whole runs on Codex: the planner calls the plan tool, starts the fork, waits for it and reviews.
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import {
  ASKED,
  CONVENTION,
  DONE,
  EDIT_1,
  EDIT_2,
  EDIT_3,
  firstEdit,
  PAGE,
  PLAN,
  ROUTES,
  TASK,
} from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ARM, CHECK_1, CHECK_2, countNodeStarts, finishInOneStep, holdPlanServer, PROVING } from '../support/codex.ts';
import {
  byExecutor,
  CODEX,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  isolated,
  start,
  who,
} from '../support/hosts.ts';

const AUTOMATIC = { 'prewalk-presets.toml': 'auto = "on"\n' };
const repeating = ({ latest }) => ({ say: latest.split('call no tool.\n\n').at(-1) });

isolated('a run on Codex', () => {
  test('under codex exec takes three planner requests after the first edit, and at most two Node starts a call', async () => {
    const rig = await start(CODEX, { plan: firstEdit(), work: finishInOneStep() });
    const nodeStarts = countNodeStarts(rig);
    const { requests } = await rig.exec(ARM);
    expect(who(rig, { requests }).replaceAll('e', '')).toBe('PPP' + 'PPR');
    const [first] = byExecutor(rig, requests);
    expect(first).toMatchObject({ model: CODEX.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(requests.at(-1).latest).toContain("=> '<p>' + withDefaults");
    // The planner reads twice, plans, edits, spawns and waits. The executor makes two edits and runs three checks.
    // Node is not started before a read.
    expect(nodeStarts().filter((kind) => kind === 'launch' || kind === 'tool')).toHaveLength(2 * 11 - 2);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('in automatic mode over the app server does too, after small jobs, a compaction and a restart', async () => {
    const rig = await start(CODEX, {
      plan: [{ say: 'It is a home page.' }, { write: 'NOTES.md', content: 'Hello\n' }, { say: 'Done.' }],
      work: finishInOneStep(),
    });
    writeFiles(rig.configHome, AUTOMATIC);
    const explanations = ({ body }) => body.split('The plan tool is deferred').length - 1;
    const first = await converse(rig);
    const question = await first.send('What is this?');
    expect([question.shown, question.requests.map(explanations)]).toEqual(['It is a home page.', [1]]);
    const small = await first.send('Add a note');
    expect([small.shown, small.requests.map(explanations)]).toEqual(['Done.', [1, 1]]);
    await first.compact();
    await first.kill();

    const chat = await converse(rig, first.id);
    rig.script.planner = firstEdit();
    const { requests, shown } = await chat.say(TASK);
    expect(who(rig, { requests }).replaceAll('e', ''), shown).toBe('PPP' + 'PPR');
    expect(explanations(requests[0])).toBe(1);
    await expectComplete(rig);
    await expectOwnModel(rig, chat);
  });

  test('is not offered under /review, in Plan mode, or by a saved automatic mode under codex exec', async () => {
    const rig = await start(CODEX, { plan: [], work: [] });
    writeFiles(rig.configHome, AUTOMATIC);
    await rig.exec(TASK);
    const chat = await converse(rig);
    await chat.review();
    await chat.switchMode('plan');
    await chat.send(TASK);
    expect(rig.requests.map(({ body }) => body.includes('first edit'))).toEqual([false, false, false]);
    const go = await chat.command(`pw-go --now ${TASK}`);
    expect(go).toEqual({ requests: [], shown: expect.stringContaining('Leave it with Shift+Tab') });
    await chat.switchMode('default');
    expect((await chat.send(TASK)).requests[0].latest).toContain('first edit');
  });

  test('gives a check with && and its failure to the executor as written, and survives a planner that will not wait', async () => {
    const check = `${PAGE} && ${ROUTES}`;
    const rig = await start(CODEX, {
      plan: [[{ plan: PLAN.replace(ROUTES, check) }, EDIT_1]],
      work: [EDIT_2, DONE, ASKED, DONE, EDIT_3, DONE, ASKED, DONE],
    });
    rig.script.routine = (call) => ('tool' in call ? { say: 'It is on its way.' } : call);
    const { requests } = await rig.exec(ARM);
    expect(byExecutor(rig, requests).some(({ latest }) => latest.includes(`\n${check}\n`))).toBe(true);
    expect(requests.at(-1).latest).toContain("=> '<p>' + withDefaults");
    expect(requests.map(({ latest }) => latest).join()).not.toMatch(/&amp;&amp;|&lt;p&gt;|=&gt;/);
    await expectComplete(rig);
  });

  // Codex waits for the server when a prompt names one of the plugin's commands, but not in automatic mode.
  test('takes the same script again when the plan server starts late', async () => {
    const rig = await start(CODEX, { work: finishInOneStep() });
    writeFiles(rig.configHome, AUTOMATIC);
    const startPlanServer = holdPlanServer(rig);
    const planAndEdit = [{ plan: PLAN }, EDIT_1];
    // A request's tools are fixed when it is sent, so the second script fails too.
    rig.script.planner = [planAndEdit, () => startPlanServer().then(() => planAndEdit), planAndEdit];
    const { requests } = await (await converse(rig)).say(TASK);
    expect(requests[1].latest).toContain('not a function');
    await expectComplete(rig);
  });

  test('goes on without the plan server, from a plan in the last message', async () => {
    const rig = await start(CODEX, {
      plan: [[{ plan: PLAN }, EDIT_1], { say: PLAN }, EDIT_1],
      work: finishInOneStep(),
    });
    const server = { mcp_servers: { prewalk: { enabled: false } } };
    rig.changeConfig({ plugins: { 'prewalk@prewalk-marketplace': { enabled: true, ...server } } });
    const { requests } = await rig.exec(ARM);
    expect(requests[1].latest).toContain('not a function');
    await expectComplete(rig);
  });

  test("keeps the executor's own subagent on its model, and has the planner rescue an item", async () => {
    const helper = { task_name: 'helper', message: 'Add the route.', fork_turns: 'none', model: 'gpt-6.3-astra' };
    const rig = await start(CODEX, { plan: [...firstEdit(), EDIT_2, CHECK_2, { say: 'Item 2 is mended.' }] });
    const scripts = [
      [
        { tool: 'collaboration.spawn_agent', input: helper },
        { tool: 'collaboration.wait_agent', input: { timeout_ms: 120_000 } },
        CHECK_1,
        { say: 'PREWALK_INCOMPLETE: item 2 is beyond me' },
      ],
      [EDIT_3, { say: 'The route is in.' }],
      [...PROVING],
    ];
    const agents = [];
    const lineOfThread = ({ agent }) => {
      if (!agents.includes(agent)) agents.push(agent);
      return scripts[agents.indexOf(agent)].shift();
    };
    rig.script.executor = scripts.flat().map(() => lineOfThread);
    const { requests } = await rig.exec(ARM);
    expect(agents).toHaveLength(3);
    expect(new Set(byExecutor(rig, requests).map(({ model }) => model))).toEqual(new Set([CODEX.cheapId]));
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test("explains an executor's API error and a refused spawn, and counts an end that fires no hook", async () => {
    const rig = await start(CODEX, {
      plan: firstEdit(),
      work: [{ httpError: 404 }],
      preset: { executor_context: 'packet' },
    });
    const { id } = await rig.exec(ARM);
    const status = async () => {
      rig.script.planner.push(repeating);
      return (await rig.exec('$prewalk:pw-status', id)).shown;
    };
    expect(await status()).toMatch(/prewalk: incomplete[\s\S]*scripted 404[\s\S]*Next: \$prewalk:pw-go/);

    await rig.exec('$prewalk:pw-retry --into gpt-6-luna', id, [
      ...['-c', 'agents.max_concurrent_threads_per_session=1'],
      ...['-c', 'features.multi_agent_v2.max_concurrent_threads_per_session=1'],
    ]);
    expect(await status()).toMatch(/agent thread limit reached/);

    rig.disableHook('subagent_stop');
    rig.script.executor = finishInOneStep();
    const [first] = byExecutor(rig, (await rig.exec(`$prewalk:pw-retry --into ${CODEX.cheap}`, id)).requests);
    expect(first.latest).toMatch(/## Goal[\s\S]*CONVENTIONS.md[\s\S]*Add the page in src\/page.js/);
    expect(first.body).not.toContain(CONVENTION);
    await expectComplete(rig);
  });

  test('hands over a packet from a planner whose forks would lose what it read', async () => {
    const rig = await start(CODEX, {
      planner: 'gpt-5.6-luna',
      preset: { executor: 'gpt-6-luna' },
      plan: firstEdit(),
      work: finishInOneStep(),
    });
    const [first] = byExecutor(rig, (await rig.exec(ARM)).requests);
    expect(first).toMatchObject({ model: 'gpt-6-luna', latest: expect.stringContaining('## Full Todo List') });
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test("is planned and reviewed by another vendor's model, which calls its tools directly", async () => {
    const rig = await start(CODEX, {
      planner: 'qwen3-coder',
      preset: { executor: 'gpt-6-luna' },
      plan: [{ plan: PLAN }, EDIT_1],
      work: finishInOneStep(),
    });
    const { requests } = await rig.exec(ARM);
    const { input } = JSON.parse(requests.at(-1).body);
    const afterCalls = input.filter((_, at) => input[at - 1]?.type === 'function_call').map(({ type }) => type);
    expect(new Set(afterCalls)).toEqual(new Set(['function_call_output']));
    await expectComplete(rig);
  });

  test('is not armed where hooks are untrusted or have no Node, and the model is given the fix', async () => {
    const rig = await start(CODEX, { marketplace: null, plan: [] });
    await rig.addPlugin(ROOT);
    const [untrusted] = (await rig.exec(ARM)).requests;
    expect(untrusted.latest).toMatch(/hooks did not run[\s\S]*Trust all and continue/);
    expect(untrusted.latest).not.toContain('The plan tool is deferred');

    await rig.trustHooks();
    rig.loseNode();
    expect((await rig.exec(ARM)).requests[0].latest).toMatch(/Reply with exactly.*\s+prewalk needs Node.js/);
    expect(rig.readConfig('prewalk-state.json')).toBeNull();
  });

  test('checks the executor and its effort against the catalog', async () => {
    const rig = await start(CODEX, { plan: [] });
    rig.useBuiltInProvider();
    const chat = await converse(rig);
    const arm = async (flags) => (await chat.command(`prewalk ${flags} x`)).shown;
    expect(await arm('--into gpt-6-lunna')).toMatch(/No run was started.*nearest are gpt-6-luna/);
    expect(await arm('--into gpt-6-luna --effort ultra')).toMatch(/No run was started.*low, medium, high/);
    expect(await arm('--into gpt-5.5')).toMatch(/Codex compacts the history/);
  });

  test("on Amazon Bedrock stops at its checkpoint, and goes on with the catalog's name for the executor", async () => {
    const rig = await start(CODEX, {
      planner: 'openai.gpt-6.3-astra',
      plan: [[{ plan: PLAN }, EDIT_1, CHECK_1], { say: 'Task 1 is done.' }],
      work: finishInOneStep(),
    });
    const bedrock = { base_url: `${rig.server.url}/v1` };
    rig.changeConfig({ model_provider: 'amazon-bedrock', model_providers: { 'amazon-bedrock': bedrock } });
    Object.assign(rig.box.env, {
      AWS_BEARER_TOKEN_BEDROCK: 'dummy',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    });
    const chat = await converse(rig);
    expect(byExecutor(rig, (await chat.command(`prewalk ${TASK}`)).requests)).toEqual([]);
    const { requests, shown } = await chat.say('Looks good!');
    expect(byExecutor(rig, requests)[0].model).toBe('openai.gpt-6.1-terra');
    expect(shown).toMatch(/Cost: \$/);
    await expectComplete(rig);
  });
});
