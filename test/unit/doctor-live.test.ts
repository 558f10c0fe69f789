import { describe, expect, test } from 'vitest';
import { refusalsIn } from '../../claude-code/src/headless/live.ts';
import { NO_TOKENS } from '../../shared/cost/prices.ts';
import { judgeLive } from '../../shared/doctor/live-checks.ts';
import { liveEstimate } from '../../shared/doctor/live-job.ts';
import { redact, secretsIn } from '../../shared/doctor/redact.ts';

const [OPUS, HAIKU] = ['claude-opus-5-6', 'claude-haiku-5-5'];
const request = (model, at, tokens) => ({ ...NO_TOKENS, model, at, ms: 0, ...tokens });
const LEFT = { cache_read: 20_000, cache_write: 1000, input: 300 };
const requestsWith = (back, left = LEFT) => [
  request(OPUS, 1, { cache_write: 20_000 }),
  request(OPUS, 2, left),
  request('claude-fable-5-2', 2, { input: 21_000, advisor: true }),
  request(HAIKU, 4, { cache_write: 22_000 }),
  request(OPUS, 6, back),
  // By its second request the planner has written its cache again.
  request(OPUS, 7, { cache_read: 23_000 }),
];

const RUN = {
  items: [{}, {}, {}],
  planner: OPUS,
  handed_off_at: new Date(3).toISOString(),
  models_seen: [HAIKU],
  planner_shifts: [{ role: 'reviewer', from: 5, to: 8 }],
  outcome: 'complete',
  evidence: 'verified',
  review: 'accepted',
};
const UNFINISHED = { ...RUN, planner_shifts: [], outcome: 'abandoned', review: null };
const UNANSWERED = { ...UNFINISHED, models_seen: [] };
const UNPLANNED = { ...UNANSWERED, items: [], handed_off_at: null };

const judged = (changes) =>
  judgeLive({
    executor: { model: 'haiku', resolved: 'haiku', effort: null },
    run: RUN,
    routine: RUN,
    requests: requestsWith({ cache_read: 21_000 }),
    refusals: [],
    reroutes: [],
    limit: null,
    trouble: null,
    ...changes,
  });

describe('judging a live job', () => {
  // A sign each for plan, executor, requests, cache and run.
  const SIGNS = { ok: '+', fail: 'F', unchecked: '?' };
  test.each([
    ['all is well', {}, '+++++'],
    ['no plan', { run: UNPLANNED }, 'F?+??'],
    ['the plugin began no run', { run: null }, 'F?+??'],
    ['a refusal came before the plan', { run: UNPLANNED, refusals: ['400'] }, '??F??'],
    ['a limit came before the plan', { run: UNPLANNED, limit: 'time' }, '??+?F'],
    ['no request was made', { run: null, requests: [], trouble: 'no login' }, '????F'],
    ['the planner kept the job', { run: { ...UNANSWERED, handed_off_at: null } }, '+F+??'],
    ["the executor's request was refused", { run: UNANSWERED, refusals: ['404'] }, '+?F??'],
    ['a limit came before its answer', { run: UNANSWERED, limit: 'time' }, '+?+?F'],
    ['a refusal was got past', { refusals: ['400'] }, '++F++'],
    ['the planner answered for the executor', { run: { ...RUN, models_seen: [HAIKU, OPUS] } }, '+F+++'],
    ['the server rerouted the executor', { reroutes: [{ from: HAIKU, to: 'claude-sonnet-5-5' }] }, '+F+++'],
    ['the server rerouted only the planner', { reroutes: [{ from: OPUS, to: 'claude-sonnet-5-5' }] }, '+++++'],
    ["a deployment's name proves nothing", { run: { ...RUN, models_seen: ['team-small'] } }, '+?+++'],
    ["only the host's own prompt stayed cached", { requests: requestsWith({ cache_read: 20_000 }) }, '+++F+'],
    ['a server caches in blocks', { requests: requestsWith({ cache_read: 19_456 }, { input: 21_000 }) }, '+++++'],
    ['more than a block was lost', { requests: requestsWith({ cache_read: 18_000 }, { input: 21_000 }) }, '+++F+'],
    ['nothing is ever cached', { requests: requestsWith({ input: 1500 }, { input: 1000 }) }, '+++F+'],
    ['the planner never came back', { requests: requestsWith({}).slice(0, 4) }, '+++?+'],
    ['the run stopped short', { run: UNFINISHED }, '+++?F'],
    ['a hook failed', { trouble: 'a hook failed' }, '++++F'],
    ['the last request went past a limit', { limit: 'cost' }, '+++++'],
  ])('%s', (_, changes, signs) => {
    expect(
      judged(changes)
        .slice(0, 5)
        .map(({ result }) => SIGNS[result])
        .join(''),
    ).toBe(signs);
  });

  test.each([
    ['was handed off and verified', {}, 'ok'],
    ['was not tried', { routine: 'the preset turns it off' }, 'unchecked'],
    ['made no run', { routine: null }, 'fail'],
    ['was done by the planner', { routine: { ...RUN, models_seen: [] } }, 'fail'],
    ['was not verified', { routine: { ...RUN, evidence: 'unverified' } }, 'fail'],
    ['met a refusal, which has a line of its own', { routine: null, refusals: ['500'] }, 'unchecked'],
  ])('routine work that %s', (_, changes, result) => {
    expect(judged(changes).at(-1)).toMatchObject({ name: 'routine work', result });
  });
});

test('the estimate prices both models, or gives no figure', () => {
  const prices = new Map([
    ['a', { rates: { input: 10, output: 0 } }],
    ['b', { rates: { input: 0, output: 5 } }],
  ]);
  expect(liveEstimate(prices, ['a', 'b'])).toBeCloseTo(1.5 + 0.0125);
  expect(liveEstimate(prices, ['a', 'unlisted'])).toBeNull();
});

describe('redacting', () => {
  const secrets = secretsIn({ MY_API_KEY: 'hunter2', CUSTOM_HEADERS: 'X-Team: swordfish', EDITOR: 'signature' });
  const redacted = (text) => redact(text, { secrets, folders: ['/home/Ann Lee', '/'] });

  test.each([
    ['bad hunter2 and swordfish', 'bad <secret> and <secret>'],
    ['Incorrect API key provided: abc***xyz', 'Incorrect API key provided: <secret>'],
    ['got sk-ant-api03-aB_c', 'got <secret>'],
    ['Authorization: Bearer abc.def', 'Authorization: Bearer <secret>'],
    ['{"api_key":"short"}', '{"api_key":"<secret>"}'],
    ['token eyJhbGciOiJIUzI1NiJ9.e30.x-y', 'token <secret>'],
    ['for 3f2b8c1a-1111-4222-8333-9a7b6c5d4e3f in org-Ab1', 'for <secret> in <secret>'],
    ['url: https://u:p@corp.example/v1?key=1 failed', 'url: <url> failed'],
    ['User arn:aws:iam::123456789012:user/ann, or ann@corp.example', 'User <arn> or <email>'],
    ['in /home/Ann Lee/shop/a.js, line 3', 'in <path>, line 3'],
    ['in /srv/shop/a.js or C:\\Users\\ann\\shop or ~/shop/a', 'in <path> or <path> or <path>'],
  ])('%s', (text, expected) => expect(redacted(text)).toBe(expected));

  test.each([
    '400 messages.1.content.0: Invalid `signature` in `thinking` block.',
    'claude-haiku-4-5-20251001 answered in place of gpt-6.1-terra',
    'the planner came back to 13,486 cached tokens, having left 13,486',
    'Please run /login, or review them under /hooks.',
  ])('keeps %s', (text) => expect(redacted(text)).toBe(text));
});

test("Claude Code's debug log tells of each refusal once", () => {
  const log = `2026-12-29T13:57:19.913Z [DEBUG] Policy limits: Retry 1/5 after 621ms
2026-12-29T13:57:23.091Z [ERROR] API error (attempt 1/3): 529 529 {"message":"busy"}
2026-12-29T13:57:23.092Z [ERROR] Error in API request: 529 {"message":"busy"}
2026-12-29T13:57:23.092Z [ERROR] API error x-client-request-id=7191a6c4`;
  expect(refusalsIn(log)).toEqual(['529 {"message":"busy"}']);
});
