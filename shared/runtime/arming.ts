// Gathers what the machine needs to start a run.

import { realpathSync } from 'node:fs';
import type { Options } from '../commands/options.ts';
import { configure } from '../config/presets.ts';
import { whyKept } from '../cost/advice.ts';
import { payoffOf } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import { UserError } from '../errors.ts';
import type { Arming } from '../machine/events.ts';
import { itemsLeft } from '../machine/items.ts';
import { ownModel } from '../machine/own-model.ts';
import { chooseRoute } from '../machine/routes.ts';
import type { Session, Watch } from '../machine/session.ts';
import { setAsideFile } from '../store/paths.ts';
import { count } from '../text/display.ts';
import { newToken } from '../text/token.ts';
import type { Host } from './host.ts';
import { pruneSnapshots, pruneState } from './stored-runs.ts';
import type { Outcome } from './world.ts';

/** Fallbacks are checked now, while a mistake costs nothing. */
export async function armingFacts(
  host: Host,
  project: string,
  options: Options,
  loan: Session['loan'] = null,
): Promise<Arming> {
  const silent = await host.silentHooks?.();
  if (silent) throw new UserError(silent);
  const planner = await host.currentModel();
  const { settings: config, warnings } = await configure(host, options, ownModel(loan, planner).model);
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
    planner,
    offer: { ...offer, refusal, warnings: [...warnings, ...offer.warnings] },
    log: host.log,
  };
}

/** Drops what old runs have left. Returns what the user has to be told of that. */
export function tidyUp(home: string): string[] {
  const setAside = pruneState(home, Date.now());
  pruneSnapshots(home, Date.now());
  return setAside > 0 ? [`Set aside ${count(setAside, 'old or damaged record')} in ${setAsideFile(home)}.`] : [];
}

function whyToKeep(host: Host, session: Session, watch: Watch, { config, offer, planner }: Arming): string | null {
  const { route, context } = chooseRoute(config, offer);
  const job = {
    planner: watch.planner.model ?? ownModel(session.loan, planner).model,
    executor: offer.executor.resolved,
    contextTokens: watch.context_tokens,
    items: itemsLeft(watch).length,
    window: offer.contextWindow,
    route,
    inherits: context === 'full',
    review: config.review,
    history: host.requestsIn(host.log ? [host.log] : [], { from: 0, to: Date.now() }),
  };
  const payoff = payoffOf(job, loadPrices(host.home));
  return payoff.verdict === 'pays' ? null : whyKept(job, payoff);
}

export async function considerAuto(host: Host, project: string, session: Session): Promise<Outcome> {
  try {
    const facts = await armingFacts(host, project, {}, session.loan);
    const keptBecause = session.watch?.plan ? whyToKeep(host, session, session.watch, facts) : null;
    return {
      notices: session.watch ? [] : tidyUp(host.home),
      answers: [{ type: 'auto_considered', ...facts, keptBecause }],
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { answers: [{ type: 'auto_failed', reason: error.message }] };
  }
}
