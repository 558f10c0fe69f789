// Stops a thread that the machine is done with. The machine denies its calls, which keeps it from changing anything,
// and a model then ends its turn. This file deals with one that is in mid-request, or that goes on calling tools.
import { hostPid } from '../../../shared/hooks/arguments.ts';
import { agentOf } from '../../../shared/machine/state/attempt.ts';
import { isActive } from '../../../shared/machine/state/run.ts';
import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { sleep } from '../../../shared/system/wait.ts';
import { endOfTurn } from '../logs/ends.ts';
import { isUnderExec, latestTurn } from '../logs/rollout.ts';
import { rowsOfTurn } from '../logs/rows.ts';
import { EXECUTOR_STOPPED } from '../prompts.ts';
import { type Hook, isWebTool } from './payload.ts';
import { readThreadState, updateThreadState } from './thread-state.ts';
import { isHostAlive, POLL_MS } from './waiting.ts';

const MOST_DENIALS_IN_A_ROW = 3;

/** Counts this call among the thread's denied calls, or starts the count afresh. Returns the count. */
function countDenials({ home, thread }: Hook, isDenied: boolean): number {
  if (isDenied)
    return 1 + (updateThreadState(home, thread, ({ denials = 0 }) => ({ denials: denials + 1 })).denials ?? 0);
  if (readThreadState(home, thread).denials) updateThreadState(home, thread, () => ({ denials: 0 }));
  return 0;
}

/** Ends the turn of the thread that this hook runs in, by the best means that the front end has. */
async function cutOffThread({ payload, dispatcher, thread, agent, log }: Hook): Promise<void> {
  const { interruptThread, steerTurn } = await import('../daemon/daemon.ts');
  // An interrupted subagent sends its parent no message, so the planner has to be woken. The interrupt ends this hook.
  const rootTurn = agent === thread && dispatcher.run ? latestTurn(log)?.root_turn_id : null;
  if (rootTurn) await steerTurn(payload.session_id, rootTurn, EXECUTOR_STOPPED);
  if (await interruptThread(thread)) return;
  const pid = hostPid();
  // `codex exec` runs this one turn, and interrupts it on SIGINT.
  if (agent === null && isUnderExec(log) && pid !== null) return void process.kill(pid, 'SIGINT');
  // A thread makes no request while its hook is open.
  while (isHostAlive()) await sleep(POLL_MS);
}

export async function enforceStops(hook: Hook): Promise<void> {
  const { payload, dispatcher, agent } = hook;
  const { stopAgent, denial } = dispatcher.reply;
  // An executor that is stopped in one of its own hooks is left to end its turn, since that wakes the planner.
  if (stopAgent && stopAgent !== agent) await (await import('../daemon/daemon.ts')).interruptThread(stopAgent);
  if (payload.hook_event_name === 'UserPromptSubmit') countDenials(hook, false);
  // A refused plan or web search does not mean that the thread is to stop.
  const { hook_event_name: event, tool_name } = payload;
  if (event !== 'PreToolUse' || tool_name === PLAN_TOOL_NAME || isWebTool(tool_name)) return;
  if (countDenials(hook, denial !== null) > MOST_DENIALS_IN_A_ROW) await cutOffThread(hook);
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
  // An aborted call is logged just before the end of its turn, so the end is looked for once more after that.
  for (let isLastTry = false; !isLastTry && isHostAlive(); ) {
    isLastTry = hasCallReturned();
    await sleep(isLastTry ? 5 * POLL_MS : POLL_MS);
    if (endOfTurn(log, payload.turn_id ?? null, 0)?.kind !== 'interrupt') continue;
    // If the run has moved on, prewalk itself interrupted the executor, and the planner's turn is another matter.
    const { run: now } = dispatcher.peek();
    if (isActive(now) && now.attempt.token === run.attempt.token)
      await (await import('../daemon/daemon.ts')).interruptThread(payload.session_id);
    return;
  }
}
