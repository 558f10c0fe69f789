// What a user does while the executor works: typing, pasting, Esc and a No.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_2, EDIT_3, TASK } from '../rig/example.ts';
import { CLAUDE, converse, expectComplete, isolated, start, untilExecutorHangs, who } from '../support/hosts.ts';
import { BEGIN } from '../support/moves.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const exists = (rig, file) => existsSync(join(rig.box.project, file));

isolated('talking to a run in Claude Code', () => {
  test('a question with an image goes to the planner while the executor works, and the work goes on', async () => {
    const plan = [BEGIN, { say: 'It is green.\n\nPREWALK_GO' }];
    const rig = await start(CLAUDE, { plan, work: [EDIT_2, { hang: true }] });
    const chat = await converse(rig);
    await untilExecutorHangs(rig, chat, `prewalk --fast ${TASK}`);
    rig.script.executor.push(EDIT_3, DONE);
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } };
    const { requests } = await chat.send([{ type: 'text', text: 'What colour is this?' }, image]);
    expect(who(rig, { requests })).toBe('PeeR');
    expect(requests[0].latest).toMatch(/What colour is this\?[\s\S]*image\/png|image\/png[\s\S]*What colour is this\?/);
    expect(chat.said).toContain('It is green.');
    await expectComplete(rig);
  });

  test("Esc ends the executor's command, and a declined prompt stops the executor too", async () => {
    const slow = {
      shell: `node -e "fs.writeFileSync('begun', ''); setTimeout(() => fs.writeFileSync('late', ''), 4000)"`,
    };
    const rig = await start(CLAUDE, { plan: [BEGIN], work: [slow, [EDIT_2, EDIT_3], EDIT_3] });
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until('the command to begin', () => exists(rig, 'begun'));
    const begunAt = Date.now();
    expect((await chat.pressEscape()).requests).toEqual([]);
    expect((await rig.status()).phase).toBe('incomplete');

    chat.declines = (_, { file_path }) => file_path?.endsWith('page.js');
    expect(who(rig, await chat.finish('pw-go'))).toBe('e');
    await until("the command's time to pass", () => Date.now() > begunAt + 5000);
    expect(['late', 'src/page.js', 'src/routes.js'].filter((file) => exists(rig, file))).toEqual([]);
    expect((await rig.status()).phase).toBe('incomplete');
  });
});
