// How a run obeys the user's permission rules and settings in Claude Code.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKED, CONVENTION, DONE, READING, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { oneShot } from '../support/claude.ts';
import { CLAUDE, converse, expectComplete, isolated, start, who } from '../support/hosts.ts';
import { BEGIN, EDITS, planWith } from '../support/moves.ts';

isolated("the user's rules in Claude Code", () => {
  test.each([
    ['a rule denies forks', ['--disallowedTools', 'Agent(fork)', 'Read(secret.txt)'], {}],
    [
      'forks are off, in auto permission mode',
      ['--disallowedTools', 'Read(secret.txt)', '--permission-mode', 'auto'],
      { CLAUDE_CODE_FORK_SUBAGENT: '0' },
    ],
  ])(
    'where %s, the executor gets the packet, and the reviewer its rule file but no denied file',
    async (_, args, env) => {
      const secret = { shell: 'echo "hunter$((1+1))" > secret.txt' };
      const handBack = { tool: 'SubagentHandback', input: { message: DONE.say } };
      const work = [
        [{ read: 'lib/a.js' }, ...EDITS, secret],
        ...(args.includes('auto') ? [handBack, ASKED, handBack] : [DONE]),
      ];
      const rig = await start(CLAUDE, { plan: [{ say: 'Understood.' }, READING[0], BEGIN], work });
      writeFiles(rig.box.project, { 'lib/a.js': '', 'lib/CLAUDE.md': 'Keep lib small.\n' });
      Object.assign(rig.box.env, env);
      const chat = await converse(rig, undefined, args);
      await chat.send('Never use default exports.');
      const { requests } = await chat.finish(`prewalk --fast ${TASK}`);
      const first = requests.find(({ agent }) => agent);
      expect(first).toMatchObject({ model: CLAUDE.cheapId, latest: expect.stringContaining('Never use default') });
      expect(first.body).not.toContain(CONVENTION);
      expect(requests.at(-1).latest).toContain('Keep lib small.');
      expect(requests.at(-1).latest).not.toContain('hunter2');
      await expectComplete(rig);
    },
  );

  test('with an ask rule for Agent, a No starts nothing and a Yes starts the fork', async () => {
    const rig = await start(CLAUDE, { plan: [BEGIN], work: [EDITS, DONE] });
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
    const rig = await start(CLAUDE, { plan: [BEGIN, EDITS, { say: 'Done.' }], work: [] });
    rig.changeSettings({ permissions: { deny: ['Agent(model:haiku)'] } });
    const { stdout } = await oneShot(rig);
    expect([who(rig, rig), stdout]).toEqual([
      expect.not.stringContaining('e'),
      expect.stringContaining('Agent(model:haiku)'),
    ]);
  });

  test('a denied check never runs, and the run says so', async () => {
    const rig = await start(CLAUDE, { plan: [planWith('touch ran')], work: [EDITS, DONE] });
    await (await converse(rig, undefined, ['--disallowedTools', 'Bash(touch:*)'])).finish(`prewalk --fast ${TASK}`);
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
