// Nothing runs without a limit, and a limit loses nothing.
import { describe, expect, test } from 'vitest';
import { fingerprintCall } from '../../shared/machine/facts/repeats.ts';
import { ACCEPT, ALL, DONE, Machine, PAGE } from '../support/machine.ts';

/** Makes one request and one new call after another, and returns how many it took for the model to be stopped. */
function requestsUntilStopped(machine, usd = 0) {
  const { phase } = machine;
  for (let requests = 1; requests <= 500; requests++) {
    machine.request(undefined, usd).call({ read: [`/project/${requests}`], mayWrite: false });
    if (machine.phase !== phase || machine.has('halt')) return requests;
  }
  return Infinity;
}

describe('an executor that repeats a call', () => {
  const repeat = (machine, times) => Array.from({ length: times }, () => machine.shell(ALL).prompts.join());

  test('is told at the fifth time, and at the eighth the planner takes the item', () => {
    const machine = new Machine().handedOff();
    expect(repeat(machine, 8)).toEqual(['', '', '', '', 'repeating', '', '', 'stand_down']);
    expect(machine.has('stop_agent')).toBe(true);
    expect([machine.nextRequest().role, machine.toModel]).toEqual([
      'rescuer',
      expect.stringContaining('kept repeating'),
    ]);
  });

  test('is stopped even if it makes another call in between', () => {
    const machine = new Machine().handedOff({ max_rescues: 0 });
    for (let times = 0; times < 8; times++) machine.shell('cat src/home.js').shell(ALL);
    expect(machine.result).toBe('incomplete: looping');
  });

  test('is left alone while it changes files', () => {
    const machine = new Machine().handedOff();
    for (let times = 0; times < 12; times++) machine.edit('src/page.js', `try ${times}`).shell(ALL);
    expect([machine.role, machine.prompts]).toEqual(['executor', []]);
  });

  test.each([
    ['# duration_ms 41.2', '# duration_ms 38.9', true],
    ['1 failed in 0.12s', '1 failed in 0.31s', true],
    ['12:00:01 error', '12:00:09 error', true],
    ['3 failed', '2 failed', false],
  ])('has the same result in %j and %j: %s', (first, second, isSame) => {
    const print = (result, description) => fingerprintCall('Bash', { command: ALL, description }, result);
    expect(print(first, 'Run') === print(second, 'Run again')).toBe(isSame);
  });
});

test('at max_requests the run waits and names the limit, and pw-go allows as many again in the same attempt', () => {
  const machine = new Machine().handedOff({
    max_requests: 4,
    fast: true,
    handoff_at: 'task-1',
    fallback_executors: ['spare'],
  });
  expect([requestsUntilStopped(machine.edit('src/page.js')), machine.result]).toEqual([4, 'incomplete: limit']);
  expect(machine.nextRequest().toUser).toMatch(/limit of 4 requests \(max_requests\).*\/pw-go/s);
  expect(requestsUntilStopped(machine.go())).toBe(4);
  expect([machine.go().run.attempt.attempt_number, machine.edit('src/routes.js').stop(DONE).result]).toEqual([
    1,
    'verified',
  ]);
});

test('the default is 200 requests, and requests that make no call count too', () => {
  expect(requestsUntilStopped(new Machine().handedOff())).toBe(200);
  const machine = new Machine().handedOff({ max_requests: 2 });
  expect([1, 2, 3].map(() => machine.request().phase)).toEqual(['executor_running', 'executor_running', 'incomplete']);
});

test('an executor whose last allowed request finishes the job is not stopped at its checks', () => {
  expect(new Machine().handedOff({ max_requests: 1 }).work().request().stop(DONE).result).toBe('verified');
});

test('a reviewer that reads without end is stopped at 15 requests, and pw-go asks it again', () => {
  const machine = new Machine().handedOff({ review: true }).work().stop(DONE);
  expect([requestsUntilStopped(machine), machine.has('halt'), machine.result]).toEqual([15, true, 'incomplete: limit']);
  expect([machine.stop('').go().role, machine.stop(ACCEPT).result]).toEqual(['reviewer', 'verified']);
});

describe('max_cost_usd', () => {
  test('stops the executor, and pw-go allows as much again', () => {
    const machine = new Machine().handedOff({ max_cost_usd: 1 });
    expect([requestsUntilStopped(machine, 0.25), requestsUntilStopped(machine.go(), 0.25)]).toEqual([4, 4]);
    expect(machine.run.spent_usd).toBe(2);
  });

  test('keeps the review from starting', () => {
    const machine = new Machine().handedOff({ max_cost_usd: 1, review: true }).work().request(undefined, 2).stop(DONE);
    expect([machine.result, machine.toModel, machine.go().role]).toEqual(['incomplete: limit', '', 'reviewer']);
  });

  test('stops a planner that has no plan yet, which goes on planning at pw-go', () => {
    const machine = new Machine().arm({ max_cost_usd: 1 });
    expect([requestsUntilStopped(machine, 0.5), machine.toUser]).toEqual([2, expect.stringContaining('max_cost_usd')]);
    expect([machine.call().has('deny'), machine.stop('Stopped.').phase]).toEqual([true, 'planning']);
    expect([machine.go().prompts, machine.call().has('deny')]).toEqual([['plan_again'], false]);
  });

  test("is not lifted by the planner's answer to a question", () => {
    const machine = new Machine().handedOff({ max_cost_usd: 1 }).request(undefined, 2).stop('PREWALK_QUESTION: Go on?');
    expect(machine.stop('PREWALK_GO').result).toBe('incomplete: limit');
  });
});

test('requests that two hooks have both read from the log are counted once', () => {
  const machine = new Machine().handedOff();
  const request = { type: 'request_finished', agent: machine.agent, model: 'cheap', contextTokens: 9, usd: 1 };
  const readAt = (at, key = 'thread') => ({ ...request, request: `${key} ${at}`, logged: { key, at } });
  machine.send(readAt(10), readAt(20), readAt(10), readAt(20), readAt(15, 'another thread'));
  expect(machine.run.used).toEqual({ executor_requests: 3, usd: 3 });
});

test("an executor's command is remembered only if it is a check", () => {
  const machine = new Machine().handedOff();
  const before = machine.run.results;
  expect(machine.shell('make clean').run.results).toEqual(before);
  expect(machine.shell(PAGE).run.results).toHaveLength(before.length + 1);
});
