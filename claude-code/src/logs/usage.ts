// Reads the model requests in Claude Code's transcripts, for receipts, reports and the estimate.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { editsByShell, isProjectFile } from '../../../shared/cost/estimate/edits.ts';
import {
  type LogFormat,
  type LoggedRequest,
  type ParsedLog,
  type Row,
  readLogRows,
} from '../../../shared/cost/estimate/log-format.ts';
import type { ModelRequest, Span } from '../../../shared/model-request.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { claudeHome } from '../features.ts';
import { EDIT_TOOLS, isAgentTool } from '../tool-calls.ts';
import { type Answer, answerIn, claimsAnswer, outputOf } from './usage-rows.ts';

/** A row with any of these fields shows that the file is one of Claude Code's transcripts. */
const HOSTS_OWN_FIELDS = ['sessionId', 'leafUuid', 'messageId', 'parentUuid'];
/** Matches the text of a `user` row that the host wrote itself. */
const HOSTS_OWN_TEXT =
  /^\s*(?:<(?:local-command-|bash-|task-notification|teammate-message|system-reminder)|\[Request interrupted|Stop hook feedback)/;

export const blocksIn = (content: unknown): Row[] =>
  Array.isArray(content) ? content.filter(isObject) : [{ text: content }];

export const messageBlocks = ({ message }: Row): Row[] => (isObject(message) ? blocksIn(message.content) : []);

/** Says whether a person typed this row. Tool results and the host's own notices are `user` rows too. */
export function isPersonsPrompt(row: Row): boolean {
  if (row.type !== 'user' || row.isMeta || row.isSidechain || row.isCompactSummary) return false;
  const blocks = messageBlocks(row);
  return (
    !blocks.some(({ type }) => type === 'tool_result') &&
    blocks.some((block) => !HOSTS_OWN_TEXT.test(fieldOf(block, 'text') ?? ''))
  );
}

/** What a session's transcript tells about its subagents' transcripts. */
interface SessionFacts {
  /** A subagent may work in another folder, but its cost belongs to its session's project. */
  project: string | null;
  /** The ids of the calls that started an Explore subagent with no model named, and of those subagents. */
  explorers: Set<string>;
}

type LoggedAnswer = LoggedRequest & Pick<Answer, 'before'>;

/** Reads one transcript from start to end. An answer has a row for each of its blocks, and is counted once. */
class TranscriptReader {
  private readonly session: SessionFacts;
  private readonly answers = new Map<string, LoggedAnswer>();
  /** The answer that made each call of an editing tool. A call that fails has changed nothing. */
  private readonly editCalls = new Map<string, LoggedAnswer>();
  /** How many prompts a person has typed so far. The requests that follow a prompt belong to its task. */
  private task = 0;
  private askedAt = Number.NaN;

  constructor(session: SessionFacts) {
    this.session = session;
  }

  parse(rows: Iterable<Row>): ParsedLog {
    let recognised = false;
    let skippedRows = 0;
    for (const row of rows) {
      this.session.project ??= fieldOf(row, 'cwd');
      const isAnswer = claimsAnswer(row);
      const answer = isAnswer ? answerIn(row) : undefined;
      recognised ||= answer !== undefined || HOSTS_OWN_FIELDS.some((field) => field in row);
      if (answer) this.readAnswer(answer, row);
      else if (isAnswer) skippedRows++;
      else if (row.type === 'user') this.readUserRow(row);
    }
    const requests = [...this.answers.values()].flatMap(({ before, ...answer }) => [
      ...before.map((request, index): LoggedRequest => {
        const thread = request.advisor ? 'subagent' : answer.thread;
        return { id: `${answer.id} ${index}`, request, task: answer.task, edits: 0, thread };
      }),
      answer,
    ]);
    return { project: this.session.project, requests, recognised, skippedRows };
  }

  private readAnswer({ id, request, before, content, bySubagent }: Answer, row: Row): void {
    if (!request) return;
    const explores = this.session.explorers.has(fieldOf(row, 'parentToolUseID') ?? fieldOf(row, 'agentId') ?? '');
    const thread = !bySubagent ? 'main' : explores ? 'explore' : 'subagent';
    const earlier = this.answers.get(id);
    const askedAt = earlier ? earlier.request.at - earlier.request.ms : this.askedAt;
    const counts = { request: { ...request, ms: Math.max(0, request.at - askedAt) || 0 }, before };
    const answer = earlier ?? { id, ...counts, task: this.task, edits: 0, thread };
    if (outputOf(counts) >= outputOf(answer)) Object.assign(answer, counts);
    this.answers.set(id, answer);
    if (bySubagent) return;
    for (const block of blocksIn(content)) if (block.type === 'tool_use') this.readCall(block, answer);
  }

  private readCall(call: Row, answer: LoggedAnswer): void {
    const [id, name] = [fieldOf(call, 'id') ?? '', fieldOf(call, 'name') ?? ''];
    const input = (key: string): string | null => fieldOf(call.input, key);
    const { project, explorers } = this.session;
    if (isAgentTool(name) && input('subagent_type') === 'Explore' && !input('model')) explorers.add(id);
    if (name === 'Bash') answer.edits += editsByShell(input('command') ?? '', project);
    if (EDIT_TOOLS.test(name) && isProjectFile(input('file_path') ?? input('notebook_path') ?? '', project)) {
      answer.edits++;
      this.editCalls.set(id, answer);
    }
  }

  private readUserRow(row: Row): void {
    this.askedAt = Date.parse(fieldOf(row, 'timestamp') ?? '');
    if (isPersonsPrompt(row)) this.task++;
    for (const block of messageBlocks(row)) {
      const call = fieldOf(block, 'tool_use_id') ?? '';
      const [editor, agent] = [this.editCalls.get(call), fieldOf(row.toolUseResult, 'agentId')];
      if (editor && block.is_error === true) editor.edits--;
      this.editCalls.delete(call);
      if (agent && this.session.explorers.has(call)) this.session.explorers.add(agent);
    }
  }
}

export function claudeLogs(): LogFormat {
  const sessions = new Map<string, SessionFacts>();
  return {
    folders: [join(claudeHome(), 'projects')],
    parse(rows, file) {
      const [name = ''] = file.replace(/\.jsonl$/, '').split(`${sep}subagents${sep}`);
      const session = sessions.get(name) ?? { project: null, explorers: new Set() };
      sessions.set(name, session);
      return new TranscriptReader(session).parse(rows);
    },
  };
}

export const subagentFolder = (transcript: string): string => join(transcript.replace(/\.jsonl$/, ''), 'subagents');

/** The transcripts of a session's subagents that have changed since that time. */
export function subagentTranscripts(root: string, since: number): string[] {
  const folder = subagentFolder(root);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith('.jsonl') && statSync(file).mtimeMs >= since);
}

/**
 * Returns the requests of these sessions and their subagents. A fork's transcript repeats some of its parent's
 * requests, and the copy with the most output counts.
 */
export function requestsIn(roots: string[], { from, to }: Span): ModelRequest[] {
  const format = claudeLogs();
  const files = [...roots, ...roots.flatMap((root) => subagentTranscripts(root, from))];
  const fullest = new Map<string, ModelRequest>();
  for (const { id, request } of files.flatMap((file) => format.parse(readLogRows(file), file, files).requests))
    if (request.output > (fullest.get(id)?.output ?? -1)) fullest.set(id, request);
  return [...fullest.values()].filter(({ at }) => at >= from && at <= to);
}

/**
 * Returns the latest answer of a transcript's own model. Early versions log subagents' answers there too, which are
 * skipped.
 */
export function lastAnswer(file: string): (ModelRequest & { id: string }) | null {
  for (const line of recentLinesOf(file)) {
    const row = parseJson(line.toString());
    const answer = fieldOf(row, 'type') === 'assistant' ? answerIn(row) : undefined;
    if (answer?.request) return { ...answer.request, id: answer.id };
  }
  return null;
}
