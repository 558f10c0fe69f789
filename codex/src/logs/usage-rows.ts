// Turns a rollout's token counts into model requests.
import * as z from 'zod/mini';
import { MOST_TOKENS, type ModelRequest, type Tier } from '../../../shared/model-request.ts';
import { fieldOf, isObject } from '../../../shared/system/files.ts';

/** Codex's "fast" is the priority tier. */
const TIERS = new Map<string, Tier>([
  ['priority', 'priority'],
  ['fast', 'priority'],
  ['ultrafast', 'ultrafast'],
  ['flex', 'flex'],
]);
const USAGE_ROWS = new Set(['turn_context', 'thread_settings_applied', 'token_usage_record', 'token_count']);

export interface Head {
  at: number;
  /** The payload's type, or else the row's. */
  kind: string;
}

/** Returns a row's time and kind, or null if it does not have the form of a rollout's row. */
export function headOfRow(row: unknown): Head | null {
  if (!isObject(row) || !isObject(row.payload)) return null;
  const at = Date.parse(fieldOf(row, 'timestamp') ?? '');
  const kind = fieldOf(row.payload, 'type') ?? fieldOf(row, 'type');
  return kind && !Number.isNaN(at) ? { at, kind } : null;
}

const tokens = z._default(z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER)), 0);
const text = z.nullish(z.string());

const usageSchema = z.object({
  input_tokens: tokens,
  cached_input_tokens: tokens,
  cache_write_input_tokens: tokens,
  output_tokens: tokens,
});

const rowSchema = z.object({
  payload: z.object({
    model: text,
    service_tier: text,
    thread_settings: z.nullish(z.object({ service_tier: text })),
    turn_id: text,
    response_id: text,
    usage: z.nullish(usageSchema),
    info: z.nullish(z.object({ last_token_usage: z.nullish(usageSchema), total_token_usage: usageSchema })),
  }),
});

type Usage = z.infer<typeof usageSchema>;

export interface Counted {
  request: ModelRequest;
  /** The response's id, or null where the log has only running totals. */
  id: string | null;
}

/** Returns how much a running total has grown. A total that has shrunk was restarted from zero. */
function growthOf(total: Usage, before: Usage | null): Usage {
  const restarted = !before || total.input_tokens < before.input_tokens;
  const grown = (key: keyof Usage): number => Math.max(0, total[key] - (restarted ? 0 : before[key]));
  return {
    input_tokens: grown('input_tokens'),
    cached_input_tokens: grown('cached_input_tokens'),
    cache_write_input_tokens: grown('cache_write_input_tokens'),
    output_tokens: grown('output_tokens'),
  };
}

const isPossible = (usage: Usage): boolean => Object.values(usage).every((count) => count <= MOST_TOKENS);

/**
 * Reads one rollout's rows in order. Newer versions log a record for each response. Older ones log only running totals,
 * and often log the same total twice.
 */
export class UsageCounter {
  /** The latest running total, as text. It identifies the rows that a fork has copied from its parent. */
  totalKey = '';
  hasRecords = false;
  /** How many rows were skipped because their counts are malformed or impossible. */
  skippedRows = 0;
  private total: Usage | null = null;
  private model = 'unknown';
  private tier: Tier | undefined;
  private promptedAt = Number.NaN;

  /** Takes the rollout's next row, and returns the request that it bills, if any. */
  count(value: unknown): Counted | null {
    const head = headOfRow(value);
    if (!head) return null;
    const { at, kind } = head;
    if (kind === 'turn_context' || kind.endsWith('_output')) this.promptedAt = at;
    if (!USAGE_ROWS.has(kind) || (kind === 'token_count' && this.hasRecords)) return null;
    const row = rowSchema.safeParse(value).data?.payload;
    if (!row || (row.usage && !isPossible(row.usage))) return this.skip();
    this.model = row.model ?? this.model;
    if (row.thread_settings || row.service_tier !== undefined)
      this.tier = TIERS.get((row.thread_settings ?? row).service_tier ?? '');
    if (row.usage) {
      this.hasRecords = true;
      return { request: this.requestOf(row.usage, at), id: `${row.turn_id} ${row.response_id ?? at}` };
    }
    if (!row.info) return null;
    const { total_token_usage: total, last_token_usage: last } = row.info;
    const totalKey = Object.values(total).join();
    if (totalKey === this.totalKey) return null;
    const usage = last ?? growthOf(total, this.total);
    if (!isPossible(usage)) return this.skip();
    this.total = total;
    this.totalKey = totalKey;
    if (usage.input_tokens + usage.output_tokens === 0) return null;
    return { request: this.requestOf(usage, at), id: null };
  }

  private skip(): null {
    this.skippedRows++;
    return null;
  }

  /** Builds a request from its usage. Codex's `input_tokens` includes the cached tokens, so those are subtracted. */
  private requestOf(usage: Usage, at: number): ModelRequest {
    const { cached_input_tokens: cache_read, cache_write_input_tokens: cache_write, output_tokens: output } = usage;
    const input = Math.max(0, usage.input_tokens - cache_read - cache_write);
    const ms = Math.max(0, at - this.promptedAt) || 0;
    if (this.hasRecords) this.promptedAt = at;
    const request = { model: this.model, at, ms, input, cache_write, cache_write_1h: 0, cache_read, output };
    return this.tier ? { ...request, tier: this.tier } : request;
  }
}
