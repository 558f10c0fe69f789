// Reads and compares the names of models. Hosts and providers spell one model in many ways: `haiku`, `claude-haiku-4-5`
// and `us.anthropic.claude-haiku-4-5-20251001-v1:0` may all be the same.

export interface ModelChoice {
  model: string;
  effort: string | null;
}

/** Claude Code accepts each of these as an alias for the current model of that family. */
export const CLAUDE_FAMILIES: readonly string[] = ['haiku', 'sonnet', 'opus', 'fable'];
export const FAMILIES: readonly string[] = [...CLAUDE_FAMILIES, 'luna', 'terra', 'sol', 'astra'];

/**
 * Matches `haiku`, `claude-opus-4-6` and `claude-3-5-sonnet`. Only a whole name counts, because a deployment called
 * `claude-haiku-prod` may hold any model.
 */
const CLAUDE_NAME = new RegExp(`^(?:claude(?:-\\d+){0,2}-)?(?:${CLAUDE_FAMILIES.join('|')})(?:-\\d+){0,2}$`);
/** Matches `gpt-4o`, `o3-mini` and `gpt-6.1-terra`, but not a deployment called `gpt-5-team`. */
const OPENAI_NAME = /^(?:gpt-[\d.]+o?|o\d|codex)(?:-(?:mini|nano|pro|codex|max|luna|terra|sol|astra))*$/;

/** Matches the `[1m]` in `sonnet[1m]`. */
const WINDOW_SIZE = /\[\w{1,8}\]$/;

/** Returns the alias in a name such as `sonnet[1m]`, or undefined for a name that Claude Code sends as it is. */
export const claudeAliasOf = (name: string): string | undefined =>
  CLAUDE_FAMILIES.find((family) => family === name.toLowerCase().replace(WINDOW_SIZE, ''));

/** Matches what providers put before a name, such as `us.anthropic.`, `openai/` or the start of an ARN. */
const PROVIDER_PREFIX = /^.*(?:\/|anthropic\.|openai\.)/;
/** Matches `-v1:0` and `-v1:0:200k`. */
const BEDROCK_VERSION = /-v?\d:\d(?::\d+k)?$/;
/** Matches `-20251001`, `@20251001` and `-2025-10-01`. */
const RELEASE_DATE = /[-@](?:\d{8}|\d{4}-\d\d-\d\d)$/;

/** Removes what hosts and providers add to a model's name: an ARN, a region, a vendor, a date and a window size. */
export function canonicalModel(name: string): string {
  const bare = name
    .toLowerCase()
    .replace(WINDOW_SIZE, '')
    .replace(/:latest$/, '')
    .replace(PROVIDER_PREFIX, '')
    .replace(BEDROCK_VERSION, '')
    .replace(RELEASE_DATE, '');
  // Routers write `claude-haiku-4.5`. A closing `-v1` is a provider's revision only for Claude: `deepseek-v3` is a
  // model.
  return /^claude-.*-/.test(bare) ? bare.replace(/-v\d$/, '').replaceAll('.', '-') : bare;
}

/** Gives one key for every spelling of a model, such as `claude-opus-4-0` and `claude-opus-4-20250514`. */
export const modelKey = (name: string): string => canonicalModel(name).replace(/-(?:0|latest)$/, '');

/** Whether `seen` is the model that `asked` names. An alias such as `haiku` names its whole family. */
export function answersAs(asked: string, seen: string): boolean {
  const wanted = modelKey(asked);
  const actual = modelKey(seen);
  return wanted === actual || (FAMILIES.includes(wanted) && actual.split('-').includes(wanted));
}

/** Says who makes the model. Returns null if the name does not show it, as with a profile's ARN or a deployment. */
export function vendorOf(name: string): 'anthropic' | 'openai' | null {
  const key = modelKey(name);
  if (CLAUDE_NAME.test(key)) return 'anthropic';
  return OPENAI_NAME.test(key) ? 'openai' : null;
}

/**
 * Guesses the vendor from how the name starts. That is good enough for pricing, but not for judging which model
 * answered.
 */
export function likelyVendorOf(name: string): ReturnType<typeof vendorOf> {
  const key = modelKey(name);
  if (key.startsWith('claude-')) return 'anthropic';
  return /^(?:gpt-|codex-|o\d)/.test(key) ? 'openai' : vendorOf(name);
}

/**
 * Says whether `seen`, the model that answered, is the executor. `model` is the name that was asked for, and `resolved`
 * is what the host maps it to. The result is `other` only if the names prove it.
 */
export function matchModel(
  { model, resolved }: { model: string; resolved: string },
  seen: string,
  planner: string | null,
): 'same' | 'other' | 'unknown' {
  if (answersAs(resolved, seen)) return 'same';
  if (planner !== null && answersAs(planner, seen)) return 'other';
  const isKnown = vendorOf(resolved) !== null;
  // An answer under the name that was asked for counts too, unless the host maps that name to another known family.
  if (answersAs(model, seen) && (!isKnown || answersAs(model, resolved))) return 'same';
  return isKnown && vendorOf(seen) !== null ? 'other' : 'unknown';
}

export function describeModel({ model, effort }: { model: string | null; effort: string | null }): string {
  const name = model ?? "this session's model";
  return effort ? `${name} (${effort})` : name;
}

/**
 * Whether the text has only the characters of real model names. It matters because names reach command lines and
 * settings.
 */
export function isModelName(name: string): boolean {
  return /^\w[\w.:/@+[\]-]{0,199}$/.test(name);
}

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra', 'persistent'] as const;
