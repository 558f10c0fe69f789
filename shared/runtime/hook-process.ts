import { messageOf, UserError } from '../errors.ts';
import { oldNode } from '../messages/plumbing.ts';
import { recordError } from '../store/error-log.ts';
import { isAtLeast, OLDEST_NODE } from '../versions.ts';
import { isFromPowerShell } from './hook-arguments.ts';
import { isInputEmpty, readPayload } from './hook-input.ts';
import { passesLateGate } from './late-gate.ts';
import { emptyReply, type Reply } from './reply.ts';

export interface HookAdapter<Payload extends { session_id: string }> {
  home: string;
  /** Throws for a payload that is not of the host's shape. */
  parse(value: unknown): Payload;
  handle(payload: Payload): Promise<Reply>;
  render(payload: Payload, reply: Reply): object | null;
  /** A failed command must be answered, and a failed launch denied. Anything else goes on as if nothing had run. */
  kindOf(payload: Payload): 'command' | 'launch' | 'other';
}

/** The whole life of a hook process. It always exits cleanly: a failure is recorded, and said once. */
export async function runHook<Payload extends { session_id: string }>(adapter: HookAdapter<Payload>): Promise<void> {
  let payload: Payload | undefined;
  let reply: Reply;
  try {
    if (isInputEmpty()) return;
    payload = adapter.parse(readPayload());
    if (isFromPowerShell() && !passesLateGate(adapter.home, payload.session_id, adapter.kindOf(payload) !== 'other'))
      return;
    if (!isAtLeast(process.versions.node, OLDEST_NODE)) throw new UserError(oldNode(process.versions.node));
    reply = await adapter.handle(payload);
  } catch (error) {
    const message = error instanceof UserError ? error.message : `A prewalk hook failed: ${messageOf(error)}`;
    const isNews = recordError(adapter.home, payload?.session_id ?? null, message);
    if (!payload) return;
    const kind = adapter.kindOf(payload);
    reply = {
      ...emptyReply(),
      failed: true,
      notices: isNews && kind === 'other' ? [message] : [],
      answer: kind === 'command' ? message : null,
      denial: kind === 'launch' ? message : null,
    };
  }
  const output = adapter.render(payload, reply);
  if (output) process.stdout.write(JSON.stringify(output));
}
