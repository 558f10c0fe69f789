// Which hooks Codex fires and which it does not, what it does to their text, and when it has the plan tool.
import { expect, test } from 'vitest';
import { ASKED, CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, PAGE, READING, ROUTES, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ARM, holdPlanServer } from '../support/codex.ts';
import { byExecutor, CODEX, converse, expectComplete, isolated, start, who } from '../support/hosts.ts';
import { BEGIN, CHECK, EDITS, finishing, planWith } from '../support/moves.ts';

const AUTOMATIC = { 'prewalk-presets.toml': 'auto = "on"\n' };
const repeating = ({ latest }) => ({ say: latest.split('call no tool.\n\n').at(-1) });

isolated('a run on Codex', () => {
  // Codex waits for the plan server when a prompt names one of the plugin's commands, but not in automatic mode.
  test('in automatic mode explains the plan tool again after a compaction, and outlasts a late plan server', async () => {
    const rig = await start(CODEX, { plan: [{ say: 'It is a home page.' }], work: finishing() });
    writeFiles(rig.configHome, AUTOMATIC);
    const startPlanServer = holdPlanServer(rig);
    const explanations = ({ body }) => body.split('The plan tool is deferred').length - 1;
    const chat = await converse(rig);
    const question = await chat.send('What is this?');
    expect([question.shown, question.requests.map(explanations)]).toEqual(['It is a home page.', [1]]);
    await chat.compact();

    // A request's tools are fixed when it is sent, so the second script fails too.
    rig.script.planner = [BEGIN, () => startPlanServer().then(() => BEGIN), BEGIN];
    const { requests, shown } = await chat.say(TASK);
    expect(who(rig, { requests }), shown).toBe('PPP' + 'PPeeR');
    expect([explanations(requests[0]), requests[1].latest]).toEqual([1, expect.stringContaining('not a function')]);
    await expectComplete(rig);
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

  test('gives a check with && and a diff with < to the models as written, and survives a planner that will not wait', async () => {
    const check = `${PAGE} && ${ROUTES}`;
    const rig = await start(CODEX, {
      plan: [planWith(check)],
      work: [EDITS, DONE, ASKED, DONE],
    });
    rig.script.routine = (call) => ('tool' in call ? { say: 'It is on its way.' } : call);
    const { requests } = await rig.exec(ARM);
    expect(byExecutor(rig, requests).some(({ latest }) => latest.includes(`\n${check}\n`))).toBe(true);
    expect(requests.at(-1).latest).toContain("=> '<p>' + withDefaults");
    expect(requests.map(({ latest }) => latest).join()).not.toMatch(/&amp;&amp;|&lt;p&gt;|=&gt;/);
    await expectComplete(rig);
  });

  test('goes on without the plan server, from a plan in the last message', async () => {
    const rig = await start(CODEX, {
      plan: [BEGIN, { say: BEGIN[0].plan }, EDIT_1],
      work: finishing(),
    });
    const server = { mcp_servers: { prewalk: { enabled: false } } };
    rig.changeConfig({ plugins: { 'prewalk@prewalk-marketplace': { enabled: true, ...server } } });
    const { requests } = await rig.exec(ARM);
    expect(requests[1].latest).toContain('not a function');
    await expectComplete(rig);
  });

  test('gives the executor its list again when its context is compacted in mid-turn', async () => {
    const rig = await start(CODEX, { plan: [BEGIN] });
    const billing = (extraPromptTokens, move) => () => Object.assign(rig.server, { extraPromptTokens }) && move;
    rig.script.executor = [billing(990_000, EDIT_2), billing(0, EDIT_3), CHECK, DONE];
    const { requests } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    const after = requests.slice(requests.findIndex(({ kind }) => kind === 'compaction') + 1);
    expect(after.length).toBeLessThan(requests.length);
    expect(after.map(({ latest }) => latest).join()).toMatch(/You are the executor[\s\S]*Add the route/);
    await expectComplete(rig);
  });

  test("explains an executor's API error and a refused spawn, and counts an end that fires no hook", async () => {
    const rig = await start(CODEX, {
      plan: [READING[0], BEGIN],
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
    expect((await rig.status()).last_error).toMatch(/agent thread limit reached/);

    rig.disableHook('subagent_stop');
    rig.script.executor = finishing();
    const [first] = byExecutor(rig, (await rig.exec(`$prewalk:pw-retry --into ${CODEX.cheap}`, id)).requests);
    expect(first.latest).toMatch(/## Goal[\s\S]*CONVENTIONS.md[\s\S]*Add the page in src\/page.js/);
    expect(first.body).not.toContain(CONVENTION);
    await expectComplete(rig);
  });
});
