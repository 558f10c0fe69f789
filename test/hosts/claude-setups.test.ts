import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { Terminal } from '../rig/terminal.ts';
import { CLAUDE, converse, expectComplete, expectOwnModel, isolated, start, who } from '../support/hosts.ts';

const NO_SUCH_PID = 2 ** 22 + 1;
const firstEdit = [{ plan: PLAN }, EDIT_1];
const rest = [EDIT_2, EDIT_3];

/** Puts a gateway between the host and the scripted model. */
function answerThrough(rig, gateway) {
  const { protocol } = rig.server;
  const { respond } = protocol;
  protocol.respond = (request, moves, bill) => gateway(request, (changed) => respond(changed, moves, bill));
}

/** What 0.5.0 stored, as this session's own. */
function storeAsBefore(rig, chat, name) {
  const folder = join(ROOT, 'test/fixtures/schema-5', name);
  const [id] = readdirSync(join(folder, 'prewalk-active'));
  const moved = (file) =>
    readFileSync(join(folder, file), 'utf8')
      .replaceAll(id, chat.id)
      .replaceAll('/sandbox', rig.box.root)
      .replace(/"host_pid":\d+/, `"host_pid":${NO_SUCH_PID}`);
  writeFiles(rig.configHome, {
    'prewalk-state.json': moved('prewalk-state.json'),
    [`prewalk-active/${chat.id}`]: moved(`prewalk-active/${id}`),
  });
}

isolated('set-ups of Claude Code', () => {
  test("behind ARNs and a gateway that renames models and cannot stream, the user's own model comes back", async () => {
    const [strong, cheap] = ['strong', 'cheap'].map(
      (id) => `arn:aws:bedrock:us-east-1:1:application-inference-profile/${id}`,
    );
    const rig = await start(CLAUDE, { planner: strong, plan: [firstEdit, firstEdit], work: [rest, DONE] });
    Object.assign(rig.box.env, { ANTHROPIC_DEFAULT_OPUS_MODEL: strong, ANTHROPIC_DEFAULT_HAIKU_MODEL: cheap });
    rig.changeSettings({ model: 'opus' });
    answerThrough(rig, (request, answer) =>
      request === rig.requests[0]
        ? { type: 'text/event-stream', text: '' }
        : answer({ ...request, model: request.model === strong ? 'big-house-model' : 'claude-haiku-4-5' }),
    );
    const chat = await converse(rig);
    const { requests } = await chat.finish(`prewalk --fast ${TASK}`);
    expect(requests.map(({ model }) => model)).toEqual([strong, strong, cheap, cheap, strong]);
    expect(JSON.parse(requests[1].body).stream).toBeFalsy();
    await expectComplete(rig);
    await chat.kill();
    await expectOwnModel(rig, await converse(rig, chat.id));
  });

  test('opusplan in plan mode names Opus as the planner, and pw-auto outlives /clear', async () => {
    const rig = await start(CLAUDE, { plan: [] });
    rig.changeSettings({ model: 'opusplan' });
    const chat = await converse(rig, undefined, ['--permission-mode', 'plan']);
    const { shown, requests } = await chat.command(`prewalk ${TASK}`);
    expect([shown, requests[0].model]).toEqual([expect.stringMatching(/Planner: \S*opus/), 'claude-opus-5-6']);
    await chat.command('pw-auto ask');
    await chat.send('/clear');
    expect((await chat.send('Hello')).requests[0].latest).toContain('Standing instruction');
  });

  test.each(['spawn', 'swap'])(
    "by %s, the user's Stop hook is the executor's to satisfy, and a lost note comes back",
    async (handoff_mode) => {
      const rig = await start(CLAUDE, { plan: [firstEdit], preset: { handoff_mode } });
      const command = 'test -f NOTES.md || { echo "Write the notes" >&2; exit 2; }';
      rig.changeSettings({ hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } });
      const chat = await converse(rig);
      const losingNote = () => rmSync(join(rig.configHome, 'prewalk-active', chat.id)) ?? EDIT_2;
      rig.script.executor = [losingNote, EDIT_3, DONE, { write: 'NOTES.md', content: 'Hi\n' }, DONE];
      const run = await chat.finish(`prewalk --fast ${TASK}`);
      expect(who(rig, run)).toBe('PeeeeeR');
      expect(run.requests[4].latest).toContain('Write the notes');
      await expectComplete(rig);
    },
  );

  test.skipIf(!hasTmux())('in the terminal, words typed over a swap and sent with Esc go by the planner', async () => {
    const rig = await start(CLAUDE, {
      plan: [firstEdit],
      work: [EDIT_2, { hang: true }],
      preset: { handoff_mode: 'swap' },
    });
    const terminal = new Terminal(rig, rig.permissions);
    await terminal.waitFor(/❯/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    await until('the executor to hang', () => rig.script.executor.length === 0);
    rig.script.planner.push({ say: 'Will do.\nPREWALK_GO' });
    rig.script.executor.push({ say: 'PREWALK_SKIPPED: 3\nPREWALK_COMPLETE' });
    await terminal.submit('leave out item 3');
    await terminal.waitFor(/queued/);
    terminal.press('Escape');
    await terminal.waitFor(/verified\.[\s\S]*Skipped: item 3/);
    expect(who(rig, rig)).toBe('PeePeR');
  });

  test('a checkpoint and a running attempt that 0.5.0 stored finish after the upgrade', async () => {
    const rig = await start(CLAUDE, { plan: [EDIT_1, { say: 'Ready.' }], work: [rest, DONE, rest, DONE] });
    const chat = await converse(rig);
    await chat.send('Start on the settings page.');
    // The records are swapped under the planner, whose thread takes in two runs before its next request.
    rig.server.expectedMisses = ['beyond the look-back'];
    storeAsBefore(rig, chat, 'claude-checkpoint-ready');
    expect(who(rig, await chat.finish('pw-go'))).toBe('ee');
    await expectComplete(rig);
    await chat.kill();

    for (const { write } of rest) rmSync(join(rig.box.project, write));
    storeAsBefore(rig, chat, 'claude-running-swap');
    const resumed = await converse(rig, chat.id);
    expect(who(rig, await resumed.finish('pw-retry'))).toBe('ee');
    await expectComplete(rig);
    await expectOwnModel(rig, resumed);
  });
});
