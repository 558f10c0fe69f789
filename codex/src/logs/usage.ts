// Reads the model requests in Codex's rollouts, for receipts, reports and the estimate.

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { editsByPatch, editsByShell } from '../../../shared/cost/estimate/edits.ts';
import { type LogFormat, type ParsedLog, type Row, readLogRows } from '../../../shared/cost/estimate/log-format.ts';
import { type LogFile, nullOnFileError } from '../../../shared/cost/estimate/scan.ts';
import type { ModelRequest, Span } from '../../../shared/model-request.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { codexHome } from '../features.ts';
import { type Counted, headOfRow, UsageCounter } from './usage-rows.ts';

/**
 * Where the parent's rollout is gone, rows this soon after a fork's start count as copies. No model answers so fast.
 */
const COPYING_MS = 1000;
const LOGS_SAMPLED = 100;

/** What the first rows of a rollout say of its thread. */
interface Thread {
  id: string;
  startedAt: number;
  project: string | null;
  isSubagent: boolean;
  /** The thread that it was forked from. */
  forkedFrom: string | null;
  /** The thread that started it as a subagent. */
  startedBy: string | null;
}

const valueAt = (value: unknown, ...path: string[]): unknown =>
  path.reduce((outer, key) => (isObject(outer) ? outer[key] : undefined), value);

function threadIn(meta: unknown, startedAt: number): Thread {
  const subagent = valueAt(meta, 'source', 'subagent');
  return {
    id: fieldOf(meta, 'id') ?? '',
    startedAt,
    project: fieldOf(meta, 'cwd'),
    isSubagent: subagent !== undefined,
    forkedFrom: fieldOf(meta, 'forked_from_id'),
    startedBy: fieldOf(valueAt(subagent, 'thread_spawn'), 'parent_thread_id'),
  };
}

/** Returns every running total that a rollout has logged. */
function totalsIn(file: string): Set<string> {
  const [counter, totals] = [new UsageCounter(), new Set<string>()];
  for (const row of readLogRows(file)) {
    counter.count(row);
    totals.add(counter.totalKey);
  }
  return totals;
}

function parseRollout(rows: Iterable<Row>, _file: string, allFiles: string[]): ParsedLog {
  const log: ParsedLog = { project: null, requests: [], recognised: false, skippedRows: 0 };
  const counter = new UsageCounter();
  let thread: Thread | undefined;
  let parentsTotals: Set<string> | undefined;
  let task = 0;
  // The edits since the last token count. They belong to the next count, since Codex logs a response's calls first.
  let edits = 0;

  // Older versions log only running totals, and a fork's rollout begins with a copy of its parent's.
  const isCopy = ({ id, request }: Counted): boolean => {
    const parent = thread?.forkedFrom ?? thread?.startedBy;
    if (id !== null || !thread || !parent) return false;
    const file = allFiles.find((name) => name.endsWith(`${parent}.jsonl`));
    if (file) parentsTotals ??= totalsIn(file);
    return parentsTotals?.has(counter.totalKey) ?? request.at - thread.startedAt < COPYING_MS;
  };

  for (const row of rows) {
    const head = headOfRow(row);
    if (!head) continue;
    log.recognised = true;
    if (head.kind === 'session_meta') {
      const named = threadIn(row.payload, head.at);
      thread ??= named;
      // An older fork names its parent only by copying the parent's first row after its own.
      if (named.id !== thread.id) thread.forkedFrom ??= named.id;
      log.project = thread.project;
    }
    if (CALL_ROWS.has(head.kind)) edits += editsByCall(row.payload, log.project);
    const item = head.kind === 'item_completed' ? valueAt(row.payload, 'item', 'type') : undefined;
    if (head.kind === 'user_message' || item === 'UserMessage') [task, edits] = [task + 1, 0];
    const counted = counter.count(row);
    if (!counted) continue;
    const id = counted.id ?? `${thread?.id ?? head.at} ${counter.totalKey}`;
    if (!isCopy(counted))
      log.requests.push({
        id,
        request: counted.request,
        task,
        edits,
        thread: thread?.isSubagent ? 'subagent' : 'main',
      });
    edits = 0;
  }
  return { ...log, skippedRows: counter.skippedRows };
}

export const codexLogs = (): LogFormat => ({
  folders: ['sessions', 'archived_sessions'].map((name) => join(codexHome(), name)),
  parse: parseRollout,
});

/** Returns the requests that these rollouts made in a span of time, even if Codex has since archived a rollout. */
export function requestsIn(logs: string[], { from, to }: Span): ModelRequest[] {
  const files = logs.map((file) => (existsSync(file) ? file : join(codexHome(), 'archived_sessions', basename(file))));
  return files
    .flatMap((file) => parseRollout(readLogRows(file), file, files).requests)
    .map(({ request }) => request)
    .filter(({ at }) => at >= from && at <= to);
}

/** Returns the model that a rollout began on, or null for a subagent's rollout. */
function firstModelIn(file: string): string | null {
  for (const { type, payload } of readLogRows(file)) {
    if (type === 'session_meta' && threadIn(payload, 0).isSubagent) return null;
    if (type === 'turn_context') return fieldOf(payload, 'model');
  }
  return null;
}

/** Returns the model that most of the latest sessions began on. */
export function usualPlanner(files: LogFile[]): string | null {
  const latest = files.toSorted((a, b) => b.changedAt - a.changedAt).slice(0, LOGS_SAMPLED);
  const models = latest.flatMap(({ path }) => nullOnFileError(() => firstModelIn(path)) ?? []);
  const sessionsOn = (model: string): number => models.filter((each) => each === model).length;
  return [...new Set(models)].sort((a, b) => sessionsOn(b) - sessionsOn(a))[0] ?? null;
}

const CALL_ROWS: Set<string> = new Set(['function_call', 'custom_tool_call', 'local_shell_call']);

const COMMAND_IN_SCRIPT = /\b(?:cmd|command)["']?\s{0,9}[:=]\s{0,9}(["'`])((?:\\.|(?!\1)[^\\])*)/gs;

function editsByArguments(input: unknown, project: string | null): number {
  if (!isObject(input)) return 0;
  const command = input.cmd ?? input.command;
  if (typeof command === 'string') return editsByShell(command, project);
  if (!Array.isArray(command)) return editsByPatch(fieldOf(input, 'input') ?? '', project);
  const words = command.filter((word) => typeof word === 'string');
  return editsByShell(/^-\w*c$/.test(words[1] ?? '') ? (words[2] ?? '') : words.join(' '), project);
}

/** Counts the edits in a script. Newer models call their tools from JavaScript, where a command is a string literal. */
function editsByScript(script: string, project: string | null): number {
  const commands = Array.from(script.matchAll(COMMAND_IN_SCRIPT), ([, , literal = '']) =>
    literal.replace(/\\(.)/gs, (_, letter) => (letter === 'n' ? '\n' : letter)),
  );
  const byShell = commands.reduce((edits, command) => edits + editsByShell(command, project), 0);
  return Math.max(editsByPatch(script, project), byShell);
}

/** Returns how many changes to the project's files one tool call asks for. */
export function editsByCall(call: unknown, project: string | null): number {
  if (!isObject(call)) return 0;
  if (typeof call.input !== 'string')
    return editsByArguments(call.action ?? parseJson(fieldOf(call, 'arguments')), project);
  return call.name === 'apply_patch' ? editsByPatch(call.input, project) : editsByScript(call.input, project);
}
