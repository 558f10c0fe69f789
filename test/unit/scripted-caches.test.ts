import { expect, test } from 'vitest';
import { Clock } from '../rig/clock.ts';
import { messagesApi } from '../rig/messages-api.ts';
import { OpenAiCache } from '../rig/openai-cache.ts';

const MINUTE = 60_000;

/** Bills a conversation of so many messages at that minute. */
function anthropic(ttl) {
  const api = messagesApi('/project');
  return (length, minute, changes = {}) => {
    const messages = Array.from({ length }, (_, at) => ({ role: 'user', content: `message ${at}` }));
    const body = { model: 'claude-opus-5-6', tools: [{ name: 'Read' }], messages, cache_control: { ttl }, ...changes };
    return api.bill(api.describe(JSON.stringify(body), {}), 0, minute * MINUTE);
  };
}

test.each([
  [undefined, 5],
  ['1h', 60],
])("Anthropic's cache with the ttl %s lasts %i minutes from its last read", (ttl, life) => {
  const bill = anthropic(ttl);
  const { cacheWrite } = bill(1, 0);
  expect(bill(1, life - 1)).toEqual({ input: 0, cacheWrite: 0, cacheRead: cacheWrite });
  expect(bill(2, 2 * life - 2).cacheRead).toBe(cacheWrite);
  expect(bill(3, 3 * life - 2)).toMatchObject({ cacheRead: 0, missed: 'it had expired' });
});

test('a one-token request keeps alive the entry that it reads, and is no part of the thread', () => {
  const bill = anthropic();
  const { cacheWrite } = bill(1, 0);
  bill(1, 4, { max_tokens: 1, messages: ['message 0', 'stay'].map((content) => ({ role: 'user', content })) });
  expect(bill(2, 8)).toEqual({ input: 0, cacheWrite: expect.any(Number), cacheRead: cacheWrite });
});

test("Anthropic's cache is per model, and looks back 20 positions", () => {
  const bill = anthropic();
  bill(1, 0);
  expect(bill(1, 0, { model: 'claude-haiku-5-5' }).cacheRead).toBe(0);
  expect(bill(21, 0)).toMatchObject({ cacheRead: 0, missed: 'beyond the look-back' });
});

test("OpenAI's cache is per model, holds only an unchanged beginning, and lasts 30 minutes from its last read", () => {
  const cache = new OpenAiCache();
  const bill = (texts, minute, model = 'gpt-6.3-astra') =>
    cache.bill({ body: JSON.stringify({ model, input: texts.map((text) => ({ text })) }) }, 0, minute * MINUTE);
  const { cacheWrite } = bill(['a'], 0);
  expect(bill(['a', 'b'], 29).cacheRead).toBe(cacheWrite);
  expect(bill(['a', 'c'], 58).cacheRead).toBe(cacheWrite);
  expect(bill(['a', 'c'], 58, 'gpt-6.1-terra').cacheRead).toBe(0);
  expect(bill(['x', 'c'], 58).cacheRead).toBe(0);
  expect(bill(['a', 'c'], 88).cacheRead).toBe(0);
});

test('a stopped clock moves only when it is advanced', () => {
  const clock = new Clock();
  clock.setSpeed(0);
  const start = clock.now();
  clock.advance(6 * MINUTE);
  expect(clock.now() - start).toBeCloseTo(6 * MINUTE);
});
