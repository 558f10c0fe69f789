import { expect, test } from 'vitest';
import { projectionOf } from '../../shared/runtime/projection.ts';
import { Machine, STUCK } from '../support/machine.ts';

const noteOf = ({ session }) => projectionOf(session, '/');
const atWork = () => new Machine().handedOff().request();

test('no call of an executor at routine work gets an answer', () => {
  const machine = atWork();
  expect(noteOf(machine).routine).toBe(true);
  expect([machine.edit('src/page.js').effects, machine.shell('npm test').effects]).toEqual([[], []]);
});

test.each([
  ['planning', () => new Machine().arm().request()],
  ['an executor whose model has not been seen', () => new Machine().handedOff()],
  ['an executor that has lost its brief', () => atWork().send({ type: 'compacted', agent: null })],
  ['an executor that the user has spoken to', () => atWork().type('skip item 3')],
  ['a rescue', () => atWork().stop(STUCK).request()],
])('%s is not routine', (_, begin) => {
  expect(noteOf(begin()).routine).toBe(false);
});
