// What a receipt may claim, and the head of a report. Amounts are in dollars per million tokens.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtInPrices, NO_TOKENS } from '../../shared/cost/prices.ts';
import { receiptLine, receiptOf } from '../../shared/cost/receipt.ts';
import { groupsOf, overviewOf, reportOn } from '../../shared/cost/report.ts';
import { renderReport } from '../../shared/cost/report-text.ts';
import { historyEntryOf } from '../../shared/runtime/archive.ts';
import { runsSince } from '../../shared/runtime/receipts.ts';
import { appendEntry, isoTime, recordRedo, recordUndo, undoneRuns } from '../../shared/store/history.ts';
import { folderWith } from '../support/folder.ts';
import { DONE, Machine, PAGE, STUCK } from '../support/machine.ts';

const prices = builtInPrices();
const [OPUS, HAIKU, MINUTE] = ['claude-opus-5-6', 'claude-haiku-5-5', 60_000];
const usd = (perMillion) => expect.closeTo(perMillion / 1e6, 9);
const request = (model, at, cache_read, cache_write) => ({ ...NO_TOKENS, model, at, ms: 0, cache_read, cache_write });

/** The planner leaves 40,000 tokens at time 1, and each of the executor's requests from time 10 on adds 1,000. */
const runOf = (changes = {}, { count = 10, planner = OPUS, more = [] } = {}) => ({
  task: 't',
  outcome: 'complete',
  route: 'spawn',
  planner,
  executor: 'haiku',
  models_seen: [HAIKU],
  started_at: isoTime(0),
  handed_off_at: isoTime(5),
  ended_at: isoTime(100),
  requests: [
    request(planner, 1, 0, 40_000),
    request(HAIKU, 10, 0, 40_000),
    ...Array.from({ length: count - 1 }, (_, done) => request(HAIKU, 11 + done, 40_000 + 1000 * done, 1000)),
    ...more,
  ],
  ...changes,
});
const receipt = (changes?, options?) => receiptOf(runOf(changes, options), prices);
const alone = (changes?, options?) => receipt(changes, options).planner_only_estimate_usd;
const SWITCH_BACK = 5000 * 10;
const REVIEW = { role: 'reviewer', from: 50, to: 60 };

test.each([
  ['a fork', {}, {}, 0],
  ['a fork that outlasts the cache', { ended_at: isoTime(6 * MINUTE) }, {}, 40_000 * 4.8],
  ['another server', { route: 'swap', schema_version: 8 }, {}, 0],
  ['a switch by hand', { route: 'manual-model', schema_version: 8 }, {}, 49_000 * 4.8],
  [
    'a fork whose cache was refreshed',
    { ended_at: isoTime(6 * MINUTE) },
    { more: [request(OPUS, 4 * MINUTE, 40_000, 0), request(HAIKU, 5 * MINUTE, 49_000, 0)] },
    0,
  ],
  ['a swap within the look-back', { route: 'swap' }, { count: 6 }, 5000 * 4.8],
  ['a swap beyond it', { route: 'swap', opening_tokens: 11_000 }, {}, (49_000 - 11_000) * 4.8],
  [
    'a swap that outlasts the cache',
    { route: 'swap', opening_tokens: 11_000, ended_at: isoTime(6 * MINUTE) },
    {},
    49_000 * 4.8,
  ],
  [
    'a swap on Codex',
    { route: 'swap', ended_at: isoTime(29 * MINUTE) },
    { planner: 'gpt-6.3-astra' },
    9000 * 9.6 + SWITCH_BACK,
  ],
  [
    'half an hour on Codex',
    { route: 'swap', ended_at: isoTime(31 * MINUTE) },
    { planner: 'gpt-6.3-astra' },
    49_000 * 9.6 + SWITCH_BACK,
  ],
  [
    'a review in the conversation',
    { route: 'swap', planner_shifts: [REVIEW] },
    { more: [request(OPUS, 55, 0, 52_000)] },
    0,
  ],
  [
    'a review outside it',
    { route: 'swap', planner_shifts: [{ ...REVIEW, alone: true }] },
    { more: [request(OPUS, 55, 0, 3000)] },
    49_000 * 4.8,
  ],
])("the planner's return after %s comes off the saving", (_, changes, options, price) => {
  const { return_usd, cost_usd, planner_only_estimate_usd, estimated_saving_usd } = receipt(changes, options);
  expect(return_usd).toEqual(usd(price));
  expect(estimated_saving_usd).toBeCloseTo(planner_only_estimate_usd - cost_usd - price / 1e6, 9);
});

test('the return is named, and is in the total and the groups', () => {
  const report = reportOn([runOf({ route: 'swap' }), runOf({ route: 'swap' })], prices);
  const both = expect.closeTo(2 * report.runs[0].estimated_saving_usd, 9);
  expect(receiptLine(report.runs[0])).toMatch(/you lost about \S+ That allows \$0.24 for your model to reread/);
  expect([report.total.estimated_saving_usd, groupsOf(report.runs, 'day')[0].estimated_saving_usd]).toEqual([
    both,
    both,
  ]);
});

test.each(['setback_at', 'checks_asked_at'])('work after %s is cost, and not saving', (time) => {
  expect(alone({ [time]: isoTime(13) })).toBe(alone({}, { count: 4 }));
  expect(receipt({ [time]: isoTime(13) }).cost_usd).toBe(receipt().cost_usd);
});

test("after a rescue the executor's work counts again, at the size that the planner's context would have had", () => {
  const more = [request(OPUS, 55, 40_000, 800), request(HAIKU, 70, 0, 20_000), request(HAIKU, 71, 20_000, 1000)];
  const rescued = alone({ planner_shifts: [{ ...REVIEW, role: 'rescuer' }] }, { more });
  expect(rescued - alone({}, { count: 9 })).toEqual(usd(2 * 48_000 * 0.2 + 1000 * 5));
});

test("the planner alone would not have had prewalk's instruction", () => {
  expect(alone() - alone({ instruction_tokens: 500 })).toEqual(usd(500 * 5 + 10 * 500 * 0.2));
});

test("an executor's subagent does not make its next prompt look new", () => {
  const more = [request(HAIKU, 30, 0, 2000), request(HAIKU, 31, 49_000, 1000)];
  expect(alone({}, { more }) - alone()).toEqual(usd((2000 + 49_000) * 0.2 + 1000 * 5));
});

test.each([OPUS, 'claude-fable-5-2'])('an advisor on %s costs the same on both sides', (model) => {
  const advised = receipt({ route: 'swap' }, { more: [{ ...request(model, 30, 0, 90_000), advisor: true }] });
  expect(advised.cost_usd).toBeGreaterThan(0.45);
  expect(advised.estimated_saving_usd).toBeCloseTo(receipt({ route: 'swap' }).estimated_saving_usd, 9);
});

test('an undone run claims no saving, and one that went on after an undo claims only what came later', () => {
  const undone = runOf({ undone_at: isoTime(200) });
  expect(renderReport(reportOn([undone], prices))).toMatch(/complete, undone: t[\s\S]*No saving .* was undone\.\nList/);
  expect(reportOn([undone, runOf()], prices).total.estimated_saving_usd).toBeCloseTo(receipt().estimated_saving_usd, 9);
  expect(alone({ undone_at: isoTime(15) })).toBeCloseTo(alone({}, { count: 4 }), 9);
});

test('an undone or abandoned run keeps its loss, in the total too', () => {
  const costly = { more: [request(OPUS, 55, 40_000, 50_000)] };
  const loss = receipt({}, costly).estimated_saving_usd;
  expect(loss).toBeLessThan(-0.1);
  for (const dropped of [{ undone_at: isoTime(200) }, { outcome: 'abandoned' }]) {
    const { runs, total } = reportOn([runOf(dropped, costly), runOf()], prices);
    expect(runs[0].estimated_saving_usd).toBe(loss);
    expect(total.estimated_saving_usd).toBeCloseTo(loss + receipt().estimated_saving_usd, 9);
  }
});

test("the planner's cache refreshes and calls to wait are cost, and do not change what it would have paid alone", () => {
  const run = runOf();
  run.requests.splice(5, 0, request(OPUS, 13.5, 40_000, 0));
  expect(receiptOf(run, prices)).toMatchObject({
    cost_usd: expect.closeTo(receipt().cost_usd + 0.008, 9),
    planner_only_estimate_usd: alone(),
  });
});

test('the planner alone would not have made the request that hands routine work off', () => {
  const run = runOf();
  run.requests[0].output = 100;
  const estimate = (routine) => receiptOf({ ...run, routine }, prices).planner_only_estimate_usd;
  expect(estimate(false) - estimate(true)).toEqual(usd(40_000 * 0.2 + 100 * 20));
});

test.each([
  [0.104, 0.026, 0, 'about $0.13, so you saved about $0.03.'],
  [0.096, 0.028, 0, 'about $0.13, so you saved about $0.03.'],
  [0.264, -0.046, 0, 'about $0.21, so you lost about $0.05.'],
  [
    0.104,
    0.024,
    0.014,
    'about $0.13, so you saved about $0.02. That allows $0.01 for your model to reread the conversation.',
  ],
  [0.1, -0.009, 0, 'about the same.'],
  [10, 0.3, 0, 'about the same.'],
  [10, -0.3, 0, 'about the same.'],
  [10, -0.5, 0, 'about $9.50, so you lost about $0.50.'],
])('the figures agree for a cost of %d, a saving of %d and a return of %d', (cost_usd, saving, return_usd, words) => {
  const estimates = { planner_only_estimate_usd: cost_usd + return_usd + saving, estimated_saving_usd: saving };
  const line = receiptLine({ ...receipt(), cost_usd, return_usd, ...estimates });
  expect(line.split('\n')[1]).toBe(`Without prewalk it would have cost ${words}`);
});

test.each([
  [0.104, 0.033, '$0.14', '$0.11', '$0.03'],
  [0.106, 0.037, '$0.14', '$0.10', '$0.04'],
  [0.13, 0.002, '$0.13', '$0.13', '<$0.01'],
])("the models' costs of %d and %d add up to the total that is shown", (first, second, total, opus, haiku) => {
  const models = receipt().models.map((model, at) => ({ ...model, cost_usd: [first, second][at] }));
  expect(receiptLine({ ...receipt(), models, cost_usd: first + second }).split('\n')[0]).toBe(
    `Cost: ${total} (${OPUS} ${opus} in 1 request, ${HAIKU} ${haiku} in 10 requests).`,
  );
});

test('a redo takes back one undo, with all the runs that it covered', () => {
  const home = folderWith({});
  const standing = () => [...undoneRuns(home).keys()].sort();
  for (const runs of [['a'], ['a'], ['b', 'c']]) recordUndo(home, runs);
  appendFileSync(join(home, 'prewalk-undone.jsonl'), '{"runs":');
  recordRedo(home, 'a');
  expect(standing()).toEqual(['a', 'b', 'c']);
  recordRedo(home, 'c');
  expect(standing()).toEqual(['a']);
  recordRedo(home, 'a');
  expect(standing()).toEqual([]);
});

test('a report has a request that was logged late, and keeps those of a log that is gone', () => {
  const [home, { requests, ...run }] = [folderWith({}), runOf()];
  const entry = historyEntryOf('s', new Machine().handedOff().work().finish().ending, 0);
  appendEntry(home, { ...entry, ...run, requests: requests.slice(0, -1) });
  const countWith = (logged) => runsSince({ home, requestsIn: () => logged }, 0)[0].requests.length;
  expect([countWith([...requests, request(OPUS, 101, 0, 1)]), countWith([])]).toEqual([11, 10]);
});

test('a run records its first setback: a check that fails at the gate, or a rework', () => {
  const start = () => new Machine({ runner: true }).handedOff({ review: true });
  expect(start().edit('src/page.js', 'broken').shell(PAGE).work().finish().run.setback_at).toBeNull();
  expect(start().stop(STUCK).run).toMatchObject({ attempt: { role: 'rescuer' }, setback_at: null });

  const failed = start().edit('src/page.js');
  const before = failed.at;
  const { setback_at } = failed.stop(DONE).run;
  expect(setback_at).toBeGreaterThan(before);
  failed.work().finish().stop('PREWALK_REWORK: no').edit('src/page.js', 'works now').finish().stop('PREWALK_ACCEPT');
  expect(historyEntryOf('s', failed.ending, failed.at)).toMatchObject({ reworks: 1, setback_at: isoTime(setback_at) });

  const reviewed = start().work().stop(DONE);
  expect(reviewed.run.setback_at).toBeNull();
  expect(reviewed.stop('PREWALK_REWORK: no').run.setback_at).toBeGreaterThan(before);
});

const BILL = { hosts: ['claude'], since: isoTime(0), cost_usd: 2, unpriced_requests: 0 };
const renderOverview = (head) => renderReport(reportOn([], prices), undefined, head);
const overview = (runs, stayed = [], bill = BILL) => overviewOf(reportOn(runs, prices).runs, stayed, bill);

test('the share is of what the whole bill would have been, and leaves out runs whose logs are gone', () => {
  const saving = receipt().estimated_saving_usd;
  expect(overview([runOf()]).bill).toMatchObject({ estimated_saving_usd: saving, saving_share: saving / (2 + saving) });
  expect(renderOverview(overview([runOf()]))).toMatch(
    /^Saved about 6% of the whole bill since \S+: \$2.00 in place of an estimated \$2.12\.\n.*logs of Claude Code, in a run or not/,
  );
  expect(renderOverview(overview([runOf({ route: 'swap' })], [], { ...BILL, unpriced_requests: 2 }))).toMatch(
    /^Lost about 6% .*\n.*but for 2 requests with no price/,
  );
  expect(overview([runOf()], [], { ...BILL, since: isoTime(101) }).bill.saving_share).toBe(0);
});

test.each([
  [0.537, 0.005, /^The whole bill since \S+ is \$0.54, about the same as without prewalk\./],
  [0.096, 0.028, /^Saved about 23% of the whole bill since \S+: \$0.10 in place of an estimated \$0.13\./],
])('the figures agree for a whole bill of %d and a saving of %d', (cost_usd, estimated_saving_usd, text) => {
  expect(renderOverview({ ...overview([]), bill: { ...BILL, cost_usd, estimated_saving_usd } })).toMatch(text);
});

test('the jobs that stayed are shown by reason, with no run too', () => {
  const stayed = ['no_plan', 'kept_by_rule', 'no_plan'].map((reason) => ({ reason }));
  expect(renderReport(reportOn([], prices), undefined, overview([], stayed))).toMatch(
    /^Saved nothing.*\n.*\n3 jobs stayed on the planner: 2 had no plan, 1 kept by a rule\.\n\nNo run to report on\.$/,
  );
});

test("each executor's runs are counted once, by the worst thing that happened to them", () => {
  const fates = [{}, {}, { reworks: 1 }, { reworks: 1, rescues: 1 }, { rescues: 1, undone_at: isoTime(200) }];
  const runs = [
    ...fates.map((fate) => runOf({ review: 'accepted', ...fate })),
    runOf({ models_seen: [], executor: 'sonnet', outcome: 'abandoned' }),
    runOf({ route: null, handed_off_at: null }),
  ];
  expect(overview(runs).executors).toEqual([
    { executor: HAIKU, runs: 5, accepted_at_once: 2, reworked: 1, rescued: 1, undone: 1, other: 0 },
    { executor: 'sonnet', runs: 1, accepted_at_once: 0, reworked: 0, rescued: 0, undone: 0, other: 1 },
  ]);
  expect(renderOverview(overview(runs))).toMatch(/accepted at once .* no verdict\n\S+ +5 +2 \(40%\) +1 +1 +1 +0\n/);
});

test('routine work is shown beside large jobs, where there has been any', () => {
  const routine = runOf({ routine: true, evidence: null });
  const head = overview([runOf(), runOf(), routine]);
  expect(head.kinds).toMatchObject([
    { name: 'large_jobs', runs: 2, estimated_saving_usd: expect.closeTo(2 * receipt().estimated_saving_usd, 9) },
    { name: 'routine_work', runs: 1, cost_usd: receipt().cost_usd },
  ]);
  expect(renderReport(reportOn([routine], prices), undefined, head)).toMatch(
    /\nlarge jobs +2 .*\nroutine work +1 [\s\S]*complete, routine: t\n/,
  );
  expect(renderOverview(overview([runOf()]))).not.toContain('routine');
});
