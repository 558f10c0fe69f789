// Undo with the real hosts, which must report each call before it runs, and need not report the end of one that is cut off.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { EDIT_1, EDIT_2, EXAMPLE_FILES, firstEdit, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { converse, onBothHosts, start } from '../support/hosts.ts';

const WRECK = {
  shell: `node -e "fs.rmSync('draft.txt'); fs.writeFileSync('src/home.js', 'junk'); setTimeout(() => {}, 60000)"`,
};

onBothHosts('undo', (host) => {
  test.each(['Esc', 'a crash'])(
    "takes back an edit of an ignored file and a command that %s cut off, and leaves the user's work",
    async (way) => {
      const rig = await start(host, { plan: firstEdit() });
      const { project } = rig.box;
      const read = (path) => (existsSync(join(project, path)) ? readFileSync(join(project, path), 'utf8') : null);
      writeFiles(project, { '.git/info/exclude': 'local.json\n', 'local.json': 'mine\n' });
      const whileTheUserSaves = () => {
        writeFiles(project, { 'draft.txt': 'draft', 'notes.txt': 'notes' });
        return WRECK;
      };
      rig.script.executor = [
        { read: 'local.json' },
        [{ write: 'local.json', content: 'junk\n' }, EDIT_2],
        whileTheUserSaves,
      ];
      const chat = await converse(rig);
      await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
      await until(
        'the command',
        () => read('src/home.js') === 'junk',
        () => chat.shown.join('\n'),
      );
      expect(read('local.json')).toBe('junk\n');

      await (way === 'Esc' ? chat.pressEscape() : chat.kill());
      await expect.poll(async () => (await rig.status()).phase, { timeout: 60_000 }).toBe('incomplete');
      const shown = way === 'Esc' ? (await chat.command('pw-undo')).shown : JSON.stringify(await rig.prewalk(['undo']));
      const files = ['local.json', 'src/home.js', EDIT_2.write, EDIT_1.write, 'draft.txt', 'notes.txt'].map(read);
      expect(files, shown).toEqual(['mine\n', EXAMPLE_FILES['src/home.js'], null, EDIT_1.content, 'draft', 'notes']);
      expect(shown).toContain('Left alone, not changed by this run: notes.txt');
    },
  );
});
