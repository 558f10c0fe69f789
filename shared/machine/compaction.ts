import { instruct, type Step, step } from './effects.ts';
import { isActive, type Run } from './run.ts';
import { isAtWork } from './view.ts';

export function compacted(run: Run, agent: string | null): Run {
  const atWork = isAtWork(run, agent);
  if (agent !== null && !atWork) return run;
  const plan = run.plan && { ...run.plan, in_context: false };
  return { ...run, plan, needs_refresher: run.needs_refresher || atWork, context_tokens: null };
}

/** Hands back the instructions that a compaction took away, once. */
export function refreshed({ run, effects }: Step, agent: string | null): Step {
  if (!run?.needs_refresher || !isAtWork(run, agent) || run.phase === 'ready') return step(run, ...effects);
  return step(
    { ...run, needs_refresher: false },
    instruct({ kind: isActive(run) ? 'brief' : 'plan_again' }),
    ...effects,
  );
}
