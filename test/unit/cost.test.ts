import { expect, test } from 'vitest';
import { adviceFor } from '../../shared/cost/advice.ts';
import { builtInPrices, costOf, loadPrices, NO_TOKENS, priceOf } from '../../shared/cost/prices.ts';
import { receiptLine, receiptOf } from '../../shared/cost/receipt.ts';
import { renderReport, reportOn } from '../../shared/cost/report.ts';
import { folderWith } from '../support/folder.ts';

const MILLION = 1_000_000;
const RATES = {
  strong: { input: 10, cache_write: 12.5, cache_read: 1, output: 50 },
  cheap: { input: 4, cache_write: 5, cache_read: 0.4, output: 20 },
};
const prices = () => loadPrices(folderWith({ 'prewalk-prices.json': RATES }));
const request = (model, at, tokens) => ({ model, at, ms: 1000, ...NO_TOKENS, ...tokens });

const entry = (executorRequests, model = 'cheap') => ({
  outcome: 'complete',
  task: 't',
  planner: 'strong',
  models_seen: [model],
  started_at: new Date(0).toISOString(),
  handed_off_at: new Date(5).toISOString(),
  requests: [
    request('strong', 1, { cache_write: MILLION }),
    ...Array.from({ length: executorRequests }, (_, index) =>
      request(model, 10 + index, { [index ? 'cache_read' : 'cache_write']: MILLION }),
    ),
  ],
});

test('a short handoff is shown as a loss, a long one as a saving', () => {
  expect(receiptLine(receiptOf(entry(1), prices()))).toBe(
    'Cost: $17.50 (strong $12.50 in 1 request, cheap $5.00 in 1 request). Estimate for the planner alone: $13.50, so a loss of $4.00.',
  );
  expect(receiptOf(entry(21), prices()).estimated_saving_usd).toBeCloseTo(21 - 5 - 8);
});

test("the planner's requests after the handoff count against it", () => {
  const reviewed = entry(1);
  reviewed.requests.push(request('strong', 99, { cache_read: MILLION }));
  expect(receiptOf(reviewed, prices())).toMatchObject({ cost_usd: 18.5, planner_only_estimate_usd: 13.5 });
});

test('what the handoff adds to the prompt is not charged to the planner alone', () => {
  const briefed = entry(2);
  briefed.requests[1].cache_write += MILLION;
  briefed.requests[2].cache_read += MILLION;
  expect(receiptOf(briefed, prices()).planner_only_estimate_usd).toBe(14.5);
});

test('an unpriced model is never counted as free', () => {
  const report = reportOn([entry(2, 'local')], prices());
  expect(report.total).toMatchObject({ cost_usd: null, estimated_saving_usd: null });
  expect(renderReport(report)).toMatch(/local .* unpriced[\s\S]*No total/);
});

test('names are matched as hosts write them, long prompts and one-hour writes have their own rates, and the user wins', () => {
  const listed = builtInPrices();
  const cost = (model, tokens, list = listed) => costOf({ ...NO_TOKENS, ...tokens }, priceOf(list, model));
  for (const name of ['claude-opus-5-5[1m]', 'us.anthropic.claude-opus-5-5-20260101-v1:0', 'opus'])
    expect(cost(name, { output: MILLION })).toBe(20);
  expect([cost('haiku', { input: 100_000 }), cost('haiku', { input: 200_000 })]).toEqual([0.01, 0.1]);
  expect(cost('claude-opus-5-5', { cache_write: MILLION, cache_write_1h: MILLION / 2 })).toBe(6.5);
  expect(priceOf(listed, 'gpt-6.1-terra').source).toContain('third-party');
  const own = loadPrices(
    folderWith({
      'prewalk-prices.json': { 'gpt-6.1-terra': { input: 0, output: 1 }, 'claude-opus-5-5': { input: 0, output: 2 } },
    }),
  );
  expect(['gpt-6.1-terra', 'claude-opus-5-5'].map((model) => cost(model, { output: MILLION }, own))).toEqual([1, 2]);
});

test('advice gives the cold read and the requests that earn it back', () => {
  const job = {
    planner: 'strong',
    executor: 'cheap',
    contextTokens: MILLION,
    inherits: true,
    window: null,
    latest: null,
  };
  const advise = (items) => adviceFor({ ...job, items }, prices(), null);
  expect(advise(5)).toEqual([
    'Payoff: likely. Reading 1,000,000 tokens cold costs about $5.00, earned back in about 10 requests.',
  ]);
  expect(advise(1)[0]).toContain('unlikely');
});
