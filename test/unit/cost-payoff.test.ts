import { expect, test } from 'vitest';
import { adviceFor, whyKept } from '../../shared/cost/advice.ts';
import { payoffOf } from '../../shared/cost/payoff.ts';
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
  inherits: true,
  review: true,
  history: [],
  ...changes,
});
const figures = (changes) => payoffOf(job(changes), prices).figures;
const CODEX = { route: 'swap', planner: 'gpt-6.3-astra', executor: 'gpt-6.1-terra' };

test.each([
  ['pays', {}],
  ['pays', { contextTokens: 15_000 }],
  ['pays', { contextTokens: 150_000 }],
  ['pays', { contextTokens: null }],
  ['pays', CODEX],
  ['pays', { ...CODEX, contextTokens: 15_000, items: 2 }],
  ['pays', { route: 'swap', planner: 'gpt-6.2-sol', executor: 'gpt-6-luna', contextTokens: 15_000, items: 2 }],
  ['loses', { ...CODEX, contextTokens: 15_000, items: 1 }],
  ['pays', { ...CODEX, contextTokens: 15_000 }],
  ['loses', { route: 'swap', executor: 'sonnet' }],
  ['loses', { route: 'swap', executor: 'sonnet', items: 5 }],
  ['loses', { route: 'swap', executor: 'sonnet', contextTokens: 15_000 }],
  ['loses', { executor: 'fable' }],
  ['loses', { executor: 'opus' }],
  ['loses', { planner: 'haiku' }],
  ['loses', { executor: 'claude-haiku-4-5', contextTokens: 190_000, items: 2 }],
  ['too_large', { executor: 'claude-haiku-4-5', contextTokens: 200_001 }],
  ['too_large', { executor: 'local', window: 32_000 }],
  ['pays', { window: 32_000, inherits: false }],
  ['unpriced', { executor: 'local' }],
  ['unpriced', { planner: null }],
])('the verdict is %s for %j, on either cache', (verdict, changes) => {
  for (const history of [[], [ONE_HOUR]]) expect(payoffOf(job({ ...changes, history }), prices).verdict).toBe(verdict);
});

test("the saving is the requests' difference, less the cold read, and after a swap the planner's catching up", () => {
  // Five requests that read from 10,000 to 16,000 tokens.
  const onOpus = 65_000 * 0.2 + 7500 * 5 + 2500 * 20;
  const onHaiku = (65_000 * 0.01 + 7500 * 0.125 + 2500 * 0.5) * 1.25;
  const saving = onOpus - onHaiku - 10_000 * (0.125 - 0.01);
  const savingBy = (route) => figures({ contextTokens: 10_000, items: 1, route, review: false }).savingUsd;
  expect(savingBy('spawn')).toBeCloseTo(saving / 1e6, 9);
  expect(savingBy('swap')).toBeCloseTo((saving - 7500 * (5 - 0.2)) / 1e6, 9);
});

const usd = (perMillion) => expect.closeTo(perMillion / 1e6, 9);
/** Fifteen requests add 22,500 tokens, and the review's material is 1,200 tokens and a diff of 3,750. */
const [WHOLE, MATERIAL, VERDICT] = [45_000 + 22_500, 4950, 400];

test.each([
  ['swap', 'claude-opus-5-6'],
  ['swap', 'opus'],
  ['manual-model', 'claude-opus-5-6'],
])('beyond the look-back, %s makes %s write the whole conversation again', (route, planner) => {
  const shared = figures({ route, planner, review: false });
  expect(shared.returnUsd).toEqual(usd(WHOLE * (5 - 0.2)));
  expect(figures({ planner, review: false }).savingUsd - shared.savingUsd).toBeCloseTo(shared.returnUsd, 9);
});

test("the host's own instructions stay cached beyond the look-back, and an advisor tells nothing of them", () => {
  const history = [
    { ...NO_TOKENS, cache_write: 12_000 },
    { ...NO_TOKENS, cache_read: 12_000, cache_write: 33_000 },
    { ...NO_TOKENS, input: 500, tier: 'priority', advisor: true },
  ];
  expect(figures({ route: 'swap', history }).returnUsd).toEqual(usd((WHOLE - 12_000) * (5 - 0.2)));
  // A forked session's first request reads the whole conversation.
  expect(figures({ route: 'swap', history: [{ ...NO_TOKENS, cache_read: 45_000 }] }).returnUsd).toEqual(
    usd(WHOLE * 4.8),
  );
});

test("a swap on Codex keeps the planner's cache, and the review does its catching up", () => {
  const switches = 2 * 5000 * 10;
  expect(figures({ ...CODEX, review: false }).returnUsd).toEqual(usd(22_500 * (10 - 0.4) + switches));
  expect(figures(CODEX)).toMatchObject({
    reviewUsd: usd(45_000 * 0.4 + (22_500 + MATERIAL) * 10 + VERDICT * 40 + switches),
    returnUsd: 0,
  });
});

test.each([
  ['on a warm cache after a fork', {}, 45_000 * 0.2 + MATERIAL * 5 + VERDICT * 20],
  ['alone after a swap', { route: 'swap' }, MATERIAL * 4 + VERDICT * 20],
  ['not at all when it is off', { review: false }, 0],
  ['not at all after a switch by hand', { route: 'manual-model' }, 0],
])('the review is priced %s, and comes off the saving', (_, changes, price) => {
  const { reviewUsd, savingUsd } = figures(changes);
  expect(reviewUsd).toEqual(usd(price));
  expect(figures({ ...changes, review: false }).savingUsd - savingUsd).toEqual(usd(price));
});

test('a long job outlasts the five-minute cache, but neither the one-hour cache nor that of OpenAI', () => {
  expect(figures({ items: 8 })).toMatchObject({
    reviewUsd: usd((1200 + 10_000) * 4 + VERDICT * 20),
    returnUsd: usd(45_000 * (5 - 0.2)),
  });
  for (const changes of [{ history: [ONE_HOUR] }, CODEX]) expect(figures({ ...changes, items: 8 }).returnUsd).toBe(0);
});

test('a diff counts only as far as the review shows it', () => {
  expect(figures({ route: 'swap', items: 25 }).reviewUsd).toEqual(usd((1200 + 15_000) * 4 + VERDICT * 20));
});

test('a short job in a long conversation pays in a fork and loses by a swap, and the advice says why', () => {
  const advice = (route) => adviceFor(job({ contextTokens: 90_000, items: 2, route }), prices, null)[0];
  expect(advice('spawn')).toMatch(
    /^Payoff: likely\. Reading 90,000 tokens cold costs about \S+, the review about \S+, earned back/,
  );
  expect(advice('swap')).toMatch(
    /^Payoff: unlikely\..* and the planner's return to this conversation about \$0\.5040,/,
  );
});

test('the advice prices the cold read on the one-hour cache, at long-context rates and on the priority tier', () => {
  const cold = (changes) =>
    /about (\S+),/.exec(adviceFor(job({ contextTokens: 100_000, ...changes }), prices, null)[0])[1];
  expect([cold({}), cold({ history: [ONE_HOUR] }), cold({ contextTokens: 200_000 })]).toEqual([
    '$0.0125',
    '$0.0200',
    '$0.1250',
  ]);
  expect([cold(CODEX), cold({ ...CODEX, history: [{ ...NO_TOKENS, tier: 'priority' }] })]).toEqual([
    '$0.1250',
    '$0.2500',
  ]);
});

test('fast mode makes the planner dearer, and not the executor', () => {
  const fast = figures({ executor: 'sonnet', history: [{ ...NO_TOKENS, tier: 'fast' }] });
  expect(fast.coldReadUsd).toBe(figures({ executor: 'sonnet' }).coldReadUsd);
  expect(fast.savingUsd).toBeGreaterThan(0);
});

test.each([
  [{ executor: 'fable' }, 'fable is no cheaper per request than the planner'],
  [{ route: 'swap', executor: 'sonnet' }, 'a handoff to sonnet is not expected to pay for 3 items'],
  [{ window: 32_000 }, "the context (45,000 tokens) does not fit the executor's window (32,000)"],
  [{ planner: 'local' }, 'local is unpriced, so a handoff is not known to pay'],
])('a job that is kept says why: %j', (changes, clause) => {
  expect(whyKept(job(changes), payoffOf(job(changes), prices))).toBe(clause);
});

test('a context that does not fit names packet mode only where there is one', () => {
  const warning = (command) => adviceFor(job({ window: 32_000 }), prices, command)[1];
  expect(warning('/pw-go --packet')).toMatch(/does not fit.*\/compact first, or use packet mode: \/pw-go --packet$/);
  expect(warning(null)).toMatch(/\/compact first\.$/);
});
