// What a test needs to start a plugin's hook command as its host would.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../../scripts/root.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { proposalIn, withPlan } from '../../shared/machine/facts/plans.ts';
import { inWaiting, newRun } from '../../shared/machine/state/run.ts';
import { PACKET, TASK } from '../rig/example.ts';

export const HOOK_HOSTS = [
  { name: 'claude', plugin: join(ROOT, 'claude-code'), folder: '.claude' },
  { name: 'codex', plugin: join(ROOT, 'codex'), folder: '.codex' },
];

/** Returns the command that hooks.json gives for an event. Given `powerShell`, it is started as on Windows. */
export function hookCommand({ name, plugin }, event, powerShell?) {
  const { hooks } = JSON.parse(readFileSync(join(plugin, 'hooks/hooks.json'), 'utf8'));
  const { command, commandWindows = command } = hooks[event][0].hooks[0];
  // Node gives a child a socket for its input, which bash takes for a remote login. Codex gives it a pipe.
  const shell = name === 'claude' ? ['/bin/sh'] : ['/bin/bash', '--norc'];
  const argv = powerShell ? [powerShell, '-NoProfile', '-Command', commandWindows] : [...shell, '-c', command];
  return { argv, env: { PLUGIN_ROOT: plugin, CLAUDE_PLUGIN_ROOT: plugin } };
}

/** A finished shell call, which both hosts send in this shape. */
export const toolPayload = (session, cwd, output = 'ok') => ({
  session_id: session,
  transcript_path: join(cwd, 'log.jsonl'),
  cwd,
  hook_event_name: 'PostToolUse',
  model: 'planner',
  tool_name: 'Bash',
  tool_input: { command: 'npm test' },
  tool_response: output,
  tool_use_id: 'call-1',
});

/** Writes the row that the host logs for the call in `toolPayload`, before it runs the hook. */
export function writeLogOfCall({ name }, file) {
  const row =
    name === 'codex'
      ? {
          type: 'event_msg',
          payload: { type: 'item_completed', item: { id: 'call-1', exit_code: 0, cwd: dirname(file) } },
        }
      : { type: 'assistant', message: { content: [{ type: 'tool_use', id: 'call-1' }] } };
  writeFileSync(file, `${JSON.stringify({ timestamp: new Date().toISOString(), ...row })}\n`);
}

export function planningRun(id, log) {
  const config = { ...DEFAULT_SETTINGS, executor: { model: 'cheap', effort: null, resolved: 'cheap' } };
  return { ...newRun({ id, task: TASK, config, created_at: Date.now() - 3600_000 }), logs: [log] };
}

export const waitingRun = (id, log) =>
  inWaiting(withPlan(planningRun(id, log), proposalIn(PACKET, '/project')), { kind: 'checkpoint' });
