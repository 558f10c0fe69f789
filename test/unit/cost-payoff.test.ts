import { expect, test } from 'vitest';
import { adviceFor, whyKept } from '../../shared/cost/advice.ts';
import { payoffOf, routinePays } from '../../shared/cost/payoff.ts';
import { builtInPrices, NO_TOKENS } from '../../shared/cost/prices.ts';

const prices = builtInPrices();
const ONE_HOUR = { ...NO_TOKENS, cache_write: 900, cache_write_1h: 900 };
const job = (changes) => ({
  planner: 'claude-opus-5-6',
  executor: 'haiku',
  contextTokens: 45_000,
  items: 3,
  window: null,
  route: 'spawn',
  plannerLaunches: false,
  inherits: true,
  review: true,
  history: [],
  ...changes,
});
const figures = (changes) => payoffOf(job(changes), prices).figures;
const CODEX = { plannerLaunches: true, planner: 'gpt-6.3-astra', executor: 'gpt-6.1-terra' };

const usd = (perMillion) => expect.closeTo(perMillion / 1e6, 9);

test.each([
  ['pays', {}],
  ['pays', { contextTokens: 15_000, items: 1 }],
  ['pays', { contextTokens: 150_000 }],
  ['pays', { contextTokens: null }],
  ['pays', CODEX],
  ['pays', { ...CODEX, contextTokens: 15_000, items: 2 }],
  ['pays', { ...CODEX, planner: 'gpt-6.2-sol', executor: 'gpt-6-luna', contextTokens: 15_000, items: 2 }],
  ['loses', { ...CODEX, contextTokens: 15_000, items: 1 }],
  ['loses', { ...CODEX, contextTokens: 200_000, items: 2 }],
  ['loses', { executor: 'sonnet' }],
  ['loses', { executor: 'fable' }],
  ['loses', { executor: 'opus' }],
  ['loses', { planner: 'haiku' }],
  ['loses', { executor: 'claude-haiku-4-5', contextTokens: 190_000, items: 2 }],
  ['too_large', { executor: 'claude-haiku-4-5', contextTokens: 200_001 }],
  ['too_large', { executor: 'local', window: 32_000 }],
  ['pays', { window: 32_000, inherits: false }],
  ['unpriced', { executor: 'local' }],
  ['unpriced', { planner: null }],
])('the verdict is %s for %j', (verdict, changes) => {
  expect(payoffOf(job(changes), prices).verdict).toBe(verdict);
});

test('an item is two requests, and the saving is their difference in price less the cold read', () => {
  // The two read 10,000 and 11,500 tokens.
  const onOpus = 21_500 * 0.2 + 3000 * 5 + 1000 * 20;
  const onHaiku = (21_500 * 0.01 + 3000 * 0.125 + 1000 * 0.5) * 1.25;
  expect(figures({ contextTokens: 10_000, items: 1, review: false }).savingUsd).toEqual(
    usd(onOpus - onHaiku - 10_000 * (0.125 - 0.01)),
  );
});

test.each([
  ['on a warm cache', {}, 45_000 * 0.2 + (1200 + 6 * 250) * 5 + 400 * 20],
  ['not at all after a switch by hand', { route: 'manual-model' }, 0],
])('the review is priced %s, and comes off the saving', (_, changes, price) => {
  const { reviewUsd, savingUsd } = figures(changes);
  expect(reviewUsd).toEqual(usd(price));
  expect(figures({ ...changes, review: false }).savingUsd - savingUsd).toEqual(usd(price));
});

test("where the planner's own calls start the executor, two more of its requests come off the saving", () => {
  expect(figures({ ...CODEX, plannerLaunches: false }).savingUsd - figures(CODEX).savingUsd).toEqual(
    usd(2 * (45_000 * 0.4 + 300 * 10 + 250 * 40)),
  );
});

test('a job that outlasts the cache pays for refreshes, or else for a cold review', () => {
  const long = { items: 13 };
  const warmReview = 45_000 * 0.2 + (1200 + 26 * 250) * 5 + 400 * 20;
  expect(figures(long)).toMatchObject({ refreshUsd: usd(2 * (45_000 * 0.2 + 20)), reviewUsd: usd(warmReview) });
  expect(figures({ ...long, plannerLaunches: true })).toMatchObject({
    refreshUsd: 0,
    reviewUsd: usd(warmReview + 45_000 * 4.8),
  });
  expect(figures({ ...long, plannerLaunches: true, review: false }).returnUsd).toEqual(usd(45_000 * 4.8));
  expect(figures({ ...long, history: [ONE_HOUR] }).refreshUsd).toBe(0);
});

test('the cache is refreshed at most twelve times', () => {
  const { refreshUsd, reviewUsd } = figures({ items: 100 });
  expect(refreshUsd).toEqual(usd(12 * (45_000 * 0.2 + 20)));
  expect(reviewUsd).toEqual(usd((45_000 + 1200 + 200 * 250) * 5 + 400 * 20));
});

test("after a switch by hand the planner reads the executor's part, or past the look-back all of it", () => {
  const returning = (items) => figures({ route: 'manual-model', items }).returnUsd;
  expect([returning(3), returning(4)]).toEqual([usd(9000 * 4.8), usd((45_000 + 12_000) * 4.8)]);
});

test.each([
  ["at five minutes, whatever the planner's cache", { history: [ONE_HOUR] }, 100_000 * 0.125],
  ['at long-context rates', { contextTokens: 200_000 }, 200_000 * 0.625],
  ["with the executor's own instructions on Codex", CODEX, 105_000 * 1.25],
  ['on the priority tier', { ...CODEX, history: [{ ...NO_TOKENS, tier: 'priority' }] }, 105_000 * 2.5],
])("a fork's cold read is priced %s", (_, changes, price) => {
  expect(figures({ contextTokens: 100_000, ...changes }).coldReadUsd).toEqual(usd(price));
});

test.each([
  [true, {}],
  [true, { contextTokens: null }],
  [true, CODEX],
  [false, { ...CODEX, contextTokens: 150_000 }],
  [true, { ...CODEX, contextTokens: 150_000, plannerLaunches: false }],
  [false, { executor: 'sonnet' }],
  [false, { executor: 'opus' }],
  [false, { executor: 'local' }],
  [false, { window: 32_000 }],
])('that routine work pays is %s for %j', (pays, changes) => {
  expect(routinePays(job(changes), prices)).toBe(pays);
});

test('the advice gives the expected saving or loss', () => {
  const advice = (executor) => adviceFor(job({ executor }), prices, null);
  expect(advice('haiku')).toEqual(['Payoff: likely. Handing off 3 items is expected to save $0.12.']);
  expect(advice('sonnet')[0]).toMatch(/^Payoff: unlikely\. .* cost \$0\.08 more than/);
});

test('fast mode makes the planner dearer, and not the executor', () => {
  const fast = figures({ executor: 'sonnet', history: [{ ...NO_TOKENS, tier: 'fast' }] });
  expect(fast.coldReadUsd).toBe(figures({ executor: 'sonnet' }).coldReadUsd);
  expect(fast.savingUsd).toBeGreaterThan(0);
});

test.each([
  [{ executor: 'fable' }, 'fable is no cheaper per request than the planner'],
  [{ executor: 'sonnet' }, 'a handoff to sonnet is not expected to pay for 3 items'],
  [{ window: 32_000 }, "the conversation (45,000 tokens) does not fit the executor's window (32,000)"],
  [{ planner: 'local' }, 'local has no known price, so a handoff is not known to pay'],
])('a job that is kept says why: %j', (changes, clause) => {
  expect(whyKept(job(changes), payoffOf(job(changes), prices))).toBe(clause);
});

test('a context that does not fit names packet mode only where there is one', () => {
  const warning = (command) => adviceFor(job({ window: 32_000 }), prices, command)[1];
  expect(warning('/pw-go --packet')).toMatch(/does not fit.*\/compact first, or use packet mode: \/pw-go --packet$/);
  expect(warning(null)).toMatch(/\/compact first\.$/);
});
