// Replays payloads that a real Codex sent. The machine is replaced by a list, so these test only the translation.
import { appendFileSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import * as appServer from '../../codex/src/app-server/socket.ts';
import { codexAdapter } from '../../codex/src/hooks/adapter.ts';
import { IDLE_SESSION } from '../../shared/machine/state/session.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { addToReply } from '../../shared/runtime/reply.ts';
import { folderWith } from '../support/folder.ts';
import { Machine } from '../support/machine.ts';

const recording = (name) =>
  readFileSync(join(import.meta.dirname, `../fixtures/codex-events/${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const HANDOFF = recording('fork-handoff');
const [EXECUTION, USAGE, CHILD_META] = recording('rollout-lines');

const recorded = (event, tool?, payloads = HANDOFF) =>
  payloads.find(({ hook_event_name, tool_name }) => hook_event_name === event && tool_name === tool);

const ROOT = HANDOFF[0].session_id;
const CHILD = recorded('SubagentStart').agent_id;
const SHELL_ENDED = recorded('PostToolUse', 'Bash');
const STOP = recorded('Stop');
const PLANNING = { phase: 'planning', created_at: 0, last_event_at: 0, attempts: [], read_until: {} };

const row = (type, payload, at = 0) => ({ timestamp: new Date(at).toISOString(), type, payload });
const meta = (payload) => row('session_meta', payload);
const turn = (fields = {}) => row('event_msg', { type: 'task_started', ...fields });
const usageAt = (at) => ({ ...USAGE, timestamp: new Date(at).toISOString() });

/** `replies` gives the machine's reply to each type of event. */
function setUp({ rows = [meta({ history_mode: 'paginated' })], run = null, replies = {} } = {}) {
  const home = folderWith({ 'rollout.jsonl': '' });
  const log = join(home, 'rollout.jsonl');
  const addRows = (...added) => appendFileSync(log, added.map((each) => `${JSON.stringify(each)}\n`).join(''));
  addRows(...rows);
  vi.stubEnv('CODEX_HOME', home);
  const events = [];
  vi.spyOn(Dispatcher.prototype, 'peek').mockImplementation(function () {
    this.session = { ...IDLE_SESSION, run };
    return this.session;
  });
  vi.spyOn(Dispatcher.prototype, 'dispatch').mockImplementation(async function (...inputs) {
    events.push(...inputs);
    for (const { type } of inputs) addToReply(this.reply, replies[type] ?? {});
  });
  async function send(sent, changes = {}) {
    const adapter = codexAdapter();
    const logs = { transcript_path: log, ...(sent.agent_transcript_path && { agent_transcript_path: log }) };
    const payload = adapter.parse({ ...sent, ...logs, ...changes });
    return adapter.render(payload, await adapter.handle(payload));
  }
  return { send, addRows, replies, events, eventsOf: (type) => events.filter((event) => event.type === type) };
}

describe('tool calls', () => {
  test.each([
    [0, 'passed'],
    [1, 'failed'],
    [2, 'failed'],
    [137, 'failed'],
    [-1, 'failed'],
  ])('a command with exit code %i has %s', async (exit_code, status) => {
    const item = { ...EXECUTION.payload.item, exit_code, cwd: SHELL_ENDED.cwd };
    const { send, eventsOf } = setUp({ rows: [row('event_msg', { type: 'item_completed', item })] });
    await send(SHELL_ENDED);
    expect(eventsOf('tool_finished')).toMatchObject([
      { call: item.id, read: ['a.txt'], shell: { command: 'cat a.txt', status, output: 'alpha\n' } },
    ]);
  });

  test('a patch names its files before it runs, and a command that only reads is marked as writing nothing', async () => {
    const { send, eventsOf } = setUp();
    await send(recorded('PreToolUse', 'apply_patch'));
    await send(recorded('PreToolUse', 'Bash'));
    expect(eventsOf('tool_requested')).toMatchObject([
      { mayWrite: true, wrote: [resolve('/home/user/project/b.txt')] },
      { mayWrite: false, wrote: [] },
    ]);
  });

  test("root_free follows the root's own call, and not a subagent's", async () => {
    const { send, events } = setUp();
    await send(SHELL_ENDED);
    await send(SHELL_ENDED, { agent_id: CHILD });
    expect(events.map(({ type }) => type)).toEqual(['tool_finished', 'root_free', 'tool_finished']);
  });

  test('a plan that the machine refuses is denied, with the fault', async () => {
    const { send, eventsOf } = setUp({ replies: { plan_called: { denial: 'Item 1 needs a text.' } } });
    const call = { tool_name: 'mcp__prewalk__plan', tool_input: { items: [{}] } };
    expect((await send(recorded('PreToolUse', 'Bash'), call)).hookSpecificOutput).toMatchObject({
      permissionDecision: 'deny',
      permissionDecisionReason: 'Item 1 needs a text.',
    });
    expect(eventsOf('plan_called')).toMatchObject([{ agent: null, input: call.tool_input }]);
  });

  test('a todo list is reported as a plan made elsewhere, without its steps', async () => {
    const { send, events } = setUp();
    await send(SHELL_ENDED, { tool_name: 'update_plan', tool_input: { plan: [{ step: 'A', status: 'pending' }] } });
    expect(events[0]).toEqual({ type: 'plan_written_elsewhere', agent: null, source: 'todo_list' });
  });

  test("the turn's requests are reported with their price, from where the run has read the rollout", async () => {
    const run = { ...PLANNING, read_until: { [ROOT]: 10 } };
    const { send, eventsOf } = setUp({ rows: [usageAt(1), turn(), usageAt(10), usageAt(20), usageAt(30)], run });
    await send(STOP);
    const requests = eventsOf('request_finished');
    expect(requests.map(({ logged }) => logged)).toEqual([20, 30].map((at) => ({ key: ROOT, at })));
    expect(requests[0].usd).toBeGreaterThan(0);
  });

  test('a declined call counts as refused for the planner, and as an interrupt for the executor', async () => {
    const item = { ...EXECUTION.payload.item, status: 'declined', cwd: SHELL_ENDED.cwd };
    const rows = [turn(), row('event_msg', { type: 'item_completed', item }, 5)];
    const { send, eventsOf } = setUp({ rows, run: PLANNING });
    await send(STOP);
    await send(recorded('SubagentStop'));
    expect(eventsOf('tool_finished')).toMatchObject([
      { agent: null, shell: { command: 'cat a.txt', status: 'refused' } },
    ]);
    expect(eventsOf('broke_off')).toMatchObject([{ agent: CHILD, reason: { kind: 'interrupt' } }]);
  });
});

describe('subagents', () => {
  const launch = { model: 'cheap', effort: 'low', inherits: true, brief: 'The brief.' };

  test('the launch is pinned to the executor, and its message is left alone', async () => {
    const { send, eventsOf } = setUp({ replies: { launch_requested: { launch } } });
    const tool_input = { task_name: 'prewalk_1_abc', message: '<opaque>', model: 'dear', fork_turns: 'none' };
    const { hookSpecificOutput } = await send(recorded('PreToolUse', 'collaborationspawn_agent'), { tool_input });
    expect(eventsOf('launch_requested')).toMatchObject([{ launchToken: 'abc', agent: null }]);
    expect(hookSpecificOutput).toMatchObject({ permissionDecision: 'allow' });
    expect(hookSpecificOutput.updatedInput).toEqual({
      ...tool_input,
      model: 'cheap',
      reasoning_effort: 'low',
      fork_turns: 'all',
    });
  });

  test('in multi-agent v1 the brief is the message, and the result names the subagent', async () => {
    const payloads = recording('spawn-v1');
    const { send, eventsOf } = setUp({ replies: { launch_requested: { launch } } });
    const tool_input = { message: 'PREWALK_HANDOFF_TOKEN: abc', fork_context: true };
    const { hookSpecificOutput } = await send(recorded('PreToolUse', 'spawn_agent', payloads), { tool_input });
    await send(recorded('PostToolUse', 'spawn_agent', payloads));
    expect(hookSpecificOutput.updatedInput).toMatchObject({
      model: 'cheap',
      message: 'The brief.',
      fork_context: false,
    });
    expect(eventsOf('launch_succeeded')[0].agent).toBe(recorded('SubagentStart', undefined, payloads).agent_id);
  });

  test("the token is found in the subagent's rollout, and the brief is its context", async () => {
    const rows = [meta({ ...CHILD_META.payload, agent_path: '/root/prewalk_1_abc' })];
    const { send, eventsOf } = setUp({ rows, replies: { agent_started: { instructions: ['a && b'] } } });
    expect((await send(recorded('SubagentStart'))).hookSpecificOutput.additionalContext).toBe('a && b');
    expect(eventsOf('agent_started')).toMatchObject([{ attemptToken: 'abc', agent: CHILD }]);
  });

  test("a subagent of the executor's works under the executor's id, and its stop is not reported", async () => {
    const source = { subagent: { thread_spawn: { parent_thread_id: CHILD } } };
    const { send, eventsOf } = setUp({ rows: [meta({ source, agent_path: '/root/prewalk_1_abc/helper' })] });
    for (const payload of [recorded('SubagentStart'), SHELL_ENDED, recorded('SubagentStop')])
      await send(payload, { agent_id: 'helper' });
    expect(eventsOf('tool_finished')).toMatchObject([{ agent: CHILD }]);
    expect([eventsOf('agent_started'), eventsOf('stopped')]).toEqual([[], []]);
  });
});

/** Returns a run whose executor is the recorded subagent, at work, with these rows in its rollout. */
function executorAtWork(...rows) {
  const { run } = new Machine().handedOff();
  const log = join(folderWith({ log: rows.map((each) => JSON.stringify(each)).join('\n') }), 'log');
  const launch = { kind: 'call', agent: CHILD, call: 'spawn', accepted: true };
  const executor = { model: 'cheap', effort: 'low', resolved: 'cheap' };
  const attempt = {
    ...run.attempt,
    launch,
    executor,
    effort: 'low',
    log,
    host_pid: null,
    turn_id: null,
    started_at: 0,
  };
  return { ...run, attempt };
}

describe('an executor at work', () => {
  const WAIT = { tool_name: 'collaborationwait_agent', tool_input: {} };

  test("its own subagents are kept on its model, and the planner's are left alone", async () => {
    const { send } = setUp({ run: executorAtWork() });
    const spawn = recorded('PreToolUse', 'collaborationspawn_agent');
    const tool_input = { task_name: 'helper', model: 'dear', reasoning_effort: 'high' };
    const { hookSpecificOutput } = await send(spawn, { tool_input, agent_id: CHILD });
    expect(hookSpecificOutput.updatedInput).toEqual({ task_name: 'helper', model: 'cheap', reasoning_effort: 'low' });
    expect(await send(spawn, { tool_input })).toBeNull();
  });

  test('the planner is sent back to wait for it', async () => {
    const { send, eventsOf } = setUp({ run: executorAtWork() });
    expect(await send(STOP)).toEqual({ decision: 'block', reason: expect.stringContaining('Call wait_agent') });
    expect(eventsOf('root_free')).toEqual([]);
  });

  test("an API error that only its rollout shows is reported, in the provider's words", async () => {
    const error = { message: '{"error":{"message":"Quota exceeded"}}' };
    const { send, eventsOf } = setUp({ run: executorAtWork(row('event_msg', { type: 'task_complete', error }, 5)) });
    await send(SHELL_ENDED, WAIT);
    expect(eventsOf('worker_gone')).toMatchObject([{ reason: { kind: 'error', text: 'Quota exceeded' } }]);
  });

  test('it is interrupted when it is stopped from another thread, and not from its own', async () => {
    const interrupt = vi.spyOn(appServer, 'interruptThread').mockResolvedValue(true);
    const { send } = setUp({ replies: { tool_finished: { stopAgent: CHILD } } });
    await send(SHELL_ENDED, { agent_id: CHILD });
    expect(interrupt.mock.calls).toEqual([]);
    await send(SHELL_ENDED);
    expect(interrupt.mock.calls).toEqual([[CHILD]]);
  });

  test('it is interrupted from its own thread when the machine cuts it off', async () => {
    const interrupt = vi.spyOn(appServer, 'interruptThread').mockResolvedValue(true);
    const { send, replies } = setUp({ replies: { tool_requested: { denial: 'No.' } } });
    await send(recorded('PreToolUse', 'Bash'), { agent_id: CHILD });
    expect(interrupt.mock.calls).toEqual([]);
    replies.tool_requested.cutsOff = true;
    await send(recorded('PreToolUse', 'Bash'), { agent_id: CHILD });
    expect(interrupt.mock.calls).toEqual([[CHILD]]);
  });
});

describe('text for a model', () => {
  const FETCH = { decision: 'block', reason: expect.stringContaining('`echo prewalk`') };

  test.each([
    ['a check with &&', 'Run npm ci && npm test'],
    ['a diff with an arrow', '+ a -> b'],
    ['a long text', 'word '.repeat(3000)],
  ])('%s is held back at a stop, and comes whole with a call', async (_, text) => {
    const { send, eventsOf, replies } = setUp({ replies: { stopped: { instructions: [text] } } });
    expect(await send(STOP)).toEqual(FETCH);
    replies.tool_finished = { instructions: [text] };
    expect((await send(SHELL_ENDED)).hookSpecificOutput.additionalContext).toBe(text);
    expect(eventsOf('text_held')).toEqual([{ type: 'text_held', agent: null, text }]);
  });

  test('a text that Codex leaves as it is costs no further request', async () => {
    const { send } = setUp({ replies: { stopped: { instructions: ['Run "npm test".'] } } });
    expect(await send(STOP)).toEqual({ decision: 'block', reason: 'Run "npm test".' });
  });

  test("another vendor's model gets a long text inside its calls' output, in parts that Codex will not cut", async () => {
    const text = Array.from({ length: 2000 }, (_, line) => `größe ${line}`).join('\n');
    const { send, replies, events } = setUp({ replies: { root_free: { instructions: [text] } } });
    const next = () => send(SHELL_ENDED, { model: 'deepseek-chat' });
    const parts = [];
    for (let output = await next(); output; output = await next()) {
      replies.root_free.instructions = events.at(-1).type === 'text_held' ? [events.at(-1).text] : [];
      parts.push(output.reason);
    }
    expect(Math.max(...parts.map((part) => Buffer.byteLength(part)))).toBeLessThan(10_000);
    expect(
      parts
        .join('\n')
        .match(/größe \d+/g)
        .join('\n'),
    ).toBe(text);
  });
});

describe('prompts', () => {
  const PROMPT = { ...recorded('UserPromptSubmit'), prompt: 'Add a page' };
  const proposal = row('response_item', {
    type: 'message',
    role: 'assistant',
    content: [{ text: '<proposed_plan>\nTask 1\n</proposed_plan>' }],
  });

  test.each([
    ['plan', true, 0],
    ['default', false, 1],
  ])('after a proposal, words in %s mode have readOnly %s', async (collaboration_mode_kind, readOnly, accepted) => {
    const { send, eventsOf } = setUp({ rows: [proposal, turn({ collaboration_mode_kind })] });
    await send(PROMPT);
    expect(eventsOf('user_prompt')).toEqual([{ type: 'user_prompt', text: 'Add a page', readOnly }]);
    expect(eventsOf('plan_written_elsewhere')).toHaveLength(accepted);
  });

  test('the thread of /review is told nothing, and reports nothing', async () => {
    const { send, events } = setUp({ rows: [meta({ source: { subagent: 'review' } })] });
    expect([await send(PROMPT), await send(SHELL_ENDED), events]).toEqual([null, null, []]);
  });

  test('a command in the middle of a prompt is stopped, with the right form', async () => {
    const { send } = setUp();
    expect(await send(PROMPT, { prompt: 'Now finish it using $prewalk:pw-go' })).toEqual({
      continue: false,
      stopReason: expect.stringContaining('Put the command first: $prewalk:pw-go'),
    });
  });

  test('Esc is reported as an interrupt', async () => {
    const { send, events } = setUp();
    await send(recorded('Interrupt', undefined, recording('interrupt-and-compact')));
    expect(events).toMatchObject([{ type: 'broke_off', agent: null, reason: { kind: 'interrupt' } }]);
  });
});
