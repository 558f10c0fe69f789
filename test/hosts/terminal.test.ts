import { expect, test } from 'vitest';
import { until } from '../../scripts/rig/conversation.ts';
import { CONVENTION, TASK } from '../../scripts/rig/example.ts';
import { hasTmux } from '../../scripts/rig/isolation.ts';
import { Terminal } from '../../scripts/rig/terminal.ts';
import { ROOT } from '../../scripts/root.ts';
import { expectComplete, onBothHosts, start } from '../support/hosts.ts';

async function openTerminal(host) {
  if (host.name === 'claude') {
    const rig = await start(host);
    const terminal = new Terminal(rig, rig.permissions);
    await terminal.waitFor(/❯/);
    return { rig, terminal };
  }
  const rig = await start(host, { marketplace: null });
  await rig.addPlugin(ROOT);
  const terminal = new Terminal(rig);
  const choice = /(\d)\. Trust all and continue/.exec(await terminal.waitFor(/Trust all and continue/))[1];
  // Codex discards keys that come the moment the question appears.
  const isAnswered = () => {
    const isAsking = terminal.screen().includes('Trust all and continue');
    if (isAsking) terminal.press(choice, 'Enter');
    return !isAsking;
  };
  await expect.poll(isAnswered, { interval: 4000, timeout: 60_000 }).toBe(true);
  await terminal.waitFor(/ · ~\/project/);
  await until('trust to be saved', () => rig.readConfig('config.toml').includes('trusted_hash'));
  return { rig, terminal };
}

onBothHosts('terminal UI', (host) => {
  test.skipIf(!hasTmux()).each(['reviewed', '--fast'])('%s', async (mode) => {
    const { rig, terminal } = await openTerminal(host);
    await terminal.submit(`${rig.prefix}prewalk ${mode === '--fast' ? mode : ''} ${TASK}`);
    await terminal.waitFor(/Checkpoint, verified/);
    const settings = rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml');
    if (mode === 'reviewed') {
      if (host.name === 'claude') await terminal.waitFor(/prewalk: checkpoint ready · next: \/prewalk:pw-go/);
      await terminal.submit('ok');
      await terminal.waitFor(/The checkpoint is waiting for you/);
      await terminal.submit(`${rig.prefix}pw-status`);
      await terminal.waitFor(/Evidence: +verified/);
      await terminal.submit(`${rig.prefix}pw-go`);
    }
    const screen = await terminal.waitFor(/Complete on[\s\S]*Cost: /);
    expect(screen).not.toMatch(/hook (error|failed)|reported a problem|blocked by hook/i);
    expect(rig.requests.slice(5).map(({ model }) => model)).toEqual(Array(5).fill(host.cheapId));
    expect(rig.requests[5].body).toContain(CONVENTION);
    await expectComplete(rig);

    await terminal.submit('Thanks');
    await until('the next request', () => rig.requests.length === 11);
    expect(rig.script.isPlanner(rig.requests[10])).toBe(true);
    expect(rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml')).toBe(settings);
  });
});
