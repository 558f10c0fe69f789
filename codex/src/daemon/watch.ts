import { spawn } from 'node:child_process';
import type { Happening } from '../../../shared/machine/events.ts';
import { isActive, isWaiting } from '../../../shared/machine/run.ts';
import { hostPid } from '../../../shared/session/hook-process.ts';
import { isAlive, proofOfEnd } from '../../../shared/session/proof.ts';
import type { Session } from '../../../shared/session/session.ts';
import { advance } from '../../../shared/session/turns.ts';
import { sleep, waitUntil } from '../../../shared/wait.ts';
import type { Payload } from '../hooks/payload.ts';

const POLL_MS = 250;
const START_LIMIT_MS = 60_000;
const HOOK_GRACE_MS = 1000;

/** Follows an attempt until it ends or the host is gone. Returns the end if it is one that fired no hook. */
async function follow(session: Session, token: string): Promise<Happening | null> {
  const startBy = Date.now() + START_LIMIT_MS;
  while (isAlive(hostPid())) {
    const run = session.peek();
    if (!isActive(run) || run.attempt.token !== token) break;
    if (run.attempt.started_at === null && Date.now() > startBy) break;
    const proof = proofOfEnd(session.host, run);
    if (proof) return proof;
    await sleep(POLL_MS);
  }
  return null;
}

/** Holds the root's Stop hook open while its subagent works: `codex exec` would kill the child, and this is free. */
export async function awaitSubagent(session: Session): Promise<void> {
  const { run } = session.slot;
  if (!isActive(run) || run.attempt.route !== 'spawn' || !run.attempt.launched) return;
  const end = await follow(session, run.attempt.token);
  if (end) await session.dispatch(end);
}

/** An API error fires no hook and an interrupt's cannot call the daemon, so a process waits to give the model back. */
export function startWatcher({ session_id, cwd, transcript_path }: Payload, token: string): void {
  const args = [__filename, String(hostPid())];
  const watcher = spawn(process.execPath, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  watcher.stdin.end(JSON.stringify({ hook_event_name: 'PrewalkWatch', session_id, cwd, transcript_path, token }));
  watcher.unref();
}

export async function watch(session: Session, token: string): Promise<void> {
  session.unheard = true;
  const end = await follow(session, token);
  // A hook that ended the attempt may be giving the model back, or starting a fallback, this very moment.
  const nothingIsOwed = (): boolean => !isWaiting(session.peek()) || !session.slot.note.swapped;
  if ((!end && (await waitUntil(nothingIsOwed, HOOK_GRACE_MS, POLL_MS))) || !isAlive(hostPid())) return;
  await session.dispatch(end ?? { type: 'tick' });
  await advance(session);
  if (session.reply.instruction) await session.host.promptAfterSwap(session.reply.instruction);
}
