import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandInFolder, commandsOf, quoteForShell, readCheck } from '../../shared/checks/command.ts';
import { isReadOnly } from '../../shared/checks/read-only.ts';
import { weakenedBy } from '../../shared/checks/weakening.ts';
import { readOptions } from '../../shared/commands/options.ts';
import { readMarkers, readVerdict, withoutMarkers } from '../../shared/plan/markers.ts';
import { filesNamedIn, isNamedIn } from '../../shared/plan/named-files.ts';
import { isNearMiss, readPlan } from '../../shared/plan/read.ts';
import { isApproval, mentionsNumber } from '../../shared/plan/words.ts';
import { UserError } from '../../shared/system/errors.ts';

/** Pieces that mean something to at least one parser. */
const FRAGMENTS: string[] = [
  ...[
    '\n',
    ' ',
    '\t',
    '`',
    '``',
    '```\n',
    '*',
    '**',
    '_',
    '#',
    ':',
    '-',
    '.',
    '"',
    "'",
    '\\',
    'a',
    '1',
    '=',
    '✅',
    '(done)',
  ],
  ...['## Goal\n', '1. ', '- [x] ', 'verify: ', '`a b` ', 'UNVERIFIED', 'PREWALK_COMPLETE', 'PREWALK_INCOMPLETE'],
  ...[
    '--',
    '--fast ',
    '--into ',
    '(',
    ')',
    '$(',
    '|',
    '&&',
    ';',
    '&',
    '<<E\n',
    '2>',
    'A=1 ',
    'sh -c ',
    'set -e;',
    '${',
  ],
  ...['|-|\n', 'Step 1: ', 'Notes:', 'cd a;', '{ ', '/', 'it(', '#[test]'],
  ...['`npm test` ', 'like ', 'lib:', 'return', 't.Skip(', '\u00A0'],
];

const PARSERS: Record<string, (text: string) => unknown> = {
  packet: (text) => readPlan(`## Full Todo List\n1. [x] a - verify: ${text}\n## Verification Already Run\n${text}`),
  plan: (text) => [readPlan(`- ${text}`), isNearMiss(text)],
  option: (args) => {
    try {
      return readOptions({ name: 'prewalk', args });
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  },
  marker: (text) => readMarkers(`PREWALK_SKIPPED: ${text}\nPREWALK_INCOMPLETE${text}`),
  verdict: (text) => [readVerdict(text), withoutMarkers(text)],
  words: (text) => [isApproval(text), mentionsNumber(text, 3), isNamedIn(text, 'src/a.js'), filesNamedIn(text)],
  shell: (text) => [commandsOf(text, '/p'), isReadOnly(text), readCheck(text)],
  weakening: (text) =>
    ['a.test.js', 'a.rs', 'Makefile'].map((path) => weakenedBy(path, `@@ -1 +1 @@\n-${text}\n+${text}x`)),
};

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

test('no quoted text is ever taken for syntax', () => {
  const property = fc.property(text, (inner) => {
    const command = `grep -q ${quoteForShell(inner.replace(/[^\P{Cc}\n]/gu, ''))} file`;
    expect(readCheck(command)).toEqual({ command });
    expect(commandsOf(command, '/p')).toHaveLength(1);
  });
  fc.assert(property, SEEDED);
});

test.each(['posix', 'powershell'] as const)('a check is recognised when %s runs it from another folder', (shell) => {
  const command = fc.array(fc.constantFrom('a', 'cd b', 'A=1 c', '! d', '(e; f)', 'g | h', 'i <j'), { minLength: 1 });
  const property = fc.property(command, fc.constantFrom(' && ', ' || ', '; ', '\n'), text, (parts, operator, name) => {
    const [check, folder] = [parts.join(operator), `/p/${name}`];
    expect(commandsOf(commandInFolder(check, folder, '/q', shell), '/q')).toEqual(commandsOf(check, folder));
  });
  fc.assert(property, SEEDED);
});
