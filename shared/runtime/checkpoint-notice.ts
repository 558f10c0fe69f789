import { adviceFor } from '../cost/advice.ts';
import type { Job } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import { messageOf } from '../errors.ts';
import { itemsLeft } from '../machine/items.ts';
import { chooseRoute } from '../machine/routes.ts';
import type { Run } from '../machine/run.ts';
import { checkpointDoubt } from '../machine/view.ts';
import { describeDoubt } from '../messages/causes.ts';
import type { Voice } from '../messages/next.ts';
import { listItems, routeRemark } from '../messages/notices.ts';
import { changedLine } from '../messages/summary.ts';
import { describeModel } from '../models.ts';
import { clip, count, lines } from '../text/display.ts';
import type { Host } from './host.ts';
import { changedFiles } from './inspection.ts';

function advice(host: Host, { headless }: Voice, job: Job): string[] {
  try {
    return adviceFor(job, loadPrices(host.home), headless ? null : `${host.prefix}pw-go --packet`);
  } catch (error) {
    return [`Payoff: unknown. ${messageOf(error)}`];
  }
}

function headline(run: Run): string {
  const doubt = checkpointDoubt(run);
  if (doubt) return `Checkpoint, unverified: ${describeDoubt(doubt)}.`;
  return `Checkpoint, verified: ${clip(run.plan?.items[0]?.commands.join(' && ') ?? '', 80)} passed after the last change.`;
}

export async function checkpointNotice(host: Host, voice: Voice, run: Run): Promise<string> {
  const { prefix } = host;
  const offer = await host.offer(run.executor, run.config);
  const choice = chooseRoute(run.config, offer);
  const left = itemsLeft(run).filter(({ ticked }) => !ticked);
  const job = {
    planner: run.planner.model,
    executor: run.executor.resolved,
    contextTokens: run.context_tokens,
    items: left.length,
    route: choice.route,
    plannerLaunches: !choice.direct,
    inherits: choice.context === 'full',
    window: offer.contextWindow,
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
    ...advice(host, voice, job),
    run.phase === 'waiting' && `Say "go" or type ${prefix}pw-go to hand off, or say what to change.`,
  );
}
