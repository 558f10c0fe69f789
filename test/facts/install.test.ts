// What an installed plugin costs a session that does not use it.
import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TASK } from '../rig/example.ts';
import { converse, onBothHosts, start } from '../support/hosts.ts';

onBothHosts('installing', (host) => {
  // codex-set-ups.test.ts has the same case for Codex.
  test.runIf(host.name === 'claude')(
    'without node on the PATH, a command says so and other work goes on quietly',
    async () => {
      const rig = await start(host, { plan: [{ shell: 'true' }] });
      const bin = join(rig.box.root, 'bin');
      rmSync(join(bin, 'node'));
      for (const name of readdirSync('/usr/bin').filter((program) => /^(sh|bash|cat|env|git|true)$/.test(program))) {
        symlinkSync(join('/usr/bin', name), join(bin, name));
      }
      rig.box.env.PATH = bin;
      const chat = await converse(rig);
      expect(await chat.command(`prewalk ${TASK}`)).toMatchObject({
        requests: [],
        shown: expect.stringContaining('needs Node.js'),
      });
      expect((await chat.send('Run something')).shown).toBe('Noted.');
    },
  );

  test('an idle session carries no more of prewalk than the host forces', async () => {
    const rig = await start(host, { plan: [] });
    const [{ body }] = (await (await converse(rig)).send('Hello')).requests;
    expect(body.split('\\n').filter((line) => /prewalk|pw-go/i.test(line))).toEqual(
      host.name === 'claude' ? ['- prewalk:executor: Only on request. (Tools: All tools)'] : ['- mcp__prewalk'],
    );
  });
});
