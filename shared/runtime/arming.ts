// Gathers what the machine needs to start a run.
import { realpathSync } from 'node:fs';
import type { Options } from '../commands/options.ts';
import { configure } from '../config/presets.ts';
import { whyKept } from '../cost/advice.ts';
import { payoffOf } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import { UserError } from '../errors.ts';
import type { Answer, Arming } from '../machine/events.ts';
import { itemsLeft } from '../machine/items.ts';
import { ownModel } from '../machine/own-model.ts';
import { chooseRoute } from '../machine/routes.ts';
import type { Watch } from '../machine/session.ts';
import { setAsideFile } from '../store/paths.ts';
import { count } from '../text/display.ts';
import { newToken } from '../text/token.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Host } from './host.ts';
import { pruneSnapshots, pruneState } from './stored-runs.ts';

/** Fallbacks are checked now, while a mistake costs nothing. */
export async function armingFacts(host: Host, project: string, options: Options): Promise<Arming> {
  const silent = await host.silentHooks?.();
  if (silent) throw new UserError(silent);
  const { settings: config, warnings } = await configure(host, options);
  const offer = await host.offer(config.executor, config);
  let { refusal } = offer;
  for (const model of config.fallback_executors) {
    const fallback = await host.offer({ model, effort: config.executor.effort }, config);
    refusal ??= fallback.refusal && `In fallback_executors: ${fallback.refusal}`;
  }
  return {
    id: newToken(),
    project: realpathSync(project),
    config,
    planner: await host.currentModel(),
    offer: { ...offer, refusal, warnings: [...warnings, ...offer.warnings] },
    log: host.log,
  };
}

/** A new run is the time to drop what old ones left. */
export function tidyUp({ host: { home }, reply }: Dispatcher): void {
  const setAside = pruneState(home, Date.now());
  if (setAside > 0)
    reply.notices.push(`Set aside ${count(setAside, 'old or damaged record')} in ${setAsideFile(home)}.`);
  pruneSnapshots(home, Date.now());
}

function whyToKeep({ host, session }: Dispatcher, watch: Watch, { config, offer, planner }: Arming): string | null {
  const { route, context } = chooseRoute(config, offer);
  const job = {
    planner: watch.planner.model ?? ownModel(session.home, planner).model,
    executor: offer.executor.resolved,
    contextTokens: watch.context_tokens,
    items: itemsLeft(watch).length,
    window: offer.contextWindow,
    route,
    inherits: context === 'full',
    latest: host.requestsIn(host.log ? [host.log] : [], { from: 0, to: Date.now() }).at(-1) ?? null,
  };
  const payoff = payoffOf(job, loadPrices(host.home));
  return payoff.verdict === 'pays' ? null : whyKept(job, payoff);
}

export async function considerAuto(dispatcher: Dispatcher): Promise<Answer> {
  const { host, project, session } = dispatcher;
  try {
    const facts = await armingFacts(host, project, {});
    if (!session.watch) tidyUp(dispatcher);
    return {
      type: 'auto_considered',
      ...facts,
      keptBecause: session.watch?.plan ? whyToKeep(dispatcher, session.watch, facts) : null,
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { type: 'auto_failed', reason: error.message };
  }
}
