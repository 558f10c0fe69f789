// Whole runs through the real Claude Code, under managed settings. The scripted server fails a test for any request
// that the vendor would refuse, and for any needless cache miss.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { sleep } from '../../shared/system/wait.ts';
import { MANAGED } from '../rig/claude-rig.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import {
  atCheckpoint,
  CLAUDE,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  isolated,
  start,
  who,
} from '../support/hosts.ts';
import { LONG_FILE, valuesIn } from '../support/long-diff.ts';

const planAndEdit = [{ plan: PLAN }, EDIT_1];
const rest = [EDIT_2, EDIT_3];
const oneShot = (rig, ...args) =>
  rig.box.run(rig.program, ['-p', ...MANAGED, ...args], `${rig.prefix}prewalk --fast ${TASK}`);

isolated('a run in Claude Code', () => {
  test('--fast forks to the executor, runs the checks in its thread, and reviews a long diff in the conversation', async () => {
    const wrongPage = { write: 'src/page.js', content: 'export const settingsPage = () => "wrong";\n' };
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [[wrongPage, EDIT_3, LONG_FILE], DONE, EDIT_2, DONE] });
    const log = (event) => [{ hooks: [{ type: 'command', command: `echo ${event} >> "$HOME/hooks.log"` }] }];
    rig.changeSettings({ hooks: { Stop: log('Stop'), SubagentStop: log('SubagentStop') } });
    const chat = await converse(rig);
    const run = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, run), run.shown).toBe('PPPeeeeR');
    expect(run.requests[3]).toMatchObject({ model: CLAUDE.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(run.requests[5].latest).toMatch(/Exit code 1[\s\S]*wrong/);
    expect(valuesIn(run.requests[7])).toBe(1500);
    expect(run.shown).toMatch(
      /2\. Add the page[\s\S]*haiku: Write\(src\/page.js\)[\s\S]*That is the job\.\n\n.*[Vv]erified/,
    );
    expect([...chat.said, run.shown].join('\n')).not.toMatch(/PREWALK_|\[prewalk\]/);
    expect(readFileSync(join(rig.box.home, 'hooks.log'), 'utf8')).toBe('SubagentStop\nStop\n');
    await expectComplete(rig);
    // The closing receipt is worked out before the transcript holds the review.
    expect(lastEntry(rig.configHome, null).requests).toHaveLength(run.requests.length);
    await expectReportMatchesBill(rig);
    await expectOwnModel(rig, chat);
  });

  test('a typed run stops at its checkpoint, and a bare "ok" in a new process hands it off', async () => {
    const { rig, chat } = await atCheckpoint(CLAUDE, { work: [rest, DONE] });
    await chat.kill();
    expect(who(rig, await (await converse(rig, chat.id)).say('ok'))).toBe('eeR');
    await expectComplete(rig);
  });

  test('a saved automatic mode leaves a question alone, hands off a job, and puts Explore on the executor', async () => {
    const explore = {
      tool: 'Agent',
      input: { subagent_type: 'Explore', description: 'Look', prompt: 'Find the pages.' },
    };
    const rig = await start(CLAUDE, {
      preset: { auto: 'on' },
      plan: [explore, { say: 'It is an example.' }, { say: 'It is an example.' }],
      work: [{ say: 'There is one.' }],
    });
    const chat = await converse(rig);
    await chat.send('What is this?');
    await chat.quiet();
    expect(rig.requests.filter(({ agent }) => agent).map(({ model }) => model)).toEqual([CLAUDE.cheapId]);
    Object.assign(rig.script, { planner: [planAndEdit], executor: [rest, DONE] });
    expect(who(rig, await chat.say(TASK))).toBe('PeeR');
    await expectComplete(rig);
  });

  test('a one-shot run prints the summary with the result under it, also with background tasks off', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE] });
    rig.box.env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS = '1';
    const { stdout } = await oneShot(rig, ...rig.permissions);
    expect(stdout).toMatch(/^That is the job\.\n\n.*[Vv]erified[\s\S]*Cost/);
    expect([who(rig, rig), stdout]).toEqual(['PeeR', expect.not.stringContaining('PREWALK_')]);
    await expectComplete(rig);
  });

  test('a one-shot run whose executor gets a 429 says that it is incomplete, and why', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [EDIT_2, { httpError: 429 }] });
    const { stdout } = await oneShot(rig, ...rig.permissions);
    expect([who(rig, rig), stdout]).toEqual(['Pee', expect.stringMatching(/incomplete[\s\S]*429/i)]);
    expect((await rig.status()).phase).toBe('incomplete');
  });

  test('in auto permission mode no call is refused, and the executor is asked to run the checks', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE, ASKED, DONE] });
    const chat = await converse(rig, undefined, ['--permission-mode', 'auto']);
    expect(who(rig, await chat.finish(`prewalk --fast ${TASK}`))).toBe('PPeeeeR');
    expect([chat.toolErrors, chat.permissionsAsked]).toEqual([[], []]);
    // The second request is the host's own: it has the planner repeat the launch call, for the server to judge.
    const { runs } = JSON.parse((await rig.prewalk(['report', '--json'])).stdout);
    expect(runs[0].models[0]).toMatchObject({ model: 'claude-opus-5-6', requests: 3 });
    expect(runs[0].models[0].cost_usd).toBeCloseTo(chat.modelUsage['claude-opus-5-6'].costUSD, 4);
    await expectComplete(rig);
  });

  test("auto permission mode's warning about the executor reaches the user and the reviewer", async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE, ASKED, DONE] });
    const answer = rig.script.answer.bind(rig.script);
    const flagged = [{ say: '<severity>100</severity>' }];
    rig.script.answer = async (request, protocol) =>
      request.kind === 'housekeeping' && request.latest.includes('<severity>') ? flagged : answer(request, protocol);
    const run = await (await converse(rig, undefined, ['--permission-mode', 'auto'])).finish(`prewalk --fast ${TASK}`);
    for (const text of [run.shown, run.requests.at(-1).latest]) expect(text).toContain('SECURITY WARNING');
  });

  test("the wait outlasts the host's time limit for a hook, which is 10 or 40 seconds by its build", async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [async () => (await sleep(42_000)) ?? rest, DONE] });
    const { stdout } = await oneShot(rig, ...rig.permissions);
    expect(who(rig, rig), stdout).toBe('PeeR');
    await expectComplete(rig);
  });

  test("a SubagentStop hook sends the executor back to work, and the executor's own subagent is on its model", async () => {
    const notes = { write: 'NOTES.md', content: 'Hi\n' };
    const rig = await start(CLAUDE, { plan: [planAndEdit] });
    const command = 'grep -q general-purpose || test -f NOTES.md || { echo "Write the notes" >&2; exit 2; }';
    rig.changeSettings({ hooks: { SubagentStop: [{ hooks: [{ type: 'command', command }] }] } });
    rig.script.executor = [{ delegate: 'Count the pages.' }, { say: 'One.' }, rest, DONE, notes, DONE];
    const run = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    const others = run.requests.filter(({ agent }) => agent);
    expect(new Set(others.map(({ agent }) => agent)).size).toBe(2);
    expect(new Set(others.map(({ model }) => model))).toEqual(new Set([CLAUDE.cheapId]));
    await expectComplete(rig);
    expect(lastEntry(rig.configHome, null).changed_files).toContain('NOTES.md');
  });

  test("the executor's background job and a check that outlasts its timeout are both awaited", async () => {
    const job = { shell: 'node -e "setTimeout(() => {}, 2500)"', input: { run_in_background: true } };
    const rig = await start(CLAUDE, {
      plan: [planAndEdit],
      work: [[...rest, job], { say: 'Waiting for the build.' }, DONE],
    });
    Object.assign(rig.box.env, { BASH_DEFAULT_TIMEOUT_MS: '3000', BASH_MAX_TIMEOUT_MS: '3000' });
    writeFiles(rig.box.project, {
      'slow.js': 'setInterval(() => console.log("."), 300).unref();\nsetTimeout(() => {}, 4500);\n',
    });
    const run = await (await converse(rig)).finish(`prewalk --fast --check "node slow.js" ${TASK}`);
    expect(who(rig, run), run.shown).toBe('PeeeR');
    await expectComplete(rig);
  });

  test("the reviewer has the user's earlier rule and request, from its cache, after the executor outlasts that cache", async () => {
    const refreshes = () => rig.requests.filter(({ kind, bill }) => kind === 'refresh' && bill).length;
    // By the server's clock this takes 400 seconds, and a refresh falls in the middle.
    const slowly = async () => {
      const before = refreshes();
      rig.server.clock.advance(200_000);
      await until('a refresh', () => refreshes() > before);
      rig.server.clock.advance(200_000);
      return rest;
    };
    const plan = [{ say: 'Understood.' }, { say: 'Shall I?' }, planAndEdit];
    const rig = await start(CLAUDE, { plan, preset: { auto: 'on' }, work: [slowly, DONE] });
    rig.box.env.PREWALK_CACHE_LIFE_MS = '8000';
    // The executor's own cache does lapse in so long a request.
    rig.server.expectedMisses = ['it had expired'];
    const chat = await converse(rig);
    await chat.send('Never use default exports.');
    await chat.send(TASK);
    const { requests } = await chat.say('yes, go ahead');
    const review = requests.at(-1);
    expect(review.body).toMatch(new RegExp(`Never use default exports.*${TASK}`));
    expect([rig.script.isReview(review), review.bill.missed]).toEqual([true, undefined]);
    await expectComplete(rig);
    await expectReportMatchesBill(rig, requests);
  });

  test.each([true, false])(
    "an executor whose context overflows keeps the user's rules (managed: %s)",
    async (isManaged) => {
      const rig = await start(CLAUDE, { plan: [{ say: 'Understood.' }, planAndEdit] });
      rig.isManaged = isManaged;
      const fillsWindow = () => Object.assign(rig.server, { extraPromptTokens: 180_000 }) && EDIT_2;
      rig.server.expectedMisses = ['the history was changed'];
      rig.server.onAnswer = ({ agent }) => agent && Object.assign(rig.server, { extraPromptTokens: 0 });
      rig.script.executor = [{ read: 'src/home.js' }, { read: 'package.json' }, fillsWindow, EDIT_3, DONE];
      const chat = await converse(rig);
      await chat.send('Never use default exports.');
      const { requests } = await chat.finish(`prewalk --fast --into claude-haiku-4-5 ${TASK}`);
      const { body } = requests.at(-3);
      expect(body).not.toContain('Understood.');
      for (const kept of ['Never use default exports.', '3. Add the route', '+export const settingsPage'])
        expect(body).toContain(kept);
      await expectComplete(rig);
    },
  );
});

isolated("the user's rules in Claude Code", () => {
  test.each([
    ['a rule denies forks', ['--disallowedTools', 'Agent(fork)'], {}],
    ['forks are off, in auto permission mode', ['--permission-mode', 'auto'], { CLAUDE_CODE_FORK_SUBAGENT: '0' }],
  ])('where %s, the executor gets the packet', async (_, args, env) => {
    const handBack = { tool: 'SubagentHandback', input: { message: DONE.say } };
    const work = args.includes('auto') ? [rest, handBack, ASKED, handBack] : [rest, DONE];
    const rig = await start(CLAUDE, { plan: [{ say: 'Understood.' }, ...firstEdit()], work });
    Object.assign(rig.box.env, env);
    const chat = await converse(rig, undefined, args);
    await chat.send('Never use default exports.');
    const { requests } = await chat.finish(`prewalk --fast ${TASK}`);
    const first = requests.find(({ agent }) => agent);
    expect(first).toMatchObject({ model: CLAUDE.cheapId, latest: expect.stringContaining('Never use default') });
    expect(first.body).not.toContain(CONVENTION);
    await expectComplete(rig);
  });

  test('with an ask rule for Agent, a No starts nothing and a Yes starts the fork', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE] });
    rig.changeSettings({ permissions: { ask: ['Agent'] } });
    const chat = await converse(rig);
    chat.declines = (tool) => tool === 'Agent';
    expect(who(rig, await chat.finish(`prewalk --fast ${TASK}`))).toBe('P');
    chat.declines = () => false;
    expect(who(rig, await chat.finish('pw-go'))).toBe('eeR');
    expect(chat.permissionsAsked.filter((tool) => tool === 'Agent')).toHaveLength(2);
    await expectComplete(rig);
  });

  test("where a rule denies the executor's model, no request goes to it and a line says why", async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit, rest, { say: 'Done.' }], work: [] });
    rig.changeSettings({ permissions: { deny: ['Agent(model:haiku)'] } });
    const { stdout } = await oneShot(rig, ...rig.permissions);
    expect([who(rig, rig), stdout]).toEqual([
      expect.not.stringContaining('e'),
      expect.stringContaining('Agent(model:haiku)'),
    ]);
  });

  test('a denied check never runs, and a denied file and a rule file of the executor are only named to the reviewer', async () => {
    const secret = { shell: 'echo "hunter$((1+1))" > secret.txt' };
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [{ read: 'lib/a.js' }, [...rest, secret], DONE] });
    writeFiles(rig.box.project, { 'lib/a.js': '', 'lib/CLAUDE.md': 'Keep lib small.\n' });
    const chat = await converse(rig, undefined, ['--disallowedTools', 'Read(secret.txt)', 'Bash(touch:*)']);
    const { requests } = await chat.finish(`prewalk --fast ${TASK}`);
    expect(requests.at(-1).latest).toMatch(/lib\/CLAUDE\.md/);
    expect(requests.at(-1).latest).not.toContain('hunter2');

    Object.assign(rig.script, {
      planner: [[{ plan: PLAN }, { ...EDIT_1, content: `${EDIT_1.content}\n` }]],
      executor: [{ write: 'b.js', content: '' }, DONE],
    });
    await chat.finish(`prewalk --fast --check "touch ran" ${TASK}`);
    expect(existsSync(join(rig.box.project, 'ran'))).toBe(false);
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', last_error: expect.stringContaining('touch ran') });
  });

  test('availableModels on the command line is said before the planner is paid', async () => {
    const rig = await start(CLAUDE);
    const chat = await converse(rig, undefined, ['--settings', '{"availableModels":["opus"]}']);
    expect(await chat.command(`prewalk ${TASK}`)).toMatchObject({
      requests: [],
      shown: expect.stringMatching(/availableModels .* does not allow haiku/),
    });
  });
});
