import { expect, test, vi } from 'vitest';
import { PLAN_TOOL_NAME } from '../../shared/plan/tool.ts';
import { FakeEngine, heldReply, running, settled } from '../support/fake-engine.ts';

const inTurn = (traits = {}) => new FakeEngine(traits).inTurn();
const EDIT = { file_path: '/project/a.js' };
const PLAN = { items: [{ text: 'Add the store', check: 'npm test' }] };

test("after a swap the root's requests go to the executor, and other subagents' do not", async () => {
  const engine = await inTurn({ replies: { Stop: [{ instructions: ['brief'], begins: true, note: running(null) }] } });
  await engine.stop();
  await engine.step();
  await engine.step('explorer');
  expect(engine.requests).toEqual([
    { agent: null, model: 'strong' },
    { agent: null, model: 'cheap', effort: 'low' },
    { agent: 'explorer', model: 'strong' },
  ]);
  expect(engine.appended).toEqual(['brief']);
});

test('a write waits until the one before it has been looked at, and a read does not', async () => {
  const look = heldReply();
  const engine = await inTurn({ note: running(null, { routine: true }), replies: { tool_finished: [look.promise] } });
  const ran = [];
  await engine.call('Edit', EDIT, undefined, () => ran.push('first edit'));
  await engine.call('Read', EDIT, undefined, () => ran.push('read'));
  const second = engine.call('Bash', { command: 'rm a.js' }, undefined, () => ran.push('removal'));
  await settled();
  expect(ran).toEqual(['first edit', 'read']);
  look.resolve({});
  await second;
  expect(ran.at(-1)).toBe('removal');
});

test('the plan tool is offered for the length of a run', async () => {
  const engine = await inTurn({ note: null, replies: { ModuleCommand: [{ note: running() }, { note: null }] } });
  const offered = [engine.tools.has(PLAN_TOOL_NAME)];
  for (const command of ['prewalk:prewalk', 'prewalk:pw-off']) {
    await engine.fire('command.run', { command, args: '', origin: { kind: 'composer' } });
    offered.push(engine.tools.has(PLAN_TOOL_NAME));
  }
  expect(offered).toEqual([false, true, false]);
});

test('a faulty plan is an error, and only a sound one is shown', async () => {
  const engine = await inTurn({ replies: { plan_called: [{ denial: 'Mend it.' }, { instructions: ['Recorded.'] }] } });
  expect([await engine.call(PLAN_TOOL_NAME, PLAN), engine.logged]).toEqual([{ deny: 'Mend it.' }, []]);
  expect(await engine.call(PLAN_TOOL_NAME, PLAN)).toEqual({ result: 'Recorded.' });
  expect(engine.heardOf('plan_called')[1].input).toEqual(PLAN);
  expect(engine.logged).toEqual([expect.stringMatching(/^1\. Add the store.*npm test/)]);
});

test("the planner's turn ends at its first edit with no request, and the user's Stop hook is not asked", async () => {
  const usersStopHook = () => ({ block: 'Tests fail.' });
  const engine = await inTurn({ usersStopHook, replies: { tool_finished: [{ endsTurn: true }] } });
  await engine.call('Edit', EDIT);
  await engine.step();
  expect([await engine.stop(), engine.requests.length, engine.heardOf('Stop').length]).toEqual([{}, 1, 1]);
});

test('words typed over a turn are heard once, when the host delivers them', async () => {
  const engine = await inTurn({ replies: { ModulePrompt: [{ instructions: ['Heed them.'] }] } });
  const { context } = await engine.type('Use tabs', { turnId: 't' });
  expect(engine.heardOf('ModulePrompt')).toEqual([]);
  const deliver = () => engine.fire('prompt.attachment', { type: 'hook_additional_context', text: context[0] });
  expect((await deliver()).text).toBe('Heed them.');
  await deliver();
  expect(engine.heardOf('ModulePrompt')).toMatchObject([{ prompt: 'Use tabs' }]);
});

test("on Windows Node is started by its full path, and never from the project's folder", async () => {
  const env = { OS: 'Windows_NT', USERPROFILE: 'C:\\me', PATH: '.;tools;C:\\empty;"C:\\Program Files\\nodejs\\"' };
  const program = 'C:\\Program Files\\nodejs\\node.exe';
  const files = { '.\\node.exe': '', 'tools\\node.exe': '', [program]: '' };
  const engine = new FakeEngine({ root: 'C:\\plugin', env, files });
  await engine.type('Hello');
  await (await engine.inTurn()).call('Edit', EDIT);
  expect(engine.processes.map(({ argv }) => argv[0])).toEqual([program, program]);
});

test('one process serves a whole turn, and ends with it', async () => {
  const engine = await inTurn();
  await engine.call('Edit', EDIT);
  await engine.stop();
  expect(engine.processes).toMatchObject([{ isOpen: true }]);
  await engine.fire('turn.complete', { reason: 'answer' });
  await settled();
  expect(engine.processes).toMatchObject([{ isOpen: false }]);
});

test('a held process that has died between two calls loses no report', async () => {
  const engine = await inTurn();
  await engine.call('Edit', EDIT);
  engine.processes[0].isOpen = false;
  await engine.call('Edit', EDIT);
  await engine.call('Edit', EDIT);
  expect(engine.heardOf('tool_finished')).toHaveLength(3);
  expect(engine.processes.at(-1).isOpen).toBe(true);
});

async function dyingInMidCall(tool, input) {
  const answer = heldReply();
  const engine = await inTurn({ replies: { ModuleReports: [answer.promise] } });
  const call = engine.call(tool, input).catch(() => {});
  await settled();
  engine.processes[0].isOpen = false;
  answer.resolve({});
  await call;
  engine.heard = [];
  await engine.stop();
  return engine;
}

test('a held process that dies in mid-call is replaced', async () => {
  expect((await dyingInMidCall('Edit', EDIT)).heardOf('Stop')).toHaveLength(1);
});

test('a plan that a dying process took with it is reported again', async () => {
  expect((await dyingInMidCall(PLAN_TOOL_NAME, PLAN)).heardOf('plan_called')).toHaveLength(1);
});

test("a command's time starts after its permission prompt, and one that was refused has none", async () => {
  const engine = await inTurn();
  const call = (run) => engine.fire('tool.call', { tool: 'Bash', tool_use_id: 'toolu_1', command: 'rm a.js' }, run);
  const now = vi.spyOn(Date, 'now').mockReturnValue(1000);
  await call(async () => {
    now.mockReturnValue(61_000);
    await engine.fire('classic.PostToolUse', { tool_use_id: 'toolu_1', duration_ms: 2500 });
    return { result: {} };
  });
  await call(async () => ({ isError: true, text: "The user doesn't want to proceed" }));
  expect(engine.heardOf('tool_finished').map(({ startedAt }) => startedAt)).toEqual([58_000, null]);
});

test("a watched job's first snapshot is asked for before the edit that follows its plan", async () => {
  const engine = await inTurn({ note: running(undefined, { hears: 'watch', guard: 'writes', watch: { plan: PLAN } }) });
  let heardBefore = [];
  await engine.call('Edit', EDIT, undefined, () => {
    heardBefore = engine.heardOf('tool_requested');
  });
  expect(heardBefore).toMatchObject([{ mayWrite: true }]);
});
