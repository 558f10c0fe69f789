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
  latest: null,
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
  for (const latest of [null, ONE_HOUR]) expect(payoffOf(job({ ...changes, latest }), prices).verdict).toBe(verdict);
});

test("the saving is the requests' difference, less the cold read, and after a swap the planner's catching up", () => {
  // Four requests that read 10,000, 11,500, 13,000 and 14,500 tokens.
  const onOpus = 49_000 * 0.2 + 6000 * 5 + 2000 * 20;
  const onHaiku = (49_000 * 0.01 + 6000 * 0.125 + 2000 * 0.5) * 1.25;
  const saving = onOpus - onHaiku - 10_000 * (0.125 - 0.01);
  const savingBy = (route) => figures({ contextTokens: 10_000, items: 1, route }).savingUsd;
  expect(savingBy('spawn')).toBeCloseTo(saving / 1e6, 9);
  expect(savingBy('swap')).toBeCloseTo((saving - 6000 * (5 - 0.2)) / 1e6, 9);
});

test.each([
  ['swap', 'claude-opus-5-6'],
  ['swap', 'opus'],
  ['manual-model', 'claude-opus-5-6'],
])('beyond the look-back, %s makes %s write the whole conversation again', (route, planner) => {
  const rewriting = ((45_000 + 12 * 1500) * (5 - 0.2)) / 1e6;
  const shared = figures({ route, planner });
  expect(shared.coldReturnUsd).toBeCloseTo(rewriting, 9);
  expect(figures({ planner }).savingUsd - shared.savingUsd).toBeCloseTo(rewriting, 9);
});

test("a swap on Codex keeps the planner's cache", () => {
  const { rates } = prices.get(CODEX.planner);
  const added = (12 * 1500 * ((rates.cache_write ?? rates.input) - rates.cache_read)) / 1e6;
  expect(figures(CODEX).coldReturnUsd).toBeNull();
  expect(figures({ ...CODEX, route: 'spawn' }).savingUsd - figures(CODEX).savingUsd).toBeCloseTo(added, 9);
});

test('a short job in a long conversation pays in a fork and loses by a swap, and the advice says why', () => {
  const advice = (route) => adviceFor(job({ contextTokens: 90_000, items: 2, route }), prices, null)[0];
  expect(advice('spawn')).toMatch(/^Payoff: likely\. Reading 90,000 tokens cold costs about \S+, earned back/);
  expect(advice('swap')).toMatch(
    /^Payoff: unlikely\..* and the planner's cold return to this conversation about \$0\.4896,/,
  );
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
