import { expect, test } from 'vitest';
import { LONGEST_JOB_WAIT_MS } from '../../shared/limits.ts';
import { waitingFor } from '../../shared/machine/facts/view.ts';
import { ACCEPT, ALL, DONE, Machine, PAGE, PLAN, STORE } from '../support/machine.ts';

const withServer = (machine) => machine.shell('npm run dev', { job: 'server' });
const ended = (machine, job) => Object.assign(machine, { jobs: [] }).send({ type: 'job_ended', job });

test.each([`${ALL} | tail`, 'npm run build'])('an executor that waits for `%s` is not prodded', (command) => {
  const machine = new Machine().handedOff().work().shell(command, { job: 'job' }).stop('Waiting for it.');
  expect([machine.effects, waitingFor(machine.run), machine.role]).toEqual([
    [{ type: 'wake', at: machine.run.last_event_at + LONGEST_JOB_WAIT_MS }],
    'background',
    'executor',
  ]);
  expect([waitingFor(ended(machine, 'job').run), machine.role]).toEqual([null, 'executor']);
  expect(machine.stop('Hmm.').prompts).toEqual(['no_marker']);
});

test("the user's job, or the planner's, excuses no executor", () => {
  const machine = withServer(new Machine({ jobs: ['of the user'] }).arm())
    .edit()
    .stop(PLAN)
    .go();
  expect(machine.work().stop('Hmm.').prompts).toEqual(['no_marker']);
});

test.each(['dev.log', 'tmp/requests.txt'])('a dev server that keeps writing %s holds nothing up', (log) => {
  for (const runner of [true, false]) {
    const machine = withServer(new Machine({ runner }).arm());
    machine.project.background = (files) => Object.assign(files, { [log]: `${machine.at}` });
    expect(machine.plan().edit().shell(STORE).stop().phase).toBe('checkpoint_ready');
    expect(machine.go().work().finish().result).toBe('verified');
    expect(machine.toUser).not.toContain(log);
  }
});

test('a planner that waits for its check, or for a job before it has begun, is not prodded', () => {
  const checking = new Machine().arm().plan().edit().shell(`${STORE} | tail`, { job: 'job' }).stop('Waiting.');
  const installing = new Machine().arm().plan().shell('npm ci', { job: 'job' }).stop('Waiting.');
  for (const { effects, run } of [checking, installing]) expect([effects, waitingFor(run)]).toEqual([[], 'background']);
  expect(ended(checking, 'job').stop().phase).toBe('checkpoint_ready');
});

test('a model that owes no marker is not waited for because it left a server running', () => {
  const answering = withServer(new Machine({ runner: false }).handedOff())
    .work()
    .stop(DONE);
  expect(answering.shell(STORE).shell(PAGE).shell(ALL).stop('They pass.').result).toBe('verified');
  const reviewing = new Machine().handedOff({ review: true }).work().stop(DONE);
  expect(withServer(reviewing).stop(ACCEPT).result).toBe('verified');
});
