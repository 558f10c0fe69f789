import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { sleep } from '../../shared/wait.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { CLAUDE, expectComplete, isolated, onBothHosts, start } from '../support/hosts.ts';

async function openTerminal(host, script) {
  if (host.name === 'claude') {
    const rig = await start(host, script);
    const terminal = new Terminal(rig, rig.permissions);
    await terminal.waitFor(/❯/);
    return { rig, terminal };
  }
  const rig = await start(host, { ...script, marketplace: null });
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

const ALARMS = /hook (error|failed)|reported a problem|PREWALK_HANDOFF_TOKEN|You are the/i;

onBothHosts('terminal UI', (host) => {
  test.skipIf(!hasTmux())('a first-edit handoff is one calm line', async () => {
    const { rig, terminal } = await openTerminal(host, { plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE, ASKED] });
    const settings = () => rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml');
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    await terminal.waitFor(/Armed/);
    const before = settings();
    const screen = await terminal.waitFor(/Complete on[\s\S]*Cost: /);
    expect(screen.match(/Handing off to .*: 3 items left\./g)).toHaveLength(1);
    expect(screen).not.toMatch(ALARMS);
    const first = rig.requests.findIndex(({ model }) => model === host.cheapId);
    expect(first).toBe(host.name === 'claude' ? 3 : 4);
    expect(rig.requests[first].body).toContain(CONVENTION);
    await expectComplete(rig);

    const made = rig.requests.length;
    await terminal.submit('Thanks');
    await until('the next request', () => rig.requests.length > made);
    expect(rig.script.isPlanner(rig.requests[made])).toBe(true);
    expect(settings()).toBe(before);
  });

  test.skipIf(!hasTmux())('pw-diff draws the patch itself', async () => {
    const content = Array.from({ length: 100 }, (_, at) => `export const value${at} = '${'x'.repeat(80)}';\n`).join('');
    const work = [[EDIT_2, EDIT_3, { write: 'src/values.js', content }], DONE, ASKED];
    const { rig, terminal } = await openTerminal(host, { plan: firstEdit(), work, preset: { review: false } });
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    await terminal.waitFor(/Complete on[\s\S]*Cost: /);
    await terminal.submit(`${rig.prefix}pw-diff`);
    const screen = await terminal.waitFor(/3 files changed since the handoff[\s\S]*\+export const value99 /);
    expect(screen.slice(screen.indexOf('3 files changed since')).match(/\+export const value\d+ /g)).toHaveLength(100);
  });
});

isolated("Claude Code's terminal UI", () => {
  test.skipIf(!hasTmux())(
    'a run follows "clear context and implement", shows its progress, and names a refused check',
    async () => {
      const steps =
        '1. Add src/store.js\n2. Add src/page.js\n3. Add src/routes.js\n\n## Verification\nRun `npm test`.\n';
      const planFile = ({ body }) => ({
        tool: 'Write',
        input: { file_path: /\/[^ "`]*\/plans\/[\w-]+\.md/.exec(body)[0], content: steps },
      });
      let wake = (_move) => {};
      const asleep = new Promise((resolve) => {
        wake = resolve;
      });
      const rig = await start(CLAUDE, {
        plan: [planFile, { tool: 'ExitPlanMode', input: {} }, EDIT_1],
        work: [EDIT_2, () => asleep, DONE],
      });
      rig.changeSettings({ showClearContextOnPlanAccept: true, permissions: { disableAutoMode: 'disable' } });
      const terminal = new Terminal(rig, ['--permission-mode', 'plan']);
      await terminal.waitFor(/❯/);
      await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
      await terminal.waitFor(/❯ 1. Yes, clear context/);
      await terminal.submit('');
      await terminal.waitFor(/executor running · claude-haiku-5-5 · 0\/3 passed · \$0\.\d+/);
      await terminal.submit('/pw-progress');
      await terminal.waitFor(/haiku is working through the plan/);
      wake(EDIT_3);
      await terminal.waitFor(/npm test[\s\S]*Do you want to proceed/);
      await sleep(700);
      terminal.press('Escape');
      expect(await terminal.waitFor(/Incomplete: /)).toMatch(/Incomplete: the check `?npm test`? was refused/);
    },
  );
});
