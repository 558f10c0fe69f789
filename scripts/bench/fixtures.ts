import { appendFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { proposalIn, withPlan } from '../../shared/machine/plans.ts';
import { inWaiting, inWorking, newRun, type Run } from '../../shared/machine/run.ts';
import type { Shift } from '../../shared/machine/shift.ts';
import { FRESH_WORK, NEW_ATTEMPT } from '../../shared/machine/shift.ts';
import { PACKET, TASK } from '../../test/rig/example.ts';
import type { HookHost } from './hook-commands.ts';

export function planningRun(id: string, log: string): Run {
  const config = { ...DEFAULT_SETTINGS, executor: { model: 'cheap', effort: null, resolved: 'cheap' } };
  return { ...newRun({ id, task: TASK, config, created_at: Date.now() - 3600_000 }), logs: [log] };
}

/** A run that waits at its checkpoint, which is how most stored runs are left. */
export function waitingRun(id: string, log: string): Run {
  return inWaiting(withPlan(planningRun(id, log), proposalIn(PACKET, '/project')), { kind: 'checkpoint' });
}

/** The model that answers in the logs below. */
export const MODEL = 'answering';

export function workingRun(id: string, log: string): Run {
  const run = waitingRun(id, log);
  const shift: Shift = {
    ...NEW_ATTEMPT,
    ...{ attempt: 1, token: 'token', requested_at: run.created_at, started_at: run.created_at },
    ...{ host_pid: null, turn_id: null, log: null, context: 'full', effort: null, window: null, alternative: null },
    executor: { model: MODEL, effort: null, resolved: MODEL },
    launch: { kind: 'swap' },
    model_seen: MODEL,
  };
  return inWorking({ ...run, shift, work: FRESH_WORK, handed_off_at: run.created_at });
}

const TOOL_RESULT = 'x'.repeat(10_000);

/** Codex logs the exit code of the call in `toolPayload` just before it runs the hook. */
const commandEnded = (cwd: string): object => ({
  timestamp: new Date().toISOString(),
  type: 'event_msg',
  payload: { type: 'item_completed', item: { id: 'call-1', exit_code: 0, cwd }, started_at_ms: Date.now() },
});

/** Claude Code's hook waits for its log to hold that call. */
const CALL_MADE = {
  type: 'assistant',
  timestamp: new Date().toISOString(),
  message: { content: [{ type: 'tool_use', id: 'call-1' }] },
};

function exchange({ name }: HookHost, index: number): object[] {
  const timestamp = new Date(Date.now() - 60_000).toISOString();
  const usage = { input_tokens: 1000, output_tokens: 10 };
  return name === 'claude'
    ? [
        { type: 'user', message: { content: TOOL_RESULT }, timestamp },
        { type: 'assistant', message: { id: `msg_${index}`, model: MODEL, content: [], usage }, timestamp },
      ]
    : [
        { timestamp, type: 'response_item', payload: { type: 'function_call_output', output: TOOL_RESULT } },
        { timestamp, type: 'token_usage_record', payload: { model: MODEL, usage } },
      ];
}

/** Writes a host's log with one request per 10 kB, all within the last minutes, and returns how many. */
export function writeLog(host: HookHost, file: string, megabytes: number, cwd = dirname(file)): number {
  const requests = megabytes * 100;
  writeFileSync(file, '');
  for (let index = 0; index < requests; index++) {
    appendFileSync(
      file,
      exchange(host, index)
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(''),
    );
  }
  appendFileSync(file, `${JSON.stringify(host.name === 'codex' ? commandEnded(cwd) : CALL_MADE)}\n`);
  return requests;
}
