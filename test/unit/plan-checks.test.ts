import { expect, test } from 'vitest';
import { readPlan } from '../../shared/plan/read.ts';

/** Backticks are written as ´ below, to keep the samples readable. */
const md = (text) => text.replaceAll('´', '`');
const read = (text) => readPlan(md(text));

test.each([
  ['´npm run lint´ is clean, then ´npm test´', ['npm run lint', 'npm test']],
  ['´! grep -rn oldName src´', ['! grep -rn oldName src']],
  ['´! grep -rn oldName src´ (no matches)', ['! grep -rn oldName src']],
  ['´grep -q "a  b" x.txt´', ['grep -q "a  b" x.txt']],
  ['´STRICT=1 node t.js´', ['STRICT=1 node t.js']],
  ['´(cd api && npm test)´', ['(cd api && npm test)']],
  ['´npm test´ passes with no failures and no longer fails on ´a b´', ['npm test']],
  ['´node hi.js´ prints ´hello world´', ['node hi.js']],
  ['´npm test´ or ´yarn test´', ['npm test']],
  ['´´echo ´date´ | grep 2´´', [md('echo ´date´ | grep 2')]],
  ['´npm test´ (bad input exits 2, and an unknown id is not found)', ['npm test']],
  ['´pytest -q´ (fails without the fix)', ['pytest -q']],
  ['´npx tsc --noEmit´ prints nothing', ['npx tsc --noEmit']],
  ['´git diff --exit-code´ shows no output', ['git diff --exit-code']],
  ['´grep -q a b´ returns 0', ['grep -q a b']],
  ['´npm test´ passes and ´grep -rn old src´ finds nothing', ['npm test']],
  ['´npm run build´, then ´npm run dev´ and ´curl -f localhost´', ['npm run build']],
  ['the whole suite (´npm test´) passes, as does ´npm run lint´', ['npm test', 'npm run lint']],
  ['´grep -q “a b” x –count´', ['grep -q "a b" x --count']],
  ['´grep -q "a\u00A0“b”" x´', ['grep -q "a\u00A0“b”" x']],
  ['´npm\u00A0test´', ['npm test']],
  ['“npm test” passes', ['npm test']],
  ['´npm test', ['npm test']],
  ['´npm test´, then ´git push´', ['npm test']],
  ['npm test passes.', ['npm test']],
  ['go test ./...', ['go test ./...']],
  [
    '\n   ´´´sh\n   # both\n   cd api\n   a || b\n   npm test \\\n     -- x\n   ´´´',
    ['cd api && { a || b; } && npm test \\\n  -- x'],
  ],
  ['\n   ´´´sh\n   node <<E\n   f()\n   E\n   make\n   ´´´', ['{ node <<E\nf()\nE\n} && make']],
])('the check %j has the commands %j', (check, commands) =>
  expect(read(`1. x - verify: ${check}`).items[0].commands).toEqual(commands),
);

test.each(
  [
    'a screenshot shows no overlap',
    'it looks right',
    'the ´Save´ button is blue',
    '´index.html´ shows the title',
    'open it and look for ´no results´',
    '´grep -rn oldName src´ finds nothing',
    '´rg oldName´ shows only the changelog',
    '´node cli.js --bad´ exits 2',
    '´npm test´ fails',
    '´npm run dev´ and open the page',
    '´npm test´ in ´api/´',
    '´node cli.js <file>´',
    'make sure that it works',
    'grep for the old name',
    'go home',
    '´npm test´ in the api folder',
    '´grep a src´ and ´grep b src´ find nothing',
    '´grep -c old a.txt´ is 0',
    '´gofmt -l .´ prints nothing',
    '´git diff´ shows only renames',
    '´curl -s localhost/health´ returns 200',
    '´cd web && npm run dev -- --port 1´',
    '´python -m http.server´ and look',
    '´import a from "b"´ works',
    'the README mentions ´npm test´',
  ].map(md),
)('%j is a check in words', (check) =>
  expect(readPlan(`1. [ ] x - verify: ${check}`).items).toMatchObject([{ check, commands: [] }]),
);
