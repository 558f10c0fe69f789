import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { storedRuns } from '../../shared/runtime/stored-runs.ts';
import { sleep } from '../../shared/system/wait.ts';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { CHECKS } from '../support/headless.ts';
import { CLAUDE, expectComplete, isolated, onBothHosts, start, who } from '../support/hosts.ts';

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

onBothHosts('the terminal UI', (host) => {
  test.skipIf(!hasTmux())(
    "shows a run with no text that is meant for a model, and draws pw-diff's whole patch",
    async () => {
      const content = Array.from({ length: 100 }, (_, at) => `export const value${at} = '${'x'.repeat(80)}';\n`).join(
        '',
      );
      const work = [[EDIT_2, EDIT_3, { write: 'src/values.js', content }], CHECKS, DONE];
      const { rig, terminal } = await openTerminal(host, { plan: firstEdit(), work });
      await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
      const screen = await terminal.waitFor(/, verified[\s\S]*Cost: /);
      expect(screen.match(/Handing off to /g), screen).toHaveLength(1);
      expect(screen).not.toMatch(ALARMS);
      expect(who(rig, rig).replaceAll('e', '')).toBe(host === CLAUDE ? 'PPPR' : 'PPPPPR');
      await expectComplete(rig);

      await terminal.submit(`${rig.prefix}pw-diff`);
      const diff = await terminal.waitFor(/3 files changed since the handoff[\s\S]*\+export const value99 /);
      expect(diff.slice(diff.indexOf('3 files changed since')).match(/\+export const value\d+ /g)).toHaveLength(100);
    },
  );
});

isolated("Claude Code's terminal UI", () => {
  test.skipIf(!hasTmux())(
    'a run follows "clear context and implement", has the plan restated, and waits when the user declines a check',
    async () => {
      const steps =
        '1. Add src/store.js\n2. Add src/page.js\n3. Add src/routes.js\n\n## Verification\nRun `npm test`.\n';
      const planFile = ({ body }) => ({
        tool: 'Write',
        input: { file_path: /\/[^ "`]*\/plans\/[\w-]+\.md/.exec(body)[0], content: steps },
      });
      const rig = await start(CLAUDE, {
        plan: [planFile, { tool: 'ExitPlanMode', input: {} }, [{ plan: PLAN }, EDIT_1]],
        work: [[EDIT_2, EDIT_3], DONE],
      });
      rig.changeSettings({ showClearContextOnPlanAccept: true, permissions: { disableAutoMode: 'disable' } });
      const terminal = new Terminal(rig, ['--permission-mode', 'plan']);
      await terminal.waitFor(/❯/);
      await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
      await terminal.waitFor(/❯ 1. Yes, clear context/);
      await terminal.submit('');
      await terminal.waitFor(/node test\/store[\s\S]*Do you want to proceed/);
      await sleep(700);
      terminal.press('Escape');
      await until(
        'the run to wait',
        () => storedRuns(rig.configHome).some(({ run }) => run.phase === 'waiting'),
        () => terminal.screen(),
      );
      expect(rig.requests[2].latest).toMatch(/\[prewalk\][\s\S]*mcp__prewalk__plan/);
      expect(await rig.status()).toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });
    },
  );
});
