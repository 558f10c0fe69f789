import { join, sep } from 'node:path';
import { editsByShell, isProjectFile } from '../../../shared/estimate/edits.ts';
import type { LogFormat, LoggedRequest, LogListener, LogReader } from '../../../shared/estimate/log-format.ts';
import { fieldOf, isObject } from '../../../shared/files.ts';
import { claudeHome } from '../features.ts';
import { type Answer, answerIn, claimsAnswer, outputOf } from './usage-rows.ts';

/** Most of a log's bytes are in rows that their start shows to be of no use here. */
const HEAD_BYTES = 400;
const BULKY_ROW = /^\{"type":"(?:api-request|file-history)|"attachment":\{|"type":"(tool_result)"/;
const HOSTS_OWN_ROW = /"(?:sessionId|leafUuid|messageId|parentUuid)":/;
const HOSTS_OWN_TEXT =
  /^\s*(?:<(?:local-command-|bash-|task-notification|teammate-message|system-reminder)|\[Request interrupted|Stop hook feedback)/;
const EDIT_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];
/** The rows of one answer lie close together, so only this many answers are kept open for more. */
const OPEN_ANSWERS = 32;

export function isPersonsPrompt(row: Record<string, unknown>): boolean {
  if (row.type !== 'user' || row.isMeta || row.isSidechain || row.isCompactSummary || !isObject(row.message))
    return false;
  const { content } = row.message;
  const blocks = Array.isArray(content) ? content : [{ text: content }];
  return (
    !blocks.some((block) => fieldOf(block, 'type') === 'tool_result') &&
    blocks.some((block) => !HOSTS_OWN_TEXT.test(fieldOf(block, 'text') ?? ''))
  );
}

class TranscriptReader implements LogReader {
  recognised = false;
  skippedRows = 0;
  project: string | null;
  private readonly listener: LogListener;
  private readonly open = new Map<string, LoggedRequest & Pick<Answer, 'before'>>();
  /** Calls of the editing tools that have no result yet. One that fails has changed nothing. */
  private readonly editCalls = new Map<string, LoggedRequest>();

  constructor(listener: LogListener, project: string | null) {
    this.listener = listener;
    this.project = project;
  }

  read(line: Buffer, parse: () => unknown): void {
    const head = line.toString('latin1', 0, HEAD_BYTES);
    const [bulky, isResult] = BULKY_ROW.exec(head) ?? [];
    this.recognised ||= HOSTS_OWN_ROW.test(head);
    if (isResult) this.settleEdits(line);
    if (bulky || !(line.includes('"type":"assistant"') || line.includes('"type":"user"'))) return;
    const row = parse();
    if (!isObject(row)) return;
    this.project ??= fieldOf(row, 'cwd');
    const answer = answerIn(row);
    if (answer) this.take(answer);
    else if (claimsAnswer(row)) this.skippedRows++;
    else if (isPersonsPrompt(row)) {
      this.end();
      this.listener.prompt();
    } else {
      this.settleEdits(line);
      return;
    }
    this.recognised = true;
  }

  private take({ id, request, before, content, bySubagent }: Answer): void {
    if (!request) return;
    const logged = this.open.get(id) ?? { id, request, before, edits: 0, bySubagent };
    if (outputOf({ request, before }) >= outputOf(logged)) Object.assign(logged, { request, before });
    for (const block of Array.isArray(content) && !bySubagent ? content : []) this.countEdits(block, logged);
    this.open.set(id, logged);
    this.closeAllBut(OPEN_ANSWERS);
  }

  private countEdits(block: unknown, logged: LoggedRequest): void {
    if (!isObject(block) || block.type !== 'tool_use') return;
    if (block.name === 'Bash') logged.edits += editsByShell(fieldOf(block.input, 'command') ?? '', this.project);
    if (!EDIT_TOOLS.includes(fieldOf(block, 'name') ?? '')) return;
    if (!isProjectFile(fieldOf(block.input, 'file_path') ?? fieldOf(block.input, 'notebook_path') ?? '', this.project))
      return;
    logged.edits++;
    this.editCalls.set(fieldOf(block, 'id') ?? '', logged);
  }

  private settleEdits(result: Buffer): void {
    for (const [call, logged] of this.editCalls) {
      const answered = result.includes(`"tool_use_id":"${call}"`);
      if (answered && result.includes('"is_error":true')) logged.edits--;
      if (answered || !this.open.has(logged.id)) this.editCalls.delete(call);
    }
  }

  private closeAllBut(kept: number): void {
    for (const [id, logged] of this.open) {
      if (this.open.size <= kept) return;
      this.open.delete(id);
      for (const [index, request] of logged.before.entries()) {
        const bySubagent = logged.bySubagent || request.advisor === true;
        this.listener.request({ id: `${id} ${index}`, request, edits: 0, bySubagent }, this.project);
      }
      this.listener.request(logged, this.project);
    }
  }

  end(): void {
    this.closeAllBut(0);
  }
}

export function claudeLogs(): LogFormat {
  const sessions = new Map<string, TranscriptReader>();
  return {
    folders: [join(claudeHome(), 'projects')],
    route: 'spawn',
    reader(file, listener) {
      // A subagent may work in another folder, but its cost belongs to its session's project.
      const [session, subagent] = file.split(`${sep}subagents${sep}`);
      const reader = new TranscriptReader(listener, (subagent && sessions.get(`${session}.jsonl`)?.project) || null);
      if (!subagent) sessions.set(file, reader);
      return reader;
    },
  };
}
