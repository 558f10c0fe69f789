import { spawn } from 'node:child_process';
import { isActive } from '../../shared/machine/run.ts';
import { hostPid } from '../../shared/session/hook-process.ts';
import { isAlive, proofOfEnd } from '../../shared/session/proof.ts';
import type { Session } from '../../shared/session/session.ts';
import { advance } from '../../shared/session/turns.ts';
import { sleep } from '../../shared/wait.ts';
import type { Payload } from './payload.ts';

const POLL_MS = 250;
const START_LIMIT_MS = 60_000;

/** Follows an attempt to its end, including the ends that fire no hook, or until the host is gone. */
async function follow(session: Session, token: string): Promise<void> {
  const startBy = Date.now() + START_LIMIT_MS;
  while (isAlive(hostPid())) {
    const run = session.peek();
    if (!isActive(run) || run.attempt.token !== token) return;
    if (run.attempt.started_at === null && Date.now() > startBy) return;
    const proof = proofOfEnd(session.host, run);
    if (proof) return session.dispatch(proof);
    await sleep(POLL_MS);
  }
}

/** Holds the root's Stop hook open while its subagent works: `codex exec` would kill the child, and this is free. */
export async function awaitSubagent(session: Session): Promise<void> {
  const { run } = session.slot;
  if (isActive(run) && run.attempt.route === 'spawn' && run.attempt.launched) await follow(session, run.attempt.token);
}

/** An API error ends a swapped turn without any hook, so a process of its own waits to give the model back. */
export function startWatcher({ session_id, cwd, transcript_path }: Payload, token: string): void {
  const args = [process.argv[1] ?? '', String(hostPid())];
  const watcher = spawn(process.execPath, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  watcher.stdin.end(JSON.stringify({ hook_event_name: 'PrewalkWatch', session_id, cwd, transcript_path, token }));
  watcher.unref();
}

export async function watch(session: Session, token: string): Promise<void> {
  session.unheard = true;
  await follow(session, token);
  if (isAlive(hostPid())) await advance(session);
  if (session.reply.instruction) await session.host.promptAfterSwap(session.reply.instruction);
}
