// The jobs that automatic mode could miss.
import { expect, test } from 'vitest';
import { lastEntry, stayedSince } from '../../shared/store/history.ts';
import { ASKED, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, STORE, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { STOPS } from '../support/codex.ts';
import { CHECKS, throughShell } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, expectComplete, isolated, onBothHosts, start, who } from '../support/hosts.ts';

const REMINDER = 'several files with no plan';
const part = (name) => ({ write: `src/${name}.js`, content: `export const ${name} = 1;\n` });
const stayedIn = (rig) => stayedSince(rig.configHome, 0).map(({ reason }) => reason);
const WORK = [[EDIT_2, EDIT_3], CHECKS, DONE, ASKED];

async function automatic(host, plan, { work = WORK, preset = {}, before = () => {} } = {}) {
  const rig = await start(host, { plan, work: [...work], preset: { auto: 'on', ...preset } });
  before(rig);
  const chat = await converse(rig);
  return { rig, chat, job: await chat.say(TASK) };
}

onBothHosts('automatic mode', (host) => {
  const stops = host === CODEX ? [STOPS] : [];

  test('tells a planner with a plain list once, and counts the six files as missed', async () => {
    const edits = ['a', 'b', 'c', 'd', 'e', 'f'].map(part).map((edit, at) => (at % 2 ? throughShell(edit) : edit));
    const list = { say: '1. Add the store\n2. Add the page\n3. Add the route' };
    const { rig, chat, job } = await automatic(host, [[list, edits[0]], ...edits.slice(1), { say: 'Done.' }]);
    expect(job.requests.flatMap(({ latest }, at) => (latest.includes(REMINDER) ? at : []))).toEqual([2]);
    expect([who(rig, job), stayedIn(rig)]).toEqual(['PPPPPPP', ['no_plan']]);
    expect((await chat.command('pw-status')).shown).toContain('Automatic mode: on');
  });

  test('hands off a plan that follows the reminder, and then a follow-up', async () => {
    const late = { plan: PLAN.replace('1. [ ]', '1. [x]') };
    const { rig, chat, job } = await automatic(host, [EDIT_1, part('a'), [late, EDIT_2], ...stops]);
    expect(job.requests[2].latest).toContain(REMINDER);
    await expectComplete(rig);
    expect(lastEntry(rig.configHome, null).task).toBe(TASK);

    const items = ['b', 'c', 'd'].map((name, at) => `${at + 1}. [ ] Add src/${name}.js - verify: \`${STORE}\``);
    rig.script.planner = [[{ plan: items.join('\n') }, part('b')], ...stops];
    rig.script.executor = [[part('c'), part('d')], { shell: STORE }, DONE, ASKED];
    const followUp = await chat.say('Now three more');
    expect(followUp.requests[0].latest).toContain('Standing instruction');
    await expectComplete(rig);
    expect([lastEntry(rig.configHome, null).task, stayedIn(rig)]).toEqual(['Now three more', []]);
  });

  test("keeps a job that names a path of the project's keep_on_planner", async () => {
    const before = (rig) =>
      writeFiles(rig.box.project, {
        '.claude/prewalk-presets.json': { keep_on_planner: ['src/routes.*'] },
        '.codex/prewalk-presets.toml': 'keep_on_planner = ["src/routes.*"]\n',
      });
    const { rig, job } = await automatic(host, [...firstEdit(), EDIT_2, EDIT_3, { say: 'Done.' }], { before });
    expect(job.shown).toContain('its plan names src/routes.js, which keep_on_planner reserves');
    expect([who(rig, job), stayedIn(rig)]).toEqual(['PPPPPP', ['kept_by_rule']]);
    expect(job.requests.at(-1).body).not.toContain(REMINDER);
  });
});

const STEPS = ['Add src/store.js', 'Add src/page.js', 'Add src/routes.js', 'Run `npm test`'];
const listOf = (key, more = {}) => STEPS.map((step) => ({ [key]: step, status: 'pending', ...more }));

isolated("automatic mode takes a plan from the host's todo tool", () => {
  test.each([
    ['TodoWrite', CLAUDE, { CLAUDE_CODE_ENABLE_TASKS: '0' }, [{ todos: listOf('content', { activeForm: 'Working' }) }]],
    ['TaskCreate', CLAUDE, {}, STEPS.map((subject) => ({ subject, description: '' }))],
    ['update_plan', CODEX, {}, [{ plan: listOf('step') }]],
  ])('%s', async (tool, host, env, inputs) => {
    const before = (rig) => {
      Object.assign(rig.box.env, { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1', ...env });
      if (host === CODEX) rig.changeConfig({ tools: { update_plan: { enabled: true } } });
    };
    const plan = [...inputs.map((input) => ({ tool, input })), EDIT_1, ...(host === CODEX ? [STOPS] : [])];
    const { rig, job } = await automatic(host, plan, {
      before,
      work: [[EDIT_2, EDIT_3], { shell: 'npm test' }, DONE, ASKED],
    });
    expect(
      lastEntry(rig.configHome, null)?.items.map(({ text }) => text),
      job.shown,
    ).toEqual(STEPS);
    await expectComplete(rig);
  });
});
