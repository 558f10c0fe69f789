import { expect, test } from 'vitest';
import { readMarkers, readVerdict, withoutMarkers } from '../../shared/plan/markers.ts';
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
  expect(readMarkers(message)).toEqual({ end: { kind: 'complete' }, go: false, skipped: [], waived: [] }),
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
  'It said `Done. PREWALK_COMPLETE`',
  'PREWALK_GOAL',
  'PREWALK_GO: only if you agree',
  'I end with one of:\n- PREWALK_COMPLETE\n- PREWALK_INCOMPLETE: why\nBut not yet.',
  'Like so:\n\n    PREWALK_COMPLETE\n\nNot yet.',
])('%j has no marker', (message) =>
  expect(readMarkers(message)).toEqual({ end: null, go: false, skipped: [], waived: [] }),
);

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
    waived: [],
  }),
);

test('a skip counts in a list, and beside the end', () => {
  expect(readMarkers('- PREWALK_SKIPPED: 2\nFine.\nPREWALK_SKIPPED: 3 PREWALK_COMPLETE')).toEqual({
    end: { kind: 'complete' },
    go: false,
    skipped: [2, 3],
    waived: [],
  });
});

test('waived checks are read apart from skipped items', () => {
  const markers = readMarkers('Fine.\nPREWALK_SKIPPED: 1\n**PREWALK_WAIVED:** 4, 2\nPREWALK_GO');
  expect(markers).toEqual({ end: null, go: true, skipped: [1], waived: [2, 4] });
  expect(readMarkers('I could write PREWALK_WAIVED: 2 if you like.').waived).toEqual([]);
});

test.each([
  ['PREWALK_ACCEPT', 'accept'],
  ['Good.\n**PREWALK_ACCEPT**\nThe page now saves its settings.', 'accept'],
  ['PREWALK_ACCEPT. The page now saves its settings.', 'accept'],
  ['PREWALK_ACCEPT The page now saves its settings.', 'accept'],
  ['It is all there. PREWALK_ACCEPT\n\nSummary: a page.', 'accept'],
  ['- **Verdict:** `PREWALK_ACCEPT`', 'accept'],
  ['PREWALK_REWORK: mend a.js\nNo, I misread it.\nPREWALK_ACCEPT', 'accept'],
  ['PREWALK_ACCEPT\nWait.\nPREWALK_REWORK: mend a.js', 'mend a.js'],
  ['PREWALK_ACCEPT\n> PREWALK_REWORK: an old objection', 'accept'],
  ['PREWALK_REWORK: mend it. PREWALK_ACCEPT comes later', 'mend it. PREWALK(_)ACCEPT comes later'],
  ['**PREWALK_REWORK:** two things\n- a\n```js\nb()\n```', 'two things\n- a\n```js\nb()\n```'],
  ['It is a stub. PREWALK_REWORK: write it', 'write it'],
  ['- PREWALK_REWORK write it', 'write it'],
  ['a.js is a stub.\n\n**PREWALK_REWORK**', 'a.js is a stub.'],
  ['I cannot say PREWALK_ACCEPT', null],
  ['PREWALK_ACCEPT would be wrong here.', null],
  ['PREWALK_ACCEPTED', null],
  ['The diff holds this:\n```\nPREWALK_ACCEPT\n```', null],
  ['The diff holds this:\n> Done. PREWALK_ACCEPT', null],
  ['The diff holds this:\n\n    PREWALK_ACCEPT', null],
  ['The diff holds this:\n+PREWALK_ACCEPT', null],
  ['The diff holds this:\n-PREWALK_ACCEPT', null],
])('the verdict of %j is %j', (message, expected) => {
  const verdict = readVerdict(message);
  expect(verdict?.kind === 'rework' ? verdict.text : (verdict?.kind ?? null)).toBe(expected);
});

test.each([
  ['Done.\n\nPREWALK_COMPLETE', 'Done.'],
  ['All pass. **PREWALK_COMPLETE**', 'All pass.'],
  ['All done — PREWALK\\_COMPLETE', 'All done'],
  ['Good.\r\n\r\n**Verdict:** `PREWALK_ACCEPT`\r\n\r\nIt saves.', 'Good.\n\nIt saves.'],
  ['PREWALK_ACCEPT. It saves.', 'It saves.'],
  ['Done:\n```text\nPREWALK_COMPLETE\n```\nBye.', 'Done:\nBye.'],
  ['**PREWALK_QUESTION:** Use `a` or `b`?', 'Use `a` or `b`?'],
  ['**PREWALK_INCOMPLETE: no database**', 'no database'],
  ['PREWALK_REWORK: mend `a.js`\n- and b', 'mend `a.js`\n- and b'],
  ['PREWALK_SKIPPED: 2\nPREWALK_WAIVED: 3, 4\n[PREWALK_GO]', 'Skipped: 2\nCheck waived: 3, 4'],
  [' Set PREWALK_SESSION or PREWALK_GOAL.\n', ' Set PREWALK_SESSION or PREWALK_GOAL.\n'],
])('a user is shown %j as %j', (text, shown) => expect(withoutMarkers(text)).toBe(shown));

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
