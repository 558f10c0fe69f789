// Only the terminal UI asks to trust the hooks, and accepts a plan in words of its own.
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { sleep } from '../../shared/system/wait.ts';
import { until } from '../rig/conversation.ts';
import { DONE, PAGE, ROUTES, STORE, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { ARM } from '../support/codex.ts';
import { CODEX, expectComplete, isolated, start, who } from '../support/hosts.ts';
import { WIDE_FILE } from '../support/long-diff.ts';
import { BEGIN, CHECK, EDITS, finishing } from '../support/moves.ts';

const PROPOSAL = `<proposed_plan>
# Settings page

## Task 1: The store
Step 1: Add src/store.js
Run: \`${STORE}\`
Expected: it passes

## Task 2: The page and its route
Step 1: Add src/page.js and src/routes.js

## Test Plan
- Run \`${PAGE}\` and \`${ROUTES}\`
</proposed_plan>`;

async function trustHooks(rig, terminal) {
  const choice = /(\d)\. Trust all and continue/.exec(await terminal.waitFor(/Trust all and continue/))[1];
  // Codex discards keys that come the moment the question appears.
  const isAnswered = () => {
    const isAsking = terminal.screen().includes('Trust all and continue');
    if (isAsking) terminal.press(choice, 'Enter');
    return !isAsking;
  };
  await expect.poll(isAnswered, { interval: 2000, timeout: 60_000 }).toBe(true);
  await until('trust to be saved', () => rig.readConfig('config.toml').includes('trusted_hash'));
}

/** Types the prompt in Plan mode, takes this choice for the proposal, and returns the screen of the finished run. */
async function planAndAccept(rig, terminal, prompt, choice) {
  await terminal.waitFor(/ · ~\/project/);
  await terminal.submit('/plan');
  await terminal.submit(prompt);
  await terminal.waitFor(/Implement this plan\?/);
  await sleep(1000);
  terminal.press(choice);
  const screen = await terminal.waitFor(/, verified[\s\S]*Cost: /);
  expect(rig.requests[1].latest).toMatch(/restate/i);
  expect(who(rig, rig)).toBe('PP' + 'PPeeR');
  await expectComplete(rig);
  return screen;
}

isolated.skipIf(!hasTmux())("Codex's terminal UI", () => {
  test('trusts the hooks, hands off an accepted plan in automatic mode, and shows the run and a whole diff', async () => {
    const work = [[...EDITS, WIDE_FILE, CHECK], DONE];
    const rig = await start(CODEX, {
      marketplace: null,
      preset: { auto: 'on' },
      plan: [{ say: PROPOSAL }, BEGIN],
      work,
    });
    await rig.addPlugin(ROOT);
    const terminal = new Terminal(rig);
    await trustHooks(rig, terminal);
    const screen = await planAndAccept(rig, terminal, TASK, '1');
    expect(screen.match(/Handing off to gpt-6\.1-terra \(\w+/g), screen).toHaveLength(1);
    for (const words of ['/subagents', 'Add the route in src/routes.js']) expect(screen).toContain(words);
    expect(screen).not.toMatch(/hook (error|failed)|reported a problem|PREWALK_HANDOFF_TOKEN|You are the/i);

    await terminal.submit(`${rig.prefix}pw-diff`);
    const diff = await terminal.waitFor(/3 files changed since the handoff[\s\S]*\+export const value99 /);
    expect(diff.slice(diff.indexOf('3 files changed since')).match(/\+export const value\d+ /g)).toHaveLength(100);
  });

  test('takes an armed run along on "clear context and implement"', async () => {
    const rig = await start(CODEX, { plan: [{ say: PROPOSAL }, BEGIN], work: finishing() });
    await planAndAccept(rig, new Terminal(rig), ARM, '2');
  });
});
