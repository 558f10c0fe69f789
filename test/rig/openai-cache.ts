// OpenAI's prompt cache, as its documentation describes it. Each model has its own. A request stores its whole prompt,
// and reads the longest stored prompt that it begins with.
import { createHash } from 'node:crypto';
import { tokensIn } from './anthropic-prompt.ts';
import type { PromptBill, Request } from './script.ts';

const LIFE_MS = 30 * 60_000;

/** The prompt up to the end of one item. */
interface Prefix {
  key: string;
  tokens: number;
}

/** An item's id is not part of the prompt. */
function prefixesOf({ body }: Request): Prefix[] {
  const { model, instructions = '', tools = [], input } = JSON.parse(body);
  const hash = createHash('sha1').update(model);
  let tokens = 0;
  return [{ instructions, tools }, ...input].map(({ id: _id, ...item }) => {
    const text = JSON.stringify(item);
    tokens += tokensIn(text);
    return { key: hash.update(text).copy().digest('hex'), tokens: Math.round(tokens) };
  });
}

export class OpenAiCache {
  private readonly entries = new Map<string, { tokens: number; expiresAt: number }>();

  /** `extraTokens` are billed as part of the prompt without being sent. */
  bill(request: Request, extraTokens: number, startedAt: number): PromptBill {
    const prefixes = prefixesOf(request);
    const { key = '', tokens = 0 } = prefixes.at(-1) ?? {};
    const size = tokens + extraTokens;
    const hit = prefixes
      .map((prefix) => this.entries.get(prefix.key))
      .findLast((entry) => entry && entry.expiresAt > startedAt);
    if (hit) hit.expiresAt = startedAt + LIFE_MS;
    this.entries.set(key, { tokens: size, expiresAt: startedAt + LIFE_MS });
    const cacheRead = Math.min(hit?.tokens ?? 0, size);
    return { input: 0, cacheWrite: size - cacheRead, cacheRead };
  }
}
