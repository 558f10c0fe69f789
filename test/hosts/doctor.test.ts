import { expect, test } from 'vitest';
import { doctor } from '../support/doctor.ts';
import { converse, onBothHosts, start } from '../support/hosts.ts';

onBothHosts('doctor', (host) => {
  test('a healthy set-up passes, in a session and in a shell', async () => {
    const rig = await start(host, { preset: { max_todos: 7 } });
    expect((await doctor(rig))['hooks seen']).toBe('warn: never');
    const { requests, shown } = await (await converse(rig)).command('pw-doctor');
    expect(requests).toEqual([]);
    expect(shown).toMatch(/0 failures, 0 warnings, 0 not checked/);
    expect(shown).toMatch(/from .*prewalk-presets.*: max_todos=7\n +built in: executor=/);
    const notOk = Object.entries(await doctor(rig)).filter(([, verdict]) => !verdict.startsWith('ok'));
    expect(notOk).toEqual([]);
  });
});
