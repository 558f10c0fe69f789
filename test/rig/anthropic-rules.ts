// Applies the rules that Anthropic documents for its API, which a server that accepts anything would hide: long notes
// are summarised, thinking is bound to its conversation, each model has a window, and each model's cache expires and
// looks back only so far.
import { modelKey } from '../../shared/models.ts';
import {
  type Block,
  type Breakpoint,
  bindingAfter,
  isThinking,
  type MessagesBody,
  type Prefix,
  prefixesOf,
} from './anthropic-prompt.ts';
import { newId, type PromptBill, type Request } from './script.ts';

const LOOK_BACK_POSITIONS = 20;
const LIFE_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };
const LONGEST_VERBATIM_NOTE = 200;

const SUMMARISES_BEFORE_CALLS = /^claude-(?:(?:opus|sonnet)-5-[5-9]|fable)/;
const BINDS_THINKING = /^claude-(?:(?:opus|sonnet|haiku)-5-[5-9]|fable-5)/;
const HAS_SMALL_WINDOW = /^claude-haiku-4/;

/** The other models whose thinking each model can read. Other thinking is dropped and not billed. */
const READS_THINKING_OF: Record<string, string[]> = {
  'claude-sonnet-5-5': ['haiku-5-5'],
  'claude-opus-5-5': ['haiku-5-5', 'sonnet-5-5'],
  'claude-sonnet-5-6': ['haiku-5-5', 'sonnet-5-5', 'opus-5-5'],
  'claude-opus-5-6': ['haiku-5-5', 'sonnet-5-5', 'sonnet-5-6', 'opus-5-5', 'fable-5-2'],
  'claude-fable-5-2': ['haiku-5-5', 'sonnet-5-5', 'opus-5-5', 'fable-5-1'],
};

const reads = (reader: string, author: string): boolean =>
  reader === author || (READS_THINKING_OF[reader] ?? []).some((name) => `claude-${name}` === author);

const isLongNote = ({ text }: Block): boolean =>
  text !== undefined && (text.length > LONGEST_VERBATIM_NOTE || text.trim().includes('\n'));

interface CacheEntry {
  tokens: number;
  usedAt: number;
  lifeMs: number;
}

export class AnthropicRules {
  private readonly signed = new Map<string, { model: string; binding: string }>();
  private readonly cache = new Map<string, CacheEntry>();
  /** The last prefix that each thread cached with each model. */
  private readonly lastCached = new Map<string, Prefix>();
  private readonly parsed = new WeakMap<Request, { body: MessagesBody; prefixes: Prefix[] }>();

  private promptOf(request: Request): { body: MessagesBody; prefixes: Prefix[] } {
    const known = this.parsed.get(request);
    if (known) return known;
    const body: MessagesBody = JSON.parse(request.body);
    const isRead = ({ signature = '' }: Block): boolean =>
      reads(modelKey(body.model), this.signed.get(signature)?.model ?? '');
    const prompt = { body, prefixes: prefixesOf(body, isRead) };
    this.parsed.set(request, prompt);
    return prompt;
  }

  /** Returns why the vendor would answer 400, or null if it would accept the request. */
  refusal(request: Request, extraTokens: number): string | null {
    const { body, prefixes } = this.promptOf(request);
    const model = modelKey(body.model);
    const tokens = Math.round(prefixes.at(-1)?.tokens ?? 0) + extraTokens;
    const window = HAS_SMALL_WINDOW.test(model) ? 200_000 : 1_000_000;
    if (tokens > window) return `prompt is too long: ${tokens} tokens > ${window} maximum`;
    if (!BINDS_THINKING.test(model) || body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block')
      return null;
    const stale = prefixes.find(
      ({ block, binding }) => isThinking(block) && this.signed.get(block.signature ?? '')?.binding !== binding,
    );
    return stale
      ? `${stale.path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`
      : null;
  }

  /**
   * Reads what the cache holds of the prompt, and stores it up to each breakpoint. An entry lasts from the start of the
   * request that last read or wrote it.
   */
  bill(request: Request, extraTokens: number, startedAt: number): PromptBill {
    const { body, prefixes } = this.promptOf(request);
    const sizeOf = (prefix: Prefix | undefined): number => (prefix ? Math.round(prefix.tokens) + extraTokens : 0);
    const last = prefixes.at(-1);
    const breakpointAt = (prefix: Prefix): Breakpoint | undefined =>
      prefix.block.cache_control ?? (prefix === last ? body.cache_control : undefined);
    const breakpoints = prefixes.filter(breakpointAt);
    const isInReach = ({ position }: Prefix): boolean =>
      breakpoints.some((point) => point.position >= position && point.position < position + LOOK_BACK_POSITIONS);
    const entryAt = (prefix: Prefix | undefined): CacheEntry | undefined => {
      const entry = this.cache.get(prefix?.cacheKey ?? '');
      return entry && startedAt < entry.usedAt + entry.lifeMs ? entry : undefined;
    };
    const hit = prefixes.findLast((prefix) => entryAt(prefix) && isInReach(prefix));
    const read = entryAt(hit);
    const missed = this.whyMissed(request, prefixes, hit, breakpoints.at(-1), (prefix) => !entryAt(prefix));
    const cached = sizeOf(breakpoints.at(-1));
    const cacheRead = Math.min(read?.tokens ?? 0, cached);
    if (read) read.usedAt = startedAt;
    for (const point of breakpoints) {
      const lifeMs = Math.max(LIFE_MS[breakpointAt(point)?.ttl ?? '5m'], entryAt(point)?.lifeMs ?? 0);
      this.cache.set(point.cacheKey, { tokens: sizeOf(point), usedAt: startedAt, lifeMs });
    }
    return { input: sizeOf(last) - cached, cacheWrite: cached - cacheRead, cacheRead, ...(missed && { missed }) };
  }

  /** Returns why the cache lacks part of what this thread has already sent this model. A compaction starts afresh. */
  private whyMissed(
    request: Request,
    prefixes: Prefix[],
    hit: Prefix | undefined,
    end: Prefix | undefined,
    hasExpired: (prefix: Prefix) => boolean,
  ): PromptBill['missed'] {
    const thread = `${request.headers['x-claude-code-session-id']} ${request.agent}`;
    if (request.kind === 'compaction')
      for (const key of this.lastCached.keys()) if (key.startsWith(thread)) this.lastCached.delete(key);
    // The host keeps the last answer's thinking past a summary, with or without a plugin.
    if (request.kind === 'compaction') this.signed.clear();
    if (request.kind !== 'turn' || !end) return undefined;
    const before = this.lastCached.get(`${thread} ${request.model}`);
    this.lastCached.set(`${thread} ${request.model}`, end);
    if (!before) return undefined;
    if (!prefixes.some(({ cacheKey }) => cacheKey === before.cacheKey)) return 'the history was changed';
    if (hit && hit.position >= before.position) return undefined;
    return hasExpired(before) ? 'it had expired' : 'beyond the look-back';
  }

  /** Returns an answer as the client gets it: it opens with thinking, and a long note before a call is summarised. */
  delivered(request: Request, written: Block[]): Block[] {
    const { body, prefixes } = this.promptOf(request);
    if (!body.thinking || body.thinking.type === 'disabled') return written;
    const model = modelKey(body.model);
    const lastCall = SUMMARISES_BEFORE_CALLS.test(model) ? written.findLastIndex(({ input }) => input) : -1;
    const thought = (thinking: string): Block => ({ type: 'thinking', thinking, signature: newId('sig') });
    const blocks = written.map((block, at) =>
      at < lastCall && isLongNote(block) ? thought('Getting started.') : block,
    );
    if (!blocks.some(isThinking)) blocks.unshift(thought(''));
    let binding = prefixes.at(-1)?.binding ?? '';
    for (const block of blocks) {
      if (block.signature) this.signed.set(block.signature, { model, binding });
      binding = bindingAfter(binding, 'assistant', block);
    }
    return blocks;
  }
}
