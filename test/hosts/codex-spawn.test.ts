// `codex exec`, where the executor is a subagent.
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { CONVENTION, EDIT_2, EDIT_3, firstEdit, TASK } from '../rig/example.ts';
import { CHECK_1, CHECK_2, PROVING, STOPS } from '../support/codex.ts';
import { byExecutor, CODEX, expectComplete, expectReportMatchesBill, isolated, start, who } from '../support/hosts.ts';

const ARM = `$prewalk:prewalk --fast ${TASK}`;
const FINISHING = [[EDIT_2, EDIT_3], ...PROVING];
const repeating = ({ latest }) => ({ say: latest.split('call no tool.\n\n').at(-1) });

isolated('Codex, by spawn', () => {
  test("a fork takes over at the first edit; the planner's wait cannot time out, and it rescues an item", async () => {
    const wait = { tool: 'collaboration.wait_agent', input: { timeout_ms: -1 } };
    const rig = await start(CODEX, {
      plan: [...firstEdit(), STOPS, wait, STOPS, EDIT_2, CHECK_2, { say: 'Item 2 is mended.' }],
      work: [CHECK_1, { say: 'PREWALK_INCOMPLETE: item 2 is beyond me' }, EDIT_3, ...PROVING],
    });
    const { requests } = await rig.exec(ARM);
    const [first, , afterRescue] = byExecutor(rig, requests);
    expect(first).toMatchObject({ model: CODEX.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(afterRescue.agent).not.toBe(first.agent);
    expect(who(rig, { requests }).replaceAll('e', '')).toBe(`${'P'.repeat(12)}R`);
    // Codex says so when it has to clamp the timeout that it was given.
    expect(requests.find(({ latest }) => latest.includes('"timed_out":false')).latest).not.toContain('clamped');
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('a refused spawn and a failed child are explained, and a child whose end fires no hook still counts', async () => {
    const rig = await start(CODEX, {
      plan: [...firstEdit(), STOPS],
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
      '-c',
      'agents.max_concurrent_threads_per_session=1',
      '-c',
      'features.multi_agent_v2.max_concurrent_threads_per_session=1',
    ]);
    expect(await status()).toMatch(/launch: .*agent thread limit reached/);

    const { hooks } = parse(rig.readConfig('config.toml'));
    Object.entries(hooks.state).find(([key]) => key.includes('subagent_stop'))[1].enabled = false;
    rig.changeConfig({ hooks });
    rig.script.executor = [...FINISHING];
    const [first] = byExecutor(rig, (await rig.exec(`$prewalk:pw-retry --into ${CODEX.cheap}`, id)).requests);
    expect(first.latest).toMatch(/## Goal[\s\S]*CONVENTIONS.md[\s\S]*Add the page in src\/page.js/);
    expect(first.body).not.toContain(CONVENTION);
    await expectComplete(rig);
  });

  test('a planner whose forks strip tool output hands over a packet', async () => {
    const rig = await start(CODEX, {
      planner: 'gpt-5.6-luna',
      preset: { executor: 'gpt-6-luna' },
      plan: [...firstEdit(), STOPS],
      work: [...FINISHING],
    });
    const [first] = byExecutor(rig, (await rig.exec(ARM)).requests);
    expect(first).toMatchObject({ model: 'gpt-6-luna', latest: expect.stringContaining('## Full Todo List') });
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('where hooks are untrusted or have no Node, the model is given the fix to repeat', async () => {
    const rig = await start(CODEX, { marketplace: null, plan: [] });
    await rig.addPlugin(ROOT);
    const [untrusted] = (await rig.exec(ARM)).requests;
    expect(untrusted.latest).toMatch(/hooks did not run[\s\S]*Trust all and continue/);
    expect(untrusted.latest).not.toContain('You are the planner');

    await rig.trustHooks();
    rig.loseNode();
    expect((await rig.exec(ARM)).requests[0].latest).toMatch(/Reply with exactly.*\s+prewalk needs Node.js/);
    expect(rig.readConfig('prewalk-state.json')).toBeNull();
  });
});
