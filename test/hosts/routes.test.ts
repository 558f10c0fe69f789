// The ways in which the executor is started from a checkpoint.
import { expect, test } from 'vitest';
import { CONVENTION, PACKET } from '../rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  CLAUDE,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  isolated,
  onBothHosts,
  who,
} from '../support/hosts.ts';

onBothHosts('the fork', (host) => {
  test("inherits what the planner read, runs at the preset's effort, and leaves the session as it was", async () => {
    const { rig, chat, armed } = await atCheckpoint(host, { preset: { executor_effort: 'high' } });
    const settings = () => rig.readConfig(host === CLAUDE ? 'settings.json' : 'config.toml');
    const before = settings();
    expect(armed.shown).toMatch(/Checkpoint[\s\S]*src\/store.js \+1 -0/);
    const status = await chat.command('pw-status');
    expect(status).toMatchObject({ requests: [], shown: expect.stringContaining(`Next: ${rig.prefix}pw-go`) });

    const { requests, shown } = await chat.finish('pw-go');
    // On Codex the planner has to start the fork and wait for it.
    expect(who(rig, { requests }).replaceAll('e', ''), shown).toBe(host === CLAUDE ? 'R' : 'PPR');
    const [first] = byExecutor(rig, requests);
    expect(first).toMatchObject({ model: host.cheapId, effort: 'high', body: expect.stringContaining(CONVENTION) });
    expect(requests.at(-1).effort).toBe(armed.requests[0].effort);
    expect(shown).toMatch(/, verified\.\nPassed: [\s\S]*Changed: src\/page.js \+2 -0[\s\S]*Cost: /);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
    expect(await chat.command('pw-report')).toMatchObject({ requests: [], shown: expect.stringMatching(/cache read/) });
    await expectOwnModel(rig, chat);
    expect(settings()).toBe(before);
    expect(rig.readConfig(`prewalk-active/${chat.id}`)).toBeNull();
  });
});

// Codex's own tests have its packet.
isolated('pw-go --packet in Claude Code', () => {
  test("starts a subagent that has the planner's packet, and not the conversation", async () => {
    const { rig, chat } = await atCheckpoint(CLAUDE);
    const [first] = byExecutor(rig, (await chat.finish('pw-go --packet')).requests);
    expect(first.body).not.toContain(CONVENTION);
    expect(first.latest).toContain(PACKET);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });
});
