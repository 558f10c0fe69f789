// Turns Claude Code's tool calls into the machine's events. The module loads this file too, so it uses no Node API.

import { isReadOnly } from '../../shared/checks/read-only.ts';
import type { Report, ShellCall } from '../../shared/machine/events.ts';
import { fingerprintCall } from '../../shared/machine/facts/repeats.ts';
import { answersAs, CLAUDE_FAMILIES } from '../../shared/models.ts';
import { clip } from '../../shared/text/display.ts';
import { readTokenLine } from '../../shared/text/token.ts';
import { EXECUTOR_AGENT } from './names.ts';

type Fields = Record<string, unknown>;

interface FinishedCall {
  id: string;
  name: string;
  input: unknown;
  /** The tool's own record of a call that did not fail. */
  result: unknown;
  /** What the model was told of a call that failed. */
  error: string | null;
  /** The folder that the shell was in before the call. */
  cwd: string;
}

export const EDIT_TOOLS = /^(?:Edit|MultiEdit|Write|NotebookEdit)$/;
/** The tools that change no file. `Agent` is among them, because a subagent's own calls are reported one by one. */
const READ_ONLY_TOOLS =
  /^(?:Read|Glob|Grep|LS|LSP|WebFetch|WebSearch|ToolSearch|Skill|AskUserQuestion|TodoWrite|Agent|Task(?:Create|Get|List|Update)?|E(?:nter|xit)PlanMode|SubagentHandback|mcp__prewalk__\w+)$/;

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {});
const textOf = (value: unknown): string | null => (typeof value === 'string' && value ? value : null);

/** Whether this is the tool that starts a subagent. Older versions call it `Task`. */
export const isAgentTool = (name: string | undefined): boolean => name === 'Agent' || name === 'Task';

const commandOf = (name: string, input: unknown): string | null =>
  name === 'Bash' || name === 'PowerShell' ? (textOf(fieldsOf(input).command) ?? '') : null;

export function filesNamedIn(input: unknown): string[] {
  const file = textOf(fieldsOf(input).file_path) ?? textOf(fieldsOf(input).notebook_path);
  return file ? [file] : [];
}

export function mayChangeFiles(name: string, input: unknown): boolean {
  const command = commandOf(name, input);
  return command === null ? !READ_ONLY_TOOLS.test(name) : !isReadOnly(command);
}

/**
 * Works out how a command ended. The shell tool gives no exit code, and it also reports success for a command that is
 * still running, and for one such as `grep` whose failure it explains in `returnCodeInterpretation`.
 */
function statusOf({ name, result, error }: FinishedCall, command: string): ShellCall['status'] {
  if (error !== null) return /^(?:Error: )?Exit code \d/.test(error) ? 'failed' : 'refused';
  const { backgroundTaskId, interrupted, returnCodeInterpretation, stdout } = fieldsOf(result);
  if (returnCodeInterpretation) return 'failed';
  if (backgroundTaskId || interrupted) return 'running';
  return name === 'PowerShell' && hidesFailure(command, textOf(stdout) ?? '') ? 'failed' : 'passed';
}

/**
 * Describes a finished command. When the output is long, the host gives only its start and names a file with the rest
 * if the command passed, and gives only two excerpts if it failed.
 */
function shellCallOf(call: FinishedCall, command: string): ShellCall {
  const shell = { command, folder: call.cwd, status: statusOf(call, command) };
  if (shell.status === 'running' || shell.status === 'refused') return { ...shell, output: '' };
  const { stdout, stderr, returnCodeInterpretation, persistedOutputPath } = fieldsOf(call.result);
  const printed = [stdout, stderr].filter(textOf).join('\n');
  const output = call.error ?? (printed || (textOf(returnCodeInterpretation) ?? ''));
  return { ...shell, output, outputFile: textOf(persistedOutputPath) ?? undefined };
}

/** Returns the file that a command in the background prints to. */
export const jobFileIn = (result: unknown): string | null => textOf(fieldsOf(result).backgroundOutputPath);

export function requestedReport(name: string, input: unknown, call: string, agent: string | null): Report {
  return {
    type: 'tool_requested',
    agent,
    call,
    command: commandOf(name, input),
    searchesWeb: name === 'WebSearch',
    mayWrite: mayChangeFiles(name, input),
    wrote: EDIT_TOOLS.test(name) ? filesNamedIn(input) : [],
  };
}

function planReports({ name, error }: FinishedCall, agent: string | null): Report[] {
  if (error !== null || !['ExitPlanMode', 'TodoWrite', 'TaskCreate'].includes(name)) return [];
  return [{ type: 'plan_written_elsewhere', agent, source: name === 'ExitPlanMode' ? 'plan_mode' : 'todo_list' }];
}

/** Returns the event for a call that has returned, and a second one if the call wrote a plan of the host's own kind. */
export function finishedReports(
  call: FinishedCall,
  agent: string | null,
): [Report & { type: 'tool_finished' }, ...Report[]] {
  const { id, name, input, error } = call;
  const result = fieldsOf(call.result);
  const command = commandOf(name, input);
  const shell = command === null ? null : shellCallOf(call, command);
  const files = error === null ? filesNamedIn(input) : [];
  return [
    {
      type: 'tool_finished',
      agent,
      call: id,
      fingerprint: fingerprintCall(name, input, shell?.output ?? error ?? JSON.stringify(call.result ?? null)),
      shell,
      read: name === 'Read' ? files : [],
      wrote: EDIT_TOOLS.test(name) ? files : [],
      mayWrite: EDIT_TOOLS.test(name) ? error === null : !READ_ONLY_TOOLS.test(name),
      job: textOf(result.backgroundTaskId) ?? (result.status === 'async_launched' ? textOf(result.agentId) : null),
    },
    ...planReports(call, agent),
  ];
}

/** Returns the input of an `Agent` call that starts the executor. That tool takes a model only by its alias. */
export function agentCallFor(model: string, isFork: boolean, prompt: string): Fields {
  const alias = CLAUDE_FAMILIES.find((name) => answersAs(name, model));
  return {
    description: 'Finish the plan',
    subagent_type: isFork ? 'fork' : EXECUTOR_AGENT,
    prompt,
    ...(alias && { model: alias }),
  };
}

export const handoffTokenIn = (input: unknown): string | null => readTokenLine(textOf(fieldsOf(input).prompt) ?? '');

/** Whether a model's call is meant to start the executor: it carries a handoff token, or names the executor's type. */
export const claimsHandoff = (name: string | undefined, input: unknown): boolean =>
  isAgentTool(name) && (handoffTokenIn(input) !== null || fieldsOf(input).subagent_type === EXECUTOR_AGENT);

/** Returns a field of the host's notice that a background job has ended. */
export const tagIn = (notification: string, name: string): string =>
  new RegExp(`<${name}>([^<]*)`).exec(notification)?.[1] ?? '';

/** Describes a call in one line, as the host's own rows do, with paths from the project's folder. */
export function describeCall(name: string, input: unknown, project: string): string {
  const { command, file_path, notebook_path, pattern, url, query, description } = fieldsOf(input);
  const subject = [command, file_path, notebook_path, pattern, url, query, description].map(textOf).find(Boolean);
  return subject ? `${name}(${clip(subject.replaceAll(`${project}/`, ''), 160)})` : name;
}

const NOT_FOUND = /^\S+ ?: .* is not recognized as (?:a|the) name of a cmdlet/m;
/** How PowerShell 5.1 ends every error, in any language. */
const ERROR_RECORD = /^ *\+ FullyQualifiedErrorId :/m;
const CMDLET_COMPLAINS = /^([A-Z][a-z]+-[A-Z]\w+): /gm;

/**
 * Whether a line of several commands printed an error of PowerShell's own. The PowerShell tool gives the exit code of the
 * last program that ran, so it reports `build && missing-command` as a success.
 */
export function hidesFailure(command: string, output: string): boolean {
  if (!/[;&|\n]/.test(command)) return false;
  if (NOT_FOUND.test(output) || ERROR_RECORD.test(output)) return true;
  const typed = command.toLowerCase();
  return [...output.matchAll(CMDLET_COMPLAINS)].some(([, name = '']) => typed.includes(name.toLowerCase()));
}
