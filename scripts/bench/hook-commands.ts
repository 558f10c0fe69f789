import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root.ts';

export interface HookHost {
  name: 'claude' | 'codex';
  plugin: string;
  /** Its configuration folder, under the home. */
  folder: string;
}

export const HOOK_HOSTS: HookHost[] = [
  { name: 'claude', plugin: join(ROOT, 'claude-code'), folder: '.claude' },
  { name: 'codex', plugin: join(ROOT, 'codex'), folder: '.codex' },
];

/** The command that hooks.json gives for an event, started as the host starts it. Given `powerShell`, as on Windows. */
export function hookCommand(
  { name, plugin }: HookHost,
  event: string,
  powerShell?: string,
): { argv: string[]; env: Record<string, string> } {
  const { hooks } = JSON.parse(readFileSync(join(plugin, 'hooks/hooks.json'), 'utf8'));
  const { command, commandWindows = command }: { command: string; commandWindows?: string } = hooks[event][0].hooks[0];
  // Node gives a child a socket for its input, which bash takes for a remote login. Codex gives it a pipe.
  const shell = name === 'claude' ? ['/bin/sh'] : ['/bin/bash', '--norc'];
  const argv = powerShell ? [powerShell, '-NoProfile', '-Command', commandWindows] : [...shell, '-c', command];
  return { argv, env: { PLUGIN_ROOT: plugin, CLAUDE_PLUGIN_ROOT: plugin } };
}

/** A finished shell call, which both hosts send in this shape. */
export function toolPayload(session: string, cwd: string, output = 'ok'): Record<string, unknown> {
  return {
    session_id: session,
    transcript_path: join(cwd, 'log.jsonl'),
    cwd,
    hook_event_name: 'PostToolUse',
    model: 'planner',
    tool_name: 'Bash',
    tool_input: { command: 'npm test' },
    tool_response: output,
    tool_use_id: 'call-1',
  };
}
