import { adviceFor } from '../cost/advice.ts';
import type { Job } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import { messageOf } from '../errors.ts';
import { nextLine } from '../machine/next.ts';
import { chooseRoute, describeRoute } from '../machine/routes.ts';
import { isWaiting, type Run } from '../machine/run.ts';
import { describeModel } from '../models.ts';
import type { Host } from '../runtime/host.ts';
import { clip, lines } from '../text/display.ts';

const TASKS_SHOWN = 3;

function advice(host: Host, job: Job): string[] {
  try {
    return adviceFor(job, loadPrices(host.home), `${host.prefix}pw-go --packet`);
  } catch (error) {
    return [`Payoff: unknown. ${messageOf(error)}`];
  }
}

export async function checkpointNotice(host: Host, run: Run | null): Promise<string> {
  if (!isWaiting(run)) return '';
  const { checkpoint, settings } = run;
  const { prefix } = host;
  const offer = await host.offer(settings.executor, settings);
  const choice = chooseRoute(settings, offer);
  const left = checkpoint.plan.filter((task) => !task.done);
  const titles = left.slice(0, TASKS_SHOWN).map((task) => clip(task.text, 40));
  const job = {
    planner: run.planner.model,
    executor: settings.executor.resolved,
    contextTokens: run.context_tokens,
    items: left.length,
    inherits: choice.context === 'full',
    window: offer.contextWindow,
    latest: host.requestsIn(run.logs, { from: run.created_at, to: Date.now() }).at(-1) ?? null,
  };
  return lines(
    checkpoint.warning
      ? `Checkpoint, unverified: ${checkpoint.warning}.`
      : `Checkpoint, verified: ${clip(checkpoint.plan[0]?.commands.join(' && ') || "task 1's check", 80)} passed after the last change.`,
    `${left.length} left: ${titles.join('; ')}${left.length > TASKS_SHOWN ? '; …' : ''}`,
    !run.advances && `Executor: ${describeModel(settings.executor)}, by ${describeRoute(choice)}.`,
    ...advice(host, job),
    !run.advances && `${nextLine(run, prefix)} (or ${prefix}pw-revise <changes>)`,
  );
}
