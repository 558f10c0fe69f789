// Runs on Codex with other models, providers and settings than the usual ones.
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { TASK } from '../rig/example.ts';
import { ARM } from '../support/codex.ts';
import {
  byExecutor,
  CODEX,
  converse,
  expectComplete,
  expectReportMatchesBill,
  isolated,
  start,
} from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';

isolated('a run on Codex', () => {
  test('hands over a packet from a planner whose forks would lose what it read', async () => {
    const rig = await start(CODEX, {
      planner: 'gpt-5.6-luna',
      preset: { executor: 'gpt-6-luna' },
      plan: [BEGIN],
      work: finishing(),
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
      plan: [...BEGIN],
      work: finishing(),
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

  test("on Amazon Bedrock uses the catalog's name for the executor", async () => {
    const rig = await start(CODEX, {
      planner: 'openai.gpt-6.3-astra',
      plan: [BEGIN],
      work: finishing(),
    });
    const bedrock = { base_url: `${rig.server.url}/v1` };
    rig.changeConfig({ model_provider: 'amazon-bedrock', model_providers: { 'amazon-bedrock': bedrock } });
    Object.assign(rig.box.env, {
      AWS_BEARER_TOKEN_BEDROCK: 'dummy',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    });
    const { requests, shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect(byExecutor(rig, requests)[0]).toMatchObject({ model: 'openai.gpt-6.1-terra', effort: 'low' });
    expect(shown).toMatch(/Cost: \$/);
    await expectComplete(rig);
  });
});
