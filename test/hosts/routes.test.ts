import { expect, test } from 'vitest';
import { ASKED, CONVENTION, DONE, EDIT_2, EDIT_3, firstEdit, PACKET, TASK } from '../rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  byPlanner,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  onBothHosts,
  start,
  who,
} from '../support/hosts.ts';

onBothHosts('routes', (host) => {
  const isClaude = host.name === 'claude';

  test.each(isClaude ? ['spawn', 'swap'] : ['swap'])(
    '%s, from the checkpoint: the executor inherits the reads, and plumbing costs no request',
    async (route) => {
      const { rig, chat, armed } = await atCheckpoint(
        host,
        route === host.route ? {} : { preset: { handoff_mode: route } },
      );
      expect(armed.shown).toContain(`Route: ${route}`);
      const settings = () => rig.readConfig(isClaude ? 'settings.json' : 'config.toml');
      const before = settings();
      expect(armed.shown).toMatch(/Checkpoint, verified.*\nChanged: src\/store.js \+1 -0[\s\S]*Payoff: /);
      const prompts = chat.permissionsAsked.length;
      const status = await chat.command('pw-status');
      expect(status).toMatchObject({ requests: [], shown: expect.stringContaining(`Next: ${rig.prefix}pw-go`) });
      expect(chat.permissionsAsked).toHaveLength(prompts);

      const { requests, shown } = await chat.finish('pw-go');
      // Codex has to be asked for the checks that predate the last edit.
      expect(requests.slice(0, -1).map(({ model }) => model)).toEqual(Array(isClaude ? 5 : 7).fill(host.cheapId));
      expect(who(rig, { requests })).toMatch(/^e+R$/);
      expect(requests[0].body).toContain(CONVENTION);
      expect(requests[0].latest).toContain('You are the executor');
      expect(shown).toMatch(/Complete on .*, verified\.\nPassed: .*\n.*accepted it\.\nChanged: src\/page.js \+2 -0/);
      expect(shown).toMatch(/Cost: \$.*Estimate for the planner alone/);
      await expectComplete(rig);
      const report = await expectReportMatchesBill(rig);
      for (const { model, cost_usd } of isClaude ? report.models : []) {
        expect(cost_usd).toBeCloseTo(chat.modelUsage[model].costUSD, 8);
      }
      expect(await chat.command('pw-report')).toMatchObject({
        requests: [],
        shown: expect.stringMatching(/cache read.*\n.*█/),
      });
      await expectOwnModel(rig, chat);
      expect(settings()).toBe(before);
      expect(rig.readConfig(`prewalk-active/${chat.id}`)).toBeNull();
    },
  );

  test('swap, --fast after a packet: the effort applies, the planner reviews at its own, and a second run starts clean', async () => {
    const rig = await start(host, { preset: { handoff_mode: 'swap' } });
    const chat = await converse(rig);
    const { requests, shown } = await chat.finish(`pw --fast --review --effort high ${TASK}`);
    expect(byPlanner(rig, requests)).toEqual([...requests.slice(0, 5), requests.at(-1)]);
    expect(requests[5]).toMatchObject({
      model: host.cheapId,
      effort: 'high',
      body: expect.stringContaining(CONVENTION),
    });
    expect(requests.at(-1)).toMatchObject({
      effort: requests[0].effort,
      latest: expect.stringContaining('Review its work'),
    });
    expect(shown.match(/Cost: /g)).toHaveLength(1);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);

    await chat.command('prewalk Something else');
    expect(await rig.status()).toMatchObject({ phase: 'planning', task: 'Something else', attempt: 0, remaining: [] });
    expect(await chat.command('pw-off')).toMatchObject({ requests: [] });
    expect(await rig.status()).toMatchObject({ phase: 'idle', last_run: { outcome: 'abandoned' } });
    expect((await expectOwnModel(rig, chat)).latest).toContain('instructions no longer apply');
  });

  test('spawn, at the first edit: one subagent on the pinned model, whatever the planner asks for, then a review', async () => {
    const preset = { handoff_mode: 'spawn', executor_effort: 'high' };
    const rig = await start(host, { preset, plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE, ASKED] });
    const wrong = isClaude ? { model: 'opus', subagent_type: 'Explore' } : { model: 'gpt-6-sol', fork_turns: 'none' };
    rig.script.launch = (call) => Array(4).fill({ ...call, input: { ...call.input, ...wrong } });
    const chat = await converse(rig);
    const { requests, shown } = await chat.finish(`prewalk --fast ${TASK}`);
    const [first] = byExecutor(rig, requests);
    expect(new Set(requests.flatMap(({ agent }) => agent ?? [])).size).toBe(1);
    expect(first).toMatchObject({
      model: host.cheapId,
      effort: 'high',
      body: expect.stringContaining('You are the executor'),
    });
    expect(first.body).toContain(CONVENTION);
    expect(requests.filter((request) => rig.script.isReview(request))).toHaveLength(1);
    expect(shown).toMatch(/Complete on[\s\S]*Cost: /);
    expect(chat.permissionsAsked).not.toContain('Agent');
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  // Codex's own tests hold this, with its other spawns.
  test.runIf(isClaude)("packet mode: a fresh subagent gets the planner's packet and the file lists", async () => {
    const { rig, chat } = await atCheckpoint(host);
    const [first] = byExecutor(rig, (await chat.finish('pw-go --packet')).requests);
    expect(first.body).not.toContain(CONVENTION);
    expect(first.latest).toContain(PACKET);
    expect(first.latest).toMatch(
      /task 1 changed:\n- src\/store\.js\n\nFiles that the planner read:\n- .*CONVENTIONS\.md/,
    );
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });
});
