import { builtInPrices, priceOf } from '../../shared/cost/prices.ts';
import type { Offer, RouteOffer } from '../../shared/machine/routes.ts';
import { answersAs, canonicalModel, claudeAliasOf, type ModelChoice, vendorOf } from '../../shared/models.ts';
import { nearest, unknownChoice } from '../../shared/text/nearest.ts';
import { isAtLeast } from '../../shared/versions.ts';
import { factsAbout } from './catalog.ts';
import { ALIASES, FIRST_TO_SWAP_BY_ALIAS, FIRST_WITH_MODULES, MEASURED_VERSION } from './features.ts';
import type { SettingsFiles } from './settings.ts';

const CLAUDE_EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

export interface Circumstances {
  settings: SettingsFiles;
  version: string | null;
  /** Whether the hooks module runs in this session; null outside a session. */
  hasModule: boolean | null;
}

function exclusion(model: string, resolved: string, { settings }: Circumstances): string | null {
  const lists = settings.all('availableModels');
  const allowed = lists.flatMap(({ value }) => value);
  const covers = (entry: string): boolean =>
    [model, resolved].some(
      (name) => answersAs(name, entry) || answersAs(entry, name) || canonicalModel(name).startsWith(`${entry}-`),
    );
  if (!lists[0] || allowed.some(covers)) return null;
  return `availableModels in ${lists[0].file} does not allow ${model}. It allows: ${allowed.join(', ') || 'none'}.`;
}

function swapOffer(model: string, { hasModule, version }: Circumstances): RouteOffer {
  if (hasModule && version !== null && !isAtLeast(version, FIRST_TO_SWAP_BY_ALIAS) && claudeAliasOf(model))
    return { unavailable: `an alias needs Claude Code ${FIRST_TO_SWAP_BY_ALIAS}, or name the model by its full id` };
  if (hasModule) return { unpinned: null, appliesEffort: true, inherits: true };
  if (version !== null && !isAtLeast(version, FIRST_WITH_MODULES)) {
    return { unavailable: `hooks modules need Claude Code ${FIRST_WITH_MODULES}` };
  }
  if (hasModule === false) return { unavailable: "prewalk's hooks module is not loaded" };
  return { unavailable: 'only pw-doctor, inside a session, can see whether the hooks module loads', unknown: true };
}

function whyUnpinned(model: string, resolved: string, { settings, version, hasModule }: Circumstances): string | null {
  const override = settings.variable('CLAUDE_CODE_SUBAGENT_MODEL');
  const wins = !isAtLeast(version, MEASURED_VERSION) || settings.variable('CLAUDE_CODE_SUBAGENT_MODEL_FORCE');
  if (
    override &&
    wins &&
    override.value !== 'inherit' &&
    override.value !== model &&
    !answersAs(resolved, override.value)
  ) {
    return `CLAUDE_CODE_SUBAGENT_MODEL in ${override.file} sends every subagent to ${override.value}`;
  }
  return ALIASES.includes(model) || hasModule !== false
    ? null
    : `a subagent takes only an alias (${ALIASES.join(', ')})`;
}

function spawnOffer(model: string, resolved: string, now: Circumstances): RouteOffer {
  const isNew = isAtLeast(now.version, MEASURED_VERSION);
  const denial = now.settings.all('permissions').find(({ value }) => value.deny?.includes('Agent(fork)'));
  if (now.hasModule && denial) return { unavailable: `${denial.file} denies Agent(fork)`, direct: true };
  // The module names the model of each of its subagent's requests, whatever the settings say of subagents.
  if (now.hasModule && isNew) return { unpinned: null, appliesEffort: true, inherits: true, direct: true };
  return { unpinned: whyUnpinned(model, resolved, now), appliesEffort: isNew, inherits: false };
}

export function offerOf({ model, effort }: ModelChoice, now: Circumstances, hostPid: number | null): Offer {
  const { resolved, isMapped, defaultEffort, window } = factsAbout(model, now.settings);
  const prices = builtInPrices();
  const known = priceOf(prices, resolved) !== undefined;
  const names = [...ALIASES, ...[...prices.keys()].filter((name) => vendorOf(name) === 'anthropic')];
  const badEffort =
    effort !== null && !CLAUDE_EFFORTS.includes(effort) ? unknownChoice('effort', effort, CLAUDE_EFFORTS) : null;
  return {
    executor: { model, effort, resolved },
    defaultEffort,
    refusal: exclusion(model, resolved, now) ?? badEffort,
    known,
    warnings:
      known || isMapped ? [] : [`prewalk does not know ${model}; the nearest name is ${nearest(model, names)[0]}.`],
    swap: swapOffer(model, now),
    spawn: spawnOffer(model, resolved, now),
    reachesProvider: false,
    own: null,
    alternative: ALIASES.find((name) => !answersAs(name, resolved) && !exclusion(name, name, now)) ?? null,
    hostPid,
    contextWindow: window,
  };
}
