// Whole runs on Codex: the planner calls the plan tool, starts the fork, waits for it and reviews.
import { expect, test } from 'vitest';
import { CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, PAGE, PLAN, READING, ROUTES, STORE } from '../rig/example.ts';
import { ARM, countNodeStarts } from '../support/codex.ts';
import { byExecutor, CODEX, expectComplete, expectReportMatchesBill, isolated, start, who } from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';

isolated('a run on Codex', () => {
  test('under codex exec takes three planner requests after the first edit, and at most two Node starts a call', async () => {
    const rig = await start(CODEX, { plan: [READING[0], BEGIN], work: finishing() });
    const nodeStarts = countNodeStarts(rig);
    const { requests } = await rig.exec(ARM);
    expect(who(rig, { requests }).replaceAll('e', '')).toBe('PP' + 'PPR');
    const [first] = byExecutor(rig, requests);
    expect(first).toMatchObject({ model: CODEX.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(requests.at(-1).latest).toContain("=> '<p>' + withDefaults");
    // The planner reads, plans, edits, spawns and waits. The executor makes two edits and runs the check.
    // Node is not started before a read.
    expect(nodeStarts().filter((kind) => kind === 'launch' || kind === 'tool')).toHaveLength(2 * 8 - 1);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test("keeps the executor's own subagent on its model, and has the planner rescue an item", async () => {
    const helper = { task_name: 'helper', message: 'Add the route.', fork_turns: 'none', model: 'gpt-6.3-astra' };
    const rig = await start(CODEX, {
      plan: [[{ plan: PLAN }, EDIT_1], [EDIT_2, { shell: PAGE }], { say: 'Item 2 is mended.' }],
    });
    const scripts = [
      [
        { tool: 'collaboration.spawn_agent', input: helper },
        { tool: 'collaboration.wait_agent', input: { timeout_ms: 120_000 } },
        { shell: STORE },
        { say: 'PREWALK_INCOMPLETE: item 2 is beyond me' },
      ],
      [EDIT_3, { say: 'The route is in.' }],
      [{ shell: [STORE, PAGE, ROUTES].join(' && ') }, DONE],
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
});
