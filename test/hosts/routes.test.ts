import { expect, test } from 'vitest';
import { CONVENTION, PACKET, TASK } from '../../scripts/rig/example.ts';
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
} from '../support/hosts.ts';

onBothHosts('routes', (host) => {
  test('swap, reviewed: the executor inherits the reads, and plumbing costs no request', async () => {
    const { rig, chat, armed } = await atCheckpoint(host);
    const settings = () => rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml');
    const before = settings();
    expect(armed.shown).toMatch(/Route: swap[\s\S]*Checkpoint, verified[\s\S]*Payoff: likely.*earned back/);
    const prompts = chat.permissionsAsked.length;
    const status = await chat.command('pw-status');
    expect(status).toMatchObject({ requests: [], shown: expect.stringContaining(`Next: ${rig.prefix}pw-go`) });
    expect(chat.permissionsAsked).toHaveLength(prompts);

    const { requests, shown } = await chat.finish('pw-go');
    expect(requests.map(({ model }) => model)).toEqual(Array(5).fill(host.cheapId));
    expect(requests[0].body).toContain(CONVENTION);
    expect(requests[0].latest).toContain('You are the executor');
    expect(shown).toMatch(/Complete on .*, verified\.\nCost: \$.*Estimate for the planner alone/);
    // Only the model's own edits and checks ever ask.
    expect(chat.permissionsAsked).toEqual(
      host.name === 'claude' ? ['Write', 'Bash', 'Write', 'Bash', 'Write', 'Bash'] : [],
    );
    await expectComplete(rig);
    const report = await expectReportMatchesBill(rig);
    if (host.name === 'claude') {
      for (const { model, cost_usd } of report.models) expect(cost_usd).toBeCloseTo(chat.modelUsage[model].costUSD, 8);
    }
    expect(await chat.command('pw-report')).toMatchObject({
      requests: [],
      shown: expect.stringMatching(/cache read.*\n.*█/),
    });
    await expectOwnModel(rig, chat);
    expect(settings()).toBe(before);
    expect(rig.readConfig(`prewalk-active/${chat.id}`)).toBeNull();
  });

  test('swap, --fast: no planner request after the packet, the effort applies, and a second run starts clean', async () => {
    const rig = await start(host);
    const chat = await converse(rig);
    const { requests } = await chat.finish(`pw --fast --effort high ${TASK}`);
    expect(byPlanner(rig, requests)).toHaveLength(5);
    expect(requests[5]).toMatchObject({
      model: host.cheapId,
      effort: 'high',
      body: expect.stringContaining(CONVENTION),
    });
    expect(rig.requests.at(-1).body).not.toMatch(/Wrap up|stopped without a marker|Not complete yet/);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
    expect((await expectOwnModel(rig, chat)).effort).toBe(requests[0].effort);

    await chat.command('prewalk Something else');
    expect(await rig.status()).toMatchObject({ phase: 'planning', task: 'Something else', attempt: 0, remaining: [] });
    expect(await chat.command('pw-off')).toMatchObject({ requests: [] });
    expect(await rig.status()).toMatchObject({ phase: 'idle', last_run: { outcome: 'abandoned' } });
  });

  test('spawn: the hook pins the subagent, whatever the planner asked for', async () => {
    const { rig, chat } = await atCheckpoint(host, { preset: { handoff_mode: 'spawn', executor_effort: 'high' } });
    const wrong =
      host.name === 'claude' ? { model: 'opus', subagent_type: 'Explore' } : { model: 'gpt-6-sol', fork_turns: 'none' };
    rig.script.launch = (call) => ({ ...call, input: { ...call.input, ...wrong } });
    const { requests, shown } = await chat.finish('pw-go');
    const [first] = byExecutor(rig, requests);
    expect(first).toMatchObject({ model: host.cheapId, effort: 'high', agent: expect.any(String) });
    expect(first.body).toContain('You are the executor');
    expect(first.body.includes(CONVENTION)).toBe(host.name === 'codex');
    expect(shown).toMatch(/Complete on[\s\S]*Cost: /);
    expect(chat.permissionsAsked).not.toContain('Agent');
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('packet mode: a fresh subagent gets the packet and the file lists', async () => {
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

  test('manual-model: pw-resume goes on only after the switch', async () => {
    const { rig, chat } = await atCheckpoint(host, { preset: { handoff_mode: 'manual-model' } });
    expect(await chat.command('pw-go')).toMatchObject({
      requests: [],
      shown: expect.stringContaining(`/model ${host.cheap}`),
    });
    expect(await chat.typeNext()).toMatchObject({ requests: [], shown: expect.stringContaining('still on') });
    await chat.switchModel(host.cheap);
    const { requests, shown } = await chat.typeNext();
    expect(requests[0]).toMatchObject({ model: host.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(shown).toContain('Switch back with /model');
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test.each(['swap', 'spawn'])(
    '--review by %s: the planner gets a last turn, and the receipt counts it',
    async (handoff_mode) => {
      const rig = await start(host, { preset: { handoff_mode } });
      const chat = await converse(rig);
      const { requests, shown } = await chat.finish(`prewalk --fast --review ${TASK}`);
      const reviews = requests.filter(({ latest }) => latest.includes('one turn as reviewer'));
      expect(reviews).toEqual([requests.at(-1)]);
      expect(rig.script.isPlanner(reviews[0])).toBe(true);
      expect(shown.match(/Cost: /g)).toHaveLength(1);
      await expectComplete(rig);
      await expectReportMatchesBill(rig);
    },
  );
});
