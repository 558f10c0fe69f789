// What a tool call tells the machine. Shared by the command hooks, the module and headless runs, so it uses no Node API.

import { isReadOnly } from '../../shared/checks/read-only.ts';
import { MAX_OUTPUT_CHARS } from '../../shared/limits.ts';
import type { Report, ShellCall, Timed, ToolCall } from '../../shared/machine/events.ts';
import type { Todo } from '../../shared/plan/todos.ts';
import { todosIn } from '../../shared/plan/todos.ts';
import { clip } from '../../shared/text/display.ts';
import { hidesFailure } from './powershell-errors.ts';

type Fields = Record<string, unknown>;

export interface FinishedCall {
  name: string;
  input: unknown;
  /** The tool's own record of a call that did not fail. */
  result: unknown;
  /** What the model was told of a call that failed. */
  error: string | null;
  /** Where the shell was before the call. */
  cwd: string;
  /** When it began to run, where the host tells. */
  startedAt?: Timed['startedAt'];
}

/** From a call's end to the start of its hook, with room to spare. */
const HOOK_DELAY_MS = 500;
const EDITORS = /^(?:Edit|MultiEdit|Write|NotebookEdit)$/;
const CHANGE_NO_FILE =
  /^(?:Read|Glob|Grep|LS|LSP|WebFetch|WebSearch|ToolSearch|Skill|AskUserQuestion|TodoWrite|Task(?:Create|Get|List|Update)|E(?:nter|xit)PlanMode|SubagentHandback|mcp__prewalk__plan)$/;

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {});
const textOf = (value: unknown): string | null => (typeof value === 'string' && value ? value : null);

export const isAgentTool = (name: string | undefined): boolean => name === 'Agent' || name === 'Task';
const isShellTool = (name: string): boolean => name === 'Bash' || name === 'PowerShell';

/** The shell reports no exit code, and its "success" also covers a command that is still running or that `grep` failed. */
function statusOf({ name, input, result, error }: FinishedCall): ShellCall['status'] {
  if (error !== null) return /^(?:Error: )?Exit code \d/.test(error) ? 'failed' : 'refused';
  const { backgroundTaskId, interrupted, returnCodeInterpretation, stdout } = fieldsOf(result);
  if (returnCodeInterpretation) return 'failed';
  if (backgroundTaskId || interrupted) return 'running';
  const command = textOf(fieldsOf(input).command) ?? '';
  return name === 'PowerShell' && hidesFailure(command, textOf(stdout) ?? '') ? 'failed' : 'passed';
}

/** Of a long pass the host hands over the start, and names a file. Of a long failure it hands over two pieces. */
function shellCallOf(call: FinishedCall): ShellCall {
  const command = textOf(fieldsOf(call.input).command) ?? '';
  const shell = { command, folder: call.cwd, status: statusOf(call) };
  if (shell.status === 'running' || shell.status === 'refused') return { ...shell, output: '' };
  const { stdout, stderr, returnCodeInterpretation, persistedOutputPath } = fieldsOf(call.result);
  const printed = [stdout, stderr].filter(textOf).join('\n');
  const output = call.error ?? (printed || (textOf(returnCodeInterpretation) ?? ''));
  const outputFile = textOf(persistedOutputPath) ?? undefined;
  // Reports of reads wait in the module's queue.
  return { ...shell, output: isReadOnly(command) ? output.slice(-MAX_OUTPUT_CHARS) : output, outputFile };
}

/** The file that a command in the background prints to. */
export const jobFileIn = (result: unknown): string | null => textOf(fieldsOf(result).backgroundOutputPath);

export function toolCallOf(call: FinishedCall): ToolCall {
  const { name, error } = call;
  const [input, result] = [fieldsOf(call.input), fieldsOf(call.result)];
  const file = textOf(input.file_path) ?? textOf(input.notebook_path);
  const files = file && error === null ? [file] : [];
  return {
    startedAt: call.startedAt,
    shell: isShellTool(name) ? shellCallOf(call) : null,
    read: name === 'Read' ? files : [],
    wrote: EDITORS.test(name) ? files : [],
    mayWrite: EDITORS.test(name) ? error === null : !CHANGE_NO_FILE.test(name),
    job: textOf(result.backgroundTaskId) ?? (result.status === 'async_launched' ? textOf(result.agentId) : null),
  };
}

export const mayChangeFiles = ({ shell, mayWrite }: ToolCall): boolean =>
  shell ? !isReadOnly(shell.command) : mayWrite;

/** What a call's input alone tells, before it has a result. */
export const requestedCall = (name: string, input: unknown): ToolCall =>
  toolCallOf({ name, input, result: null, error: null, cwd: '' });

/** A hook is told how long the call ran, without its permission prompt, but not when it ended. */
export const startOf = (durationMs: number | undefined, hookBegan: number): number | undefined =>
  durationMs === undefined ? undefined : hookBegan - durationMs - HOOK_DELAY_MS;

/** The plan that the user has just accepted in plan mode. */
function acceptedPlanIn({ name, input, result, error }: FinishedCall): string | null {
  return name === 'ExitPlanMode' && error === null
    ? (textOf(fieldsOf(result).plan) ?? textOf(fieldsOf(input).plan))
    : null;
}

function todosOf({ name, input, result }: FinishedCall): Todo[] {
  const { todos, taskId = fieldsOf(fieldsOf(result).task).id, subject, description, status } = fieldsOf(input);
  if (name === 'TodoWrite') return todosIn(todos, 'content');
  if (!/^Task(?:Create|Update)$/.test(name) || !Number(taskId)) return [];
  const text = textOf(subject) && [subject, description].filter(textOf).join(': ');
  return [{ number: Number(taskId), text, status: textOf(status) }];
}

/** What a call has told of a plan, other than one of the plan tool. */
export function planReports(call: FinishedCall, agent: string | null): Report[] {
  const { name, error, cwd } = call;
  const text = acceptedPlanIn(call);
  if (text) return [{ type: 'said', agent, text, cwd, accepted: true }];
  const todos = error === null ? todosOf(call) : [];
  return todos.length > 0 ? [{ type: 'todos_changed', agent, todos, isWhole: name === 'TodoWrite', cwd }] : [];
}

/** A field of the notification that a background job has ended. */
export const tagIn = (notification: string, name: string): string =>
  new RegExp(`<${name}>([^<]*)`).exec(notification)?.[1] ?? '';

/** A call as a line of progress, with paths from the project. */
export function describeCall(name: string, input: unknown, project: string): string {
  const { command, file_path, notebook_path, pattern, url, query } = fieldsOf(input);
  const subject = [command, file_path, notebook_path, pattern, url, query].map(textOf).find(Boolean) ?? '';
  return clip(`${name} ${subject.replaceAll(`${project}/`, '')}`, 160);
}
