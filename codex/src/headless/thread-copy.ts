// Copies a thread for an executor on another server, since Codex refuses to resume a thread on another provider.
import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { moveMessagesAfterOutputs, toPlainItem } from './plain-requests.ts';

/** Matches context about the previous model and its tools. It is dropped, since Codex sends the next model its own. */
const MODEL_BOUND = /^<(?:model_switch|multi_agent_\w+|tools|apps_instructions|plugins_instructions)>/;

const UUID_LENGTH = 36;

type Row = Record<string, unknown>;

/**
 * Rewrites one rollout, row by row. With `isPlain`, developer messages become user messages, because many chat
 * templates take only one system message, and that is Codex's own prompt.
 */
class Copier {
  private readonly provider: string;
  private readonly isPlain: boolean;
  private basePrompt: string | null = null;

  constructor(provider: string, isPlain: boolean) {
    this.provider = provider;
    this.isPlain = isPlain;
  }

  private copyItem(item: unknown): object | null {
    if (!isObject(item) || item.role !== 'developer' || !Array.isArray(item.content)) return toPlainItem(item);
    const texts = item.content.flatMap((part) => fieldOf(part, 'text') ?? []);
    const kept = texts.filter((text) => text.trim() && text !== this.basePrompt && !MODEL_BOUND.test(text));
    if (kept.length === 0) return null;
    const role = this.isPlain ? 'user' : 'developer';
    return { type: 'message', role, content: kept.map((text) => ({ type: 'input_text', text })) };
  }

  /** Returns a row's payload as the copy should have it, or null to leave the row out. */
  copyPayload(type: unknown, payload: Row): object | null {
    switch (type) {
      case 'session_meta': {
        const { base_instructions, ...rest } = payload;
        this.basePrompt = fieldOf(base_instructions, 'text');
        return { ...rest, model_provider: this.provider };
      }
      case 'response_item':
        return this.copyItem(payload);
      case 'compacted': {
        const history = payload.replacement_history;
        if (!Array.isArray(history)) return payload;
        const items = history.flatMap((item) => this.copyItem(item) ?? []);
        return { ...payload, replacement_history: moveMessagesAfterOutputs(items, (item) => item) };
      }
      // These would say that the model has its tools already, and announce a change of model.
      case 'world_state':
      case 'turn_context':
        return null;
      default:
        return payload;
    }
  }
}

/** Whether a row counts tokens. The copy leaves those out, or the planner's requests would be billed twice. */
const isUsage = (type: unknown, payload: Row): boolean =>
  type === 'token_usage_record' || payload.type === 'token_count';

/** Writes the copy beside the original, without `instructions`, and returns its thread id. */
export function copyThread(log: string, provider: string, isPlain: boolean, instructions: string[]): string {
  const original = basename(log, '.jsonl').slice(-UUID_LENGTH);
  const thread = crypto.randomUUID();
  const copier = new Copier(provider, isPlain);
  const rows = [...linesOf(log)].flatMap((line): Row[] => {
    let text = line.toString().replaceAll(original, thread);
    for (const each of instructions) text = text.replaceAll(JSON.stringify(each).slice(1, -1), '');
    const row = parseJson(text);
    if (!isObject(row) || !isObject(row.payload) || isUsage(row.type, row.payload)) return [];
    const payload = copier.copyPayload(row.type, row.payload);
    return payload ? [{ ...row, payload }] : [];
  });
  const arranged = moveMessagesAfterOutputs(rows, ({ type, payload }) => (type === 'response_item' ? payload : null));
  const lines = arranged.map((row, ordinal) => `${JSON.stringify('ordinal' in row ? { ...row, ordinal } : row)}\n`);
  const file = join(dirname(log), basename(log).replace(original, thread));
  writeFileSync(file, lines.join(''), { mode: 0o600, flag: 'wx' });
  return thread;
}
