// Runs the hooks module in process. The machine's replies are scripted, so these test only what the module reports and
// builds.
import { describe, expect, test, vi } from 'vitest';
import { sleep } from '../../shared/system/wait.ts';
import { FakeEngine, LAUNCH, streamOf, WORK } from '../support/fake-engine.ts';

const started = (fields = {}) => Object.assign(new FakeEngine(), fields).start();
const toolsOf = ({ calls }) => calls.map(({ tool }) => tool);
const write = { tool: 'Write', tool_use_id: 'call-1', agentId: 'fork-1', file_path: '/project/a.js', content: 'a\n' };
const typed = (text, fields = {}) => ({ text, origin: { kind: 'composer' }, ...fields });
const CHECKS = { checks: { lines: ['npm test', 'npm run lint'], timeoutMs: 9000 } };

describe('where the module runs', () => {
  test('it uses no wildcard, and no hook that the host skips under managed settings', async () => {
    expect((await started()).hookNames.filter((name) => /^classic\.|\*|^prompt\.attachment/.test(name))).toEqual([]);
  });

  test.each([
    ['a usable host', {}, 'session-1'],
    ['an older host', { version: '2.1.357' }, undefined],
    ['a rule against the work tool', { deniedTools: [WORK] }, undefined],
  ])('the command hooks are silenced only where the module can run: %s', async (_, fields, session) => {
    const host = await started(fields);
    await host.raise('prompt.submit', typed('Hello'));
    expect([host.env.PREWALK_MODULE_SESSION, host.heard('prompt').length]).toEqual([session, session ? 1 : 0]);
  });

  test('a session with no note reports nothing, and its response is untouched', async () => {
    const host = await started({ note: null });
    await host.raise('prompt.submit', typed('Hello'));
    expect((await host.step(undefined, streamOf('PREWALK_GO'))).text).toBe('PREWALK_GO');
    await host.call({ ...write, agentId: undefined });
    expect(host.events).toEqual([]);
  });
});

describe('the launch', () => {
  test('is an Agent call and a wait, with no request, and the fork gets the whole brief', async () => {
    const host = await started();
    const { start, wait, started: fork } = await host.launch();
    expect([start, wait.tool, fork.prompt, host.requests]).toEqual([
      expect.objectContaining({ tool: 'Agent', subagent_type: 'fork', model: 'haiku' }),
      WORK,
      LAUNCH.brief,
      [],
    ]);
    expect(host.heard('agent_started')).toMatchObject([{ attemptToken: LAUNCH.token, agent: 'fork-1' }]);
    host.escape.abort();
  });

  test("pins the model of the executor and of its subagents, whose work counts as the executor's", async () => {
    const host = await started();
    await host.launch();
    await host.spawn('call-9', 'helper-1', { parentAgentId: 'fork-1' });
    await host.spawn('call-8', 'other-1');
    for (const agent of ['fork-1', 'helper-1', 'other-1']) await host.step(agent);
    expect(host.requests.map(({ model, effort }) => `${model} ${effort}`)).toEqual([
      'haiku low',
      'haiku low',
      'claude-opus-5-6 undefined',
    ]);
    expect(host.heard('request').map(({ agent }) => agent)).toEqual(['fork-1', 'fork-1', 'other-1']);
    expect(host.heard('stopped').map(({ agent }) => agent)).toEqual(['fork-1']);
    host.escape.abort();
  });

  test('in auto permission mode is made by the work tool, and a refusal closes the turn with the reason', async () => {
    const host = await started({ mode: 'auto', onAgentCall: async () => ({ deny: 'Not allowed' }) });
    host.replies = { root_free: [{ agent: LAUNCH }], agent_refused: [{ notices: ['Paused: not allowed.'] }] };
    const step = await host.step();
    expect(toolsOf(step)).toEqual([WORK]);
    await host.call(step.calls[0]);
    expect(host.heard('agent_refused')).toMatchObject([{ attemptToken: LAUNCH.token, text: 'Not allowed' }]);
    expect([(await host.step()).text, host.requests]).toEqual(['Paused: not allowed.', []]);
  });

  test('adds at most six steps to the main thread, however many executors follow each other', async () => {
    const host = await started();
    let executors = 0;
    const startOne = async (call) => {
      await host.spawn(call, `fork-${++executors}`);
      host.replies.root_free = executors < 9 ? [{ agent: LAUNCH }] : [{ instructions: ['Review it'] }];
      await host.endExecutor(`fork-${executors}`, 'error');
      return {};
    };
    host.onAgentCall = () => startOne('toolu_plugin_1');
    host.replies.root_free = [{ agent: LAUNCH }];
    let steps = 0;
    for (let step = await host.step(); host.requests.length === 0; step = await host.step(), steps++) {
      await startOne(step.calls[0].tool_use_id);
      await host.call(step.calls[1]);
    }
    expect(executors).toBe(9);
    expect(steps).toBeLessThanOrEqual(6);
  });

  test.each([
    [{ subagentType: 'Explore' }, 'haiku'],
    [{ subagentType: 'Explore', model: 'opus' }, 'opus'],
    [{ subagentType: 'Plan' }, undefined],
  ])('of a subagent with %j in automatic mode names the model %s', async (fields, model) => {
    const host = new FakeEngine();
    host.note.explore_model = 'haiku';
    expect((await (await host.start()).spawn('call-1', 'agent-1', fields)).model).toBe(model);
  });
});

describe('a call', () => {
  test('that the machine denies is never run, and the model is told why', async () => {
    const host = await started({ replies: { tool_requested: [{ denial: 'That file is kept.' }] } });
    const run = vi.fn(async () => ({ text: 'Written.' }));
    expect(await host.raise('tool.call', write, run)).toEqual({ deny: 'That file is kept.' });
    expect(run).not.toHaveBeenCalled();
    expect(await host.raise('tool.call', write, run)).toEqual({ text: 'Written.' });
  });

  test.each([
    [null, 1],
    ['claude-haiku-5-5', 0],
  ])("of the executor's waits for the report of its model until that is confirmed (%s)", async (confirmed, reports) => {
    const host = new FakeEngine();
    host.note.pin = { model: 'haiku', confirmed };
    await (await host.start()).launch();
    const step = { turnId: 'turn-1', index: 0, model: 'claude-opus-5-6', messageCount: 10, agentId: 'fork-1' };
    const model = streamOf({ kind: 'tool', index: 0, id: 'call-1', name: 'Write' });
    const reportsBeforeCall = [];
    for await (const { kind } of host.raise('turn.step', step, model))
      if (kind === 'tool') reportsBeforeCall.push(host.heard('request').length);
    expect(reportsBeforeCall).toEqual([reports]);
    await host.raise('tool.call', { tool: 'Read', tool_use_id: 'call-1', agentId: 'fork-1' }, async () => ({
      result: {},
    }));
    expect(host.events.slice(-2).map(({ type }) => type)).toEqual(['request', 'tool_finished']);
    host.escape.abort();
  });
});

describe("the executor's stop", () => {
  test('has its checks added to its response, and only its real end is final', async () => {
    const host = await started();
    const { waited } = await host.launch();
    host.replies.stopped = [CHECKS];
    const stop = await host.step('fork-1', streamOf('All done.\n', 'PREWALK_COMPLETE'));
    expect([stop.text, stop.stopReason]).toEqual(['All done.', 'tool_use']);
    expect(stop.calls).toMatchObject(CHECKS.checks.lines.map((command) => ({ tool: 'Bash', command, timeout: 9000 })));
    for (const call of stop.calls) await host.call(call);
    expect([(await host.step('fork-1')).text, host.requests.length]).toEqual(['All done.', 1]);

    host.replies.root_free = [{ instructions: ['Review it'] }];
    const report = await host.endExecutor('fork-1', 'answer', { warning: 'It pushed a branch.' });
    await waited;
    expect(report.consumed).toBeDefined();
    expect(host.events.slice(-3).map(({ type }) => type)).toEqual(['warning_raised', 'stopped', 'root_free']);
    expect(host.heard('stopped').map(({ message, provisional }) => [message, provisional])).toEqual([
      ['All done.\nPREWALK_COMPLETE', true],
      ['All done.\nPREWALK_COMPLETE', true],
      ['All done.\nPREWALK_COMPLETE', undefined],
    ]);
    expect(host.appended).toEqual([[null, 'Review it']]);
    await host.step();
    expect(host.requests.at(-1)).toMatchObject({ model: 'claude-opus-5-6', agentId: undefined });
  });

  test('after a switch to auto permission mode, a check with no verdict is not reported as refused', async () => {
    const host = await started();
    await host.launch();
    host.replies.stopped = [CHECKS, { instructions: ['Run the checks'] }];
    const { calls } = await host.step('fork-1');
    host.mode = 'auto';
    await host.call(calls[0], { isError: true, text: 'The classifier gave no verdict' });
    await host.call((await host.step('fork-1')).calls[0]);
    expect(host.heard('tool_finished')).toEqual([]);
    expect(host.heard('stopped').map(({ canRunChecks }) => canRunChecks)).toEqual([true, false]);
    expect(host.appended).toEqual([['fork-1', 'Run the checks']]);
    host.escape.abort();
  });

  test.each([
    ['ok\n\n[exited with code 0]\n', 'passed'],
    ['bad\n\n[exited with code 2]\n', 'failed'],
  ])('a check in the background that ends with %j has %s', async (output, status) => {
    const host = await started({ files: { '/job': 'working' } });
    host.replies.stopped = [CHECKS];
    const { calls } = await host.step();
    await host.call(calls[0], { result: { backgroundTaskId: 'job-1', backgroundOutputPath: '/job' } });
    const waited = host.call((await host.step()).calls[0]);
    await vi.waitFor(() => expect(host.heard('check_running')).toMatchObject([{ command: 'npm test' }]));
    host.files['/job'] = output;
    await waited;
    expect(host.heard('tool_finished').map(({ shell }) => shell.status)).toEqual(['running', status]);
  });

  test('a check that the machine gives up on is stopped, and the turn closes', async () => {
    const host = await started({ files: { '/job': 'working' } });
    host.replies = { stopped: [CHECKS], check_running: [{ halts: true, notices: ['It took too long.'] }] };
    await host.call((await host.step()).calls[0], {
      result: { backgroundTaskId: 'job-1', backgroundOutputPath: '/job' },
    });
    await host.call((await host.step()).calls[0]);
    expect(host.hostCalls).toEqual([{ tool: 'TaskStop', input: { task_id: 'job-1' } }]);
    expect([(await host.step()).text, host.heard('stopped').length]).toEqual([expect.stringContaining('too long'), 1]);
  });

  test('a shorter thread is reported as compacted, and the instructions come before the next request', async () => {
    const host = await started();
    await host.launch();
    host.replies.context_reopened = [{ instructions: ['Your brief again'] }];
    await host.step('fork-1', streamOf({ kind: 'tool', index: 0, id: 'call-1', name: 'Read' }));
    await host.call((await host.step('fork-1', undefined, { messageCount: 3 })).calls[0]);
    expect([host.appended, host.requests.length]).toEqual([[['fork-1', 'Your brief again']], 1]);
    host.escape.abort();
  });
});

describe('the user', () => {
  async function expectStopped(host) {
    expect((await host.call({ ...write, tool_use_id: 'call-2' })).deny).toContain('stopped');
    expect([(await host.step('fork-1')).text, host.requests.filter(({ agentId }) => agentId)]).toEqual([
      'Stopped.',
      [],
    ]);
    expect(host.hostCalls).toEqual([{ tool: 'TaskStop', input: { task_id: 'fork-1' } }]);
  }

  test('stops the executor with Esc', async () => {
    const host = await started();
    const { waited } = await host.launch();
    host.escape.abort();
    await waited;
    await host.raise('turn.complete', { reason: 'aborted' });
    expect(host.heard('broke_off')).toMatchObject([{ agent: 'fork-1', reason: { kind: 'interrupt' } }]);
    await expectStopped(host);
  });

  test('stops the executor by declining a prompt, but not by allowing a call that then fails', async () => {
    const host = await started();
    const { waited } = await host.launch();
    const atPrompt = (isAllowed) =>
      host.raise('tool.call', write, async () => {
        await host.raise('tool.check', { tool_use_id: 'call-1', approver: 'person' }, async () => ({
          decision: 'ask',
        }));
        if (isAllowed) await host.raise('tool.run', write);
        return { isError: true, text: 'No.' };
      });
    await atPrompt(true);
    expect([host.heard('broke_off'), host.heard('tool_requested').length]).toEqual([[], 2]);
    await atPrompt(false);
    await waited;
    expect(host.heard('broke_off')).toMatchObject([{ agent: 'fork-1', reason: { kind: 'interrupt' } }]);
    await expectStopped(host);
  });

  test('who declines a prompt is told of the pause, because the executor is stopped only after that report', async () => {
    const host = await started();
    const { waited } = await host.launch();
    const { read } = host.$.process;
    let stopsDuringReport = null;
    host.$.process.read = async (child) => {
      if (host.events.at(-1).type !== 'broke_off') return read(child);
      await sleep(50);
      stopsDuringReport = host.hostCalls.length;
      return read(child);
    };
    await host.call(write, { isError: true, text: 'The user declined it.' });
    await waited;
    expect([stopsDuringReport, host.hostCalls.length]).toEqual([0, 1]);
  });

  test('is heard at once while the executor works, and their model is asked next', async () => {
    const host = await started();
    const { waited } = await host.launch();
    host.replies.prompt = [{ stopAgent: 'fork-1', instructions: ['Answer the user'] }];
    const entered = await host.raise('prompt.submit', typed('Why?', { turnId: 'turn-1' }));
    await waited;
    expect([entered.context, (await host.step()).text]).toEqual([['Answer the user'], 'Hello.']);
    await expectStopped(host);
  });

  test('is heard only with the step that delivers words typed over their own model', async () => {
    const host = await started();
    await host.raise('prompt.submit', typed('go', { turnId: 'turn-1' }));
    expect(host.heard('prompt')).toEqual([]);
    await host.step();
    expect(host.heard('prompt')).toMatchObject([{ text: 'go' }]);
  });

  test('is heard without waiting for the executor, if they typed while it was being launched', async () => {
    const host = await started();
    host.replies.root_free = [{}, { agent: LAUNCH }];
    const { calls } = await host.step();
    await host.raise('prompt.submit', typed('Wait!', { turnId: 'turn-1' }));
    await host.spawn(calls[0].tool_use_id, 'fork-1');
    await host.call(calls[1]);
    host.replies.prompt = [{ stopAgent: 'fork-1' }];
    expect([(await host.step()).text, host.heard('prompt')[0].text]).toEqual(['Hello.', 'Wait!']);
  });

  test('who said "ok" pays for no request of their own model when the executor fails', async () => {
    const host = await started({ replies: { prompt: [{ agent: LAUNCH }], broke_off: [{ notices: ['Incomplete.'] }] } });
    await host.raise('prompt.submit', typed('ok'));
    const { calls } = await host.step();
    await host.spawn(calls[0].tool_use_id, 'fork-1');
    await host.endExecutor('fork-1', 'error');
    await host.call(calls[1]);
    expect(host.heard('broke_off')).toMatchObject([{ reason: { kind: 'error', text: 'API Error: 429' } }]);
    expect([(await host.step()).text, host.requests]).toEqual(['Incomplete.', []]);
  });

  test('gets a review that is too long for a prompt by a row of its own', async () => {
    const review = 'x'.repeat(300_000);
    const host = await started({ replies: { prompt: [{ instructions: [review] }] } });
    expect((await host.raise('prompt.submit', typed('ok'))).context).toBeUndefined();
    await host.call((await host.step()).calls[0]);
    expect(host.appended).toEqual([[null, review]]);
  });
});

describe('what is shown', () => {
  const summary = streamOf('Good', ' work.\nIt pas', 'ses.\n\nPREW', 'ALK_ACC', 'EPT');
  const finishing = (fields) => started({ replies: { stopped: [{ notices: ['Verified.'] }] }, ...fields });

  test('the result joins the last block of the summary, which has no marker', async () => {
    const { text, chunks } = await (await finishing()).step(undefined, summary);
    expect(text).toBe('Good work.\nIt passes.\n\nVerified.');
    expect(chunks.map(({ kind }) => kind).join(' ')).toMatch(/^engine (text )+engine stop engine$/);
  });

  test.each([
    ['the terminal', { surfaces: ['terminal'] }],
    ['a script', { env: { CLAUDE_CONFIG_DIR: '/home', PREWALK_SCRIPT: '1' } }],
  ])('in %s the result is a line after the turn', async (_, fields) => {
    const host = await finishing(fields);
    expect([(await host.step(undefined, summary)).text, host.logged]).toEqual(['Good work.\nIt passes.', []]);
    await host.raise('turn.complete', { reason: 'answer' });
    expect([host.logged, host.heard('broke_off')]).toEqual([['Verified.'], []]);
  });

  test('text before thinking stays as it was written, since the thinking is bound to it', async () => {
    const { text } = await (await started()).step(undefined, streamOf('PREWALK_GO', { kind: 'thinking', index: 1 }));
    expect(text).toContain('PREWALK_GO');
  });

  test("the waiting row draws an edit as a diff, and a command's output without its escapes", async () => {
    const host = await started({ surfaces: ['terminal'] });
    const { wait } = await host.launch();
    const hunk = { oldStart: 3, newStart: 3, lines: ['-old', '+new', '+more'] };
    await host.call({ ...write, tool: 'Edit' }, { result: { filePath: write.file_path, structuredPatch: [hunk] } });
    await host.call(
      { ...write, tool: 'Bash', command: 'npm test' },
      { isError: true, text: 'Exit code 1\n\u001b[2Jboom' },
    );
    const row = JSON.stringify(await host.raise('ui.render', { component: 'ToolUse', props: wait }));
    expect(row).toMatch(/is working on.*Edit\(a\.js\).*@@ -3,1 \+3,2 @@\\n-old\\n\+new.*Bash\(npm test\).*boom/);
    expect([row.includes('\\u001b'), host.logged]).toEqual([false, []]);
    host.escape.abort();
  });
});

test('a long wait keeps a read open, since the host drops a hook that only sleeps', async () => {
  const host = await started();
  const { waited } = await host.launch();
  host.timers.find(({ ms }) => ms === 1000).work();
  await vi.waitFor(() => expect(host.idleReads).toBe(1));
  await host.endExecutor();
  await waited;
  expect(host.idleReads).toBe(0);
});

test("the planner's cache is refreshed before it lapses, for as long as the note says", async () => {
  const host = await started();
  await host.step(undefined, streamOf({ kind: 'tool', index: 0, id: 'call-1', name: 'Read' }));
  await host.launch();
  const refresh = async () => {
    const [{ ms, work }] = host.timers.splice(0).filter((timer) => timer.ms > 1000);
    expect(ms).toBeGreaterThan(200_000);
    expect(ms).toBeLessThan(270_000);
    work();
  };
  await refresh();
  host.note.keeps_cache = false;
  await vi.waitFor(() =>
    expect([host.heard('cache_refreshed').length, host.timers[0]?.ms > 200_000]).toEqual([1, true]),
  );
  await refresh();
  expect(host.hostCalls).toEqual([{ from: {}, prompt: '.', maxTokens: 1 }]);
  host.escape.abort();
});
