// Reads from a transcript what the user has typed, which files were read, and which rule files were loaded.

import type { Run } from '../../../shared/machine/state/run.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { filesNamedIn } from '../tool-calls.ts';
import { isPersonsPrompt, subagentTranscripts } from './usage.ts';

type Row = Record<string, unknown>;

/** Returns the rows that the conversation holds now. Those that a rewind took back stay in the file, on a dead branch. */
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

const blocksIn = (content: unknown): Row[] => (Array.isArray(content) ? content.filter(isObject) : [{ text: content }]);
const blocksOf = ({ message }: Row): Row[] => (isObject(message) ? blocksIn(message.content) : []);
const textIn = (blocks: Row[]): string => blocks.flatMap((block) => fieldOf(block, 'text') ?? []).join('\n');

/** Words that were typed over a running turn are logged as an attachment. */
function wordsIn(row: Row): string {
  const { attachment } = row;
  const isTypedAhead =
    isObject(attachment) && attachment.type === 'queued_command' && attachment.commandMode === 'prompt';
  if (isTypedAhead) return textIn(blocksIn(attachment.prompt));
  return isPersonsPrompt(row) ? textIn(blocksOf(row)) : '';
}

const promptsIn = (rows: Row[]): string[] => rows.map(wordsIn).filter((words) => words.trim() !== '');

export function userPrompts(file: string | null): string[] {
  return promptsIn(file ? currentRows(file) : []).filter((words) => !/^\s*<command-/.test(words));
}

export function recallTurn(file: string | null): { prompt: string; read: string[] } {
  const rows = file ? currentRows(file) : [];
  const reads = rows.flatMap(blocksOf).filter(({ type, name }) => type === 'tool_use' && name === 'Read');
  return { prompt: promptsIn(rows).at(-1) ?? '', read: reads.flatMap(({ input }) => filesNamedIn(input)) };
}

/** The host loads a folder's CLAUDE.md, or a rule for certain paths, when a model first reads a file there. */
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
