// Waits for the ends that fire no hook.

import { spawn } from 'node:child_process';
import { hostPid } from '../../../shared/hooks/arguments.ts';
import { isActive } from '../../../shared/machine/run.ts';
import { isLaunched } from '../../../shared/machine/starting.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { isAlive, proofOfEnd } from '../../../shared/runtime/proof.ts';
import { textForModel } from '../../../shared/runtime/reply.ts';
import { turnEnded } from '../../../shared/runtime/turns.ts';
import { sleep } from '../../../shared/wait.ts';
import type { Payload } from '../hooks/payload.ts';
import { endOfTurn } from '../logs/ends.ts';

const POLL_MS = 200;
const START_LIMIT_MS = 60_000;
/** A row is stamped a moment before it is written. */
const WRITE_LAG_MS = 5000;

/** Where the host's id is not known, the shell that it started stands in for it. */
const isHostAlive = (): boolean => isAlive(hostPid() ?? process.ppid);

/** Holds the root's Stop hook open while its subagent works: `codex exec` would kill the child, and this is free. */
export async function awaitSubagent(dispatcher: Dispatcher): Promise<void> {
  const { run: first } = dispatcher;
  if (!isActive(first) || !isLaunched(first)) return;
  const startBy = Date.now() + START_LIMIT_MS;
  while (isHostAlive()) {
    const { run } = dispatcher.peek();
    if (!isActive(run) || run.shift.token !== first.shift.token) return;
    if (run.shift.started_at === null && Date.now() > startBy) return;
    const proof = proofOfEnd(dispatcher.host, run);
    if (proof) return dispatcher.dispatch(proof);
    await sleep(POLL_MS);
  }
}

/** An API error fires no hook and an interrupt's cannot call the daemon, so a process waits for a queued turn's end. */
export function startWatcher({ session_id, cwd, transcript_path, turn_id }: Payload): void {
  const args = [__filename, String(hostPid())];
  const watcher = spawn(process.execPath, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  watcher.stdin.end(JSON.stringify({ hook_event_name: 'PrewalkWatch', session_id, cwd, transcript_path, turn_id }));
  watcher.unref();
}

/** The end is logged after the turn's last hook, so no hook of that turn is still at work. */
export async function watch(
  dispatcher: Dispatcher,
  { transcript_path: log, turn_id: turn = '' }: Payload,
): Promise<void> {
  for (let since = 0; ; await sleep(POLL_MS)) {
    const [isOver, now] = [!log || !isHostAlive(), Date.now()];
    if (endOfTurn(log, turn, since)) break;
    if (isOver) return;
    since = now - WRITE_LAG_MS;
  }
  const { run, loan } = dispatcher.peek();
  const proof = isActive(run) && (run.shift.turn_id ?? turn) === turn && proofOfEnd(dispatcher.host, run);
  if (!proof) return loan?.owed && !isActive(run) ? dispatcher.dispatch({ type: 'tick' }) : undefined;
  await dispatcher.dispatch(proof);
  await turnEnded(dispatcher);
  const instruction = textForModel(dispatcher.reply);
  if (instruction) await (await import('./swap.ts')).queueTurn(dispatcher.id, instruction);
}
