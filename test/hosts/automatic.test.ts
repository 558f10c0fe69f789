// Automatic mode on both hosts: routine work, a job that ends in a commit, and a plan that began as a todo list.
import { expect, test } from 'vitest';
import { PLAN_TOOL_NAME } from '../../shared/plan/tool.ts';
import { lastEntry } from '../../shared/store/history.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, STORE, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ACCEPT } from '../rig/script.ts';
import { CHECKS } from '../support/headless.ts';
import { byExecutor, CLAUDE, converse, expectComplete, onBothHosts, start, who } from '../support/hosts.ts';

const finishing = () => [[EDIT_2, EDIT_3], CHECKS, DONE];
const routine = (item) => ({ tool: PLAN_TOOL_NAME, input: { start: 'now', items: [item] } });

onBothHosts('automatic mode', (host) => {
  const automatic = (script) => start(host, { ...script, preset: { auto: 'on' } });

  test('hands off a search, whose report needs no verdict, and then a fix, which is reviewed', async () => {
    const rig = await automatic({
      plan: [routine({ text: 'Find every page' }), { say: 'There is only the home page.' }],
      work: [{ shell: 'grep -rl Page src' }, { say: 'I found one page, in src/home.js.' }],
    });
    const chat = await converse(rig);
    const search = await chat.say('Which pages are there?');
    expect(who(rig, search), search.shown).toMatch(/^P+eeP$/);
    expect(search.requests.at(-1).latest).toContain('I found one page, in src/home.js.');
    expect(search.shown).toContain('There is only the home page.');
    expect(search.shown).not.toMatch(/verified/i);
    expect(lastEntry(rig.configHome, null)).toMatchObject({ outcome: 'complete', evidence: null });

    rig.script.planner = [routine({ text: 'Make the store test pass', check: STORE })];
    rig.script.executor = [EDIT_1, { shell: STORE }, DONE];
    const fix = await chat.say('Fix the store test');
    expect(who(rig, fix), fix.shown).toMatch(/^P+eeeR$/);
    expect(fix.requests.at(-1).latest).toContain('+export const withDefaults');
    expect(lastEntry(rig.configHome, null)).toMatchObject({ task: 'Fix the store test', evidence: 'verified' });
  });

  test('leaves the commit of "Do X and commit" to the planner, once it has judged the work good', async () => {
    const rig = await automatic({ plan: [[{ plan: PLAN }, EDIT_1], ACCEPT], work: finishing() });
    // Codex's sandbox keeps .git read-only, so there the user has to allow git.
    if (host !== CLAUDE)
      writeFiles(rig.configHome, { 'rules/own.rules': 'prefix_rule(pattern=["git"], decision="allow")\n' });
    writeFiles(rig.box.home, { '.gitconfig': '[user]\nname = A user\nemail = user@example.com\n' });
    rig.script.reviews = [{ shell: 'git add -A && git commit -qm "Add a settings page"' }];
    const job = await (await converse(rig)).say(`${TASK} and commit`);
    expect(who(rig, job), job.shown).toMatch(/^P+eeeRP$/);
    expect(byExecutor(rig, job.requests)[0].latest).toContain('Do not commit');
    expect(await rig.box.mustRun('git', ['show', '--format=%s', '--name-only']), job.requests.at(-1).latest).toBe(
      'Add a settings page\n\nsrc/page.js\nsrc/routes.js\nsrc/store.js\n',
    );
    await expectComplete(rig);
  });

  test("has the planner restate the host's todo list through the plan tool", async () => {
    const steps = ['Add src/store.js', 'Add src/page.js', 'Add src/routes.js'];
    const todos = steps.map((content) => ({ content, status: 'pending', activeForm: 'Working' }));
    const list =
      host === CLAUDE
        ? { tool: 'TodoWrite', input: { todos } }
        : { tool: 'update_plan', input: { plan: steps.map((step) => ({ step, status: 'pending' })) } };
    const rig = await automatic({ plan: [list, [{ plan: PLAN }, EDIT_1]], work: finishing() });
    if (host === CLAUDE)
      Object.assign(rig.box.env, { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1', CLAUDE_CODE_ENABLE_TASKS: '0' });
    else rig.changeConfig({ tools: { update_plan: { enabled: true } } });
    const job = await (await converse(rig)).say(TASK);
    expect(job.requests[1].latest).toMatch(/\[prewalk\][\s\S]*todo list/);
    await expectComplete(rig);
  });
});
