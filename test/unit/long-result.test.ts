import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KEPT_AT_EACH_END, LONGEST_STRING, readWithShortResult } from '../../shared/runtime/long-result.ts';

/** Reads JSON as a pipe gives it: in pieces of these sizes, over and over. */
function piped(json, sizes = [65_536]) {
  const bytes = Buffer.from(json);
  let [at, turn] = [0, 0];
  const read = (room) => {
    const copied = bytes.copy(room, 0, at, Math.min(bytes.length, at + sizes[turn++ % sizes.length]));
    at += copied;
    return copied;
  };
  return JSON.parse(readWithShortResult(read).toString());
}

const filled = (motif, bytes) => motif.repeat(Math.ceil(bytes / Buffer.byteLength(JSON.stringify(motif).slice(1, -1))));

test('a very long string of the result keeps its two ends, and every other field its value', () => {
  const motif = fc.array(fc.constantFrom('x', '\\', '"', '\n', '\u0001', 'é', '✓', '😀', '",', '"}'), { minLength: 1 });
  const sizes = fc.array(fc.integer({ min: 1000, max: 200_000 }), { minLength: 1 });
  fc.assert(
    fc.property(motif, sizes, (parts, pieces) => {
      const stdout = `first ${filled(parts.join(''), 1.5 * LONGEST_STRING)} last`;
      const rest = { stderr: 'a "warning"', interrupted: true };
      const payload = { tool_input: { command: 'make' }, tool_response: { stdout, ...rest }, tool_use_id: 'call' };
      const read = piped(JSON.stringify(payload), pieces);
      const kept = read.tool_response.stdout;
      expect(read).toEqual({ ...payload, tool_response: { stdout: kept, ...rest } });
      expect(kept.length).toBeLessThan(stdout.length);
      const end = KEPT_AT_EACH_END / 8;
      expect([kept.slice(0, end), kept.slice(-end)]).toEqual([stdout.slice(0, end), stdout.slice(-end)]);
    }),
    { seed: 20261226, numRuns: 25 },
  );
});

test.each([
  ['a long input', { tool_input: { command: filled('say "tool_response": ', 3 * LONGEST_STRING) }, tool_response: '' }],
  ['a long prompt', { prompt: filled('é', 3 * LONGEST_STRING) }],
  ['a plan', { tool_response: { plan: filled('- [ ] a step\n', LONGEST_STRING - 100) } }],
  ['a long list', { tool_response: Array.from({ length: LONGEST_STRING / 2 }, (_, index) => index) }],
  ['many short strings', { tool_response: Array(LONGEST_STRING / 64).fill(filled('\\', 200)) }],
])('%s stays whole', (_, payload) => {
  const json = JSON.stringify(payload);
  expect(JSON.stringify(piped(json)) === json).toBe(true);
});

test.each([0, 1, 2])('the end of a long string is found where a read stops %d bytes into it', (past) => {
  const [first, second] = ['x', 'y'].map((letter) => filled(letter, 2 * LONGEST_STRING));
  const json = JSON.stringify({ tool_response: { first, between: 1, second } });
  const sizes = [...Array(16).fill(LONGEST_STRING / 8), json.indexOf('x') + past, ...Array(17).fill(65_536)];
  expect(piped(json, sizes).tool_response).toEqual({
    first: expect.stringMatching(/^x+$/),
    between: 1,
    second: expect.stringMatching(/^y+$/),
  });
});

test('a payload that is cut inside its long result is still an error', () => {
  expect(() => piped(`{"tool_response":"${filled('x', 2 * LONGEST_STRING)}`)).toThrow(SyntaxError);
});
