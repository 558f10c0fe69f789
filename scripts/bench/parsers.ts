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

interface Growth {
  motif: string;
  ratio: number;
}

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

const SUSPECTS = 6;

function growthOf(parse: (text: string) => unknown, motif: string, size: number, tries: number): Growth {
  const [small = 0, large = 0] = [size, 8 * size].map((length) => {
    const text = `${motif.repeat(length / motif.length)}x`;
    const times = Array.from({ length: tries }, () => {
      const start = performance.now();
      parse(text);
      return performance.now() - start;
    });
    return Math.min(...times);
  });
  // Below a millisecond the timer's noise outweighs the work.
  return { motif, ratio: large / Math.max(small, 1) };
}

const worstFirst = (growths: Growth[]): Growth[] => growths.toSorted((a, b) => b.ratio - a.ratio);

/** Every fragment and a sample of pairs get one short try. The worst are then timed at 12,000 and 96,000 characters. */
export function worstGrowth(parse: (text: string) => unknown): Growth {
  const pairs = FRAGMENTS.flatMap((first, a) =>
    FRAGMENTS.filter((_, b) => (a + b) % 7 === 0).map((second) => first + second),
  );
  const suspects = worstFirst([...FRAGMENTS, ...pairs].map((motif) => growthOf(parse, motif, 3000, 1))).slice(
    0,
    SUSPECTS,
  );
  return worstFirst(suspects.map(({ motif }) => growthOf(parse, motif, 12_000, 3)))[0] as Growth;
}
