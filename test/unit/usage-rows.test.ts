// What a request is billed for besides its plain counts, and rows that cannot be counted.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lastAnswer, requestsIn } from '../../claude-code/src/logs/usage.ts';
import { asExecutor } from '../../shared/cost/bill.ts';
import { builtInPrices, costOf, NO_TOKENS, priceOf } from '../../shared/cost/prices.ts';
import { logRowsOf } from '../../shared/store/json-lines.ts';
import { folderWith } from '../support/folder.ts';
import { claude, codex, estimateOver, log, overClaude } from './estimate-logs.ts';

const ALWAYS = { from: 0, to: Infinity };
const usd = (amount) => expect.closeTo(amount, 9);
const step = (type, input_tokens, output_tokens, more = {}) => ({ type, input_tokens, output_tokens, ...more });
const ADVICE = step('advisor_message', 50_000, 2000, { model: 'claude-fable-5-2', cache_creation: null });
const ADVICE_USD = 0.48;
const CONSULTED = {
  input_tokens: 2200,
  output_tokens: 530,
  iterations: [step('message', 1000, 90), ADVICE, step('message', 1200, 440)],
};

const withUsage = (row, usage) => ({ ...row, message: { ...row.message, usage } });
const fileOf = (...rows) => join(folderWith({ 's.jsonl': log(rows) }), 's.jsonl');
const billed = (...rows) =>
  requestsIn([fileOf(rows)], ALWAYS).map(({ model, input, output, advisor }) => [
    model,
    input,
    output,
    advisor ?? false,
  ]);

test("an advisor is billed once on its own model, whichever of the answer's rows tells of it", () => {
  const row = claude.answer({});
  const [early, final] = [withUsage(row, { input_tokens: 1000, output_tokens: 500 }), withUsage(row, CONSULTED)];
  for (const rows of [[final], [early, final, final], [final, early]])
    expect(billed(rows)).toEqual([
      ['claude-opus-5-5', 1000, 90, false],
      ['claude-fable-5-2', 50_000, 2000, true],
      ['claude-opus-5-5', 1200, 440, false],
    ]);
});

test("the model that answered and the context's size are those of the last step", () => {
  const answered = { model: 'claude-opus-5-5', input: 1200, output: 440 };
  expect(lastAnswer(fileOf(withUsage(claude.answer({}), CONSULTED)))).toMatchObject(answered);
});

test.each([
  ['one plain step', [step('message', 100, 10)], []],
  ['a compaction', [step('compaction', 9000, 300), step('message', 100, 10)], [['claude-opus-5-5', 9000, 300, false]]],
  ['advice at the end', [step('message', 100, 10), ADVICE], [['claude-fable-5-2', 50_000, 2000, true]]],
  ['an advisor named by the row', [step('advisor_message', 7, 1)], [['claude-opus-5', 7, 1, true]]],
  ['an unknown kind of step', [step('message', 100, 0), step('fallback_message', 100, 10)], []],
])('the top-level counts stand beside %s', (_, iterations, others) => {
  const row = withUsage(claude.answer({ advisorModel: 'claude-opus-5' }), {
    input_tokens: 100,
    output_tokens: 10,
    iterations,
  });
  expect(billed(row)).toEqual([...others, ['claude-opus-5-5', 100, 10, false]]);
});

test('the estimate adds each advisor to both bills, at the standard price, and saves nothing on it', async () => {
  const job = claude.job({ speed: 'fast' });
  const advised = job.map((row) =>
    row.message.usage ? withUsage(row, { ...row.message.usage, iterations: [ADVICE] }) : row,
  );
  const plain = await overClaude(job);
  const files = { 'claude/projects/shop/s.jsonl': log(advised), 'claude/projects/shop/copy.jsonl': log(advised) };
  expect(await estimateOver(files)).toMatchObject({
    tasks: 1,
    handoffs: 1,
    actual_usd: usd(plain.actual_usd + 4 * ADVICE_USD),
    saving_usd: usd(plain.saving_usd),
  });
});

test.each([
  ['ultrafast', 6],
  ['flex', 0.5],
  ['default', 1],
  ['constructor', 1],
])("Codex's %s tier costs %d times the standard price", async (tier, factor) => {
  const rows = [codex.start('t'), codex.tier(tier), codex.prompt(), codex.record(100_000, 0, 0)];
  expect((await estimateOver({ 'codex/sessions/t.jsonl': log(rows) })).actual_usd).toEqual(usd(0.8 * factor));
});

test.each([
  ['claude-opus-4-6', 'fast', 6],
  ['claude-opus-5', 'fast', 2],
  ['gpt-5.5', 'priority', 2.5],
  ['gpt-5.5', 'flex', 0.5],
])('%s on %s costs %d times its standard price', (model, tier, factor) => {
  const [tokens, price] = [{ ...NO_TOKENS, output: 1000 }, priceOf(builtInPrices(), model)];
  expect(costOf({ ...tokens, tier }, price)).toEqual(usd(factor * costOf(tokens, price)));
});

test('the executor stays on a service tier, but not in fast mode', () => {
  const tiers = ['priority', 'ultrafast', 'flex', 'fast'].map(
    (tier) => asExecutor('', null, { oneHourCache: false, tier }).tier,
  );
  expect(tiers).toEqual(['priority', 'ultrafast', 'flex', undefined]);
});

test('only the structure of a row counts against it, and each skipped row is told with its size', () => {
  const kept = [JSON.stringify({ a: `\\"${'[,'.repeat(300_000)}\\` }), `[${'[],'.repeat(5000)}0]`];
  const skipped = [
    `["\\\\",${'['.repeat(1001)}${']'.repeat(1002)}`,
    `[${'0,'.repeat(200_001)}0]`,
    'x'.repeat(9 << 20),
    'x'.repeat(17 << 20),
  ];
  const sizes = [];
  const file = join(folderWith({ log: [skipped[3], ...kept, ...skipped].join('\n') }), 'log');
  expect(
    Array.from(
      logRowsOf(file, (bytes) => sizes.push(bytes)),
      String,
    ),
  ).toEqual(kept);
  expect(sizes).toEqual([skipped[3], ...skipped].map(({ length }) => length));
});

test('an impossible running total is skipped, and the next one counts from the last good one', async () => {
  const rows = [
    codex.start('t'),
    codex.prompt(),
    codex.total(1000, 0, 0),
    codex.total(1e14, 0, 0),
    codex.total(3000, 0, 0),
  ];
  expect(await estimateOver({ 'codex/sessions/t.jsonl': log(rows) })).toMatchObject({
    actual_usd: usd(0.024),
    skipped: { rows: 1, cut: 0 },
  });
});

test("a tool call's fields may hold anything", async () => {
  const odd = { toString: 1 };
  const call = codex.row('response_item', { type: 'local_shell_call', action: { command: [odd, odd] } });
  const files = {
    'claude/projects/shop/s.jsonl': log(claude.answer({}, [odd, {}])),
    'codex/sessions/t.jsonl': log(codex.start('t'), call, codex.record(1000, 0, 0)),
  };
  expect((await estimateOver(files)).actual_usd).toEqual(usd(0.028));
});
