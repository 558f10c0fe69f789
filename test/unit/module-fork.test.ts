import { expect, test } from 'vitest';
import { FakeEngine, running, settled } from '../support/fake-engine.ts';

const ORDER = { token: 'token', model: 'cheap', effort: 'low', inherits: true, brief: 'whole brief' };
const ENDED = { text: 'Verified.', note: null };
const EDIT = { file_path: '/project/a.js' };

const handingOff = ({ replies = {}, order = {}, ...traits } = {}) =>
  new FakeEngine({
    agentTurns: ['Done.'],
    replies: { Stop: [{ agent: { ...ORDER, ...order } }], ModuleAgentStop: [ENDED], ...replies },
    ...traits,
  }).inTurn();

async function finished(traits = {}) {
  const engine = await handingOff(traits);
  await engine.stop();
  return engine;
}

/** The fork has been started, and its turn goes on. */
async function atWork(replies = {}) {
  const engine = await handingOff({ agentTurns: [], replies });
  const stop = engine.stop();
  await settled();
  return { engine, stop };
}

const stopsOf = (engine) => engine.heardOf('ModuleAgentStop').map((stop) => stop.last_assistant_message);

test("a fork works on the executor's model, and its last words end the turn with no request of the planner's", async () => {
  const engine = await finished({ agentTurns: ['Added the page.\nPREWALK_COMPLETE'] });
  expect(engine.spawns).toMatchObject([{ subagentType: 'fork', prompt: 'whole brief' }]);
  expect(engine.heardOf('shift_started')).toMatchObject([{ shiftToken: 'token', agent: 'fork-1' }]);
  expect(await engine.step()).toBe('Added the page.\n\nprewalk: Verified.');
  expect(engine.requests.slice(1)).toEqual([{ agent: 'fork-1', model: 'cheap', effort: 'low' }]);
});

test('a packet goes to a fresh subagent', async () => {
  expect((await finished({ order: { inherits: false } })).spawns).toMatchObject([{ subagentType: 'prewalk:executor' }]);
});

test('a reminder wakes the same fork, and stays out of the root', async () => {
  const replies = { ModuleAgentStop: [{ instructions: ['Item 2 is open.'] }, ENDED] };
  const engine = await finished({ agentTurns: ['Hmm.', 'Done.'], replies });
  expect([engine.sent, engine.spawns.length, engine.appended]).toEqual([[['fork-1', 'Item 2 is open.']], 1, []]);
  expect(stopsOf(engine)).toEqual(['Hmm.', 'Done.']);
});

test('a fork that cannot be reminded is reported gone', async () => {
  const replies = { ModuleAgentStop: [{ instructions: ['Go on.'] }], broke_off: [{ note: running() }] };
  const engine = await finished({ keepsAgents: false, replies });
  expect(engine.heardOf('broke_off')).toMatchObject([{ agent: 'fork-1', reason: { kind: 'gone' } }]);
});

test('a refused spawn is reported, and the next route is taken', async () => {
  const replies = { ModuleAgentRefused: [{ instructions: ['brief'], begins: true, note: running(null) }] };
  const engine = await finished({ spawnRefusal: 'Agent is denied', replies });
  expect(engine.heardOf('ModuleAgentRefused')).toMatchObject([{ source: 'token', error: 'Agent is denied' }]);
  expect([engine.heardOf('shift_started'), engine.appended]).toEqual([[], ['brief']]);
});

test("a block from the user's Stop hook goes to the executor before the gate hears of a stop", async () => {
  const usersStopHook = (e) => (e.last_assistant_message === 'Too soon.' ? { block: 'Lint fails.' } : {});
  const engine = await finished({ agentTurns: ['Too soon.', 'Done.'], usersStopHook });
  expect([engine.sent, stopsOf(engine)]).toEqual([[['fork-1', expect.stringContaining('Lint fails.')]], ['Done.']]);
});

test('a Stop hook that never lets go ends the shift', async () => {
  const engine = await finished({
    agentTurns: Array(20).fill('Done.'),
    usersStopHook: () => ({ block: 'No.' }),
    replies: { broke_off: [{ note: running() }] },
  });
  expect([engine.sent.length, engine.heardOf('broke_off').length, stopsOf(engine)]).toEqual([8, 1, []]);
});

test('Esc stops the fork, and is reported as an interrupt', async () => {
  const { engine, stop } = await atWork();
  engine.escape.abort();
  await stop;
  await engine.fire('turn.complete', { reason: 'answer' });
  await settled();
  expect(engine.hostCalls).toEqual([{ tool: 'TaskStop', input: { task_id: 'fork-1' } }]);
  expect(engine.heardOf('ModuleTurnEnd')).toMatchObject([{ reason: 'aborted' }]);
  expect(engine.processes.filter(({ isOpen }) => isOpen)).toEqual([]);
});

test('a fork that is woken after its shift makes no request and no call, and does not wake the planner', async () => {
  const engine = await finished();
  engine.requests.length = 0;
  await engine.step('fork-1');
  expect(engine.requests).toEqual([]);
  expect(await engine.call('Edit', EDIT, 'fork-1')).toHaveProperty('deny');
  expect(await engine.fire('agent.report', { agentId: 'fork-1' })).toHaveProperty('consumed');
});

test("typed words stay out of the root's queue, and reach the fork with its next call", async () => {
  const { engine } = await atWork({ tool_finished: [{ instructions: ['The user says: Use tabs'] }] });
  expect(await engine.type('Use tabs', { turnId: 't' })).toHaveProperty('drop');
  expect(engine.heardOf('ModulePrompt')).toMatchObject([{ prompt: 'Use tabs' }]);
  expect((await engine.call('Edit', EDIT, 'fork-1')).context).toEqual(['The user says: Use tabs']);
});

test('a full fork starts again from the packet, and only other loops are summarised', async () => {
  const { engine } = await atWork({ ModuleAgentFull: [{ instructions: ['packet'] }] });
  const compact = (agentId, trigger) => engine.fire('session.compact', { agentId, trigger }, async () => 'summary');
  expect(await compact('fork-1', 'precompute')).toHaveProperty('skip');
  expect((await compact('fork-1', 'auto')).messages).toMatchObject([{ role: 'user', text: 'packet' }]);
  expect([await compact(undefined, 'auto'), await compact('explorer', 'auto')]).toEqual(['summary', 'summary']);
});

test("the user sees all of a long shift, and the planner's thread gains less than 8,000 characters", async () => {
  const { engine, stop } = await atWork();
  for (let at = 1; at <= 400; at++) await engine.call('Edit', { file_path: `/project/src/page-${at}.js` }, 'fork-1');
  await engine.fire('turn.complete', { agentId: 'fork-1', reason: 'answer', answer: `First. ${'word '.repeat(4000)}` });
  const gained = [...(await stop).additionalContext, ...engine.appended, await engine.step()].join('\n');
  expect(gained.length).toBeLessThan(8000);
  expect(gained).toMatch(/page-400\.js.*Verified\.$/s);
  expect(engine.logged.join('\n')).toMatch(/Edit src\/page-1\.js.*First\./s);
});
