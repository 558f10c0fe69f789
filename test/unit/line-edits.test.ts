import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countsOf, editsBetween } from '../../shared/workspace/lines.ts';

const applied = (before, after, edits) =>
  edits.reduceRight(
    (lines, { from, fromEnd, to, toEnd }) => [
      ...lines.slice(0, from),
      ...after.slice(to, toEnd),
      ...lines.slice(fromEnd),
    ],
    before,
  );

test('the edits turn the old lines into the new', () => {
  const lines = fc.array(fc.constantFrom(...'abcdef'));
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      expect(applied(before, after, editsBetween(before, after))).toEqual(after);
    }),
  );
});

test('a moved line is one removal and one addition', () => {
  expect(countsOf(editsBetween([...'abcde'], [...'bcdae']))).toEqual({ added: 1, removed: 1 });
});

test('a hopeless comparison keeps the common start, and replaces the rest', () => {
  const lines = Array.from({ length: 50_000 }, (_, index) => `${index}`);
  expect(editsBetween(['start', ...lines], ['start', ...lines.toReversed()])).toEqual([
    { from: 1, fromEnd: 50_001, to: 1, toEnd: 50_001 },
  ]);
});
