// Sessions on Codex's daemon, where a handoff swaps the thread's model.
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import {
  CONVENTION,
  DONE,
  EDIT_1,
  EDIT_2,
  EDIT_3,
  firstEdit,
  PLAN,
  READING,
  ROUTES,
  STORE,
  TASK,
} from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { CHECK_1, CHECK_2, countNodeStarts, faultyDaemon, PROVING, STOPS, throughShell } from '../support/codex.ts';
import {
  atCheckpoint,
  CODEX,
  converse,
  expectComplete,
  expectOwnModel,
  isolated,
  start,
  who,
} from '../support/hosts.ts';

isolated('Codex, by swap', () => {
  test('an unruly planner is handed off at its stop, rescues and reviews, at one Node start a tool call', async () => {
    const rig = await start(CODEX, {
      plan: [
        [{ plan: PLAN }, READING[0]],
        READING[1],
        throughShell(EDIT_1),
        { shell: `${STORE} | tail -3` },
        STOPS,
        ...[EDIT_2, CHECK_2, { say: 'Item 2 is mended.' }],
      ],
      work: [
        CHECK_1,
        { say: 'PREWALK_INCOMPLETE: item 2 is beyond me' },
        EDIT_3,
        { shell: `${ROUTES} | tail` },
        DONE,
        ...PROVING,
      ],
    });
    const nodeStarts = countNodeStarts(rig);
    const chat = await converse(rig);
    const { requests, shown } = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, { requests }), shown).toBe('PPPPPeePPPeeeeeR');
    expect(requests.map(({ latest }) => latest.includes('end your turn now')).slice(1, 5)).toEqual([
      false,
      false,
      true,
      false,
    ]);
    expect(requests[5].body).toContain(CONVENTION);
    expect(requests[5].body).not.toContain('PREWALK_HANDOFF_TOKEN');
    expect(shown).toMatch(
      /Handing off to gpt-6.1-terra: 3 items left[\s\S]*takes over item 2[\s\S]*reviews[\s\S]*verified/,
    );
    expect(nodeStarts().filter((kind) => kind !== 'prompt' && kind !== 'run')).toEqual(Array(12).fill('tool'));
    await expectComplete(rig);
    await expectOwnModel(rig, chat);
  });

  test("the user's words steer a run: at the checkpoint, after a question, after Esc and in mid-turn", async () => {
    const { rig, chat } = await atCheckpoint(CODEX, {
      work: [{ say: 'PREWALK_QUESTION: Which theme?' }, { hang: true }],
    });
    const misplaced = await chat.send('Now finish it using $prewalk:pw-go');
    expect(misplaced).toEqual({
      requests: [],
      shown: expect.stringContaining('Put the command first: $prewalk:pw-go'),
    });
    expect(await chat.send('[prewalk] Go on with the plan.')).toEqual({
      requests: [],
      shown: expect.stringContaining('no longer waiting'),
    });

    await chat.switchModel(rig.planner, 'ultra');
    rig.script.planner.push({ say: 'Will do.\nPREWALK_GO' });
    const asked = await chat.say('Vas-y, mais sans classes');
    expect(who(rig, asked)).toBe('Pe');
    expect(asked.requests[1]).toMatchObject({ effort: 'low', latest: expect.stringContaining('sans classes') });
    expect(asked.shown).toContain('Question: Which theme?');

    await chat.type('The light one');
    await until('the executor to hang', () => rig.script.executor.length === 0);
    expect(rig.requests.at(-1)).toMatchObject({
      model: CODEX.cheapId,
      latest: expect.stringContaining('The light one'),
    });
    await chat.pressEscape();

    // Codex may drop the answer to the request that a prompt is typed into.
    const interjecting = () => chat.type('$prewalk:pw-status').then(() => ({ shell: 'true' }));
    rig.script.executor = [interjecting, EDIT_2, EDIT_3, ...PROVING];
    rig.script.planner.push({ say: 'Will do.\nPREWALK_GO' });
    const { requests, shown } = await chat.say('no, keep it short and carry on');
    expect(who(rig, { requests })).toMatch(/^Pe+R$/);
    expect(requests[1].latest).toContain('keep it short');
    expect(shown).toContain('executor_running');
    await expectComplete(rig);
    expect((await expectOwnModel(rig, chat)).effort).toBe(asked.requests[0].effort);
  });

  test('automatic mode leaves small jobs alone, and holds through a compaction and a restart', async () => {
    const rig = await start(CODEX, {
      plan: [{ say: 'It is a home page.' }, { write: 'NOTES.md', content: 'Hello\n' }, { say: 'Done.' }],
      work: [EDIT_2, EDIT_3, ...PROVING],
    });
    writeFiles(rig.configHome, { 'prewalk-presets.toml': 'auto = "on"\n' });
    const standing = ({ body }) => body.split('Standing instruction').length - 1;
    const first = await converse(rig);
    const question = await first.send('What is this?');
    expect([question.shown, question.requests.map(standing)]).toEqual(['It is a home page.', [1]]);
    const small = await first.send('Add a note');
    expect([small.shown, small.requests.map(standing)]).toEqual(['Done.', [1, 1]]);
    await first.compact();
    await first.kill();

    const chat = await converse(rig, first.id);
    rig.script.planner = [...firstEdit(), STOPS];
    const { requests, shown } = await chat.say(TASK);
    expect(who(rig, { requests }), shown).toBe('PPPPeeeeR');
    expect(standing(requests[0])).toBe(1);
    await expectComplete(rig);
  });

  test('a run gets past a planner out of quota, a model that cannot be given back, and a silent daemon', async () => {
    const rig = await start(CODEX, {
      plan: [[{ plan: PLAN }, READING[0]], { httpError: 429 }],
      work: [EDIT_1, { httpError: 404 }],
    });
    const chat = await converse(rig);
    const faults = await faultyDaemon(rig);
    await chat.command(`prewalk ${TASK}`);
    expect((await chat.command('pw-status')).shown).toMatch(/429[\s\S]*Next: \$prewalk:pw-go --now/);

    rig.script.executor.unshift(() => {
      faults['thread/settings/update'] = 'refuses';
      return READING[1];
    });
    expect(who(rig, await chat.finish('pw-go --now'))).toBe('eee');
    expect((await chat.command('pw-status')).shown).toMatch(/still on gpt-6.1-terra: not today[\s\S]*scripted 404/);
    delete faults['thread/settings/update'];
    await expectOwnModel(rig, chat);

    faults['thread/queue/add'] = 'ignores';
    rig.script.executor = [EDIT_2, EDIT_3, ...PROVING];
    const { shown, requests } = await chat.finish('pw-retry');
    expect(shown).toMatch(/by spawn .*no swap: thread\/queue\/add timed out/);
    expect(requests[0].model).toBe(rig.planner);
    await expectComplete(rig);
    await expectOwnModel(rig, chat);
  });

  test("an unlisted executor gets no effort of the planner's; after a crash, pw-off gives both back", async () => {
    const rig = await start(CODEX, { plan: [], work: [{ hang: true }] });
    const chat = await converse(rig);
    const go = `$prewalk:pw-go --now --into qwen3-coder ${TASK}`;
    await chat.switchMode('plan');
    expect(await chat.send(go)).toEqual({ requests: [], shown: expect.stringContaining('Leave it with Shift+Tab') });
    await chat.switchMode('default');
    await chat.switchModel(rig.planner, 'max');
    await chat.type(go);
    await until('the executor to hang', () => rig.script.executor.length === 0);
    expect(rig.requests).toMatchObject([{ model: 'qwen3-coder', effort: undefined }]);
    await chat.kill();
    const resumed = await converse(rig, chat.id);
    expect((await resumed.send('[prewalk] Go on.\nPREWALK_HANDOFF_TOKEN: 0123')).requests).toEqual([]);
    expect((await resumed.command('pw-off')).requests).toEqual([]);
    expect((await expectOwnModel(rig, resumed)).effort).toBe('max');
  });

  test('the executor and its effort are checked against the catalog', async () => {
    const rig = await start(CODEX, { plan: [] });
    const custom = await converse(rig);
    expect((await custom.command('prewalk --into qwen3-coder x')).shown).toMatch(/Armed[\s\S]*left to your provider/);
    await custom.kill();
    rig.useBuiltInProvider();
    const chat = await converse(rig);
    expect((await chat.command('prewalk --into gpt-6-lunna x')).shown).toMatch(/Not armed.*nearest are gpt-6-luna/);
    expect((await chat.command('prewalk --into gpt-6-luna --effort ultra x')).shown).toMatch(
      /Not armed.*low, medium, high/,
    );
    expect((await chat.command('prewalk --into gpt-5.5 x')).shown).toMatch(
      /Armed[\s\S]*Warning: Codex compacts the history/,
    );
  });

  test("on Amazon Bedrock, a bare approval hands off to the catalog's name for the executor", async () => {
    const rig = await start(CODEX, { planner: 'openai.gpt-6.3-astra', work: [EDIT_2, EDIT_3, ...PROVING] });
    const bedrock = { base_url: `${rig.server.url}/v1` };
    rig.changeConfig({ model_provider: 'amazon-bedrock', model_providers: { 'amazon-bedrock': bedrock } });
    Object.assign(rig.box.env, {
      AWS_BEARER_TOKEN_BEDROCK: 'dummy',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    const { requests, shown } = await chat.say('Looks good!');
    expect(requests.map(({ model }) => model)).toEqual([...Array(4).fill('openai.gpt-6.1-terra'), rig.planner]);
    expect(shown).toMatch(/verified[\s\S]*Cost: \$/);
    await expectOwnModel(rig, chat);
  });
});
