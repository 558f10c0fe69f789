import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import type { ModelRequest, Span } from '../../../shared/cost/request.ts';
import { parseJson } from '../../../shared/files.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { codexHome } from '../features.ts';

/** Every line starts with its time and its type, so the first bytes decide whether it is worth parsing. */
const HEAD_BYTES = 160;
const HEAD = /"timestamp":"([^"]+)".*?"type":"(\w+)","payload":\{(?:"type":"(\w+)")?/;
const USAGE_ROWS = new Set(['turn_context', 'thread_settings_applied', 'token_usage_record', 'token_count']);

function usageRowSchema() {
  const tokens = z._default(z.number(), 0);
  const usage = z.object({
    input_tokens: tokens,
    cached_input_tokens: tokens,
    cache_write_input_tokens: tokens,
    output_tokens: tokens,
  });
  const info = z.nullish(z.object({ last_token_usage: usage, total_token_usage: usage }));
  const settings = { model: z.optional(z.string()), service_tier: z.nullish(z.string()) };
  const thread_settings = z.optional(z.object(settings));
  return z.object({ payload: z.object({ ...settings, thread_settings, usage: z.optional(usage), info }) });
}

type Usage = NonNullable<z.infer<ReturnType<typeof usageRowSchema>>['payload']['usage']>;

function requestOf(
  turn: Pick<ModelRequest, 'model' | 'tier'>,
  usage: Usage,
  at: number,
  startedAt: number,
): ModelRequest {
  const { cached_input_tokens: cache_read, cache_write_input_tokens: cache_write, output_tokens: output } = usage;
  const input = Math.max(0, usage.input_tokens - cache_read - cache_write);
  return {
    ...turn,
    at,
    ms: Math.max(0, at - startedAt) || 0,
    input,
    cache_write,
    cache_write_1h: 0,
    cache_read,
    output,
  };
}

/** Older versions log only running totals, which a fork replays; `totalsSeen` spans files so each counts once. */
function requestsInFile(file: string, { from, to }: Span, totalsSeen: Set<string>): ModelRequest[] {
  const schema = usageRowSchema();
  const recorded: ModelRequest[] = [];
  const derived: ModelRequest[] = [];
  const turn: Pick<ModelRequest, 'model' | 'tier'> = { model: 'unknown' };
  let promptedAt = Number.NaN;
  for (const line of linesOf(file)) {
    const [, timestamp = '', type = '', kind] = HEAD.exec(line.toString('latin1', 0, HEAD_BYTES)) ?? [];
    const at = Date.parse(timestamp);
    if (type === 'turn_context' || kind?.endsWith('_output')) promptedAt = at;
    if (!USAGE_ROWS.has(kind ?? type)) continue;
    const { model, usage, info, service_tier, thread_settings } =
      schema.safeParse(parseJson(line.toString())).data?.payload ?? {};
    const inSpan = at >= from && at <= to;
    turn.model = model ?? turn.model;
    const tier = thread_settings ? (thread_settings.service_tier ?? null) : service_tier;
    if (tier !== undefined) turn.tier = tier === 'priority' ? tier : undefined;
    if (usage && inSpan) recorded.push(requestOf(turn, usage, at, promptedAt));
    if (usage) promptedAt = at;
    const total = JSON.stringify(info?.total_token_usage);
    if (!info || totalsSeen.has(total)) continue;
    totalsSeen.add(total);
    if (inSpan) derived.push(requestOf(turn, info.last_token_usage, at, promptedAt));
  }
  return recorded.length > 0 ? recorded : derived;
}

export function requestsIn(logs: string[], span: Span): ModelRequest[] {
  const totalsSeen = new Set<string>();
  const located = logs.map((file) =>
    existsSync(file) ? file : join(codexHome(), 'archived_sessions', basename(file)),
  );
  return located.flatMap((file) => requestsInFile(file, span, totalsSeen));
}
