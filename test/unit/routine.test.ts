import { expect, test } from 'vitest';
import { projectionOf } from '../../shared/runtime/projection.ts';
import { ITEMS, Machine, planOf, STUCK } from '../support/machine.ts';

const noteOf = ({ session }) => projectionOf(session, '/');
const atWork = (settings?, plan?) => new Machine().handedOff(settings, plan).request();
const withCheck = (check) => planOf(...ITEMS, `Mention it in README.md - verify: ${check}`);

test('no call of an executor at routine work gets an answer', () => {
  const machine = atWork();
  expect(noteOf(machine)).toMatchObject({ routine: true, skips_reads: true });
  expect([machine.edit('src/page.js').effects, machine.shell('npm test').effects]).toEqual([[], []]);
});

test.each([
  ['planning', () => new Machine().arm().request()],
  ['an executor whose model has not been seen', () => new Machine().handedOff()],
  ['an executor that has lost its brief', () => atWork().send({ type: 'compacted', agent: null })],
  ['an executor that the user has spoken to', () => atWork().type('skip item 3')],
  ['a rescue', () => atWork().stop(STUCK).request()],
])('%s is not routine', (_, begin) => {
  expect(noteOf(begin())).toMatchObject({ routine: false, skips_reads: false });
});

test.each([
  ['`grep -q theme README.md`', false],
  ['`npm test && test -f README.md`', false],
  ['`(cd docs && git diff --exit-code) && make`', false],
  ['grep -q theme README.md', false],
  ['`cd web && npm test && echo ok`', true],
  ['look at the page', true],
])('with the check %s, skipping reads is %s', (check, skips_reads) => {
  expect(noteOf(atWork({}, withCheck(check)))).toMatchObject({ routine: true, skips_reads });
});

test("a read may prove one of the user's own checks", () => {
  expect(noteOf(atWork({ checks: ['git diff --check'] })).skips_reads).toBe(false);
});
