// Reads the arguments that the user gives Claude Code after `--`, and adds prewalk's own without replacing any of them.
import { resolve } from 'node:path';
import { UserError } from '../../../shared/system/errors.ts';
import { isObject, parseJson, readText } from '../../../shared/system/files.ts';
import { bullets, clip, lines } from '../../../shared/text/display.ts';
import type { SettingsFiles } from '../settings.ts';

const SET_BY_PREWALK = [
  ...['--model', '--resume', '-r', '--continue', '-c', '--session-id', '--fork-session'],
  ...['--output-format', '--input-format', '--no-session-persistence'],
];
const WITHOUT_PLUGINS = ['--bare', '--safe-mode'];
/** These flags move the work to another process or another folder. */
const ELSEWHERE = ['--worktree', '-w', '--bg', '--background', '--cloud'];

export function checkHostArgs(args: string[]): void {
  for (const flag of args.map((arg) => arg.split('=')[0] ?? '')) {
    if (SET_BY_PREWALK.includes(flag))
      throw new UserError(`prewalk sets ${flag} itself. Choose models with --planner and --into.`);
    if (WITHOUT_PLUGINS.includes(flag)) {
      throw new UserError(
        `With ${flag} Claude Code does not load the plugin, which does the run. Leave it out. To keep your own settings out of the run, use --setting-sources.`,
      );
    }
    if (ELSEWHERE.includes(flag))
      throw new UserError(
        `${flag} would move the work away from this folder. Run prewalk where the work is to be done.`,
      );
  }
}

/**
 * Removes a flag that takes one value, and returns that value. If the flag is repeated the last counts, as in the host.
 */
function takeValue(args: string[], flag: string): { rest: string[]; value: string | undefined } {
  const rest = args.flatMap((arg) => (arg.startsWith(`${flag}=`) ? [flag, arg.slice(flag.length + 1)] : arg));
  let value: string | undefined;
  for (let at = rest.indexOf(flag); at >= 0; at = rest.indexOf(flag)) [, value] = rest.splice(at, 2);
  return { rest, value };
}

function readNamedFile(project: string, flag: string, name: string): string {
  const text = readText(resolve(project, name));
  if (text === null) throw new UserError(`${flag} names ${clip(name, 80)}, which does not exist.`);
  return text;
}

/**
 * Removes the user's --settings and returns what it holds. The host takes only one, so the user's must be merged into
 * prewalk's for its rules to stay in force.
 */
export function takeSettings(args: string[], project: string): { rest: string[]; settings: Record<string, unknown> } {
  const { rest, value = '{}' } = takeValue(args, '--settings');
  const settings = parseJson(value) ?? parseJson(readNamedFile(project, '--settings', value));
  if (!isObject(settings)) throw new UserError('--settings takes a JSON object, or a file that holds one.');
  return { rest, settings };
}

export function appendToSystemPrompt(args: string[], project: string, text: string): string[] {
  const inline = takeValue(args, '--append-system-prompt');
  const { rest, value: file } = takeValue(inline.rest, '--append-system-prompt-file');
  const fromFile = file && readNamedFile(project, '--append-system-prompt-file', file);
  return [...rest, '--append-system-prompt', [fromFile, inline.value, text].filter(Boolean).join('\n\n')];
}

/** Returns the words that follow any of `flags`, up to the next flag. */
function wordsAfter(args: string[], flags: string[]): string[] {
  let isListed = false;
  return args.flatMap((arg) => {
    if (!arg.startsWith('-')) return isListed ? arg : [];
    const [flag = '', ...value] = arg.split('=');
    isListed = flags.includes(flag);
    return isListed ? value.join('=') : [];
  });
}

/** Picks the shell rules, such as `Bash(npm test)`, out of lists of permission rules, without repeats. */
const shellRulesIn = (lists: unknown[]): string[] => [
  ...new Set(
    lists
      .flat()
      .flatMap((list) => String(list ?? '').match(/\b(?:Bash|PowerShell)\b(?:\([^\n]*?\)(?=$|[, ]))?/g) ?? []),
  ),
];

/**
 * Returns a text that tells the planner which commands can run with nobody there to approve them. It is null where the
 * permission mode allows them all.
 */
export function describeAllowedCommands(args: string[], project: string, files: SettingsFiles): string | null {
  const given = takeSettings(args, project).settings.permissions;
  const layers = [given, ...files.all('permissions').map(({ value }) => value)].filter(isObject);
  const mode = takeValue(args, '--permission-mode').value ?? layers.find((layer) => layer.defaultMode)?.defaultMode;
  if (args.includes('--dangerously-skip-permissions') || mode === 'bypassPermissions' || mode === 'auto') return null;
  const rules = (flags: string[], keys: string[]): string[] =>
    shellRulesIn([wordsAfter(args, flags), ...layers.flatMap((layer) => keys.map((key) => layer[key]))]);
  const allowed = rules(['--allowedTools', '--allowed-tools'], ['allow']);
  const refused = rules(['--disallowedTools', '--disallowed-tools'], ['deny', 'ask']);
  return lines(
    'This session runs in a script. Nobody can approve a shell command, so any command that needs approval is refused.',
    allowed.length > 0
      ? `These permission rules allow commands:\n${bullets(allowed)}`
      : 'No permission rule allows a command, so expect only read-only commands to run.',
    refused.length > 0 && `These rules refuse commands:\n${bullets(refused)}`,
    'When you plan, choose checks that are allowed to run. If no allowed command can test an item, give it no check.',
  );
}
