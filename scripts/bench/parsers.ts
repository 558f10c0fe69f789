import { bareCheck, isReadOnly, keysOfCheck, onlyRuns, partsOfCall } from '../../shared/checks/calls.ts';
import { weakenings } from '../../shared/checks/weakening.ts';
import { readOptions } from '../../shared/commands/options.ts';
import { UserError } from '../../shared/errors.ts';
import { readMarkers } from '../../shared/plan/markers.ts';
import { filesNamedIn, isNamedIn } from '../../shared/plan/named-files.ts';
import { readPlan, readPlanModePlan } from '../../shared/plan/read.ts';
import { isApproval, mentionsNumber } from '../../shared/plan/words.ts';

/** Pieces that mean something to at least one parser. Repeated, they are the inputs that make parsers slow. */
export const FRAGMENTS: string[] = [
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

export const PARSERS: Record<string, (text: string) => unknown> = {
  packet: (text) => readPlan(`## Full Todo List\n1. [x] a - verify: ${text}\n## Verification Already Run\n${text}`),
  plan: (text) => readPlanModePlan(`- ${text}`),
  option: (args) => {
    try {
      return readOptions({ name: 'prewalk', args });
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  },
  marker: (text) => readMarkers(`PREWALK_SKIPPED: ${text}\nPREWALK_INCOMPLETE${text}`),
  words: (text) => [isApproval(text), mentionsNumber(text, 3), isNamedIn(text, 'src/a.js'), filesNamedIn(text)],
  shell: (text) => [keysOfCheck(text, '/p'), isReadOnly(text), bareCheck(text)],
  call: (text) => [partsOfCall(text, '/p').length, onlyRuns(text, '/p', new Set())],
  weakening: (text) =>
    weakenings(
      ['a.test.js', 'test_a.py', 'a.rs', 'Makefile', 'tsconfig.json'].map((path) => ({
        path,
        before: text,
        after: '',
      })),
      ['make', 'tsc'],
    ),
};

function bestTime(work: () => unknown): number {
  const times = [1, 2, 3].map(() => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return Math.min(...times);
}

/** The worst ratio of the times for 96,000 and 12,000 characters, over every fragment and a sample of pairs. */
export function worstGrowth(parse: (text: string) => unknown): { ratio: number; motif: string } {
  const pairs = FRAGMENTS.flatMap((first, a) =>
    FRAGMENTS.filter((_, b) => (a + b) % 7 === 0).map((second) => first + second),
  );
  const growths = [...FRAGMENTS, ...pairs].map((motif) => {
    const [small = 0, large = 0] = [12_000, 96_000].map((size) => {
      const text = `${motif.repeat(size / motif.length)}x`;
      return bestTime(() => parse(text));
    });
    // Below a millisecond the timer's noise outweighs the work.
    return { motif, ratio: large / Math.max(small, 1) };
  });
  return growths.reduce((worst, growth) => (growth.ratio > worst.ratio ? growth : worst));
}
