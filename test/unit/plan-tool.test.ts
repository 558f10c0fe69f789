import { expect, test } from 'vitest';
import { readPlanCall } from '../../shared/plan/tool.ts';

test('a call is read into items, whatever its spacing and backticks', () => {
  const items = [
    { text: ' Add\n it ', check: ' `npm test 2>&1 | tail` ', done: true },
    { text: 'Enter the key', check: null, manual: true },
  ];
  expect(readPlanCall({ items, notes: ' Tabs. ' })).toEqual({
    plan: {
      items: [
        { number: 1, text: 'Add it', ticked: true, check: '`npm test`', commands: ['npm test'], manual: false },
        { number: 2, text: 'Enter the key', ticked: false, check: '', commands: [], manual: true },
      ],
      notes: 'Tabs.',
      packet: null,
      excuse: null,
      startsNow: false,
    },
  });
});

test('routine work can start at once', () => {
  expect(readPlanCall({ items: [{ text: 'Commit' }], start: 'now' })).toMatchObject({ plan: { startsNow: true } });
});

test.each([
  [null, '"items" must be an array'],
  [{ items: [] }, '"items" must be an array'],
  [{ items: ['a'] }, 'Item 1 must be an object'],
  [{ items: [{ text: 'a' }, { text: ' ' }] }, 'Item 2 needs a "text"'],
  [{ items: [{ text: 'a', check: ['b'] }] }, '"check" must be one string'],
  [{ items: [{ text: 'a', check: 'b; c' }] }, 'Item 1: The check `b; c` could hide a failure'],
  [{ items: [{ text: 'a', check: 'b\u001b[2K' }] }, 'control character'],
  [{ items: [{ text: 'a', done: 'yes' }] }, '"done" must be true or false'],
  [{ items: [{ text: 'a', manual: 1 }] }, '"manual" must be true or false'],
  [{ items: [{ text: 'a', verify: 'b' }] }, 'has "verify"'],
  [{ items: [{ text: 'a' }], notes: ['b'] }, '"notes" must be one string'],
  [{ items: [{ text: 'a' }], start: true }, '"start" must be "now"'],
])('the call %j is sent back with its fault', (input, fault) => {
  expect(readPlanCall(input)).toEqual({ faults: [expect.stringContaining(fault)] });
});

test('no more than eight faults are named', () => {
  expect(readPlanCall({ items: Array(50).fill(1) })).toMatchObject({ faults: { length: 8 } });
});
