// Counts the file edits in a logged tool call, for the estimate. Codex's versions have logged calls in several forms.
import { editsByPatch, editsByShell } from '../../../shared/cost/estimate/edits.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';

export const CALL_ROWS: Set<string> = new Set(['function_call', 'custom_tool_call', 'local_shell_call']);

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
