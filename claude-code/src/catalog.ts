// What Claude Code makes of a model's name, as seen on MEASURED_VERSION. It has no command that would tell.
import { builtInPrices, newestOfFamily } from '../../shared/cost/prices.ts';
import { answersAs, claudeAliasOf, modelKey, vendorOf } from '../../shared/models.ts';
import type { SettingsFiles } from './settings.ts';

const STANDARD_WINDOW = 200_000;
const LONG_WINDOW = 1_000_000;

/** On these, `haiku` is not its family's newest. */
const CLOUDS = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY'];
const CLOUD_HAIKU = 'claude-haiku-4-5';

export interface ModelFacts {
  /** The model behind the name, where the settings tell; otherwise the name that is sent. */
  resolved: string;
  /** Whether the user's settings name it, so that it is no slip of the keyboard. */
  isMapped: boolean;
  defaultEffort: string | null;
  window: number | null;
}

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

/** `modelOverrides` gives a model's id the provider's name for it, which is often an ARN or a deployment. */
function throughOverrides(name: string, settings: SettingsFiles): string {
  const overrides = settings.all('modelOverrides').flatMap(({ value }) => Object.entries(value));
  if (vendorOf(name) === null) return overrides.find(([, sent]) => sent === name)?.[0] ?? name;
  const sent = overrides.find(([id]) => modelKey(id) === modelKey(idOf(name)))?.[1];
  return sent && vendorOf(sent) !== null ? sent : name;
}

export function factsAbout(model: string, settings: SettingsFiles): ModelFacts {
  const alias = claudeAliasOf(model);
  const mapped = alias && settings.variable(`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`)?.value;
  const usual = alias === 'haiku' && CLOUDS.some((name) => settings.isOn(name)) ? CLOUD_HAIKU : model;
  const resolved = throughOverrides(mapped ?? usual, settings);
  const isLong = [model, mapped].some((name) => name?.endsWith('[1m]'));
  const declared = Number(settings.variable('CLAUDE_CODE_MAX_CONTEXT_TOKENS')?.value) || null;
  return {
    resolved,
    isMapped: mapped !== undefined || resolved !== model,
    defaultEffort: effortOf(idOf(resolved)),
    // An ARN or a deployment most likely holds what its alias usually means.
    window: windowOf(idOf(resolved), isLong, settings) ?? declared ?? windowOf(idOf(usual), isLong, settings),
  };
}
