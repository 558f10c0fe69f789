import { expect, test } from 'vitest';
import { readMarkers } from '../../shared/plan/markers.ts';
import { isApproval, mentionsNumber } from '../../shared/plan/words.ts';

test.each([
  'PREWALK_COMPLETE',
  '**PREWALK_COMPLETE**',
  '`PREWALK_COMPLETE`',
  '```\nPREWALK_COMPLETE\n```',
  'Done:\n```text\nPREWALK_COMPLETE\n```\n',
  'All done.\r\nPREWALK_COMPLETE.\r\n',
  'PREWALK_COMPLETE\nThanks!',
  'Status: PREWALK_COMPLETE',
  'All done — PREWALK_COMPLETE',
  'PREWALK_COMPLETE: all three items pass',
  '[PREWALK_COMPLETE]',
  '\u200BPREWALK_COMPLETE',
  '```\nPREWALK_COMPLETE\n```\n---',
  'All tests pass. PREWALK_COMPLETE',
  'Done.\n\n> PREWALK_COMPLETE',
  'PREWALK\\_COMPLETE',
  '```\nPREWALK_INCOMPLETE: an example\n```\nIt works.\nPREWALK_COMPLETE',
])('%j completes', (message) =>
  expect(readMarkers(message)).toEqual({ end: { kind: 'complete' }, go: false, skipped: [] }),
);

test.each([
  '',
  'I will print PREWALK_COMPLETE later.',
  'PREWALK_COMPLETE is what I print at the end.',
  'Then I print PREWALK_COMPLETE',
  'I end with:\n```\nPREWALK_COMPLETE\n```\nBut not yet.',
  '> PREWALK_GO\n\nis what it says.',
  '> End with\n> PREWALK_COMPLETE',
  '```\n$ cat log\nPREWALK_COMPLETE\n```',
  'Soon. PREWALK_COMPLETE\nis next',
  'It said `Done. PREWALK_COMPLETE`',
  'PREWALK_GOAL',
  'PREWALK_GO: only if you agree',
  'I end with one of:\n- PREWALK_COMPLETE\n- PREWALK_INCOMPLETE: why\nBut not yet.',
  'Like so:\n\n    PREWALK_COMPLETE\n\nNot yet.',
])('%j has no marker', (message) => expect(readMarkers(message)).toEqual({ end: null, go: false, skipped: [] }));

test.each([
  'PREWALK_INCOMPLETE: no database\nPREWALK_COMPLETE',
  'PREWALK_COMPLETE\n**PREWALK_INCOMPLETE:** no database',
  'PREWALK_INCOMPLETE\nno database',
  'PREWALK_QUESTION: why?\nPREWALK_INCOMPLETE: no database',
  '`PREWALK_INCOMPLETE: no database`',
  'I am stuck. PREWALK_INCOMPLETE: no database',
])('%j gives up, with its reason', (message) =>
  expect(readMarkers(message).end).toEqual({ kind: 'incomplete', reason: 'no database' }),
);

test.each(['PREWALK_COMPLETE\nPREWALK_QUESTION: A or B?', 'PREWALK_QUESTION:\nA or\nB?', 'A or B?\nPREWALK_QUESTION'])(
  '%j asks',
  (message) => expect(readMarkers(message).end).toEqual({ kind: 'question', text: 'A or B?' }),
);

test.each([
  ['3, 5', [3, 5]],
  ['[3, 5]', [3, 5]],
  ['3-5', [3, 4, 5]],
  ['item 3 (needs 2 keys)', [3]],
  ['items #5 and #3', [3, 5]],
  ['3 - not in 2 days', [3]],
  ['none', []],
])('PREWALK_SKIPPED: %s', (words, skipped) =>
  expect(readMarkers(`Fine.\n\`\`\`\nPREWALK_SKIPPED: ${words}\nPREWALK_GO\n\`\`\``)).toEqual({
    end: null,
    go: true,
    skipped,
  }),
);

test('a skip counts in a list, and beside the end', () => {
  expect(readMarkers('- PREWALK_SKIPPED: 2\nFine.\nPREWALK_SKIPPED: 3 PREWALK_COMPLETE')).toEqual({
    end: { kind: 'complete' },
    go: false,
    skipped: [2, 3],
  });
});

test.each([
  'ok',
  'OK!',
  'go',
  'continue',
  'approve',
  'Looks good.',
  'lgtm 👍',
  '👍🏽',
  '继续',
  '好的，继续',
  'yes, go ahead please',
  "let's go",
  'let’s\u00A0go',
  'ok thx :)',
  'proceed with the plan',
])('%j approves', (text) => expect(isApproval(text)).toBe(true));

test.each([
  '',
  'ok?',
  '继续？',
  'go ahead but skip item 3',
  'no',
  'not ok',
  "don't continue",
  'thanks',
  'the plan',
  'ok 3',
  '👎',
  'goy',
  '不好',
])('%j is no bare approval', (text) => expect(isApproval(text)).toBe(false));

test('a number is mentioned in digits or by a range, but not inside another word', () => {
  const mentions = (text) => mentionsNumber(text, 3);
  expect(['skip 3.', '#3', 'the 3rd', '2-4', '1 to 5', '2,3', '跳过第３项'].filter((text) => !mentions(text))).toEqual(
    [],
  );
  expect(['13', '30', 'v1.3', '3.5', 's3', '4-6', 'the last'].filter(mentions)).toEqual([]);
});
