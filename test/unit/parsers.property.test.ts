import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FRAGMENTS, PARSERS } from '../../scripts/bench/parsers.ts';
import { inFolder, keysOfCheck, partsOfCall } from '../../shared/checks/calls.ts';
import { readOptions } from '../../shared/commands/options.ts';

const SEEDED = { seed: 20261225, numRuns: 200 };
const text = fc
  .array(fc.oneof(fc.constantFrom(...FRAGMENTS), fc.string({ unit: 'binary', maxLength: 4 })), {
    maxLength: 60,
    size: 'max',
  })
  .map((parts) => parts.join(''));

test.each(Object.keys(PARSERS))('the %s parser takes any text, and gives the same result twice', (name) => {
  const parse = PARSERS[name];
  fc.assert(
    fc.property(text, (input) => void expect(parse(input)).toEqual(parse(input))),
    SEEDED,
  );
});

// How time grows is measured by `npm run bench`; here the size of the work is held to the size of the input.
test.each(Object.keys(PARSERS))("the %s parser's result grows no faster than its input", (name) => {
  const motif = fc.array(fc.constantFrom(...FRAGMENTS), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
  const property = fc.property(motif, (unit) => {
    const input = unit.repeat(Math.ceil(5_000 / unit.length));
    expect(JSON.stringify(PARSERS[name](input)).length).toBeLessThan(input.length * 40);
  });
  fc.assert(property, { ...SEEDED, numRuns: 25 });
});

test('any task after -- comes back unchanged', () => {
  const property = fc.property(
    text,
    (task) => readOptions({ name: 'prewalk', args: `--fast -- ${task}` }).text === task.trimStart(),
  );
  fc.assert(property, SEEDED);
});

test('no quoted text is ever taken for a command', () => {
  const property = fc.property(text, (inner) => partsOfCall(`echo '${inner.replaceAll("'", '')}'`, '/p').length === 1);
  fc.assert(property, SEEDED);
});

test.each(['posix', 'powershell'])('a check is recognised when %s runs it from another folder', (shell) => {
  const command = fc.array(fc.constantFrom('a', 'cd b', 'A=1 c', '! d', '(e; f)', 'g | h', 'i <j'), { minLength: 1 });
  const property = fc.property(command, fc.constantFrom(' && ', ' || ', '; ', '\n'), text, (parts, operator, name) => {
    const [check, folder] = [parts.join(operator), `/p/${name}`];
    const { whole } = keysOfCheck(check, folder);
    expect(partsOfCall(inFolder(check, folder, '/q', shell), '/q')).toContainEqual({
      key: whole,
      decisive: true,
      alone: true,
    });
  });
  fc.assert(property, SEEDED);
});
