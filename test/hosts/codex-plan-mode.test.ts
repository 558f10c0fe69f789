// Only the terminal UI accepts a plan, in words of its own.
import { expect, test } from 'vitest';
import { sleep } from '../../shared/system/wait.ts';
import { EDIT_1, PAGE, PLAN, ROUTES, STORE, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { ARM, finishInOneStep } from '../support/codex.ts';
import { CODEX, expectComplete, isolated, start, who } from '../support/hosts.ts';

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

isolated("Codex's Plan mode", () => {
  test.skipIf(!hasTmux()).each([
    ['an armed run follows "clear context and implement"', ARM, '2'],
    ['automatic mode has an accepted plan restated, and hands it off', TASK, '1'],
  ])('%s', async (_, prompt, choice) => {
    const rig = await start(CODEX, {
      preset: prompt === TASK ? { auto: 'on' } : undefined,
      plan: [{ say: PROPOSAL }, [{ plan: PLAN }, EDIT_1]],
      work: finishInOneStep(),
    });
    const terminal = new Terminal(rig);
    await terminal.waitFor(/ · ~\/project/);
    await terminal.submit('/plan');
    await terminal.submit(prompt);
    await terminal.waitFor(/Implement this plan\?/);
    // Codex discards keys that come the moment the question appears.
    await sleep(1000);
    terminal.press(choice);
    const screen = await terminal.waitFor(/Cost: /);
    expect(rig.requests[1].latest).toMatch(/restate/i);
    expect(screen).toMatch(/gpt-6\.1-terra \(\w+/);
    expect(screen).toContain('/subagents');
    expect(screen).toContain('Add the route in src/routes.js');
    expect(who(rig, rig).replaceAll('e', '')).toBe('PP' + 'PPR');
    await expectComplete(rig);
  });
});
