// Gathers what the machine needs to start a run.

import { realpathSync } from 'node:fs';
import type { Options } from '../commands/options.ts';
import { configure } from '../config/presets.ts';
import { whyKept } from '../cost/advice.ts';
import { payoffOf, routinePays } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import { UserError } from '../errors.ts';
import type { EffectOf } from '../machine/effects.ts';
import type { Arming, PricedJob } from '../machine/events.ts';
import { chooseRoute } from '../machine/routes.ts';
import type { Session } from '../machine/session.ts';
import { promptSize } from '../model-request.ts';
import { setAsideFile } from '../store/paths.ts';
import { count } from '../text/display.ts';
import { newToken } from '../text/token.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Host } from './host.ts';
import type { Outcome } from './reply.ts';
import { pruneSnapshots, pruneState } from './stored-runs.ts';

/** Fallbacks are checked now, while a mistake costs nothing. */
export async function armingFacts(host: Host, project: string, options: Options, isScript = false): Promise<Arming> {
  const silent = await host.silentHooks?.();
  if (silent) throw new UserError(silent);
  const planner = await host.currentModel();
  const { settings: config, warnings } = await configure(host, options, planner.model);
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
    offer: { ...offer, refusal, canCopyConversation: isScript, warnings: [...warnings, ...offer.warnings] },
    log: host.log,
  };
}

/** Drops what old runs have left. Returns what the user has to be told of that. */
export function tidyUp(home: string): string[] {
  const setAside = pruneState(home, Date.now());
  pruneSnapshots(home, Date.now());
  return setAside > 0 ? [`Set aside ${count(setAside, 'old or damaged record')} in ${setAsideFile(home)}.`] : [];
}

/** Works out whether a handoff would pay. With no plan, only the question of routine work is answered. */
async function priceJob(
  host: Host,
  { turn }: Session,
  facts: Arming,
  { proposal, task }: EffectOf<'consider_auto'>,
): Promise<{ routinePays: boolean; job: PricedJob | null }> {
  const { config, offer, planner } = facts;
  const { route, context, direct } = chooseRoute(config, offer);
  const history = host.requestsIn(host.log ? [host.log] : [], { from: 0, to: Date.now() });
  const latest = history.at(-1);
  const job = {
    planner: turn?.model ?? planner.model,
    executor: offer.executor.resolved,
    contextTokens: turn?.context_tokens ?? (latest ? promptSize(latest) : null),
    items: proposal?.written.items.filter(({ ticked }) => !ticked).length ?? 0,
    window: offer.contextWindow,
    route,
    plannerLaunches: !direct,
    inherits: context === 'full',
    review: config.review,
    history,
  };
  const prices = loadPrices(host.home);
  const pays = routinePays(job, prices);
  if (!proposal) return { routinePays: pays, job: null };
  const payoff = payoffOf(job, prices);
  const keptBecause = proposal.written.startsNow || payoff.verdict === 'pays' ? null : whyKept(job, payoff);
  const { prompt, read } = await host.recallTurn();
  return { routinePays: pays, job: { proposal, task: task ?? prompt, read, keptBecause } };
}

export async function considerAuto(
  { host, project, session }: Dispatcher,
  effect: EffectOf<'consider_auto'>,
): Promise<Outcome> {
  try {
    const facts = await armingFacts(host, project, {});
    return {
      notices: session.turn ? [] : tidyUp(host.home),
      answers: [{ type: 'auto_considered', ...facts, ...(await priceJob(host, session, facts, effect)) }],
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { answers: [{ type: 'auto_failed', reason: error.message }] };
  }
}
