// Handles what the user types (UserPromptSubmit): a prewalk command, or an ordinary prompt.
import { readCommand, type TypedCommand } from '../../../shared/commands/options.ts';
import { refuseMisplacedCommand, runCommand } from '../../../shared/commands/run-command.ts';
import { isLaunched } from '../../../shared/machine/facts/view.ts';
import { carryOver } from '../../../shared/runtime/carry-over.ts';
import { reportUserPrompt } from '../../../shared/runtime/turns.ts';
import { readText } from '../../../shared/system/files.ts';
import { PLAN_IN_FILE, PLAN_IN_PROMPT, PREFIX } from '../features.ts';
import { endOfTurn } from '../logs/ends.ts';
import { proposedPlan, threadThatProposed } from '../logs/plans.ts';
import { isInPlanMode } from '../logs/rollout.ts';
import { EXECUTOR_STOPPED, KEEP_WAITING } from '../prompts.ts';
import type { CodexExtras, Hook } from './payload.ts';

/** Reports an API error that ended the planner's last turn, since Codex fires no hook for one. */
async function reportPlannerError({ dispatcher, log }: Hook, command: TypedCommand | null): Promise<void> {
  try {
    const { run } = dispatcher.peek();
    const end = run?.phase === 'planning' ? endOfTurn(log, null, run.last_event_at) : null;
    if (end?.kind === 'error') await dispatcher.dispatch({ type: 'broke_off', agent: null, reason: end });
  } catch (error) {
    // If the stored run cannot be read, a command explains that to the user itself.
    if (!command) throw error;
  }
}

/** Returns the plan if this is the prompt with which "clear context and implement" opens a new thread. */
function planOfFreshThread(prompt: string): string | null {
  if (prompt.startsWith(PLAN_IN_PROMPT)) return prompt;
  const file = new RegExp(`^${PLAN_IN_FILE} (.+\\.md) and implement it\\.$`).exec(prompt)?.[1];
  return file ? readText(file) : null;
}

async function onOrdinaryPrompt({ dispatcher, payload, log }: Hook): Promise<void> {
  const { prompt = '' } = payload;
  const plan = dispatcher.run ? null : planOfFreshThread(prompt);
  if (plan !== null)
    return carryOver(dispatcher, threadThatProposed(dispatcher.host.home, plan) ?? dispatcher.id, plan);
  const readOnly = isInPlanMode(log);
  await reportUserPrompt(dispatcher, prompt, readOnly);
  // A user who leaves Plan mode right after a proposal has accepted it, through Codex's question or with Shift+Tab.
  if (!readOnly && proposedPlan(log) !== null)
    await dispatcher.dispatch({ type: 'plan_written_elsewhere', agent: null, source: 'plan_mode' });
}

export async function onPrompt(hook: Hook): Promise<CodexExtras> {
  const { prompt = '' } = hook.payload;
  if (prompt === EXECUTOR_STOPPED) return {};
  const command = readCommand(prompt, PREFIX);
  // Codex loads a skill that is named anywhere in a prompt, and its text would wrongly say that the hooks are off.
  if (refuseMisplacedCommand(hook.dispatcher, prompt)) return {};
  await reportPlannerError(hook, command);
  await (command ? runCommand(hook.dispatcher, command) : onOrdinaryPrompt(hook));
  // Anything typed during the wait ends the planner's `wait_agent` call, although the executor is still working.
  const { run } = hook.dispatcher;
  return run && isLaunched(run) ? { instruction: KEEP_WAITING } : {};
}
