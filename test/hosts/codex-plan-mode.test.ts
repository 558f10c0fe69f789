// Only the terminal UI accepts a plan, in words of its own.
import { expect, test } from 'vitest';
import { sleep } from '../../shared/wait.ts';
import { EDIT_1, EDIT_2, EDIT_3, ROUTES, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { CHECK_3, STOPS } from '../support/codex.ts';
import { CODEX, expectComplete, isolated, start, who } from '../support/hosts.ts';

const PROPOSAL = `<proposed_plan>
# Settings page

## Changes
1. Add the store in src/store.js
2. Add the page in src/page.js
3. Add the route in src/routes.js

## Test plan
- Run \`${ROUTES}\`
</proposed_plan>`;

isolated("Codex's plan mode", () => {
  test.skipIf(!hasTmux()).each([
    ['an armed run follows "clear context and implement"', `$prewalk:prewalk --fast ${TASK}`, '2'],
    ['automatic mode hands off an accepted plan', TASK, '1'],
  ])('%s', async (_, prompt, choice) => {
    const rig = await start(CODEX, {
      preset: prompt === TASK ? { auto: 'on' } : undefined,
      plan: [{ say: PROPOSAL }, EDIT_1, STOPS],
      work: [[EDIT_2, EDIT_3], CHECK_3, { say: 'PREWALK_COMPLETE' }],
    });
    const terminal = new Terminal(rig);
    await terminal.waitFor(/ · ~\/project/);
    await terminal.submit('/plan');
    await terminal.submit(prompt);
    await terminal.waitFor(/Implement this plan\?/);
    // Codex discards keys that come the moment the question appears.
    await sleep(1000);
    terminal.press(choice);
    const screen = await terminal.waitFor(/Complete on[\s\S]*Cost: /);
    expect(screen).toMatch(
      /prewalk: Handing off to gpt-6.1-terra: 3 items left\.\n\n› \[prewalk\] Go on with the plan\.\n\n/,
    );
    expect(who(rig, rig)).toBe('PPPeeeR');
    await expectComplete(rig);
  });
});
