// Interrupts a thread that has to stop. Usually it is enough that the machine denies the thread's calls, since the
// model then ends its turn. This file deals with a thread that is in the middle of a request, or that keeps calling
// tools.
import { hostPid } from '../../../shared/hooks/arguments.ts';
import { agentOf } from '../../../shared/machine/state/attempt.ts';
import { isActive } from '../../../shared/machine/state/run.ts';
import { sleep } from '../../../shared/system/wait.ts';
import { endOfTurn } from '../logs/ends.ts';
import { isUnderExec, latestTurn } from '../logs/rollout.ts';
import { rowsOfTurn } from '../logs/rows.ts';
import { EXECUTOR_STOPPED } from '../prompts.ts';
import type { Hook } from './payload.ts';
import { isHostAlive, POLL_MS } from './waiting.ts';

/** Ends the turn of the thread that this hook runs in, by the best means that the front end has. */
async function cutOffThread({ payload, dispatcher, thread, agent, log }: Hook): Promise<void> {
  const { interruptThread, steerTurn } = await import('../app-server/socket.ts');
  // An interrupted subagent sends its parent no message, so the planner has to be woken. That comes first, because the
  // interrupt also kills this hook.
  const rootTurn = agent === thread && dispatcher.run ? latestTurn(log)?.root_turn_id : null;
  if (rootTurn) await steerTurn(payload.session_id, rootTurn, EXECUTOR_STOPPED);
  if (await interruptThread(thread)) return;
  const pid = hostPid();
  // `codex exec` runs this one turn, and interrupts it on SIGINT.
  if (agent === null && isUnderExec(log) && pid !== null) return void process.kill(pid, 'SIGINT');
  // As a last resort this hook never returns, since a thread makes no request while its hook is open.
  while (isHostAlive()) await sleep(POLL_MS);
}

/** Interrupts the subagent that the reply says to stop, and this thread if the reply says to cut it off. */
export async function enforceStops(hook: Hook): Promise<void> {
  const { stopAgent, cutsOff } = hook.dispatcher.reply;
  // An executor that is stopped in one of its own hooks is left to end its turn, since that wakes the planner.
  if (stopAgent && stopAgent !== hook.agent) await (await import('../app-server/socket.ts')).interruptThread(stopAgent);
  if (cutsOff) await cutOffThread(hook);
}

/**
 * Runs in the background while the executor's permission prompt is open. A "No" in the terminal UI aborts the executor's
 * turn, which fires no hook and leaves the planner waiting. So this ends the planner's turn too, as Esc would.
 */
export async function watchPermissionPrompt({ payload, dispatcher, thread, log }: Hook): Promise<void> {
  const { run } = dispatcher.peek();
  if (!isActive(run) || agentOf(run.attempt) !== thread) return;
  const askedAt = Date.now();
  const hasCallReturned = (): boolean => rowsOfTurn(log, askedAt).some(({ kind }) => kind.endsWith('_output'));
  // An aborted call's output is logged just before the end of its turn, so there is one more try after the output.
  for (let isLastTry = false; !isLastTry && isHostAlive(); ) {
    isLastTry = hasCallReturned();
    await sleep(isLastTry ? 5 * POLL_MS : POLL_MS);
    if (endOfTurn(log, payload.turn_id ?? null, 0)?.kind !== 'interrupt') continue;
    // If the attempt is over, it was prewalk that interrupted the executor, and the planner's turn must go on.
    const { run: currentRun } = dispatcher.peek();
    if (isActive(currentRun) && currentRun.attempt.token === run.attempt.token)
      await (await import('../app-server/socket.ts')).interruptThread(payload.session_id);
    return;
  }
}
