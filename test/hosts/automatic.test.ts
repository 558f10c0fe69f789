// A day in automatic mode, on both hosts.
import { expect, test } from 'vitest';
import { PLAN_TOOL_NAME } from '../../shared/plan/tool.ts';
import { lastEntry } from '../../shared/store/history.ts';
import { TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ACCEPT } from '../rig/script.ts';
import { byExecutor, CLAUDE, converse, expectComplete, onBothHosts, start, who } from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';

const SEARCH = { tool: PLAN_TOOL_NAME, input: { start: 'now', items: [{ text: 'Find every page' }] } };
const STEPS = ['Add src/store.js', 'Add src/page.js', 'Add src/routes.js'];
const TODO_LISTS = {
  claude: {
    tool: 'TodoWrite',
    input: { todos: STEPS.map((content) => ({ content, status: 'pending', activeForm: 'Working' })) },
  },
  codex: { tool: 'update_plan', input: { plan: STEPS.map((step) => ({ step, status: 'pending' })) } },
};

onBothHosts('automatic mode', (host) => {
  test('hands off a search, and then a job that began as a todo list, which the planner commits', async () => {
    const rig = await start(host, {
      preset: { auto: 'on' },
      plan: [SEARCH, { say: 'There is only the home page.' }],
      work: [{ say: 'I found one page, in src/home.js.' }],
    });
    writeFiles(rig.box.home, { '.gitconfig': '[user]\nname = A user\nemail = user@example.com\n' });
    if (host === CLAUDE)
      Object.assign(rig.box.env, { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1', CLAUDE_CODE_ENABLE_TASKS: '0' });
    else {
      rig.changeConfig({ tools: { update_plan: { enabled: true } } });
      // Codex's sandbox keeps .git read-only, so the user has to allow git.
      writeFiles(rig.configHome, { 'rules/own.rules': 'prefix_rule(pattern=["git"], decision="allow")\n' });
    }
    const chat = await converse(rig);

    const search = await chat.say('Which pages are there?');
    expect(who(rig, search), search.shown).toMatch(/^P+eP$/);
    expect(search.requests.at(-1).latest).toContain('I found one page, in src/home.js.');
    expect(search.shown).toContain('There is only the home page.');
    expect(search.shown).not.toMatch(/verified/i);
    expect(lastEntry(rig.configHome, null)).toMatchObject({ outcome: 'complete', evidence: null });

    const commit = { shell: 'git add -A && git commit -qm "Add a settings page"' };
    Object.assign(rig.script, {
      planner: [TODO_LISTS[host.name], BEGIN, ACCEPT],
      executor: finishing(),
      reviews: [commit],
    });
    const job = await chat.say(`${TASK} and commit`);
    expect(who(rig, job), job.shown).toMatch(/^P+eeRP$/);
    expect(job.requests[1].latest).toMatch(/\[prewalk\][\s\S]*todo list/);
    expect(byExecutor(rig, job.requests)[0].latest).toContain('Do not commit');
    expect(await rig.box.mustRun('git', ['show', '--format=%s', '--name-only']), job.requests.at(-1).latest).toBe(
      'Add a settings page\n\nsrc/page.js\nsrc/routes.js\nsrc/store.js\n',
    );
    await expectComplete(rig);
  });
});
