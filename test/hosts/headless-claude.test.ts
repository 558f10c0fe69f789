// `prewalk run` under the rules of Anthropic's API, which the scripted server enforces.
import { expect, test } from 'vitest';
import { PLAN_TOOL_NAME } from '../../shared/plan/tool.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, READING, STORE, TASK, TASK_2 } from '../rig/example.ts';
import { bare, CHECKS, runArgs, thenPlanner, throughShell } from '../support/headless.ts';
import { byExecutor, byPlanner, CLAUDE, expectComplete, isolated, who } from '../support/hosts.ts';

const planTool = ({ body }) => JSON.parse(body).tools.find(({ name }) => name === PLAN_TOOL_NAME);
const resultsIn = ({ body }) =>
  JSON.parse(body)
    .messages.flatMap(({ content }) => content)
    .filter(({ type }) => type === 'tool_result');

isolated('the plan tool in prewalk run', () => {
  test.each([
    ['after the plan', [{ plan: PLAN }, EDIT_1]],
    ['before the plan', [EDIT_1, { plan: PLAN }]],
  ])('hands off at a first edit that comes %s', async (_order, answer) => {
    const rig = await bare(CLAUDE, { plan: [answer] });
    rig.box.env.ENABLE_TOOL_SEARCH = 'true';
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect(code, stderr).toBe(0);
    expect(who(rig, rig)).toBe('PeeeR');
    expect(planTool(rig.requests[0])).not.toHaveProperty('defer_loading');
    expect(stderr).toContain(`  Plan:\n    1. Add the store in src/store.js - verify: \`${STORE}\`\n    2. `);
    expect(rig.requests[1].body).not.toContain('before any other edit');
    await expectComplete(rig);
  });

  test.each([
    '--permission-mode default',
    '--permission-mode dontAsk --strict-mcp-config',
    '--permission-mode auto',
    '--permission-mode plan',
    '--bare',
  ])('needs no permission, and says what to mend, with %s', async (flags) => {
    const faulty = { tool: PLAN_TOOL_NAME, input: { items: [{ text: 'Add the store', verify: STORE }] } };
    const rig = await bare(CLAUDE, { plan: [faulty, { plan: PLAN }, { say: 'PREWALK_QUESTION: Which theme?' }] });
    const args = ['run', '--host', 'claude', '--bin', rig.program, '--json', TASK, '--', ...flags.split(' ')];
    const { stdout, stderr } = await rig.prewalk(args);
    const [refused, recorded] = resultsIn(rig.requests[2]);
    expect(refused, stderr).toMatchObject({ is_error: true, content: expect.stringContaining('Item 1 has "verify"') });
    expect(JSON.stringify(recorded.content)).toContain('The plan is recorded.');
    expect(JSON.parse(stdout).items).toHaveLength(3);
  });

  test("gives way to a plan in a turn's last message where a rule removes it", async () => {
    const rig = await bare(CLAUDE, { plan: [READING, { say: `${PLAN}\nPREWALK_GO` }, throughShell(EDIT_1)] });
    rig.changeSettings({ permissions: { deny: ['mcp__prewalk'] } });
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect(code, stderr).toBe(0);
    expect(planTool(rig.requests[0])).toBeUndefined();
    expect(rig.requests[1].latest).toContain('end your turn with the plan');
    expect(who(rig, rig)).toBe('PPPeeeR');
    await expectComplete(rig);
  });
});

isolated("the planner's history in prewalk run", () => {
  test.each([
    ['opus', 'haiku'],
    ['fable', 'opus'],
  ])('is unchanged when %s returns to rescue %s, and the review stays out of it', async (planner, executor) => {
    const rig = await bare(CLAUDE, {
      planner,
      plan: [
        [...READING, { searchWeb: 'settings pages' }],
        [{ plan: PLAN }, EDIT_1],
      ],
      preset: { executor, allow_web_search: false },
    });
    rig.server.expectedMisses = ['beyond the look-back'];
    const stuck = { say: 'PREWALK_INCOMPLETE: item 2 is beyond me' };
    const returning = [EDIT_2, TASK_2[1], { say: 'Mended.' }];
    rig.script.executor = [thenPlanner(rig, stuck, returning), EDIT_3, CHECKS, DONE];
    const { code, stdout, stderr } = await rig.prewalk(runArgs(rig, '--rescues', '1', TASK));
    expect([code, stdout], stderr).toEqual([0, `${DONE.say}\n`]);
    expect(stderr).toMatch(/\[rescuer\].*\[reviewer\]/s);
    expect(stderr).not.toContain('Allow tools');
    expect(resultsIn(rig.requests[1]).find(({ is_error }) => is_error).content).toMatch(/\[prewalk\].*search/i);
    expect(who(rig, rig)).toBe('PPePPPeeeR');
    expect(JSON.parse(rig.requests.at(-1).body).messages.map(({ role }) => role)).not.toContain('assistant');
    const frames = byPlanner(rig, rig.requests.slice(0, -1)).map(({ body }) => JSON.stringify(JSON.parse(body).tools));
    expect([frames.length, new Set(frames).size]).toEqual([5, 1]);
    expect(byExecutor(rig, rig.requests)[0].model).toContain(executor);
    expect(rig.server.faults).toEqual([]);
    await expectComplete(rig);
  });

  test('is compacted by the planner for an executor whose window is too small', async () => {
    const rig = await bare(CLAUDE, { preset: { executor: 'claude-haiku-4-5' } });
    const large = () => {
      rig.server.extraPromptTokens = 300_000;
      return [{ plan: PLAN }, EDIT_1];
    };
    rig.script.planner = [READING, large];
    rig.server.onAnswer = ({ kind }) => {
      if (kind === 'compaction') rig.server.extraPromptTokens = 0;
    };
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect(code, stderr).toBe(0);
    expect(rig.requests[2]).toMatchObject({ kind: 'compaction', model: rig.requests[0].model });
    expect(rig.requests[3]).toMatchObject({
      model: 'claude-haiku-4-5',
      body: expect.stringContaining('Add the route'),
    });
    expect(rig.server.faults).toEqual([]);
    await expectComplete(rig);
  });
});
