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

/** Context about the last model and its tools. Codex sends the next model its own. */
const MODEL_BOUND = /^<(?:model_switch|multi_agent_\w+|tools|apps_instructions|plugins_instructions)>/;

type Row = Record<string, unknown>;

/** Rewrites one rollout, row by row. `isPlain` is for a model whose chat template takes one system message: Codex's. */
class Copier {
  private readonly provider: string;
  private readonly isPlain: boolean;
  private basePrompt: string | null = null;

  constructor(provider: string, isPlain: boolean) {
    this.provider = provider;
    this.isPlain = isPlain;
  }

  private item(item: unknown): object | null {
    if (!isObject(item) || item.role !== 'developer' || !Array.isArray(item.content)) return plainItem(item);
    const texts = item.content.flatMap((part) => fieldOf(part, 'text') ?? []);
    const kept = texts.filter((text) => text !== this.basePrompt && !MODEL_BOUND.test(text));
    if (kept.length === 0) return null;
    const role = this.isPlain ? 'user' : 'developer';
    return { type: 'message', role, content: kept.map((text) => ({ type: 'input_text', text })) };
  }

  /** A row's payload as the copy holds it, or null to leave the row out. */
  payload(type: unknown, payload: Row): object | null {
    switch (type) {
      case 'session_meta': {
        const { base_instructions, ...rest } = payload;
        this.basePrompt = fieldOf(base_instructions, 'text');
        return { ...rest, model_provider: this.provider };
      }
      case 'response_item':
        return this.item(payload);
      case 'compacted': {
        const history = payload.replacement_history;
        if (!Array.isArray(history)) return payload;
        return { ...payload, replacement_history: history.flatMap((item) => this.item(item) ?? []) };
      }
      // These would count requests twice, say that the model has its tools already, and announce a change of model.
      case 'token_usage_record':
      case 'world_state':
      case 'turn_context':
        return null;
      default:
        return payload.type === 'token_count' ? null : payload;
    }
  }
}

/** Codex refuses to resume a thread on another provider, and forks it unchanged. Returns the id of a copy that suits. */
export function copyForProvider(log: string, provider: string, isPlain = false): string {
  const [from, to] = [threadOf(log), crypto.randomUUID()];
  const copy = join(dirname(log), basename(log).replace(from, to));
  writeFileSync(copy, '', { mode: 0o600, flag: 'wx' });
  const copier = new Copier(provider, isPlain);
  let ordinal = 0;
  for (const line of linesOf(log)) {
    const row = parseJson(line.toString().replaceAll(from, to));
    if (!isObject(row) || !isObject(row.payload)) continue;
    const payload = copier.payload(row.type, row.payload);
    if (!payload) continue;
    if ('ordinal' in row) row.ordinal = ordinal++;
    appendFileSync(copy, `${JSON.stringify({ ...row, payload })}\n`);
  }
  return to;
}
