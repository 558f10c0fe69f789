import { expect, test } from 'vitest';
import { DONE, executing, PACKET, planning, READING, TASK, TASK_1, TASK_2, TASK_3 } from '../../scripts/rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  converse,
  expectComplete,
  expectOwnModel,
  onBothHosts,
  start,
} from '../support/hosts.ts';

const packet = { say: PACKET };
const [writeStore, checkStore] = TASK_1;

onBothHosts('evidence', (host) => {
  test('a check that never ran gives no checkpoint, and prodding stops after three times', async () => {
    const rig = await start(host, { plan: [writeStore, packet, packet, packet, packet] });
    const chat = await converse(rig);
    const { requests, shown } = await chat.command(`prewalk --fast ${TASK}`);
    expect(requests.filter(({ latest }) => latest.includes('never seen to run'))).toHaveLength(3);
    expect(shown).toContain('No checkpoint');
    expect(await rig.status()).toMatchObject({ phase: 'planning', evidence: null });
    rig.script.planner.push(checkStore, packet);
    await chat.typeNext();
    await expectComplete(rig);
  });

  test('failed, piped and early checks are named; a change through the shell counts', async () => {
    const viaShell = { shell: `echo "${writeStore.content.trim()}" > src/store.js` };
    const piped = { shell: `${checkStore.shell} | tail -5` };
    const plan = [
      checkStore,
      packet,
      viaShell,
      piped,
      packet,
      checkStore,
      { shell: 'echo >> src/store.js' },
      packet,
      checkStore,
      packet,
    ];
    const { rig, armed } = await atCheckpoint(host, { plan });
    const rejections = armed.requests.map(({ latest }) => latest).filter((text) => text.includes('was not accepted'));
    expect(rejections).toEqual(
      [/No file has changed[\s\S]*failed the last time/, /status is unknown/, /before the last change/].map((pattern) =>
        expect.stringMatching(pattern),
      ),
    );
    expect((await rig.status()).evidence).toBe('verified');
  });

  test.each(['swap', 'spawn'])(
    'an executor by %s that prints the marker and did nothing ends incomplete',
    async (handoff_mode) => {
      const { rig, chat } = await atCheckpoint(host, { preset: { handoff_mode }, work: [DONE, DONE, DONE] });
      const { requests, shown } = await chat.finish('pw-go');
      expect(byExecutor(rig, requests)).toHaveLength(3);
      expect(shown).toContain('Incomplete');
      expect(await rig.status()).toMatchObject({
        phase: 'incomplete',
        last_error: expect.stringContaining('never seen to run'),
      });
      await expectOwnModel(rig, chat);
    },
  );

  test("a foreign subagent's marker changes nothing", async () => {
    const wait = host.name === 'codex' ? [{ tool: 'collaboration.wait_agent', input: {} }] : [];
    const { rig, chat } = await atCheckpoint(host);
    const own = [{ delegate: 'Say the word.' }, ...wait, ...TASK_2, { say: 'PREWALK_INCOMPLETE: out of ideas' }];
    rig.script.executor = Array(own.length + 1).fill((request) => (request.agent ? DONE : own.shift()));
    const { requests } = await chat.finish('pw-go');
    expect(requests.filter(({ agent }) => agent)).toHaveLength(1);
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', last_error: 'the executor gave up: out of ideas' });
  });

  test('four token-bearing calls at once start one executor', async () => {
    const { rig, chat } = await atCheckpoint(host, { preset: { handoff_mode: 'spawn' } });
    rig.script.launch = (call) => [call, call, call, call];
    const { requests } = await chat.finish('pw-go');
    expect(new Set(requests.flatMap(({ agent }) => agent ?? [])).size).toBe(1);
    await expectComplete(rig);
  });
});

onBothHosts('typed commands', (host) => {
  test('bad options cost no request, and a hostile task stays text', async () => {
    const rig = await start(host, { plan: [{ say: 'Which page do you mean?' }] });
    const chat = await converse(rig);
    const refusals = {
      'prewalk --preset nope x': /Unknown preset "nope"/,
      'prewalk --max-todos five x': /whole number/,
      'prewalk --fsat x': /Did you mean "--fast"/,
      prewalk: /Give a task/,
      [`prewalk --into ${rig.planner} x`]: /Planner and executor are both/,
      'pw-go': /No run is active/,
    };
    for (const [command, answer] of Object.entries(refusals)) {
      expect(await chat.command(command)).toMatchObject({ requests: [], shown: expect.stringMatching(answer) });
    }
    const task = 'Fix the user\'s "settings" page; add a --fast flag $(touch x) `touch y`\n设置 🎉';
    expect((await chat.command(`prewalk ${task}`)).requests).toHaveLength(1);
    await chat.send(`what does ${rig.prefix}pw-off do?`);
    expect(await rig.status()).toMatchObject({ phase: 'planning', task });
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('');
    expect(await chat.command('prewalk again')).toMatchObject({
      requests: [],
      shown: expect.stringMatching(/already active[\s\S]*Next:/),
    });
  });

  test('at the checkpoint: "ok" points to pw-go, a revision may repeat the packet, and pw-go works once', async () => {
    const { rig, chat } = await atCheckpoint(host, { plan: [...planning(), { say: 'Because.' }, packet] });
    expect(await chat.send('ok')).toMatchObject({ requests: [], shown: expect.stringContaining('pw-go') });
    expect((await chat.send('Why this order?')).requests[0].latest).toContain('reserved for the executor');
    expect((await chat.command('pw-revise think again')).requests[0].latest).toContain('You are the planner again');
    expect((await rig.status()).phase).toBe('checkpoint_ready');
    await chat.finish('pw-go');
    expect(await chat.command('pw-go')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('does not apply'),
    });
    await expectComplete(rig);
  });

  test('with one item left the planner finishes the job itself', async () => {
    const short = { say: PACKET.replace(/^3\. .*\n/m, '') };
    const rig = await start(host, { plan: [...TASK_1, short, ...TASK_2, { say: 'Done.' }] });
    const { shown, requests } = await (await converse(rig)).command(`prewalk ${TASK}`);
    expect(shown).toMatch(/planner finishes the job itself[\s\S]*in 6 requests/);
    expect(byExecutor(rig, requests)).toEqual([]);
    expect((await rig.status()).last_run.outcome).toBe('finished_by_planner');
  });
});

onBothHosts('steering', (host) => {
  test('a long-winded planner is told once to wrap up, and may not search the web', async () => {
    const wandering = Array.from({ length: 14 }, (_, turn) => ({ shell: `echo ${turn}` }));
    const rig = await start(host, {
      plan: [{ searchWeb: 'settings pages' }, ...wandering, ...READING, ...TASK_1, packet],
    });
    if (host.name === 'codex') rig.useBuiltInProvider();
    const { requests } = await (await converse(rig)).command(`prewalk ${TASK}`);
    expect(requests[1].latest).toContain('No web search while planning');
    expect(requests.flatMap(({ latest }, turn) => (latest.includes('Wrap up') ? turn : []))).toEqual([13]);
  });

  test('an executor that stops early gets its list back, with what has passed', async () => {
    const { rig, chat } = await atCheckpoint(host, { work: [...TASK_2, { say: 'Shall I go on?' }, ...TASK_3, DONE] });
    const { requests } = await chat.finish('pw-go');
    expect(requests[3].latest).toMatch(/2\. Add the page.*has passed\)\n3\. Add the route/);
    await expectComplete(rig);
  });

  test('the checkpoint warns of an executor that is no cheaper, and of a context that does not fit', async () => {
    const [dear, small] = host.name === 'claude' ? ['fable', 'claude-haiku-4-5'] : ['gpt-6-astra', 'gpt-6-luna'];
    expect((await atCheckpoint(host, { preset: { executor: dear } })).armed.shown).toContain(`${dear} is no cheaper`);
    const rig = await start(host, {
      preset: { executor: small },
      planner: host.name === 'codex' ? 'gpt-6.2-sol' : undefined,
      work: executing(),
    });
    rig.server.extraPromptTokens = 280_000;
    expect((await (await converse(rig)).command(`prewalk ${TASK}`)).shown).toMatch(
      /does not fit.*\/compact.*pw-go --packet/,
    );
  });
});
