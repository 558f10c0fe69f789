// Lets the planner wait for the executor with as few model requests as possible.
import { hostPid, isScriptSession } from '../../../shared/hooks/arguments.ts';
import { isLaunched } from '../../../shared/machine/facts/view.ts';
import { isActive } from '../../../shared/machine/state/run.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { isAlive, proofOfEnd } from '../../../shared/runtime/proof.ts';
import { isObject } from '../../../shared/system/files.ts';
import { sleep } from '../../../shared/system/wait.ts';
import { isUnderExec } from '../logs/rollout.ts';
import type { CodexExtras, Hook } from './payload.ts';

export const POLL_MS = 200;
/** How long a hook waits for a spawned executor to start. */
const START_LIMIT_MS = 60_000;

/** The range of `timeout_ms` that `wait_agent` takes. */
const SHORTEST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 3_600_000;

/** Whether Codex is still running. If its process id is not known, this hook's parent process is checked. */
export const isHostAlive = (): boolean => isAlive(hostPid() ?? process.ppid);

/** Returns whether the executor is still working. If only its rollout shows that it has ended, this reports the end. */
export async function checkOnExecutor(dispatcher: Dispatcher): Promise<boolean> {
  const { run } = dispatcher.peek();
  if (!isActive(run) || !isLaunched(run)) return false;
  const proof = proofOfEnd(dispatcher.host, run);
  if (proof) await dispatcher.dispatch(proof);
  return !proof;
}

/** Keeps this hook open until the executor is done, which costs no request. */
export async function waitForExecutor(dispatcher: Dispatcher): Promise<void> {
  const startBy = Date.now() + START_LIMIT_MS;
  while (isHostAlive() && (await checkOnExecutor(dispatcher))) {
    if (dispatcher.run?.phase === 'starting' && Date.now() > startBy) return;
    await sleep(POLL_MS);
  }
}

/** Sets how long the planner's `wait_agent` call lasts, since each one that times out costs a planner request. */
export async function onWaitRequested({ dispatcher, payload, log }: Hook): Promise<CodexExtras> {
  const { run } = dispatcher.peek();
  if (!run || !isObject(payload.tool_input) || !(isLaunched(run) || run.phase === 'due')) return {};
  // Where nobody can type, this hook waits instead. Unlike `wait_agent`, it notices an executor that was interrupted.
  if (isUnderExec(log) || isScriptSession()) await waitForExecutor(dispatcher);
  const timeout_ms = (await checkOnExecutor(dispatcher)) ? LONGEST_WAIT_MS : SHORTEST_WAIT_MS;
  return { input: { ...payload.tool_input, timeout_ms } };
}
