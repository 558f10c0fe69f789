// Replays payloads that a real Claude Code sent to command hooks. The machine's replies are scripted, so these test
// only the translation.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { commandHooks } from '../../claude-code/src/hooks/adapter.ts';
import { ClaudeHost } from '../../claude-code/src/host.ts';
import { IDLE_SESSION } from '../../shared/machine/state/session.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { addToReply } from '../../shared/runtime/reply.ts';
import { folderWith } from '../support/folder.ts';

const recording = (name) =>
  readFileSync(join(import.meta.dirname, `../fixtures/claude-events/${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const FOREGROUND = recording('agent-foreground');
const recorded = (event, tool?) =>
  FOREGROUND.find(({ hook_event_name, tool_name }) => hook_event_name === event && tool_name === tool);

/** `replies` gives the machine's reply to each type of event. */
function setUp(replies = {}) {
  vi.stubEnv('CLAUDE_CONFIG_DIR', folderWith());
  vi.stubEnv('AI_AGENT', 'claude-code_2-1-358');
  vi.spyOn(ClaudeHost.prototype, 'logWritten').mockResolvedValue();
  vi.spyOn(Dispatcher.prototype, 'peek').mockReturnValue(IDLE_SESSION);
  const events = [];
  vi.spyOn(Dispatcher.prototype, 'dispatch').mockImplementation(async function (...inputs) {
    events.push(...inputs);
    for (const { type } of inputs) addToReply(this.reply, replies[type] ?? {});
  });
  async function send(sent, changes = {}) {
    const adapter = commandHooks();
    const payload = adapter.parse({ ...sent, ...changes });
    return adapter.render(payload, await adapter.handle(payload));
  }
  const replay = async (name) => {
    for (const payload of recording(name)) await send(payload);
  };
  return { send, replay, events, heard: (type) => events.filter((event) => event.type === type) };
}

test("the planner's launch call is given the executor's model, its effort and its brief", async () => {
  const launch = { model: 'claude-haiku-4-5', effort: 'low', inherits: false, brief: 'The brief' };
  const { send, heard } = setUp({ launch_requested: { launch } });
  const tool_input = { prompt: 'PREWALK_HANDOFF_TOKEN: abc123', model: 'opus', subagent_type: 'general-purpose' };
  const { hookSpecificOutput } = await send(recorded('PreToolUse', 'Agent'), { tool_input });
  expect(heard('launch_requested')).toMatchObject([{ launchToken: 'abc123', agent: null }]);
  expect(hookSpecificOutput.updatedInput).toMatchObject({
    subagent_type: 'prewalk:executor',
    model: 'haiku',
    effort: 'low',
    prompt: 'The brief',
  });
});

test('a call that the machine denies is refused, with the reason', async () => {
  const { send } = setUp({ tool_requested: { denial: 'That file is kept.' } });
  const write = { tool_name: 'Write', tool_input: { file_path: '/home/user/project/a.txt' } };
  expect((await send(recorded('PreToolUse', 'Agent'), write)).hookSpecificOutput).toMatchObject({
    permissionDecision: 'deny',
    permissionDecisionReason: 'That file is kept.',
  });
});

test('only a command that ended with exit code 0 has passed', async () => {
  const { replay, heard } = setUp();
  await replay('tool-results');
  const commands = heard('tool_finished').flatMap(({ shell, job }) => (shell ? [[shell.status, job !== null]] : []));
  expect(commands).toEqual([
    ['failed', false],
    ['failed', false],
    ['passed', false],
    ['running', true],
    ['running', true],
  ]);
  expect(heard('job_ended').map(({ job }) => job)).toEqual(['b2f1c916j', 'b6f321cx3']);
  expect(heard('user_prompt').map(({ text }) => text)).toEqual(['tools']);
});

test('an edit names its file before and after, and a todo list counts as a plan written elsewhere', async () => {
  const { replay, heard } = setUp();
  await replay('tool-results');
  for (const type of ['tool_requested', 'tool_finished'])
    expect(heard(type).flatMap(({ wrote }) => wrote)).toEqual(['/home/user/project/a.txt', '/home/user/project/n.txt']);
  expect(heard('plan_written_elsewhere')).toMatchObject([{ source: 'todo_list' }]);
});

test("the root is free after its own calls and at its stop, and never after a subagent's", async () => {
  const { replay, events } = setUp();
  await replay('agent-foreground');
  const before = events.flatMap(({ type }, at) => (type === 'root_free' ? [events[at - 1]] : []));
  expect(before.map(({ type, agent }) => `${type} ${agent}`)).toEqual([
    'tool_finished null',
    'tool_finished null',
    'stopped null',
  ]);
  expect(events.filter(({ type }) => type === 'stopped').map(({ canRunChecks }) => canRunChecks)).toEqual([
    false,
    false,
  ]);
});

test("a subagent's API error is reported with its cause", async () => {
  const { replay, heard } = setUp();
  await replay('agent-model-not-found');
  expect(heard('broke_off')[0]).toMatchObject({
    agent: 'a4154b7aca5c14e29',
    reason: { kind: 'error', text: expect.stringContaining('model_not_found') },
  });
});

test("a subagent's hand-back is never denied, and its message is no prompt of the user's", async () => {
  const { replay, heard } = setUp();
  await replay('agent-handback-auto-mode');
  expect([heard('tool_requested'), heard('user_prompt').map(({ text }) => text)]).toEqual([[], ['go']]);
});

const REVIEW = 'A line of the diff.\n'.repeat(20_000);

test('a long review after a call is given as a reason for blocking, which the host does not cut', async () => {
  const { send } = setUp({ root_free: { instructions: [REVIEW] } });
  expect(await send(recorded('PostToolUse', 'Agent'))).toEqual({ decision: 'block', reason: REVIEW });
});

test('a long review at a prompt is held, and the model is asked to end its turn', async () => {
  const { send, heard } = setUp({ user_prompt: { instructions: [REVIEW] }, stopped: { instructions: [REVIEW] } });
  const { hookSpecificOutput } = await send(recorded('UserPromptSubmit'));
  expect(hookSpecificOutput.additionalContext).toContain('end your turn');
  expect(await send(recorded('Stop'))).toEqual({ decision: 'block', reason: REVIEW });
  expect(heard('text_held')).toEqual([{ type: 'text_held', agent: null, text: REVIEW }]);
});

test("the root's stop says which subagents are running, where the host lists them", async () => {
  const { send, heard } = setUp();
  await send(recorded('Stop'), { background_tasks: [{ id: 'a' }] });
  await send(recorded('Stop'), { background_tasks: undefined });
  expect(heard('stopped')).toMatchObject([{ jobs: ['a'], listsSubagents: true }, { listsSubagents: false }]);
});

test('the hooks report nothing in a session that the module has taken over', async () => {
  const { replay, events } = setUp();
  vi.stubEnv('PREWALK_MODULE_SESSION', FOREGROUND[0].session_id);
  await replay('agent-foreground');
  expect(events).toEqual([]);
});
