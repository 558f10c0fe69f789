// Text that a host could not carry to a model when it was due.

import { expect, test } from 'vitest';
import { noteFactsOf } from '../../shared/runtime/note.ts';
import { ACCEPT, Machine } from '../support/machine.ts';

const hold = (machine, text = 'Review <this>.') => machine.send({ type: 'text_held', agent: machine.agent, text });
const textsOf = ({ effects }) => effects.flatMap(({ prompt }) => (prompt?.kind === 'text' ? prompt.text : []));
const reviewing = () => hold(new Machine().handedOff({ review: true }).work().finish());

test('it comes with the next call, once, and not with one that was refused', () => {
  const machine = hold(reviewing(), 'And this.');
  expect(textsOf(machine.shell('echo prewalk', { status: 'refused' }))).toEqual([]);
  expect(textsOf(machine.shell('echo prewalk'))).toEqual(['Review <this>.\n\nAnd this.']);
  expect(textsOf(machine.shell('echo prewalk'))).toEqual([]);
  expect(machine.stop(ACCEPT).result).toBe('verified');
});

test('it comes at a stop, which then does not count, and the next stop does', () => {
  const machine = reviewing().stop(ACCEPT);
  expect([textsOf(machine), machine.role]).toEqual([['Review <this>.'], 'reviewer']);
  expect(machine.stop(ACCEPT).result).toBe('verified');
});

test('a reviewer that never fetches it is asked three times, and its verdict is never taken', () => {
  const machine = reviewing();
  for (const _ of [2, 3]) expect(hold(machine.stop(ACCEPT)).role).toBe('reviewer');
  expect([machine.stop(ACCEPT).result, machine.session.held]).toEqual(['incomplete: error', []]);
});

test('a stop that was found in a log afterwards is no verdict either', () => {
  expect(reviewing().stop(ACCEPT, { isLast: true }).result).toBe('incomplete: error');
});

test('it is dropped with the turn or the run that it was for', () => {
  expect(hold(new Machine().arm()).breakOff().session.held).toEqual([]);
  expect(reviewing().command({ type: 'off' }).session.held).toEqual([]);
});

test('with no run, the hooks still report the call that is to bring it', () => {
  const machine = hold(new Machine());
  expect(noteFactsOf(machine.session, '/').hears).toBe('run');
  expect(textsOf(machine.nextRequest())).toEqual(['Review <this>.']);
});
