import { expect, test } from 'vitest';
import {
  builtInPrices,
  costOf,
  loadPrices,
  makeNewestModelFinder,
  NO_TOKENS,
  priceOf,
} from '../../shared/cost/prices.ts';
import { receiptLine, receiptOf } from '../../shared/cost/receipt.ts';
import { reportOn } from '../../shared/cost/report.ts';
import { renderReport } from '../../shared/cost/report-text.ts';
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
  ended_at: new Date(100).toISOString(),
  requests: [
    request('strong', 1, { cache_write: MILLION }),
    ...Array.from({ length: executorRequests }, (_, index) =>
      request(model, 10 + index, { [index ? 'cache_read' : 'cache_write']: MILLION }),
    ),
  ],
});

test('a short handoff is shown as a loss, a long one as a saving', () => {
  expect(receiptLine(receiptOf(entry(1), prices()))).toBe(
    'Cost: $17.50 (strong $12.50 in 1 request, cheap $5.00 in 1 request).\nWithout prewalk it would have cost about $13.50, so you lost about $4.00.',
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

test.each(['fast', 'priority'])('requests on the %s tier cost twice as much, for the planner alone too', (tier) => {
  const run = entry(1);
  run.requests[0].tier = tier;
  expect(receiptOf(run, prices())).toMatchObject({ cost_usd: 25 + 5, planner_only_estimate_usd: 25 + 2 });
});

test('the planner alone would have stayed on the one-hour cache', () => {
  const requests = [
    request('claude-opus-5-5', 1, { cache_write: MILLION, cache_write_1h: MILLION }),
    request('cheap', 10, { cache_write: MILLION }),
    request('cheap', 11, { cache_read: MILLION, cache_write: MILLION }),
  ];
  const run = { ...entry(0), planner: 'claude-opus-5-5', requests };
  expect(receiptOf(run, prices()).planner_only_estimate_usd).toBeCloseTo(8 + 0.2 + 0.2 + 8);
});

test.each(['abandoned', 'unfinished'])('an %s run claims no saving, and its spend is in the report', (outcome) => {
  const dropped = { ...entry(21), outcome };
  expect(receiptOf(dropped, prices())).toMatchObject({ cost_usd: expect.closeTo(25.5), estimated_saving_usd: null });
  expect(renderReport(reportOn([dropped], prices()))).toMatch(/Total: \$25.50.\nNo saving is claimed.*\nList prices/);
  const report = reportOn([dropped, entry(21)], prices());
  expect(report.total).toMatchObject({ cost_usd: expect.closeTo(51), estimated_saving_usd: expect.closeTo(8) });
  expect(renderReport(report)).toContain('includes $25.50 for 1 run abandoned or unfinished');
});

test('a rescue is shown and counts against the saving; a planner that finishes does work that was due anyway', () => {
  const returned = (role, rescues) => {
    const run = { ...entry(role === 'rescuer' ? 2 : 1), rescues, planner_shifts: [{ from: 50, to: 60, role }] };
    run.requests.push(request('strong', 55, { cache_read: MILLION }));
    return run;
  };
  // The request in which the executor gives up is no part of the job either.
  const rescued = returned('rescuer', 1);
  expect(receiptLine(receiptOf(rescued, prices()))).toMatch(/\), with 1 rescue\.\n.* you lost about \$5.40/);
  expect(renderReport(reportOn([rescued, rescued], prices()))).toMatch(
    /with 1 rescue: t[\s\S]*Total: \$37.80, with 2 rescues/,
  );
  expect(receiptOf(returned('finisher', 0), prices()).estimated_saving_usd).toBe(-4);
});

test('a report gives each run its cost and project, and adds up by day, month or project', () => {
  const run = (day, project, requests) => ({ ...entry(requests), project, started_at: `${day}T12:00:00` });
  const report = reportOn(
    [run('2026-01-05', '/a', 1), run('2026-01-06', '/b', 21), run('2026-02-01', '/b', 21)],
    prices(),
  );
  const rows = (by) =>
    renderReport(report, by)
      .split('\n')
      .map((row) => row.replace(/ +/g, ' '));
  expect(rows(undefined)[1]).toBe('2026-01-05 $17.50 /a complete: t');
  expect(rows('day')[3]).toBe('2026-01-06 1 $25.50 $8.00 ██████████');
  expect(rows('month').slice(2, 4)).toEqual(['2026-01 2 $43.00 $4.00 ██████████', '2026-02 1 $25.50 $8.00 ██████░░░░']);
  expect(rows('project').slice(2, 4)).toEqual(['/b 2 $51.00 $16.00 ██████████', '/a 1 $17.50 loss $4.00 ███░░░░░░░']);
});

test.each([
  ['claude-sonnet-4-20250514', 'claude-sonnet-4-0'],
  ['claude-3-5-haiku-20241022', 'claude-3-5-haiku-latest'],
  ['gpt-5.1-codex-max', 'gpt-5.1'],
  ['gpt-5.3-codex', 'gpt-5.3-codex'],
  ['openai.gpt-6-luna', 'gpt-6-luna'],
])('%s, as logs name it, has the price of %s', (logged, listed) => {
  const list = builtInPrices();
  expect(priceOf(list, logged)).toBe(list.get(listed) ?? 'missing');
});

test.each([
  ['claude-opus-4-1-20250805', 'claude-opus-5-6'],
  ['gpt-5.6-terra', 'gpt-6.1-terra'],
  ['gpt-5.5', 'gpt-6.2-sol'],
  ['gpt-5.1-codex-max', 'gpt-6.2-sol'],
  ['gpt-5.4-pro', 'gpt-6.3-astra'],
  ['gpt-5.1-codex-mini', 'gpt-6-luna'],
  ['gpt-5.4-nano', 'gpt-6-luna'],
  ['gpt-oss-120b', 'gpt-oss-120b'],
])('%s is priced today as %s', (logged, newest) => {
  expect(makeNewestModelFinder(builtInPrices())(logged)).toBe(newest);
});
