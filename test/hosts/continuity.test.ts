// A run outlives what the host does to its conversation: a compaction, or a restart.
import { expect, test } from 'vitest';
import { ASKED, CONVENTION, DONE, PACKET, READING, TASK, TASK_1, TASK_2, TASK_3 } from '../rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  converse,
  expectComplete,
  expectReportMatchesBill,
  onBothHosts,
  start,
} from '../support/hosts.ts';

const question = { say: 'Dark or light?' };
const giveUp = { say: 'PREWALK_INCOMPLETE: stuck' };

onBothHosts('continuity', (host) => {
  test('a run survives a compaction in each phase where the user can ask for one, under a path with spaces and non-ASCII letters', async () => {
    const rig = await start(host, {
      plan: [...READING, question, ...TASK_1, { say: PACKET }],
      work: [...TASK_2, giveUp, ...TASK_3, DONE, ASKED],
      preset: { max_rescues: 0 },
      homeName: 'mön hôme 家',
    });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    await chat.compact();
    expect((await chat.send('Light.')).requests[0].latest).toMatch(
      /You are the planner[\s\S]*The task:\nAdd a settings page/,
    );
    await chat.compact();
    expect((await rig.status()).phase).toBe('checkpoint_ready');
    const [first] = byExecutor(rig, (await chat.finish('pw-go')).requests);
    expect(first.latest).toContain(PACKET);
    await chat.compact();
    expect((await rig.status()).phase).toBe('incomplete');
    await chat.finish('pw-go');
    expect(rig.requests.filter(({ kind }) => kind === 'compaction')).toHaveLength(3);
    await expectComplete(rig);
  });

  // claude-run.test.ts has the same case for Claude Code.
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
});
