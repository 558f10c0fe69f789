import { join } from 'node:path';
import type { LogFormat, LogListener, LogReader } from '../../../shared/estimate/log-format.ts';
import { type LogFile, orNull } from '../../../shared/estimate/scan.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/files.ts';
import { logRowsOf } from '../../../shared/store/log-rows.ts';
import { codexHome } from '../features.ts';
import { requestsInFile } from './usage.ts';
import { CALL_ROWS, editsByCall } from './usage-edits.ts';
import { type Counted, headOf, UsageCounter } from './usage-rows.ts';

const ITEM_HEAD_BYTES = 320;
/** A fork copies its parent's rows as it starts, sooner than a model could answer. */
const REPLAY_MS = 1000;
const LOGS_SAMPLED = 100;
const NO_TIME = { from: 1, to: 0 };

/** The running totals in a thread's rollout, or null when that is gone. */
type TotalsOf = (thread: string) => Set<string> | null;

const inside = (value: unknown, ...path: string[]): unknown =>
  path.reduce((outer, key) => (isObject(outer) ? outer[key] : undefined), value);

class RolloutReader implements LogReader {
  recognised = false;
  skippedRows = 0;
  private readonly counter = new UsageCounter();
  private readonly listener: LogListener;
  private readonly totalsOf: TotalsOf;
  private thread: { id: string; startedAt: number; project: string | null; isSubagent: boolean } | null = null;
  private parent: { id: string; isFork: boolean } | null = null;
  /** Those of the calls since the last request was counted: a response's count follows its calls. */
  private edits = 0;

  constructor(listener: LogListener, totalsOf: TotalsOf) {
    this.listener = listener;
    this.totalsOf = totalsOf;
  }

  read(line: Buffer, parse: () => unknown): void {
    const head = headOf(line, parse);
    if (!head) return;
    const { kind, at } = head;
    this.recognised = true;
    const hasPrompt = kind === 'item_completed' && line.subarray(0, ITEM_HEAD_BYTES).includes('"type":"UserMessage"');
    if (kind === 'session_meta') this.meet(inside(parse(), 'payload'), at);
    else if (CALL_ROWS.has(kind)) this.edits += editsByCall(inside(parse(), 'payload'), this.thread?.project ?? null);
    else if (hasPrompt || kind === 'user_message') {
      this.edits = 0;
      this.listener.prompt();
    } else if (kind !== 'token_count' || !this.counter.hasRecords) this.take(this.counter.read(head, parse));
  }

  /** An older fork names its parent only by replaying the parent's first row after its own. */
  private meet(meta: unknown, startedAt: number): void {
    const id = fieldOf(meta, 'id') ?? '';
    if (this.thread) {
      if (id !== this.thread.id && !this.parent?.isFork) this.parent = { id, isFork: true };
      return;
    }
    const subagent = inside(meta, 'source', 'subagent');
    const forkedFrom = fieldOf(meta, 'forked_from_id');
    const parent = forkedFrom ?? fieldOf(inside(subagent, 'thread_spawn'), 'parent_thread_id');
    this.thread = { id, startedAt, project: fieldOf(meta, 'cwd'), isSubagent: subagent !== undefined };
    this.parent = parent ? { id: parent, isFork: forkedFrom !== null } : null;
  }

  private isReplayed({ id, request }: Counted): boolean {
    if (id !== null || !this.parent) return false;
    const totals = this.totalsOf(this.parent.id);
    return totals ? totals.has(this.counter.totalKey) : request.at - (this.thread?.startedAt ?? 0) < REPLAY_MS;
  }

  private take(counted: Counted | null): void {
    if (!counted) return;
    const { edits, thread } = this;
    this.edits = 0;
    if (this.isReplayed(counted)) return;
    const id = counted.id ?? `${thread?.id ?? counted.request.at} ${this.counter.totalKey}`;
    const logged = { id, request: counted.request, edits, bySubagent: thread?.isSubagent ?? false };
    this.listener.request(logged, thread?.project ?? null);
  }

  end(): void {
    this.skippedRows += this.counter.skippedRows;
  }
}

export function codexLogs(): LogFormat {
  let parent: { thread: string; totals: Set<string> | null } | undefined;
  return {
    folders: ['sessions', 'archived_sessions'].map((name) => join(codexHome(), name)),
    route: 'swap',
    reader: (_file, listener, files) =>
      new RolloutReader(listener, (thread) => {
        if (parent?.thread === thread) return parent.totals;
        const file = files.find((name) => name.endsWith(`${thread}.jsonl`));
        const totals = new Set<string>();
        if (file) requestsInFile(file, NO_TIME, totals);
        parent = { thread, totals: file ? totals : null };
        return parent.totals;
      }),
  };
}

/** Null for a subagent's log. */
function firstModelIn(file: string): string | null {
  for (const line of logRowsOf(file)) {
    const parse = (): unknown => parseJson(line.toString());
    const kind = headOf(line, parse)?.kind;
    if (kind === 'session_meta' && inside(parse(), 'payload', 'source', 'subagent') !== undefined) return null;
    if (kind === 'turn_context') return fieldOf(inside(parse(), 'payload'), 'model');
  }
  return null;
}

/** The model that most of the latest sessions began on. */
export function usualPlanner(files: LogFile[]): string | null {
  const latest = files.toSorted((a, b) => b.changedAt - a.changedAt).slice(0, LOGS_SAMPLED);
  const models = latest.flatMap(({ path }) => orNull(() => firstModelIn(path)) ?? []);
  const sessionsOn = (model: string): number => models.filter((each) => each === model).length;
  return [...new Set(models)].sort((a, b) => sessionsOn(b) - sessionsOn(a))[0] ?? null;
}
