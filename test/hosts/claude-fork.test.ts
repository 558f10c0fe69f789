// The executor in a fork. The scripted server fails a test for any refused request or needless cache miss.
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { ASKED, CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { PLAN_TOOL } from '../rig/messages-api.ts';
import { Terminal } from '../rig/terminal.ts';
import { CLAUDE, converse, expectComplete, expectOwnModel, isolated, start, who } from '../support/hosts.ts';

const planAndEdit = [{ plan: PLAN }, EDIT_1];
const rest = [EDIT_2, EDIT_3];
const offersTool = ({ body }) => body.includes(`"name":"${PLAN_TOOL}","description"`);

isolated('the plan tool', () => {
  test('is offered only in a run, says what to mend, and hands off even when it comes after the edit', async () => {
    const faulty = { tool: PLAN_TOOL, input: { items: [{ text: 'Add it', verify: 'true' }] } };
    const rig = await start(CLAUDE, { plan: [{ say: 'Hi.' }, faulty, [EDIT_1, { plan: PLAN }]], work: [rest, DONE] });
    const chat = await converse(rig);
    expect(offersTool((await chat.send('Hello')).requests[0])).toBe(false);
    const run = await chat.finish(`prewalk --fast ${TASK}`);
    expect([who(rig, run), offersTool(run.requests[0])]).toEqual(['PPeeR', true]);
    expect(run.requests[1].latest).toContain('takes only "text", "check" and "done"');
    expect(run.shown).toContain('2. Add the page in src/page.js - check: `node test/page.test.js`');
    expect(chat.permissionsAsked).not.toContain(PLAN_TOOL);
    await expectComplete(rig);
  });

  test('is there when pw-auto is typed in mid-conversation, and the next job is handed off too', async () => {
    const more = ['a', 'b', 'c'].map((name) => ({ write: `src/${name}.js`, content: '' }));
    const second = more.map(({ write }, at) => `${at + 1}. [ ] Add ${write} - verify: \`node ${write}\``).join('\n');
    const rig = await start(CLAUDE, {
      plan: [{ say: 'Hi.' }, planAndEdit, [{ plan: second }, more[0]]],
      work: [rest, DONE, more.slice(1), DONE],
    });
    const chat = await converse(rig);
    await chat.send('Hello');
    await chat.command('pw-auto on');
    for (const task of [TASK, 'Add three more']) {
      expect(who(rig, await chat.say(task))).toBe('PeeR');
      await expectComplete(rig);
    }
  });

  test('where a rule of the user forbids it, the planner ends a turn with its plan and is told to begin', async () => {
    const rig = await start(CLAUDE, { plan: [{ say: `${PLAN}\nPREWALK_GO` }, EDIT_1], work: [rest, DONE] });
    rig.changeSettings({ permissions: { deny: [PLAN_TOOL] } });
    const chat = await converse(rig);
    await chat.command('pw-auto on');
    const run = await chat.say(TASK);
    expect([who(rig, run), run.requests[0].latest]).toEqual(['PPeeR', expect.stringContaining('end your turn with')]);
    await expectComplete(rig);
  });
});

isolated('the executor in a fork', () => {
  test("a long job shows live, is reminded in the same fork, and leaves the planner's thread short", async () => {
    const chatter = Array.from({ length: 60 }, (_, at) => ({ shell: `echo ${at} ${'word '.repeat(40)}` }));
    const work = [chatter.slice(0, 30), chatter.slice(30), EDIT_2, { say: 'Tired.' }, EDIT_3, DONE];
    const rig = await start(CLAUDE, { plan: firstEdit(), work });
    const chat = await converse(rig);
    const run = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, run)).toBe('PPPeeeeeeR');
    expect(new Set(run.requests.slice(3, -1).map(({ agent, model }) => `${agent} ${model}`)).size).toBe(1);
    expect(run.requests[3]).toMatchObject({ model: CLAUDE.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(run.shown).toMatch(
      /haiku ▸ Bash echo 59[\s\S]*haiku ▸ Write src\/page.js[\s\S]*The page and its route are in/,
    );
    expect(chat.permissionsAsked).toEqual(['Write', 'Write', 'Write', 'Bash', 'Bash', 'Bash']);
    await expectComplete(rig);

    const next = await expectOwnModel(rig, chat);
    expect(next.body.length - run.requests[2].body.length - run.requests.at(-1).latest.length).toBeLessThan(8000);
    expect(next.body).toContain('Write src/routes.js');
    await chat.kill();
    await expectOwnModel(rig, await converse(rig, chat.id, ['--fork-session']));
  });

  test.each(['spawn', 'swap'])(
    'by %s, Fable plans and Opus executes, and a fork of the session is on Fable',
    async (handoff_mode) => {
      const stuck = { say: 'PREWALK_INCOMPLETE: item 2 is too hard' };
      const rig = await start(CLAUDE, {
        planner: 'fable',
        preset: { handoff_mode, executor: 'opus' },
        plan: [planAndEdit, EDIT_2, { say: 'Mended.' }],
        work: [stuck, EDIT_3, DONE],
      });
      const chat = await converse(rig);
      expect(who(rig, await chat.finish(`prewalk --fast ${TASK}`))).toBe('PePPeeR');
      await expectComplete(rig);
      await chat.kill();
      await expectOwnModel(rig, await converse(rig, chat.id, ['--fork-session']));
    },
  );

  test("a conversation that is larger than the executor's window goes by the packet", async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE] });
    rig.server.extraPromptTokens = 300_000;
    rig.server.onAnswer = () => Object.assign(rig.server, { extraPromptTokens: 0 });
    const { requests, shown } = await (await converse(rig)).finish(`prewalk --into claude-haiku-4-5 ${TASK}`);
    expect([requests[1].latest, shown]).toEqual([
      expect.stringContaining('## Goal'),
      expect.stringContaining('packet'),
    ]);
    await expectComplete(rig);
  });

  test('a fork that fills its window goes on from the list and the diff, with no request for a summary', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit] });
    const billing = (tokens, move) => () => Object.assign(rig.server, { extraPromptTokens: tokens }) && move;
    rig.server.expectedMisses = ['the history was changed'];
    rig.server.onAnswer = ({ agent }) => agent && Object.assign(rig.server, { extraPromptTokens: 0 });
    rig.script.executor = [billing(180_000, EDIT_2), EDIT_3, DONE];
    const run = await (await converse(rig)).finish(`prewalk --into claude-haiku-4-5 ${TASK}`);
    expect(who(rig, run)).toBe('PeeeR');
    expect(run.requests[2].latest).toMatch(
      /You are the executor[\s\S]*3\. Add the route[\s\S]*\+export const settingsPage/,
    );
    await expectComplete(rig);
  });

  test.each(['Agent', 'Agent(fork)'])(
    'where a rule denies %s, the run falls back to a swap and says so',
    async (rule) => {
      const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE] });
      rig.changeSettings({ permissions: { deny: [rule] } });
      const run = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
      expect([who(rig, run), run.requests.filter(({ agent }) => agent)]).toEqual(['PeeR', []]);
      expect(run.shown).toMatch(/by swap .*no spawn: /);
      await expectComplete(rig);
    },
  );

  test('in auto permission mode, with a classifier of its own, the host runs the checks', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [rest, DONE] });
    rig.box.env.CLAUDE_CODE_AUTO_MODE_SERVER = '0';
    const chat = await converse(rig, undefined, ['--permission-mode', 'auto']);
    expect(who(rig, await chat.finish(`prewalk --fast ${TASK}`))).toBe('PeeR');
    expect(chat.permissionsAsked).toEqual([]);
    await expectComplete(rig);
  });

  test("in auto permission mode, where the server judges only a model's calls, the executor is asked for the checks", async () => {
    const work = [[...rest, { shell: 'node src/home.js' }], DONE, ASKED, DONE];
    const rig = await start(CLAUDE, { plan: [planAndEdit], work });
    const chat = await converse(rig, undefined, ['--permission-mode', 'auto']);
    expect(who(rig, await chat.finish(`prewalk --fast ${TASK}`))).toBe('PeeeeR');
    await expectComplete(rig);
  });

  test.skipIf(!hasTmux())('in the terminal, typed words reach it, Esc stops it, and it goes on', async () => {
    const wait = { shell: 'node -e "setTimeout(() => {}, 4000)"' };
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [wait, EDIT_2, { hang: true }] });
    const terminal = new Terminal(rig, rig.permissions);
    await terminal.waitFor(/❯/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    expect(await terminal.waitFor(/haiku ▸ Bash node/)).toMatch(/1\. Add the store[\s\S]*3\. Add the route/);
    await terminal.submit('leave out item 3');
    await until('the executor to hang', () => rig.script.executor.length === 0);
    expect(rig.requests.at(-1).body).toContain('leave out item 3');
    expect(terminal.screen()).not.toMatch(/"items"|❯ leave out/);
    terminal.press('Escape');
    await terminal.waitFor(/Incomplete: /);
    rig.script.executor.push(DONE);
    await terminal.submit(`${rig.prefix}pw-retry --skip 3`);
    await terminal.waitFor(/verified[\s\S]*Skipped: item 3/);
    expect(who(rig, rig)).toBe('PeeeeR');
    expect(rig.requests.at(-2).latest).toContain('+export const settingsPage');
  });
});
