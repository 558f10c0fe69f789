// Rewinds and branches, which only the terminal UI has.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sleep } from '../../shared/system/wait.ts';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_2, EDIT_3, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { atCheckpoint, CLAUDE, expectComplete, isolated, start } from '../support/hosts.ts';
import { BEGIN } from '../support/moves.ts';

const made = (rig) => ['store', 'page', 'routes'].filter((name) => existsSync(join(rig.box.project, `src/${name}.js`)));

async function open(rig, ...args) {
  rig.server.expectedMisses = ['the history was changed'];
  const terminal = new Terminal(rig, [...rig.permissions, ...args]);
  await terminal.waitFor(/❯/);
  return terminal;
}

/** Takes back the latest prompt, which the host then puts in the input box. */
async function rewind(terminal, choice) {
  await terminal.submit('/rewind');
  await terminal.waitFor(/\(current\)/);
  await sleep(500);
  terminal.press('Up');
  await sleep(300);
  terminal.press('Enter');
  const option = new RegExp(`(\\d)\\. ${choice}`);
  const [, number] = option.exec(await terminal.waitFor(option));
  await sleep(500);
  terminal.press(number);
  await terminal.waitFor(/─\n❯\s\S.*\n─/);
  await sleep(500);
  terminal.press('C-u');
}

async function ask(rig, terminal, words) {
  const before = rig.requests.length;
  await terminal.submit(words);
  await until(
    'a request',
    () => rig.requests.length > before,
    () => terminal.screen(),
  );
  return rig.requests[before];
}

isolated('rewinds and branches', () => {
  test.skipIf(!hasTmux())(
    "a finished automatic run goes back with the executor's files, and the instruction is sent again",
    async () => {
      const plan = [BEGIN, { say: 'Hello again.' }];
      const rig = await start(CLAUDE, { plan, work: [[EDIT_2, EDIT_3], DONE] });
      const terminal = await open(rig);
      await terminal.submit(`${rig.prefix}pw-auto on`);
      await terminal.waitFor(/prewalk: .*[Aa]uto/);
      const [instruction] = /\[prewalk\][^"\\]{40}/.exec((await ask(rig, terminal, TASK)).body);
      await terminal.waitFor(/Complete on[\s\S]*Cost: /);
      await rewind(terminal, 'Restore code and conversation');
      await terminal.waitFor(/undone the executor's[\s\S]*Put back 2 files/);
      expect(made(rig)).toEqual([]);
      const { body } = await ask(rig, terminal, 'Hello');
      expect([body.includes(instruction), body.includes(TASK)]).toEqual([true, false]);
    },
  );

  test.skipIf(!hasTmux())(
    'a waiting run follows --fork-session and then /branch, where "go" hands it off',
    async () => {
      const { rig, chat } = await atCheckpoint(CLAUDE, { work: [[EDIT_2, EDIT_3], DONE] });
      await chat.kill();
      const terminal = await open(rig, '--resume', chat.id, '--fork-session');
      await terminal.waitFor(/checkpoint is waiting[\s\S]*❯/);
      await terminal.submit('/branch');
      await terminal.waitFor(/Branched/);
      expect(rig.script.isPlanner(await ask(rig, terminal, 'go'))).toBe(false);
      await terminal.waitFor(/Complete on/);
      await expectComplete(rig);
    },
  );
});
