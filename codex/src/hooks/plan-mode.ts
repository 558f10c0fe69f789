// Codex's two ways to accept a plan: in the same thread, or in a fresh one. Each arrives as a prompt of fixed words.
import { readText } from '../../../shared/files.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { carryOver } from '../../../shared/runtime/carry-over.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { prompted } from '../../../shared/runtime/turns.ts';
import { PLAN_IN_FILE, PLAN_IN_PROMPT } from '../features.ts';
import { proposedPlan, threadThatProposed } from '../logs/plans.ts';
import { isInPlanMode } from '../logs/rollout.ts';
import type { Payload } from './payload.ts';

const ACCEPTANCE = 'Implement the plan.';

/** A user who leaves plan mode by hand, with a plan on the screen, has accepted it too. */
export function acceptedPlan({ transcript_path: log, cwd }: Payload): Report[] {
  const text = isInPlanMode(log) ? null : proposedPlan(log);
  return text === null ? [] : [{ type: 'said', agent: null, text, cwd, accepted: true }];
}

function planForFreshThread(prompt: string): string | null {
  if (prompt.startsWith(PLAN_IN_PROMPT)) return prompt;
  const file = new RegExp(`^${PLAN_IN_FILE} (.+\\.md) and implement it\\.$`).exec(prompt)?.[1];
  return file ? readText(file) : null;
}

export async function onWords(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { prompt = '', cwd } = payload;
  const plan = dispatcher.run ? null : planForFreshThread(prompt);
  if (plan !== null)
    return carryOver(dispatcher, threadThatProposed(dispatcher.host.home, plan) ?? dispatcher.id, plan, cwd);
  await prompted(dispatcher, prompt);
  // Said again, it is this turn's plan, whichever file the first edit is to.
  if (prompt === ACCEPTANCE) await dispatcher.dispatch(...acceptedPlan(payload));
}
