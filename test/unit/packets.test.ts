import { expect, test } from 'vitest';
import { PACKET } from '../../scripts/rig/example.ts';
import { readPlan } from '../../shared/text/plan.ts';
import { Machine } from '../support/machine.ts';

const submit = (packet, settings?) =>
  new Machine().arm(settings).edit().shell('node --test test/store.test.js').stop(packet);
const essence = (plan) => plan.map(({ text, done, commands }) => ({ text, done, commands }));
const CLEAN_PLAN = [
  { text: 'Add the store in src/store.js', done: true, commands: ['node --test test/store.test.js'] },
  { text: 'Add the page in src/page.js', done: false, commands: ['node --test test/page.test.js'] },
  { text: 'Add the route in src/routes.js', done: false, commands: ['node --test'] },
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
)('%s gives the same plan, and is stored exactly', (_, packet) => {
  const { run, said } = submit(packet);
  expect(run.phase, said).toBe('checkpoint_ready');
  expect(run.checkpoint).toMatchObject({ packet, evidence: 'verified' });
  expect(essence(run.checkpoint.plan)).toEqual(CLEAN_PLAN);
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
    { text: '添加存储', done: true, commands: ['make'] },
    { text: `${long}a`, done: false, commands: ['./t.sh'] },
    { text: `${long}b`, done: false, commands: ['a b', 'c d'] },
  ]);
});

test.each([
  'a screenshot shows no overlap',
  'the `Save` button is blue',
  '`index.html` shows the title',
  'open it and look for `no results`',
])('%j is a manual check', (check) =>
  expect(readPlan(`1. [ ] x - verify: ${check}`)).toMatchObject([{ check, commands: [] }]),
);

test.each(['```\n## Goal\nx\n```', 'The Goal is this.', '    ## Goal\n    x'])('%j is not a heading', (text) => {
  const packet = `${PACKET.replace(/## Goal\n.*\n/, '')}\n\n${text}`;
  expect(submit(packet).said).toContain('"Goal" is missing');
});

test('every defect is named in one message', () => {
  const extra = Array.from({ length: 9 }, (_, index) => `${index + 5}. [ ] More - verify: \`a b\``).join('\n');
  const packet = PACKET.replace('Add a settings page.', '')
    .replace('Named exports only.', '- TBD')
    .replace('[x]', '[ ]')
    .replace('`node --test`', `\`node --test | tail -3\`\n4. [ ] Build the page\n${extra}`);
  const { run, effects, said } = submit(packet);
  expect([run.phase, effects.length]).toEqual(['planning', 1]);
  for (const defect of [
    '"Goal" is empty',
    'Patterns" is empty',
    '13 items; the cap is 12',
    'Task 1 is still open',
    'Item 4 has no check',
    "Item 3's check hides",
  ]) {
    expect(said).toContain(defect);
  }
});

test('a question is not prodded, and an oversized packet is refused with the limit', () => {
  expect(submit('Goal: a page. Should it be dark?')).toMatchObject({ run: { phase: 'planning' }, effects: [] });
  expect(submit(PACKET + 'x'.repeat(200_000)).said).toContain('the limit is 200,000');
});

test('a small task ends with the planner', () => {
  expect(submit('Done.\nPREWALK_COMPLETE')).toMatchObject({ run: null, ending: { outcome: 'finished_by_planner' } });
});
