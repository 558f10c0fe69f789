// Reads from a transcript what the user has typed, which files were read, and which rule files were loaded.

import type { Run } from '../../../shared/machine/state/run.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { filesNamedIn } from '../tool-calls.ts';
import { blocksIn, isPersonsPrompt, messageBlocks, subagentTranscripts } from './usage.ts';

type Row = Record<string, unknown>;

/**
 * Returns the rows that the conversation holds now, by following each row's parent back from the last. Rows that a
 * rewind took back stay in the file, but are not on that chain.
 */
function currentRows(file: string): Row[] {
  const rows = [...linesOf(file)].map((line) => parseJson(line.toString())).filter(isObject);
  const byId = new Map(rows.flatMap((row) => (row.uuid ? [[row.uuid, row] as const] : [])));
  const current: Row[] = [];
  for (let row = rows.findLast(({ uuid }) => uuid); row && byId.delete(row.uuid as string); ) {
    current.push(row);
    // The row that opens a compacted conversation names the last row before it in a field of its own.
    row = byId.get((row.parentUuid ?? row.logicalParentUuid) as string);
  }
  return current.reverse();
}

const textIn = (blocks: Row[]): string => blocks.flatMap((block) => fieldOf(block, 'text') ?? []).join('\n');

/** Returns what the user typed in this row, if anything. Words typed during a turn are logged as an attachment. */
function wordsIn(row: Row): string {
  const { attachment } = row;
  const isTypedAhead =
    isObject(attachment) && attachment.type === 'queued_command' && attachment.commandMode === 'prompt';
  if (isTypedAhead) return textIn(blocksIn(attachment.prompt));
  return isPersonsPrompt(row) ? textIn(messageBlocks(row)) : '';
}

const promptsIn = (rows: Row[]): string[] => rows.map(wordsIn).filter((words) => words.trim() !== '');

export function userPrompts(file: string | null): string[] {
  return promptsIn(file ? currentRows(file) : []).filter((words) => !/^\s*<command-/.test(words));
}

export function recallTurn(file: string | null): { prompt: string; read: string[] } {
  const rows = file ? currentRows(file) : [];
  const reads = rows.flatMap(messageBlocks).filter(({ type, name }) => type === 'tool_use' && name === 'Read');
  return { prompt: promptsIn(rows).at(-1) ?? '', read: reads.flatMap(({ input }) => filesNamedIn(input)) };
}

/**
 * Returns the rule files that a transcript shows being loaded. The host loads a folder's CLAUDE.md, or a rule for
 * certain paths, when a model first reads a file there.
 */
function ruleFilesIn(file: string): string[] {
  return [...linesOf(file)]
    .filter((line) => line.includes('"nested_memory"'))
    .map((line) => parseJson(line.toString()))
    .flatMap((row) =>
      isObject(row) && fieldOf(row.attachment, 'type') === 'nested_memory'
        ? (fieldOf(row.attachment, 'path') ?? [])
        : [],
    );
}

export function executorRuleFiles({ logs, created_at }: Run): string[] {
  const planners = logs.flatMap(ruleFilesIn);
  const executors = logs.flatMap((root) => subagentTranscripts(root, created_at)).flatMap(ruleFilesIn);
  return [...new Set(executors)].filter((file) => !planners.includes(file));
}
