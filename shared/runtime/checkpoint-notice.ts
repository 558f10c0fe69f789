// Writes what the user sees at the checkpoint: the planner's work so far, the items left, and whether a handoff pays.

import { adviceFor } from '../cost/advice.ts';
import type { Job } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import { itemsLeft } from '../machine/facts/items.ts';
import { chooseRoute } from '../machine/facts/routes.ts';
import { checkpointWarning } from '../machine/facts/view.ts';
import type { Run } from '../machine/state/run.ts';
import { describeWarning } from '../messages/causes.ts';
import type { Voice } from '../messages/next.ts';
import { listItems, routeRemark } from '../messages/notices.ts';
import { changedLine } from '../messages/result.ts';
import { describeModel } from '../models.ts';
import { messageOf } from '../system/errors.ts';
import { clip, count, lines } from '../text/display.ts';
import type { Host } from './host.ts';
import { changedFiles } from './inspection.ts';

function payoffAdvice(host: Host, { headless }: Voice, job: Job): string[] {
  try {
    return adviceFor(job, loadPrices(host.home), headless ? null : `${host.prefix}pw-go --packet`);
  } catch (error) {
    return [`Payoff: unknown. ${messageOf(error)}`];
  }
}

function headline(run: Run): string {
  const warning = checkpointWarning(run);
  if (warning) return `Checkpoint, unverified: ${describeWarning(warning)}.`;
  return `Checkpoint, verified: ${clip(run.plan?.items[0]?.commands.join(' && ') ?? '', 80)} passed after the last change.`;
}

export async function checkpointNotice(host: Host, voice: Voice, run: Run): Promise<string> {
  const { prefix } = host;
  const support = await host.support(run.executor, run.config);
  const choice = chooseRoute(run.config, support);
  const left = itemsLeft(run).filter(({ ticked }) => !ticked);
  const job = {
    planner: run.planner.model,
    executor: run.executor.resolved,
    contextTokens: run.context_tokens,
    items: left.length,
    route: choice.route,
    plannerLaunches: !choice.direct,
    inherits: choice.context === 'full',
    window: support.contextWindow,
    review: run.config.review,
    history: host.requestsIn(run.logs, { from: 0, to: Date.now() }),
  };
  return lines(
    headline(run),
    changedLine(changedFiles(host.home, run)),
    `${count(left.length, 'item')} left:`,
    listItems(left, voice),
    run.phase === 'waiting' && `${describeModel(run.executor)} will do the rest.`,
    run.phase === 'waiting' && routeRemark(choice),
    ...payoffAdvice(host, voice, job),
    run.phase === 'waiting' && `Say "go" or type ${prefix}pw-go to hand off, or say what to change.`,
  );
}
