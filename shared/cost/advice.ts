// Puts the verdict of the payoff rule (payoff.ts) into words for the user.

import { count, dollars, grouped } from '../text/display.ts';
import { type Job, type Payoff, payoffOf } from './payoff.ts';
import { type PriceList, priceOf } from './prices.ts';

const noCheaper = (job: Job): string => `${job.executor} is no cheaper per request than the planner`;
const unpriced = (model: string | null): string => `${model ?? 'the planner'} has no known price`;

function doesNotFit(job: Job, window: number): string {
  return `the conversation (${grouped(job.contextTokens ?? 0)} tokens) does not fit the executor's window (${grouped(window)})`;
}

function payoffLine(job: Job, { figures }: Payoff, prices: PriceList): string {
  if (!figures) return `Payoff: unknown, as ${unpriced(priceOf(prices, job.executor) ? job.planner : job.executor)}.`;
  if (!figures.cheaper) return `Warning: ${noCheaper(job)}.`;
  if (!job.inherits) return 'Payoff: the executor is cheaper, but starts from the packet and reads files again.';
  if (!job.contextTokens) return 'Payoff: the executor is cheaper, but the size of the conversation is not known.';
  const amount = dollars(Math.abs(figures.savingUsd));
  const items = count(job.items, 'item');
  return figures.savingUsd > 0
    ? `Payoff: likely. Handing off ${items} is expected to save ${amount}.`
    : `Payoff: unlikely. Handing off ${items} is expected to cost ${amount} more than leaving the job with the planner.`;
}

/** Writes the checkpoint's advice on whether to hand off. `packetCommand` is null where there is no packet mode. */
export function adviceFor(job: Job, prices: PriceList, packetCommand: string | null): string[] {
  const payoff = payoffOf(job, prices);
  const line = payoffLine(job, payoff, prices);
  if (payoff.verdict !== 'too_large') return [line];
  const otherWay = packetCommand ? `, or use packet mode: ${packetCommand}` : '.';
  return [line, `Warning: ${doesNotFit(job, payoff.window)}. Run /compact first${otherWay}`];
}

/** Says why automatic mode leaves a job with the planner, as a clause with no capital and no full stop. */
export function whyKept(job: Job, payoff: Payoff): string {
  if (payoff.verdict === 'too_large') return doesNotFit(job, payoff.window);
  if (payoff.verdict === 'unpriced') return `${unpriced(payoff.model)}, so a handoff is not known to pay`;
  if (!payoff.figures.cheaper) return noCheaper(job);
  return `a handoff to ${job.executor} is not expected to pay for ${count(job.items, 'item')}`;
}
