import { appendFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fieldOf, isObject, parseJson } from '../../../shared/files.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';

export const threadOf = (log: string): string => basename(log, '.jsonl').slice(-36);

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.flatMap((part) => fieldOf(part, 'text') ?? []).join('\n');
}

/**
 * A history item as a message or a function call, the only kinds that every server takes. Null for what cannot be
 * one: encrypted reasoning, and the tool lists and settings that Codex sends again by itself.
 */
function plainItem(item: unknown): object | null {
  if (!isObject(item)) return null;
  const { call_id, name } = item;
  switch (item.type) {
    case 'message':
    case 'function_call':
      return item;
    case 'custom_tool_call':
      return { type: 'function_call', call_id, name, arguments: JSON.stringify({ input: item.input }) };
    case 'function_call_output':
    case 'custom_tool_call_output':
      return { type: 'function_call_output', call_id, output: textOf(item.output) };
    case 'agent_message':
      return { type: 'message', role: 'user', content: [{ type: 'input_text', text: textOf(item.content) }] };
    default:
      return null;
  }
}

/** A rollout row's payload as the copy holds it, or null to leave the row out. */
function copiedPayload(type: unknown, payload: Record<string, unknown>, provider: string): object | null {
  switch (type) {
    case 'session_meta':
      return { ...payload, model_provider: provider };
    case 'response_item':
      return plainItem(payload);
    case 'compacted': {
      const history = payload.replacement_history;
      if (!Array.isArray(history)) return payload;
      return { ...payload, replacement_history: history.flatMap((item) => plainItem(item) ?? []) };
    }
    // The first would count requests twice; the second tells Codex that the model has its tool list already.
    case 'token_usage_record':
    case 'world_state':
      return null;
    default:
      return payload.type === 'token_count' ? null : payload;
  }
}

/** Codex refuses to resume a thread on another provider, and forks it unchanged. Returns the id of a copy that suits. */
export function copyForProvider(log: string, provider: string): string {
  const [from, to] = [threadOf(log), crypto.randomUUID()];
  const copy = join(dirname(log), basename(log).replace(from, to));
  writeFileSync(copy, '', { mode: 0o600, flag: 'wx' });
  let ordinal = 0;
  for (const line of linesOf(log)) {
    const row = parseJson(line.toString().replaceAll(from, to));
    if (!isObject(row) || !isObject(row.payload)) continue;
    const payload = copiedPayload(row.type, row.payload, provider);
    if (!payload) continue;
    if ('ordinal' in row) row.ordinal = ordinal++;
    appendFileSync(copy, `${JSON.stringify({ ...row, payload })}\n`);
  }
  return to;
}
