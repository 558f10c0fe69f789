// What the transcript knows of tool calls, for the times when no hook has told or nothing was stored.

import { fieldOf, isObject, parseJson } from '../../../shared/files.ts';
import type { ToolCall } from '../../../shared/machine/events.ts';
import type { Run } from '../../../shared/machine/run.ts';
import type { Span } from '../../../shared/model-request.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { isAgentTool, mayChangeFiles, requestedCall } from '../tool-calls.ts';
import { subagentTranscripts } from './usage.ts';
import { isPersonsPrompt } from './usage-tasks.ts';

const MOST_ROWS_BACK = 400;
const DEFAULT_TIMEOUT_MS = 120_000;
const LONGEST_EDIT_MS = 2000;
const STOPPED_BY_USER = /interrupted by user|doesn't want to proceed/;
/** A resumed session fills in such a result for the call that its host died in. */
const CUT_OFF = /^"(?!Exit code).*(?:interrupt|doesn't want to proceed|missing)/i;

type Fields = Record<string, unknown>;

function* rowsBack(file: string): Generator<{ row: Fields; at: number; blocks: Fields[] }> {
  let rows = 0;
  for (const line of recentLinesOf(file)) {
    if (++rows > MOST_ROWS_BACK) return;
    const row = parseJson(line.toString());
    if (!isObject(row) || !isObject(row.message)) continue;
    const { content } = row.message;
    const blocks = Array.isArray(content) ? content.filter(isObject) : [{ text: content }];
    yield { row, at: Date.parse(fieldOf(row, 'timestamp') ?? ''), blocks };
  }
}

const factsOf = ({ name, input }: Fields): ToolCall => requestedCall(String(name), input);

function timeoutOf(call: Fields): number {
  if (factsOf(call).wrote.length > 0) return LONGEST_EDIT_MS;
  const asked = isObject(call.input) ? call.input.timeout : undefined;
  return Number(asked) || Number(process.env.BASH_DEFAULT_TIMEOUT_MS) || DEFAULT_TIMEOUT_MS;
}

function unreportedIn(file: string, lookedAt: number, hearsEscape: boolean): Span[] {
  const results = new Map<unknown, { at: number; error: string; neverRan: boolean }>();
  const spans: Span[] = [];
  for (const { row, at, blocks } of rowsBack(file))
    for (const block of blocks) {
      const error = block.is_error ? JSON.stringify(block.content) : '';
      if (block.type === 'tool_result')
        results.set(block.tool_use_id, { at, error, neverRan: row.toolDenialBeforeRun === true });
      if (block.type !== 'tool_use' || isAgentTool(String(block.name)) || !mayChangeFiles(factsOf(block))) continue;
      const result = results.get(block.id);
      if (result && (result.neverRan || (hearsEscape && STOPPED_BY_USER.test(result.error)))) continue;
      const to = Math.min(result?.at ?? Infinity, at + timeoutOf(block));
      if ((!result || CUT_OFF.test(result.error) ? to : at) > lookedAt) spans.push({ from: at, to });
    }
  return spans;
}

/** A call that was over before the last look has been seen to. Only the module hears of one that Esc has ended. */
export function unreportedCalls({ logs, files: { last_at } }: Run, hearsEscape: boolean): Span[] {
  const transcripts = logs.flatMap((root) => [root, ...subagentTranscripts(root, last_at - DEFAULT_TIMEOUT_MS)]);
  return transcripts.flatMap((file) => unreportedIn(file, last_at, hearsEscape));
}

export function recallTurn(file: string | null): { prompt: string; read: string[] } {
  const rows = file === null ? [] : [...rowsBack(file)];
  const words = rows.find(({ row }) => isPersonsPrompt(row))?.blocks.map((block) => fieldOf(block, 'text') ?? '');
  const calls = rows.toReversed().flatMap(({ blocks }) => blocks.filter(({ type }) => type === 'tool_use'));
  return { prompt: words?.join('') ?? '', read: calls.flatMap((call) => factsOf(call).read) };
}
