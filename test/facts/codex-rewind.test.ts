// Rewinds and forks, as a user makes them in Codex's terminal UI.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sleep } from '../../shared/system/wait.ts';
import { ASKED, DONE, PACKET, TASK, TASK_1 } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { byExecutor, CODEX, expectComplete, isolated, start } from '../support/hosts.ts';
import { EDITS } from '../support/moves.ts';

async function open(script) {
  const rig = await start(CODEX, script);
  const terminal = new Terminal(rig);
  await terminal.waitFor(/ · ~\/project/);
  return { rig, terminal };
}

/** Takes back the latest prompt, and clears it from the input box. */
async function rewind(terminal) {
  await sleep(1000);
  for (const key of ['Escape', 'Escape', 'Enter']) {
    await sleep(700);
    terminal.press(key);
  }
  await terminal.waitFor(/Conversation reverted/);
  terminal.press('C-u');
}

isolated("Codex's terminal UI", () => {
  test.skipIf(!hasTmux())('a rewind to before the job abandons the run, and undo still works', async () => {
    const { rig, terminal } = await open({
      plan: [{ say: 'Hello.' }, TASK_1, { say: PACKET }, { say: 'Ok to what?' }],
    });
    await terminal.submit('Hi');
    await terminal.waitFor(/Hello\./);
    await terminal.submit(`${rig.prefix}prewalk ${TASK}`);
    await terminal.waitFor(/pw-go/);
    await rewind(terminal);
    await terminal.submit('ok');
    await terminal.waitFor(/Ok to what\?/);
    expect(byExecutor(rig, rig.requests)).toEqual([]);
    const store = join(rig.box.project, 'src/store.js');
    expect(existsSync(store)).toBe(true);
    await terminal.submit(`${rig.prefix}pw-undo`);
    const screen = await terminal.waitFor(/as they were at the start of the run/);
    expect(screen.match(/so it is abandoned/g)).toHaveLength(1);
    expect(existsSync(store)).toBe(false);
  });

  test.skipIf(!hasTmux())('a fork at the checkpoint takes the run along, and "go" hands it off there', async () => {
    const { rig, terminal } = await open({ plan: [TASK_1, { say: PACKET }], work: [EDITS, DONE, ASKED, DONE] });
    await terminal.submit(`${rig.prefix}prewalk ${TASK}`);
    await terminal.waitFor(/pw-go/);
    await terminal.submit('/fork');
    await terminal.waitFor(/Use current Git worktree/);
    await sleep(700);
    terminal.press('Enter');
    await terminal.waitFor(/Fork created/);
    await terminal.submit('go');
    await terminal.waitFor(/Fork created[\s\S]*Cost: /);
    expect(byExecutor(rig, rig.requests)[0].model).toBe(CODEX.cheapId);
    await expectComplete(rig);
  });
});
