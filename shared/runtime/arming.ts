// Gathers what the machine needs to start a run, whether the user typed a command or automatic mode found a job.

import { realpathSync } from 'node:fs';
import type { Options } from '../commands/options.ts';
import { configure } from '../config/presets.ts';
import { whyKept } from '../cost/advice.ts';
import { payoffOf, routinePays } from '../cost/payoff.ts';
import { loadPrices } from '../cost/prices.ts';
import type { EffectOf } from '../machine/effects.ts';
import type { Arming, PricedJob } from '../machine/events.ts';
import { chooseRoute } from '../machine/facts/routes.ts';
import type { Session } from '../machine/state/session.ts';
import { promptSize } from '../model-request.ts';
import { setAsideFile } from '../store/paths.ts';
import { UserError } from '../system/errors.ts';
import { count } from '../text/display.ts';
import { newToken } from '../text/token.ts';
import type { Host, Situation } from './host.ts';
import type { EffectResult } from './reply.ts';
import { pruneSnapshots, pruneState } from './stored-runs.ts';

/**
 * Reads the settings, the planner's model and what the host can do for the executor. The fallback executors are checked
 * too, so that a mistake in one shows before anything is paid for.
 */
export async function gatherArmingFacts(
  host: Host,
  project: string,
  options: Options,
  isScript = false,
): Promise<Arming> {
  const hookFault = await host.silentHooks?.();
  if (hookFault) throw new UserError(hookFault);
  const planner = await host.currentModel();
  const { settings: config, warnings } = await configure(host, options, planner.model);
  const support = await host.support(config.executor, config);
  let { refusal } = support;
  for (const model of config.fallback_executors) {
    const fallback = await host.support({ model, effort: config.executor.effort }, config);
    refusal ??= fallback.refusal && `In fallback_executors: ${fallback.refusal}`;
  }
  return {
    id: newToken(),
    project: realpathSync(project),
    config,
    planner,
    support: { ...support, refusal, canCopyConversation: isScript, warnings: [...warnings, ...support.warnings] },
    log: host.log,
  };
}

/** Removes abandoned runs and expired snapshots. Returns a notice if any record had to be set aside. */
export function pruneOldRuns(home: string): string[] {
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
  const { config, support, planner } = facts;
  const { route, context, direct } = chooseRoute(config, support);
  const history = host.requestsIn(host.log ? [host.log] : [], { from: 0, to: Date.now() });
  const latest = history.at(-1);
  const job = {
    planner: turn?.model ?? planner.model,
    executor: support.executor.resolved,
    contextTokens: turn?.context_tokens ?? (latest ? promptSize(latest) : null),
    items: proposal?.written.items.filter(({ ticked }) => !ticked).length ?? 0,
    window: support.contextWindow,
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

/** Performs `consider_auto`. A fault in the user's set-up is reported to the machine as `auto_failed`. */
export async function considerAuto(
  { host, project, session }: Situation,
  effect: EffectOf<'consider_auto'>,
): Promise<EffectResult> {
  try {
    const facts = await gatherArmingFacts(host, project, {});
    return {
      notices: session.turn ? [] : pruneOldRuns(host.home),
      answers: [{ type: 'auto_considered', ...facts, ...(await priceJob(host, session, facts, effect)) }],
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { answers: [{ type: 'auto_failed', reason: error.message }] };
  }
}
