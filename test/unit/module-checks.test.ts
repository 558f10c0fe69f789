import { expect, test } from 'vitest';
import { state } from '../../claude-code/src/module/state.ts';
import { FakeEngine, settled } from '../support/fake-engine.ts';

const checking = (outcome, answers = []) =>
  new FakeEngine({
    replies: { Stop: [{ check: { line: 'npm test', timeoutMs: 5000 } }], check_finished: [...answers] },
    shell: async () => outcome,
    times: { '/job.log': Date.now() - 60_000 },
  }).inTurn();

const FAILURE = 'Exit code 1\n2 tests failed';

test.each([
  ['passes', { result: { stdout: 'ok' } }, { type: 'check_finished', status: 'passed', output: 'ok' }],
  ['prints much', { result: { stdout: 'ok', persistedOutputPath: '/all' } }, { status: 'passed', outputFile: '/all' }],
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

const wake = (engine) => [...engine.timers].map((work) => work());
const AWAITED = { wakeAt: 1 };

async function inBackground(answers = [AWAITED]) {
  const engine = await checking({ result: { backgroundTaskId: 'job', backgroundOutputPath: '/job.log' } }, answers);
  const stop = engine.stop();
  await settled();
  return { engine, stop };
}

test.each([
  [0, { status: 'passed', outputFile: '/job.log' }],
  [1, { status: 'failed', outputFile: '/job.log' }],
])('a check that is moved to the background and exits with %i starts no turn', async (code, report) => {
  const { engine, stop } = await inBackground();
  const text = `<task-id>job</task-id><output-file>/job.log</output-file><status>completed</status><summary>exit code ${code}</summary>`;
  await engine.fire('session.append', { message: { content: [{ text }] } });
  await stop;
  expect(engine.heardOf('check_finished')).toMatchObject([{ status: 'running', job: 'job' }, report]);
  expect(await engine.type(text, { origin: { kind: 'task-notification' } })).toHaveProperty('drop');
});

test.each([
  ['the machine gives up at a wake', wake, 2],
  ['the user presses Esc', (engine) => engine.escape.abort(), 1],
])('a check in the background is stopped when %s', async (_, giveUp, reports) => {
  const { engine, stop } = await inBackground();
  giveUp(engine);
  await stop;
  await engine.fire('turn.complete', { reason: 'answer' });
  expect(engine.hostCalls.at(-1)).toEqual({ tool: 'TaskStop', input: { task_id: 'job' } });
  expect(engine.heardOf('check_finished')).toMatchObject(Array(reports).fill({ status: 'running' }));
});

test('each wake tells for how long the job has printed nothing', async () => {
  const { engine } = await inBackground([AWAITED, AWAITED]);
  engine.times['/job.log'] = Date.now() - 180_000;
  wake(engine);
  await settled();
  expect(engine.heardOf('check_finished').map(({ quietMs }) => Math.floor(quietMs / 60_000))).toEqual([1, 3]);
  expect(state.turn.leftRunning).toEqual([]);
});

test('a job that is given up at once is stopped too', async () => {
  const { engine, stop } = await inBackground([]);
  await stop;
  await engine.fire('turn.complete', { reason: 'answer' });
  expect(engine.hostCalls.at(-1)).toEqual({ tool: 'TaskStop', input: { task_id: 'job' } });
});

test.each([
  ['a', undefined],
  ['a\n\n... [20011 characters truncated] ...\n\nb', '/tasks/b1.output'],
])('the held file is asked for only where the host has cut a failure (%#)', async (printed, outputFile) => {
  const engine = await checking({ isError: true, text: `Exit code 1\n${printed}` });
  await engine.fire('classic.UserPromptSubmit', { transcript_path: '/projects/-project/session.jsonl' });
  await engine.stop();
  expect(engine.heardOf('check_finished').map((report) => report.outputFile)).toEqual([outputFile]);
  expect(engine.processes.filter(({ argv }) => argv.at(-1) === '-project/session')).toMatchObject([{ isOpen: false }]);
});
