import { appendFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fieldOf, isObject, parseJson } from '../../../shared/files.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { outputsFirst, plainItem } from './plain-items.ts';

export const threadOf = (log: string): string => basename(log, '.jsonl').slice(-36);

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
        const items = history.flatMap((item) => this.item(item) ?? []);
        return { ...payload, replacement_history: outputsFirst(items, (item) => item) };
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

/** Usage is left out, since it would count requests twice. */
function* rowsOf(log: string, thread: string, hidden: string | null = null): Generator<Row & { payload: Row }> {
  for (const line of linesOf(log)) {
    const text = line.toString().replaceAll(threadOf(log), thread);
    const row = parseJson(hidden ? text.replaceAll(JSON.stringify(hidden).slice(1, -1), '') : text);
    if (!isObject(row) || !isObject(row.payload)) continue;
    if (row.type !== 'token_usage_record' && row.payload.type !== 'token_count') yield { ...row, payload: row.payload };
  }
}

function* converted(rows: Iterable<Row & { payload: Row }>, copier: Copier): Generator<Row> {
  for (const row of rows) {
    const payload = copier.payload(row.type, row.payload);
    if (payload) yield { ...row, payload };
  }
}

function writeThread(beside: string, thread: string, rows: Iterable<Row>): string {
  const copy = join(dirname(beside), basename(beside).replace(threadOf(beside), thread));
  writeFileSync(copy, '', { mode: 0o600, flag: 'wx' });
  let ordinal = 0;
  for (const row of rows)
    appendFileSync(copy, `${JSON.stringify('ordinal' in row ? { ...row, ordinal: ordinal++ } : row)}\n`);
  return copy;
}

/** Codex refuses to resume a thread on another provider, and forks it unchanged. Returns the log of a copy that suits. */
export function copyForProvider(log: string, provider: string, isPlain = false, hidden: string | null = null): string {
  const thread = crypto.randomUUID();
  const rows = [...converted(rowsOf(log, thread, hidden), new Copier(provider, isPlain))];
  return writeThread(
    log,
    thread,
    outputsFirst(rows, ({ type, payload }) => (type === 'response_item' ? payload : null)),
  );
}

/** The thread as it `left` this provider, so that the planner's cache stays warm, and then what `log` has gained. */
export function copyBack(left: string, log: string, provider: string): string {
  const thread = crypto.randomUUID();
  const before = [...rowsOf(left, thread)];
  const leftAt = String(before.at(-1)?.timestamp);
  const since = [...rowsOf(log, thread)].filter(({ timestamp }) => String(timestamp) > leftAt);
  // A compaction has replaced the history, tool lists and all.
  if (since.some(({ type }) => type === 'compacted')) return copyForProvider(log, provider);
  return writeThread(log, thread, [...before, ...converted(since, new Copier(provider, false))]);
}
