import { expect, test } from 'vitest';
import { FakeEngine, settled } from '../support/fake-engine.ts';

const checking = (outcome) =>
  new FakeEngine({
    replies: { Stop: [{ check: { line: 'npm test', timeoutMs: 5000 } }] },
    shell: async () => outcome,
    files: { '/job.log': '2 tests failed' },
  }).inTurn();

const FAILURE = 'Exit code 1\n2 tests failed';

test.each([
  ['passes', { result: { stdout: 'ok' } }, { type: 'check_finished', status: 'passed' }],
  ['fails', { isError: true, text: FAILURE }, { type: 'check_finished', status: 'failed', output: FAILURE }],
  ['is denied', { deny: 'A rule forbids it' }, { type: 'check_finished', status: 'refused' }],
  ['gets no verdict', { deny: 'Auto mode could not evaluate this' }, { type: 'check_withheld' }],
])('a check that %s', async (_, outcome, report) => {
  const engine = await checking(outcome);
  await engine.stop();
  expect(engine.hostCalls).toMatchObject([{ tool: 'Bash', input: { command: 'npm test', timeout: 5000 } }]);
  expect(engine.heard.filter(({ type }) => type.startsWith('check_'))).toMatchObject([report]);
  expect([engine.requests.length, engine.appended]).toEqual([1, []]);
});

async function inBackground() {
  const engine = await checking({ result: { backgroundTaskId: 'job' } });
  const stop = engine.stop();
  await settled();
  return { engine, stop };
}

test.each([
  [0, { status: 'passed' }],
  [1, { status: 'failed', output: '2 tests failed' }],
])('a check that is moved to the background and exits with %i starts no turn', async (code, report) => {
  const { engine, stop } = await inBackground();
  const text = `<task-id>job</task-id><output-file>/job.log</output-file><status>completed</status><summary>exit code ${code}</summary>`;
  await engine.fire('session.append', { message: { content: [{ text }] } });
  await stop;
  expect(engine.heardOf('check_finished')).toMatchObject([{ status: 'running', job: 'job' }, report]);
  expect(await engine.type(text, { origin: { kind: 'task-notification' } })).toHaveProperty('drop');
});

test.each([
  ['its time is up', (engine) => [...engine.timers].map((work) => work())],
  ['the user presses Esc', (engine) => engine.escape.abort()],
])('a check in the background is stopped when %s', async (_, giveUp) => {
  const { engine, stop } = await inBackground();
  giveUp(engine);
  await stop;
  await engine.fire('turn.complete', { reason: 'answer' });
  expect(engine.hostCalls.at(-1)).toEqual({ tool: 'TaskStop', input: { task_id: 'job' } });
  expect(engine.heardOf('check_finished')).toMatchObject([{ status: 'running' }]);
});
