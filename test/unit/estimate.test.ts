import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { claude, codex, estimateOver, log, overClaude, PROJECT } from './estimate-logs.ts';

const usd = (perMillion) => expect.closeTo(perMillion / 1e6, 9);
const PLANNING = 20_000 * 5 + 1000 * 20;
const ACTUAL = PLANNING + 63_000 * 0.2 + 3000 * 5 + 3000 * 20;
const ON_HAIKU = 23_000 * 0.125 + 43_000 * 0.01 + 3000 * 0.5;
/** The planner's own 20,000 tokens from its cache, and the output of two edits with the review's instruction. */
const REVIEW = 20_000 * 0.2 + 3200 * 5 + 400 * 20;
/** The planner's two calls and its review, and the executor's own instructions. */
const codexHandoff = (cached) => 3 * cached * 0.4 + (2 * 300 + 1200) * 10 + (2 * 250 + 400) * 40 + 5000 * 1.25;
const NO_REVIEW = { 'claude/prewalk-presets.json': { presets: { own: { review: false } } } };

test('the requests after the first edit are priced on the executor, the first of them cold', async () => {
  const result = await overClaude(claude.job());
  const totals = {
    sessions: 1,
    tasks: 1,
    handoffs: 1,
    actual_usd: usd(ACTUAL),
    estimate_usd: usd(PLANNING + ON_HAIKU + REVIEW),
    review_usd: usd(REVIEW),
  };
  expect(result).toMatchObject({ ...totals, executor: 'haiku', projects: [{ project: PROJECT, ...totals }] });
  expect(result.text).toMatch(/all logs.*2026-03-1\d[\s\S]*a saving of up to \$0.05 \(24%\)[\s\S]*shop .*█{10}/);
  expect(result.text).toMatch(
    /spares 77% of the strong model's tokens[\s\S]*"up to" because .* gets a plan,\n.*same tokens.*no loss of quality/,
  );
  expect(JSON.stringify(result)).not.toContain('secret');
});

test.each([
  ['the five-minute cache', 0, 0],
  ['the one-hour cache', 1, -3000 * (8 - 5) + 3200 * (8 - 5)],
])('after a fork the planner has no catching up to do when the user goes on, on %s', async (_, hour, dearer) => {
  const result = await overClaude([claude.job({ hour }), claude.prompt('Why?'), claude.answer({ read: 23_000 })]);
  expect(result).toMatchObject({
    tasks: 2,
    handoffs: 1,
    saving_usd: usd(ACTUAL - PLANNING - ON_HAIKU - REVIEW - dearer),
  });
});

test.each([
  [1, 0],
  [28, 20_000 * (10 - 0.4)],
  [31, 0],
])(
  "with no review, Codex's planner rereads only what the executor's time lost it: a pause of %i minutes",
  async (pause, more) => {
    const savingAfter = async (minutes) => {
      const job = [codex.prompt(), codex.patch('a', 'b', 'c'), codex.record(20_000, 0, 0)];
      const at = (later) => ({ timestamp: new Date(Date.parse(job[2].timestamp) + later * 60_000).toISOString() });
      const work = { ...codex.record(20_000, 20_000, 1000), ...at(3) };
      const next = [codex.prompt(), { ...codex.record(20_000, 20_000, 0), ...at(3 + minutes) }];
      const files = { 'codex/prewalk-presets.toml': '[presets.own]\nreview = false\n' };
      return (await estimateOver({ ...files, 'codex/sessions/t.jsonl': log(codex.start('t'), job, work, next) }))
        .saving_usd;
    };
    expect((await savingAfter(0)) - (await savingAfter(pause))).toEqual(usd(more));
  },
);

test("a job that outlasts the planner's cache pays for a refresh, and a long pause loses the fork's cache", async () => {
  const job = claude.job();
  job[4].timestamp = new Date(Date.parse(job[1].timestamp) + 6 * 60_000).toISOString();
  const [refresh, coldAgain] = [20_000 * 0.2 + 20, 22_000 * (0.125 - 0.01)];
  expect(await overClaude(job)).toMatchObject({
    review_usd: usd(REVIEW),
    estimate_usd: usd(PLANNING + ON_HAIKU + REVIEW + refresh + coldAgain),
  });
});

test("the user's preset can turn the review off", async () => {
  expect(await estimateOver({ ...NO_REVIEW, 'claude/projects/s.jsonl': log(claude.job()) })).toMatchObject({
    review_usd: 0,
    estimate_usd: usd(PLANNING + ON_HAIKU),
  });
});

/** A question that the planner answers with one subagent, which writes 30,000 tokens to the cache. */
function withSubagent(input, model = 'claude-opus-5-5') {
  const call = claude.answer({ write: 20_000 }, ['Agent', input]);
  const result = [{ type: 'tool_result', tool_use_id: call.message.content[0].id }];
  return {
    'claude/projects/shop/s.jsonl': log(
      claude.prompt('Where?'),
      call,
      claude.prompt(result, { toolUseResult: { agentId: 'a1' } }),
    ),
    'claude/projects/shop/s/subagents/agent-a1.jsonl': log(
      claude.answer({ write: 30_000, model, isSidechain: true, agentId: 'a1' }),
    ),
  };
}
const EXPLORE = { subagent_type: 'Explore' };

test('an Explore subagent is priced on the executor, and routine work is said to be left out', async () => {
  const saving = usd(30_000 * (5 - 0.125) + 1000 * (20 - 0.5));
  expect(await estimateOver(withSubagent(EXPLORE))).toMatchObject({
    handoffs: 0,
    explore_requests: 1,
    explore_saving_usd: saving,
    saving_usd: saving,
    text: expect.stringMatching(/a saving of up to \$0.17[\s\S]*1 request of Explore[\s\S]*leaves out routine work/),
  });
});

test.each([
  ['its call names a model', withSubagent({ ...EXPLORE, model: 'opus' }), {}],
  ['it is of another type', withSubagent({ subagent_type: 'Plan' }), {}],
  ['it ran on a cheap model already', withSubagent(EXPLORE, 'claude-haiku-5-5'), {}],
  ['the executor is too dear', withSubagent(EXPLORE), { into: 'sonnet' }],
  [
    'the preset does not delegate',
    { ...withSubagent(EXPLORE), 'claude/prewalk-presets.json': { presets: { own: { delegate: false } } } },
    {},
  ],
])('a subagent keeps its cost where %s', async (_, files, args) => {
  expect(await estimateOver(files, args)).toMatchObject({ explore_requests: 0, saving_usd: 0 });
});

test.each([
  ['pauses of ten minutes', 10, 0, 2 * 50_000 * (5 - 0.2) - 50_000 * (8 - 5)],
  ['pauses of two hours', 120, 0, -3 * 50_000 * (8 - 5)],
  ['pauses of two hours on that cache', 120, 1, 0],
])('the one-hour cache is named only where it would have paid: %s', async (_, minutes, hour, saving) => {
  const at = (turn) => new Date(Date.parse('2026-03-10T12:00:00Z') + turn * minutes * 60_000).toISOString();
  const turns = [0, 1, 2].map((turn) => [
    claude.prompt('Why?'),
    claude.answer({ write: 50_000, hour, timestamp: at(turn) }),
  ]);
  const { hosts, text } = await overClaude(turns);
  expect(hosts[0].one_hour_cache_saving_usd).toEqual(usd(saving));
  expect(text.includes('saved $0.33. To use it, set "promptCacheTtl": "1h"')).toBe(saving > 0);
});

test("it leads with today's prices, where an old model is the newest of its family, unless the user priced it", async () => {
  const files = { 'claude/projects/s.jsonl': log(claude.job({ model: 'claude-opus-4-1-20250805' })) };
  const result = await estimateOver(files);
  expect(result).toMatchObject({
    actual_usd: usd(23_000 * 18.75 + 63_000 * 1.5 + 4000 * 75),
    today: { actual_usd: usd(ACTUAL), estimate_usd: usd(PLANNING + ON_HAIKU + REVIEW) },
  });
  expect(result.text).toMatch(
    /\nAt today's prices they would cost \$0.21.*\n.*up to \$0.05.*\nAt their own .*\$0.8[23]/,
  );
  const own = await estimateOver({
    ...files,
    'claude/prewalk-prices.json': { 'claude-opus-4-1': { input: 1, output: 1 } },
  });
  expect(own.today.actual_usd).toEqual(usd(90_000));
});

test("fast mode doubles the planner's price, and not the executor's", async () => {
  expect(await overClaude(claude.job({ speed: 'fast' }))).toMatchObject({
    actual_usd: usd(2 * ACTUAL),
    estimate_usd: usd(2 * (PLANNING + REVIEW) + ON_HAIKU),
  });
});

test.each(['priority', 'fast'])("Codex's %s tier doubles both, until the thread leaves it", async (tier) => {
  const job = [
    codex.prompt(),
    codex.patch('a', 'b', 'c'),
    codex.record(20_000, 0, 0),
    codex.record(20_000, 20_000, 1000),
  ];
  const rows = [
    codex.start('t'),
    codex.tier(tier),
    job,
    codex.tier('default'),
    codex.prompt(),
    codex.record(1000, 0, 0),
  ];
  expect(await estimateOver({ 'codex/sessions/t.jsonl': log(rows) })).toMatchObject({
    actual_usd: usd(2 * (20_000 * 8 + 20_000 * 0.4 + 1000 * 40) + 1000 * 8),
    estimate_usd: usd(2 * (20_000 * 8 + 20_000 * 1.25 + 1000 * 5 + codexHandoff(20_000)) + 1000 * 8),
  });
});

test('a loss shows as a loss', async () => {
  const rows = [
    codex.start('t'),
    codex.prompt(),
    codex.patch('a', 'b', 'c'),
    codex.record(90_000, 0, 0),
    codex.record(90_000, 90_000, 0),
  ];
  const result = await estimateOver({ 'codex/sessions/t.jsonl': log(rows) });
  expect(result).toMatchObject({
    saving_usd: usd(90_000 * (0.4 - 1.25) - codexHandoff(90_000)),
    hosts: [{ best_executor: null }],
  });
  expect(result.text).toMatch(/a loss of at least \$0.24[\s\S]*shop .* loss \$0.24 +-{10}/);
});

test('a job that would not pay is kept, and what it would have lost is said', async () => {
  const long = claude.job().map((row) => JSON.parse(JSON.stringify(row).replace(/(?<=_tokens":)2(?=\d{4})/g, '6')));
  const result = await overClaude(long, { into: 'sonnet' });
  expect(result).toMatchObject({ handoffs: 0, estimate_usd: result.actual_usd, hosts: [{ kept: { loses: 1 } }] });
  expect(result.hosts[0].kept_saving_usd).toEqual(
    usd(183_000 * 0.2 + 3000 * 25 - (63_000 * 2.5 + 12_300 + 3000 * 10) - REVIEW - 40_000 * 0.2),
  );
  expect(result.text).toMatch(/would have lost \$0.12[\s\S]*best .* claude-haiku-5-5/);
});

test('a question, two edits and a job that was handed off already stay as they were', async () => {
  const [small, handedOff] = [claude.job(), claude.job()];
  small[3].message.content = [];
  for (const row of handedOff.slice(2, 4)) row.message.model = 'claude-haiku-5-5';
  const result = await overClaude([claude.prompt('Why?'), claude.answer({ write: 9 }), small, handedOff]);
  expect(result).toMatchObject({ tasks: 3, handoffs: 0, estimate_usd: result.actual_usd });
});

test('an unpriced model is named, and never counted as free', async () => {
  const local = claude.job({ model: 'qwen' });
  const unpriced_models = [{ model: 'qwen', requests: 4 }];
  expect(await overClaude(local)).toMatchObject({ actual_usd: null, estimate_usd: null, handoffs: 0, unpriced_models });
  expect(await overClaude([claude.job(), local])).toMatchObject({
    actual_usd: usd(ACTUAL),
    text: expect.stringMatching(/Left out .* qwen \(4 requests\)/),
  });
  await expect(overClaude(claude.job(), { into: 'hiaku' })).rejects.toThrow(/"hiaku" has no price.*"(claude-)?haiku/);
});

test("each host has its preset's executor, and --into goes to the host that serves it", async () => {
  const files = {
    'claude/projects/shop/s.jsonl': log(claude.job()),
    'claude/prewalk-presets.json': { presets: { own: { executor: 'qwen' } } },
    'claude/prewalk-prices.json': { qwen: { input: 0, output: 0 } },
    'codex/sessions/t.jsonl': log(codex.start('t'), codex.record(1000, 0, 0)),
  };
  expect(await estimateOver(files)).toMatchObject({
    executor: 'qwen, gpt-6.1-terra',
    estimate_usd: usd(PLANNING + REVIEW + 8000),
  });
  expect((await estimateOver(files, { into: 'gpt-6-luna' })).executor).toBe('qwen, gpt-6-luna');
  expect(await estimateOver(files, { host: 'claude', into: 'haiku' })).toMatchObject({
    hosts: [{ executor: 'haiku', best_executor: 'qwen' }],
  });
});

test('--since leaves out earlier requests, and is named in the output', async () => {
  const rows = [claude.job({ timestamp: '2026-01-05T12:00:00Z' }), claude.job()];
  expect(await overClaude(rows)).toMatchObject({ tasks: 2, since: null });
  expect(await overClaude(rows, { since: '2026-02-01' })).toMatchObject({
    tasks: 1,
    actual_usd: usd(ACTUAL),
    text: expect.stringContaining('since 2026-02-01'),
  });
  expect((await overClaude(rows, { since: '2026-06-01' })).text).toContain('No request since 2026-06-01');
});

test('cut, empty, foreign and compressed logs are skipped and counted', async () => {
  const whole = log(claude.job());
  const result = await estimateOver({
    'claude/projects/shop/cut-late.jsonl': `${whole}{"type":"assistant","message":{"usage":{}`,
    'claude/projects/shop/cut-early.jsonl': whole.slice(0, 40),
    'claude/projects/shop/empty.jsonl': '',
    'claude/projects/shop/codex.jsonl': log(codex.start('t'), codex.record(1000, 0, 0)),
    'claude/projects/shop/title-only.jsonl': log({ type: 'summary', summary: 'A shop', leafUuid: 'u' }),
    'codex/sessions/claude.jsonl': whole,
    'codex/sessions/binary.jsonl': '\0\u00ff}\nnull\n[{}]',
    'codex/sessions/cold.jsonl.zst': '(\u00b5/',
    'codex/sessions/blank.jsonl': '\r\n\n',
  });
  expect(result).toMatchObject({ sessions: 1, actual_usd: usd(ACTUAL), skipped: { cut: 2, empty: 2, foreign: 3 } });
  expect(result.text).toMatch(/skipped: 2 cut .* 2 empty, 3 foreign, 1 compressed/);
});

test('it writes nothing', async () => {
  const { home } = await estimateOver({ 'claude/projects/s.jsonl': log(claude.job()) });
  expect(readdirSync(home, { recursive: true }).sort()).toEqual([
    'claude',
    'claude/projects',
    'claude/projects/s.jsonl',
  ]);
});

test('with no logs, the folders searched are named', async () => {
  const { text, home, sessions } = await estimateOver({});
  expect(sessions).toBe(0);
  expect(text).toBe(
    `No logs were found in:\n- ${home}/claude/projects\n- ${home}/codex/sessions\n- ${home}/codex/archived_sessions`,
  );
});

test('a slow scan shows its progress on standard error, and a quick one does not', async () => {
  const rows = [claude.job(), claude.prompt([{ type: 'tool_result', content: 'x'.repeat(2 << 20) }])];
  let time = Date.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => time);
  onTestFinished(() => clock.mockRestore());
  expect((await overClaude(rows)).progress).toEqual([]);
  clock.mockImplementation(() => (time += 5000));
  expect((await overClaude(rows)).progress).toContain('Read 2 of 2 MB of logs.');
});
