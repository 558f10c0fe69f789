import { expect, test } from 'vitest';
import { ASKED, CONVENTION, DONE, PACKET, planning, READING, TASK, TASK_1, TASK_2, TASK_3 } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import {
  atCheckpoint,
  converse,
  expectComplete,
  expectReportMatchesBill,
  onBothHosts,
  start,
} from '../support/hosts.ts';
import { pythonRecord } from '../support/python.ts';

const question = { say: 'Dark or light?' };
const giveUp = { say: 'PREWALK_INCOMPLETE: stuck' };

onBothHosts('continuity', (host) => {
  test('a run survives a compaction in each phase where the user can ask for one', async () => {
    const rig = await start(host, {
      plan: [...READING, question, ...TASK_1, { say: PACKET }],
      work: [...TASK_2, giveUp, ...TASK_3, DONE, ASKED],
      preset: { max_rescues: 0 },
    });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    await chat.compact();
    expect((await chat.send('Light.')).requests[0].latest).toMatch(
      /You are the planner[\s\S]*The task:\nAdd a settings page/,
    );
    await chat.compact();
    expect((await rig.status()).phase).toBe('checkpoint_ready');
    expect((await chat.finish('pw-go')).requests[0].latest).toContain(PACKET);
    await chat.compact();
    expect((await rig.status()).phase).toBe('incomplete');
    await chat.typeNext();
    expect(rig.requests.filter(({ kind }) => kind === 'compaction')).toHaveLength(3);
    await expectComplete(rig);
  });

  // Claude Code's own tests hold this, with the executor's window.
  test.runIf(host.name === 'codex')(
    'an executor whose context is compacted in mid-turn gets its list back',
    async () => {
      const { rig, chat } = await atCheckpoint(host);
      const billing = (tokens, move) => () => {
        rig.server.extraPromptTokens = tokens;
        return move;
      };
      rig.script.executor = [TASK_2[0], billing(990_000, TASK_2[1]), billing(0, TASK_3[0]), TASK_3[1], DONE, ASKED];
      const { requests } = await chat.finish('pw-go');
      const after = requests.slice(requests.findIndex(({ kind }) => kind === 'compaction') + 1);
      expect(after.length).toBeLessThan(requests.length);
      expect(after.map(({ latest }) => latest).join()).toMatch(
        /You are the executor[\s\S]*Add the page[^\n]*has passed/,
      );
      await expectComplete(rig);
    },
  );

  test('by manual-model, a run survives a restart in each waiting phase, and pw-resume goes on only after the switch', async () => {
    const plan = [...READING, question, ...TASK_1, { say: PACKET }];
    const rig = await start(host, {
      plan,
      work: [...TASK_2, giveUp, ...TASK_3, DONE, ASKED],
      preset: { handoff_mode: 'manual-model' },
    });
    let chat = await converse(rig);
    const restartAfter = async (exchange, phase) => {
      const outcome = await exchange;
      await chat.kill();
      chat = await converse(rig, chat.id);
      expect((await chat.command('pw-status')).shown).toContain(`${phase}.`);
      return outcome;
    };
    await restartAfter(chat.command(`prewalk ${TASK}`), 'planning');
    await restartAfter(chat.send('Light.'), 'checkpoint_ready');
    expect(await restartAfter(chat.command('pw-go'), 'handoff_requested')).toMatchObject({
      requests: [],
      shown: expect.stringContaining(`/model ${host.cheap}`),
    });
    expect(await chat.typeNext()).toMatchObject({ requests: [], shown: expect.stringContaining('still on') });
    await chat.switchModel(host.cheap);
    const { requests } = await restartAfter(chat.typeNext(), 'incomplete');
    expect(requests[0]).toMatchObject({ model: host.cheapId, body: expect.stringContaining(CONVENTION) });
    await chat.switchModel(host.cheap);
    expect((await chat.command('pw-resume')).shown).toContain('Switch back with /model');
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
  });

  test('two sessions in one project, under a path with spaces and non-ASCII letters, keep their own runs', async () => {
    const plan = [{ shell: 'cd src' }, { shell: 'cd .. 2>/dev/null; true' }, ...planning(), question];
    const { rig, chat } = await atCheckpoint(host, {
      homeName: 'mön hôme 家',
      plan: host.name === 'claude' ? plan : plan.slice(2),
    });
    const other = await converse(rig);
    expect((await other.command('pw-go')).shown).toContain('No run is active');
    await other.command('prewalk Another job');
    await chat.finish('pw-go');
    expect(await rig.status(chat.id)).toMatchObject({
      phase: 'idle',
      last_run: { outcome: 'complete', evidence: 'verified' },
    });
    expect(await rig.status(other.id)).toMatchObject({ phase: 'planning', task: 'Another job', last_run: null });
  });

  // The rest depends on the store alone, so each runs on one host.
  test.runIf(host.name === 'claude')(
    "the Python plugin's checkpoint hands off as unverified, past its leftover lock file",
    async () => {
      const rig = await start(host, { plan: [...TASK_1, { say: 'Ready.' }] });
      const chat = await converse(rig);
      await chat.send('Start on the settings page.');
      const record = pythonRecord(rig.box.project, {
        root_session_id: chat.id,
        host: host.name,
        executor_model: host.cheap,
      });
      writeFiles(rig.configHome, { 'prewalk-state.json': { [chat.id]: record }, 'prewalk-state.json.lock': '' });
      const { requests } = await chat.finish('pw-go');
      expect(requests[0]).toMatchObject({ model: host.cheapId, latest: expect.stringContaining(record.packet) });
      await expectComplete(rig, 'unverified');
    },
  );

  test.runIf(host.name === 'codex')(
    'a broken presets file stops only the prewalk command, and a cut state file loses no whole run',
    async () => {
      const { rig, chat } = await atCheckpoint(host);
      rig.writePreset({ executer: host.cheap });
      const other = await converse(rig);
      expect(await other.command('prewalk x')).toMatchObject({
        requests: [],
        shown: expect.stringMatching(/prewalk-presets.*line \d.*"executor"/),
      });
      writeFiles(rig.configHome, {
        'prewalk-state.json': `${rig.readConfig('prewalk-state.json').slice(0, -3)},\n"x": {"sch`,
      });
      expect((await chat.command('pw-status')).shown).toMatch(
        /kept as .*\.corrupt; 1 run could be recovered[\s\S]*checkpoint_ready/,
      );
    },
  );
});
