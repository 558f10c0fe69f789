// A run that waits while the user changes the session's model.
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { DONE, EDIT_2, EDIT_3 } from '../rig/example.ts';
import { ACCEPT } from '../rig/script.ts';
import { CHECKS } from '../support/headless.ts';
import { atCheckpoint, CLAUDE, onBothHosts } from '../support/hosts.ts';

onBothHosts('a run that waits', (host) => {
  test("keeps the model that the user picks, though a cheaper one's review does not verify the run", async () => {
    const { rig, chat } = await atCheckpoint(host, { work: [] });
    await chat.switchModel(host.other);
    expect((await chat.say('What day is it?')).requests).toMatchObject([
      { model: expect.stringContaining(host.other), agent: undefined },
    ]);
    expect(await rig.status()).toMatchObject({ phase: 'checkpoint_ready', next: `${rig.prefix}pw-go` });

    // A dev server that the executor leaves running must not hold the run up.
    const server = {
      shell: `node -e "require('http').createServer().listen(0, '127.0.0.1'); setTimeout(process.exit, 180000)"`,
      input: host === CLAUDE ? { run_in_background: true } : { yield_time_ms: 250 },
    };
    rig.script.executor.push(server, [EDIT_2, EDIT_3], CHECKS, DONE, ACCEPT);
    const { requests, shown } = await chat.finish('pw-go');
    const reviewer = requests.at(-1).model;
    expect([reviewer, shown]).toEqual([expect.stringContaining(host.other), expect.stringContaining(reviewer)]);
    expect(lastEntry(rig.configHome, null)).toMatchObject({ outcome: 'complete', evidence: 'unverified' });
    expect((await chat.send('Thanks')).requests[0].model).toContain(host.other);
  });
});
