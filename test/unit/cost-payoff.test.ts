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
  inherits: true,
  latest: null,
  ...changes,
});
const figures = (changes) => payoffOf(job(changes), prices).figures;
const CODEX = { planner: 'gpt-6.3-astra', executor: 'gpt-6.1-terra' };

test.each([
  ['pays', {}],
  ['pays', { contextTokens: 15_000 }],
  ['pays', { contextTokens: 150_000 }],
  ['pays', { contextTokens: null }],
  ['pays', CODEX],
  ['pays', { ...CODEX, contextTokens: 15_000 }],
  ['loses', { executor: 'sonnet' }],
  ['loses', { executor: 'sonnet', items: 5 }],
  ['loses', { executor: 'sonnet', contextTokens: 15_000 }],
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
  for (const latest of [null, ONE_HOUR]) expect(payoffOf(job({ ...changes, latest }), prices).verdict).toBe(verdict);
});

test("the saving is the requests' difference, less the cold read and the planner's catching up", () => {
  // Four requests that read 10,000, 11,500, 13,000 and 14,500 tokens.
  const onOpus = 49_000 * 0.2 + 6000 * 5 + 2000 * 20;
  const onHaiku = (49_000 * 0.01 + 6000 * 0.125 + 2000 * 0.5) * 1.25;
  const saving = onOpus - onHaiku - 10_000 * (0.125 - 0.01) - 6000 * (5 - 0.2);
  expect(figures({ contextTokens: 10_000, items: 1 }).savingUsd).toBeCloseTo(saving / 1e6, 9);
});

test('the advice prices the cold read on the one-hour cache, at long-context rates and on the priority tier', () => {
  const cold = (changes) =>
    /about (\S+),/.exec(adviceFor(job({ contextTokens: 100_000, ...changes }), prices, null)[0])[1];
  expect([cold({}), cold({ latest: ONE_HOUR }), cold({ contextTokens: 200_000 })]).toEqual([
    '$0.0125',
    '$0.0200',
    '$0.1250',
  ]);
  expect([cold(CODEX), cold({ ...CODEX, latest: { ...NO_TOKENS, tier: 'priority' } })]).toEqual(['$0.1250', '$0.2500']);
});

test('fast mode makes the planner dearer, and not the executor', () => {
  const fast = figures({ executor: 'sonnet', latest: { ...NO_TOKENS, tier: 'fast' } });
  expect(fast.coldReadUsd).toBe(figures({ executor: 'sonnet' }).coldReadUsd);
  expect(fast.savingUsd).toBeGreaterThan(0);
});

test.each([
  [{ executor: 'fable' }, 'fable is no cheaper per request than the planner'],
  [{ executor: 'sonnet' }, 'a handoff to sonnet is not expected to pay for 3 items'],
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
