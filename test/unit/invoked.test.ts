// `prewalk run --resume` takes up a stored run.
import { expect, test } from 'vitest';
import { Machine, offer } from '../support/machine.ts';

const invocation = { program: 'host', planner: null, host_args: ['--allow'] };
const invoked = (facts = {}) => ({ type: 'invoked', invocation, executor: null, leavesServer: false, ...facts });
const elsewhere = { executor_provider: 'local', fallback_executors: ['small'] };
const armed = (settings) => new Machine({ offered: { reachesProvider: true } }).arm(settings);

test("a session's run stops pausing, and keeps its server and executor", () => {
  const { run } = armed({ ...elsewhere, handoff_mode: 'spawn' }).send(invoked());
  expect(run).toMatchObject({ invocation, executor: { model: 'cheap' } });
  expect(run.config).toMatchObject({ ...elsewhere, fast: true, handoff_mode: 'swap' });
});

test('a run that leaves its server leaves the fallbacks there too', () => {
  const { run } = armed(elsewhere).send(invoked({ executor: offer('own').executor, leavesServer: true }));
  expect(run).toMatchObject({
    executor: { model: 'own' },
    config: { executor_provider: null, fallback_executors: [] },
  });
});

test('a run whose model is at work is left as it is', () => {
  const machine = new Machine().handedOff();
  const before = machine.run;
  expect(machine.send(invoked()).run).toEqual(before);
});
