// Works out what Claude Code makes of a model's name: the model behind it, its default effort and its context window.
// The host has no command that tells, so these rules were observed on the version in MEASURED_VERSION.

import { builtInPrices, newestOfFamily } from '../../shared/cost/prices.ts';
import { answersAs, claudeAliasOf, modelKey, vendorOf } from '../../shared/models.ts';
import { aliasVariable } from './features.ts';
import type { SettingsFiles } from './settings.ts';

const STANDARD_WINDOW = 200_000;
const LONG_WINDOW = 1_000_000;

/** On these cloud providers, `haiku` means an older model than the family's newest. */
const CLOUDS = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY'];
const CLOUD_HAIKU = 'claude-haiku-4-5';

interface ModelFacts {
  /** The model behind the name, where the settings tell; otherwise the name that is sent. */
  resolved: string;
  /** Whether the user's settings map the name to a model. An unknown name is then not a typing mistake. */
  isMapped: boolean;
  defaultEffort: string | null;
  window: number | null;
}

/** Returns a model's version as a number, such as 4.5 for `claude-haiku-4-5`. */
const generationOf = (id: string): number => Number(modelKey(id).match(/\d+/g)?.slice(0, 2).join('.'));
const idOf = (name: string): string => (claudeAliasOf(name) && newestOfFamily(builtInPrices(), name)) || name;

function effortOf(id: string): string | null {
  // Claude Code's own choice for a name that it does not know.
  if (vendorOf(id) !== 'anthropic') return 'high';
  const generation = generationOf(id);
  if (generation < (answersAs('opus', id) ? 4.5 : 4.6)) return null;
  if (generation === 4.7) return 'xhigh';
  return generation >= 5.2 ? 'medium' : 'high';
}

function windowOf(id: string, isLong: boolean, settings: SettingsFiles): number | null {
  if (vendorOf(id) !== 'anthropic') return null;
  const hasLong = isLong || generationOf(id) >= 4.7;
  return hasLong && !settings.isOn('CLAUDE_CODE_DISABLE_1M_CONTEXT') ? LONG_WINDOW : STANDARD_WINDOW;
}

/**
 * Applies `modelOverrides`, which maps a model's id to a provider's name for it, often an ARN or a deployment. It
 * returns whichever of the two names shows what the model is.
 */
function applyOverrides(name: string, settings: SettingsFiles): string {
  const overrides = settings.all('modelOverrides').flatMap(({ value }) => Object.entries(value));
  if (vendorOf(name) === null) return overrides.find(([, sent]) => sent === name)?.[0] ?? name;
  const sent = overrides.find(([id]) => modelKey(id) === modelKey(idOf(name)))?.[1];
  return sent && vendorOf(sent) !== null ? sent : name;
}

export function factsAbout(model: string, settings: SettingsFiles): ModelFacts {
  const alias = claudeAliasOf(model);
  const mapped = alias && settings.variable(aliasVariable(alias))?.value;
  const usual = alias === 'haiku' && CLOUDS.some((name) => settings.isOn(name)) ? CLOUD_HAIKU : model;
  const resolved = applyOverrides(mapped ?? usual, settings);
  const isLong = [model, mapped].some((name) => name?.endsWith('[1m]'));
  const declared = Number(settings.variable('CLAUDE_CODE_MAX_CONTEXT_TOKENS')?.value) || null;
  return {
    resolved,
    isMapped: mapped !== undefined || resolved !== model,
    defaultEffort: effortOf(idOf(resolved)),
    // An ARN or a deployment is assumed to have the window of the model that its alias usually means.
    window: windowOf(idOf(resolved), isLong, settings) ?? declared ?? windowOf(idOf(usual), isLong, settings),
  };
}

/**
 * Returns the model that answers. In plan mode it may not be the session's: `opusplan` moves from Sonnet to Opus, and
 * Haiku moves to Sonnet. The host reports an `opusplan` session as Sonnet, so only the settings tell those two apart.
 */
export function answeringModel(model: string, planMode: boolean, settings: SettingsFiles): string {
  const meaningOf = (alias: string): string => settings.variable(aliasVariable(alias))?.value ?? alias;
  if (modelKey(model) === 'opusplan') return meaningOf(planMode ? 'opus' : 'sonnet');
  if (!planMode) return model;
  const chosen = settings.variable('ANTHROPIC_MODEL') ?? settings.all('model')[0];
  if (modelKey(chosen?.value ?? '') === 'opusplan' && answersAs(meaningOf('sonnet'), model)) return meaningOf('opus');
  const isHaiku = modelKey(model) === 'haiku' || (chosen?.value === 'haiku' && answersAs(meaningOf('haiku'), model));
  return isHaiku ? meaningOf('sonnet') : model;
}
