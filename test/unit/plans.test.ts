import { expect, test } from 'vitest';
import { buildPacket } from '../../shared/plan/packet.ts';
import { isNearMiss, readExcuse, readPlan } from '../../shared/plan/read.ts';

const PACKET = `## Goal
Add a settings page.
## Files Read
CONVENTIONS.md, src/home.js
## Constraints And Existing Patterns
Named exports only.
## Full Todo List
1. [x] Add the store in src/store.js - verify: \`node --test test/store.test.js\`
2. [ ] Add the page in src/page.js - verify: \`node --test test/page.test.js\`
3. [ ] Add the route in src/routes.js - verify: \`node --test\`
## Task 1 Changes
Created src/store.js.
## Verification Already Run
\`node --test test/store.test.js\` passed.
## Remaining Work
The page and its route.
## Risks / Do Not Repeat
Reuse withDefaults.`;
const essence = (plan) => plan.items.map(({ text, ticked, commands }) => ({ text, ticked, commands }));
const CLEAN_PLAN = [
  { text: 'Add the store in src/store.js', ticked: true, commands: ['node --test test/store.test.js'] },
  { text: 'Add the page in src/page.js', ticked: false, commands: ['node --test test/page.test.js'] },
  { text: 'Add the route in src/routes.js', ticked: false, commands: ['node --test'] },
];
let number = 0;

test.each(
  Object.entries({
    'as taught': PACKET,
    'bold headings': PACKET.replace(/^## (.*)$/gm, '**$1**'),
    'bold headings with text after them': PACKET.replace(/^## (.*)\n(?!1\.)/gm, '**$1:** ')
      .replace('## Full', '**Full')
      .replace('List\n', 'List**\n'),
    'headings with a colon': PACKET.replace(/^## (.*)\n/gm, '$1: '),
    'numbered headings': PACKET.replace(/^## /gm, () => `${++number}. `),
    'numbered bold headings': PACKET.replace(/^## (.*)/gm, '### 1. **$1**'),
    'another letter case': PACKET.replace(/^## .*/gm, (line) => line.toUpperCase()),
    'other spellings': PACKET.replace(' And ', ' & ')
      .replace('Task 1 C', 'Task #1 C')
      .replace('Risks / Do Not Repeat', 'Risks/Do not repeat'),
    CRLF: PACKET.replaceAll('\n', '\r\n'),
    'a sentence before and after': `Here is the packet.\n\n${PACKET}\n\nShall I hand off?`,
    'a code fence': `Here:\n\`\`\`markdown\n${PACKET}\n\`\`\`\nDone.`,
    'a code fence with one inside': `\`\`\`\n${PACKET.replace('Named exports only.', '```js\nexport const a = 1;\n```')}\n\`\`\``,
    'the list last, and a sentence after it': `${PACKET.split(/^(?=## )/m)
      .toReversed()
      .sort((a, b) => a.includes('Todo') - b.includes('Todo'))
      .join('\n')}\nThat is all,\nthank you.`,
    dashes: PACKET.replace(/^\d\. /gm, '- '),
    'stars and a capital X': PACKET.replace(/^\d\. /gm, '* ').replace('[x]', '[X]'),
    parentheses: PACKET.replace(/^(\d)\. /gm, '$1) '),
    'a check mark': PACKET.replace('[x]', '✅').replaceAll('[ ] ', ''),
    '(done) after the text': PACKET.replace(/\[.\] /g, '').replace('src/store.js -', 'src/store.js (done) -'),
    '(done) at the end': PACKET.replace(/\[.\] /g, '').replace('store.test.js`\n', 'store.test.js` (done)\n'),
    'wrapped items': PACKET.replaceAll(' in src', '\n   in src').replaceAll(' - verify', '\nverify'),
    'checks on nested bullets': PACKET.replaceAll(' - verify:', '\n   - **Verify:**'),
    'checks in code blocks': PACKET.replace(/ - verify: `(.*)`/g, '\n   Verify:\n   ```sh\n   $1\n   ```'),
    'other labels': PACKET.replace('verify:', 'Verification:')
      .replace('verify:', 'check:')
      .replace('verify: ', 'verify：'),
    'words around the command': PACKET.replace(/verify: (`.*`)/g, 'verify: run $1 and see `# fail 0`'),
    'heading names in code and in a sentence': PACKET.replace(
      'Named exports only.',
      'The Goal: is clear.\n```\n## Full Todo List\n1. [ ] no\n```',
    ),
  }),
)('a packet with %s gives the same plan', (_, packet) => {
  expect(essence(readPlan(packet))).toEqual(CLEAN_PLAN);
  expect(readPlan(packet).packet).toEqual({ defects: [], excuse: null });
});

test('items may be in any language, and may start alike', () => {
  const long = 'Add the settings page to the admin area in ';
  expect(
    essence(
      readPlan(
        `1、[x] 添加存储，verify：\`make\`\n2. [ ] ${long}a - check: \`./t.sh\`\n3. [ ] ${long}b - check: \`a b\` and \`c d\``,
      ),
    ),
  ).toEqual([
    { text: '添加存储', ticked: true, commands: ['make'] },
    { text: `${long}a`, ticked: false, commands: ['./t.sh'] },
    { text: `${long}b`, ticked: false, commands: ['a b', 'c d'] },
  ]);
});

/** Backticks are written as ´ below, to keep the samples readable. */
const md = (text) => text.replaceAll('´', '`');
const read = (text) => readPlan(md(text));
const each = (form, between = '\n') =>
  [form(1, 'Add the store', 'npm test'), form(2, 'Add the page', 'make lint')].join(between);
const LIST = each((n, text, check) => `${n}. [ ] ${text} - verify: ´${check}´`);
const OLD = '1. Old - verify: ´a b´\n2. Older - verify: ´c d´';

test.each(
  Object.entries({
    'as taught': `Here is my plan.\n\n${LIST}\n\nI will start now.`,
    bullets: each((_, text, check) => `- ${text} — Verify: ´${check}´`),
    brackets: each((n, text, check) => `${n}) **${text}** (verify: ´${check}´)`),
    'no colon': each((n, text, check) => `${n}. ${text}, verify with ´${check}´`),
    'no backticks': each((n, text, check) => `${n}. ${text} - verify: ${check}`),
    'bold numbers': each((n, text, check) => `**${n}. ${text}**\n\n*Verify:* ´${check}´`, '\n\n'),
    'checks on the next bullet': each((_, text, check) => `- [ ] ${text}\n- Verify: ´${check}´`),
    'nested checks': each((_, text, check) => `- ${text}\n  - Check:\n    - ´${check}´`),
    'blocks at the margin': each((n, text, check) => `${n}. ${text}\n\nVerify:\n´´´\n$ ${check}\n´´´`, '\n\n'),
    'a list split by headings': each((n, text, check) => `## Side ${text}\n${n}. ${text} - verify: ´${check}´`),
    'a fence': `Plan:\n´´´markdown\n${LIST}\n´´´`,
    'a fence with fences': `´´´\n${each((n, text, check) => `${n}. ${text}\n   Verify:\n   ´´´\n   ${check}\n   ´´´`)}\n´´´`,
    tags: `<proposed_plan>${LIST}</proposed_plan>`,
    'a BOM and CRLF': `\uFEFF${LIST.replaceAll('\n', '\r\n')}\r\n`,
    'non-breaking spaces': LIST.replaceAll(' ', '\u00A0').replaceAll(':', '\u202F:'),
    'invisible characters': LIST.replace(/^|(?= -)/gm, '\u200B'),
    'other dashes': each((_, text, check) => `— ${text} ‑ check: ´${check}´`),
    'double dashes': LIST.replaceAll('- verify', '-- check'),
    arrows: LIST.replaceAll(' - ', ' => '),
    'everything on one line': `Plan: ${LIST.replace('\n', ' ')}`,
    'boxes for work in progress': LIST.replace('[ ]', '[~]'),
    'a struck item': `${LIST}\n3. ~~Add more - verify: ´a b´~~ (dropped)`,
    'a sentence right after it': `${LIST}\nIn the web folder nothing changes.`,
    "some of a packet's headings": `## Goal\nx\n## Files read\na\n## Plan\n${LIST}\n## Remaining work\nall`,
    'a list of open points after it': `${LIST}\n\nLater:\n- the layout - check: by eye`,
    'an earlier plan': `${OLD}\n\nOn second thought:\n\n${LIST}`,
    'an earlier plan, and a fence': `${OLD}\n\nBetter:\n´´´\n${LIST}\n´´´`,
    'an earlier plan under a heading': `## Before\n${OLD}\n## Now\n${LIST}`,
    'other lists around it': `I read:\n- a.js\n- b.js\n\n${LIST}\n\nRisks:\n- one\n- two\n- three`,
  }),
)('a plan with %s', (_, message) => {
  expect(read(message)).toEqual({
    items: [
      {
        number: 1,
        text: 'Add the store',
        ticked: false,
        manual: false,
        check: expect.stringContaining('npm test'),
        commands: ['npm test'],
      },
      {
        number: 2,
        text: 'Add the page',
        ticked: false,
        manual: false,
        check: expect.stringContaining('make lint'),
        commands: ['make lint'],
      },
    ],
    notes: '',
    packet: null,
    excuse: null,
    startsNow: false,
  });
});

test.each([
  '',
  'Goal: a page. Should it be dark?',
  '- Added the store\n- Tests: ´npm test´ passes',
  '- Added the store\n- Verification: ´npm test´ passes',
  '- Type check: ´npx tsc´ passes',
  '1. Added a\n2. Added b\n\nVerification: ´npm test´ passes',
  '## Summary\n- Added a\n## Testing\n- Check: ´npm test´',
  '1. Install:\n   ´´´sh\n   npm ci\n   ´´´\n2. Run ´npm start´\n3. Check ´node -v´',
  '1. a - verify: ´a b´\n2. b',
  '- [ ] a\n- [x] b',
  '- [ ] Install - ´npm install´',
  '1. Signup. Validation: a schema\n2. Login. Validation: a hash',
  '| Part | Check | Result |\n|-|-|-|\n| store | ´npm test´ | passes |',
  `´´´diff\n${LIST}\n´´´`,
  'To verify: run ´npm test´.',
])('%j is neither a plan nor a near miss', (message) =>
  expect([read(message), isNearMiss(md(message))]).toEqual([null, false]),
);

test('numbers are kept only where they rise', () => {
  const numbers = (...list) =>
    read(list.map((n) => `${n}. x - verify: ´a b´`).join('\n')).items.map(({ number }) => number);
  expect([numbers(2, 4, 5), numbers(1, 1, 1)]).toEqual([
    [2, 4, 5],
    [1, 2, 3],
  ]);
});

test('an item keeps the details that are indented under it', () => {
  expect(read('1. [ ] Store\n   - Edit src/a.js\n   - Verify: ´a b´').items).toMatchObject([
    { text: 'Store - Edit src/a.js', commands: ['a b'] },
  ]);
});

test('a checklist keeps the items that lack a check', () => {
  expect(read('1. [ ] a - verify: ´npm test´\n2. [ ] b\n3. [ ] c').items.map(({ check }) => check)).toEqual([
    '`npm test`',
    '',
    '',
  ]);
});

test.each([
  '\n\nNotes for the executor: ESM',
  '\n- **Notes:** ESM',
  '\n   Notes: ESM',
  '\n\n**Notes**\nESM\n\nI’ll start.',
])('%j after a plan is its notes', (ending) =>
  expect(read(LIST + ending)).toMatchObject({ notes: 'ESM', items: [{}, { commands: ['make lint'] }] }),
);

test('notes and an excuse are read, but not from code', () => {
  const plan = read(`${LIST}\nNotes: keep exports.\n- a trap - check: ´x y´\n- **UNVERIFIED:** no database here`);
  expect(plan).toMatchObject({
    items: { length: 2 },
    notes: md('keep exports.\n- a trap - check: ´x y´'),
    excuse: 'no database here',
  });
  expect(['UNVERIFIED:', '```\nUNVERIFIED: x\n```', 'It is UNVERIFIED: x'].map(readExcuse)).toEqual([
    'no reason given',
    null,
    null,
  ]);
  expect(readPlan(PACKET.replace(/`.*` passed/, 'UNVERIFIED: no db')).packet.excuse).toBe('no db.');
});

test.each(['```\n## Goal\nx\n```', 'The Goal is this.', '    ## Goal\n    x'])('%j is not a heading', (text) => {
  const { defects } = readPlan(`${PACKET.replace(/## Goal\n.*\n/, '')}\n\n${text}`).packet;
  expect(defects).toEqual([{ kind: 'missing_section', section: 'Goal' }]);
});

test('a packet keeps its defects and its unchecked items', () => {
  const plan = readPlan(
    PACKET.replace('Add a settings page.', '')
      .replace('Named exports only.', '- TBD')
      .replace(/ - verify.*/g, ''),
  );
  expect(plan.packet.defects).toEqual(
    ['Goal', 'Constraints And Existing Patterns'].map((section) => ({ kind: 'empty_section', section })),
  );
  expect(plan.items.map(({ check }) => check)).toEqual(['', '', '']);
  expect(readPlan('## Full Todo List\nlater')).toMatchObject({ items: [], packet: { defects: { length: 7 } } });
});

test.each(['Add a page', '', 'TODO', PACKET, '```\nopen', 'UNVERIFIED: x'])(
  'a packet built for %j reads back whole',
  (task) => {
    const items = [
      { number: 2, text: 'Add a', check: '`grep "a  b" x`', done: true },
      { number: 3, text: 'Add b', check: '`node <<E\n  f()\nE`', done: false },
      { number: 5, text: 'Look', check: 'it looks right', done: false },
    ];
    const facts = { task, items, notes: task, filesRead: ['a\n## Goal'], filesChanged: [], checksPassed: ['npm test'] };
    const plan = readPlan(buildPacket(facts));
    expect(plan).toMatchObject({
      packet: { defects: [], excuse: null },
      excuse: null,
      notes: expect.stringContaining(task),
    });
    expect(plan.items.map(({ number, text, check, ticked }) => ({ number, text, check, done: ticked }))).toEqual(items);
    expect(readPlan(buildPacket({ ...facts, items: [] }))).toMatchObject({ items: [], packet: { defects: [] } });
  },
);

test.each(
  Object.entries({
    'a table': `| # | Task | Verify |\n|---|---|---|\n${each((n, text, check) => `| ${n} | ${text} | ´${check}´ |`)}`,
    'a table in another order': `Check | Done | Step\n:--|--|--\n${each((_, text, check) => `´${check}´ | [ ] | ${text}`)}`,
    'step lines': each((n, text, check) => `Step ${n}: ${text}\nVerify: ´${check}´`, '\n\n'),
    'bold steps': each((n, text, check) => `**Step ${n}: ${text}**\n- Verify: ´${check}´`, '\n\n'),
    'numbered headings': `# Plan\n${each((n, text, check) => `### ${n}. ${text}\n\n**Verify:**\n\n´´´bash\n${check}\n´´´`)}`,
    'boxes and no label': LIST.replaceAll('verify: ', ''),
    'a Finnish label': LIST.replaceAll('verify', 'tarkista'),
    'tasks with commands to run': each(
      (n, text, check) => `### Task ${n}: ${text}\n**Step 1: Test**\nRun: ´${check}´\nExpected: PASS`,
    ),
    'a section of checks':
      '# Plan: a page\n## Steps\n1. Add the store\n2. Add the page\n## Verification\n1. Run ´npm test´',
    'a test plan':
      '<proposed_plan>\n## Key Changes\n- Add the store\n- Add the page\n## Test Plan\n- ´npm test´\n</proposed_plan>',
  }),
)('a plan with %s is a near miss', (_, message) =>
  expect([read(message), isNearMiss(md(message))]).toEqual([null, true]),
);

test('a plan in the form is no near miss', () => expect(isNearMiss(md(`# Plan\n${LIST}`))).toBe(false));

test.each([
  ['´npm run lint´ is clean, then ´npm test´', ['npm run lint', 'npm test']],
  ['´! grep -rn oldName src´ (no matches)', ['! grep -rn oldName src']],
  ['´grep -q "a  b" x.txt´', ['grep -q "a  b" x.txt']],
  ['´STRICT=1 node t.js´', ['STRICT=1 node t.js']],
  ['´scripts/test.sh´', ['scripts/test.sh']],
  ['´bin/test´', ['bin/test']],
  ['´npm test || true´', ['npm test || true']],
  ['´npm test´ passes with no failures and no longer fails on ´a b´', ['npm test']],
  ['´node hi.js´ prints ´hello´ and ´world´', ['node hi.js']],
  ['´npm test´ or ´yarn test´', ['npm test']],
  ['´´echo ´date´ && ls´´', [md('echo ´date´ && ls')]],
  ['´pytest -q´ (fails without the fix)', ['pytest -q']],
  ['´npx tsc --noEmit´ prints nothing', ['npx tsc --noEmit']],
  ['´npm run build´, then ´npm run dev´ and ´curl -f localhost´', ['npm run build']],
  ['the whole suite (´npm test´) passes', ['npm test']],
  ['´npm\u00A0test´', ['npm test']],
  ['npm test passes.', ['npm test']],
  ['go test ./...', ['go test ./...']],
])('the check %j has the commands %j', (check, commands) =>
  expect(read(`1. x - verify: ${check}`).items[0].commands).toEqual(commands),
);

test.each(
  [
    'it looks right',
    'the ´Save´ button is blue',
    '´index.html´ shows the title',
    '´grep -rn oldName src´ finds nothing',
    '´node cli.js --bad´ exits 2',
    '´npm test´ fails',
    '´npm run dev´ and open the page',
    '´npm test´ in the api folder',
    '´node cli.js <file>´',
    'make sure that it works',
    'the README mentions ´npm test´',
  ].map(md),
)('%j is a check in words', (check) =>
  expect(readPlan(`1. [ ] x - verify: ${check}`).items).toMatchObject([{ check, commands: [] }]),
);
