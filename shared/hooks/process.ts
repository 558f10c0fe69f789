// Runs one hook in its own process: reads the host's payload, has the adapter handle it, and writes the answer.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { MAX_PAYLOAD_BYTES } from '../limits.ts';
import { oldNode } from '../prompts/plumbing.ts';
import { emptyReply, type Reply } from '../runtime/reply.ts';
import { recordError } from '../store/error-log.ts';
import { heartbeatFile, noteFile } from '../store/paths.ts';
import { messageOf, UserError } from '../system/errors.ts';
import { isAtLeast, OLDEST_NODE } from '../system/versions.ts';
import { hookKind, isFromPowerShell, storedSessionId } from './arguments.ts';

export interface HookAdapter<Payload extends { session_id: string }> {
  home: string;
  /** Throws for a payload that is not of the host's shape. */
  parse(value: unknown): Payload;
  handle(payload: Payload): Promise<Reply>;
  render(payload: Payload, reply: Reply): object | null;
  /**
   * Says what to do if handling the payload fails: a command is answered with the error, a launch of the executor is
   * denied, and anything else goes on.
   */
  kindOf(payload: Payload): 'command' | 'launch' | 'other';
}

/** Updates the file whose time tells the doctor that hooks run. */
function touchHeartbeat(home: string): void {
  try {
    writeFileSync(heartbeatFile(home), '');
  } catch {
    // The doctor reports a folder that cannot be written.
  }
}

/** Does the job of filter.sh for a hook that PowerShell started, so that an idle session takes no lock. */
function passesFilter(home: string, session: string, isCommandOrLaunch: boolean): boolean {
  const mayStartWork = ['start', 'prompt'].includes(hookKind());
  if (mayStartWork) touchHeartbeat(home);
  return mayStartWork || isCommandOrLaunch || existsSync(noteFile(home, storedSessionId(session)));
}

function parsePayload(input: Buffer): unknown {
  if (input.length > MAX_PAYLOAD_BYTES)
    throw new UserError(`Ignored a hook payload over ${MAX_PAYLOAD_BYTES >> 20} MiB.`);
  return JSON.parse(input.toString());
}

/** Handles one payload. A failure is written to the error log, and shown to the user the first time. */
async function handlePayload<Payload extends { session_id: string }>(
  adapter: HookAdapter<Payload>,
  read: () => unknown,
): Promise<object | null> {
  let payload: Payload | undefined;
  let reply: Reply;
  try {
    payload = adapter.parse(read());
    if (isFromPowerShell() && !passesFilter(adapter.home, payload.session_id, adapter.kindOf(payload) !== 'other'))
      return null;
    if (!isAtLeast(process.versions.node, OLDEST_NODE)) throw new UserError(oldNode(process.versions.node));
    reply = await adapter.handle(payload);
  } catch (error) {
    const message = error instanceof UserError ? error.message : `A prewalk hook failed: ${messageOf(error)}`;
    const isNewError = recordError(adapter.home, payload ? storedSessionId(payload.session_id) : null, message);
    if (!payload) return null;
    const kind = adapter.kindOf(payload);
    reply = {
      ...emptyReply(),
      failed: true,
      notices: isNewError && kind === 'other' ? [message] : [],
      answer: kind === 'command' ? message : null,
      denial: kind === 'launch' ? message : null,
    };
  }
  return adapter.render(payload, reply);
}

/** Reads one payload and writes the answer. The process always exits cleanly, so that a fault never blocks the host. */
export async function runHook<Payload extends { session_id: string }>(adapter: HookAdapter<Payload>): Promise<void> {
  const input = readFileSync(0);
  // The input is empty when the host has exited meanwhile.
  const output = input.length === 0 ? null : await handlePayload(adapter, () => parsePayload(input));
  if (output) process.stdout.write(JSON.stringify(output));
}
