export interface ModelChoice {
  model: string;
  effort: string | null;
}

/** Claude Code takes each of these for the current model of that family. */
export const CLAUDE_FAMILIES: readonly string[] = ['haiku', 'sonnet', 'opus', 'fable'];
export const FAMILIES: readonly string[] = [...CLAUDE_FAMILIES, 'luna', 'terra', 'sol', 'astra'];

/** Whole names only: a deployment called `claude-haiku-prod` or `gpt-5-team` may hold anything. */
const CLAUDE_NAME = new RegExp(`^(?:claude(?:-\\d+){0,2}-)?(?:${CLAUDE_FAMILIES.join('|')})(?:-\\d+){0,2}$`);
const OPENAI_NAME = /^(?:gpt-[\d.]+o?|o\d|codex)(?:-(?:mini|nano|pro|codex|max|luna|terra|sol|astra))*$/;

const WINDOW_SIZE = /\[\w{1,8}\]$/;

/** The alias that Claude Code looks up for this name, as in `sonnet[1m]`; undefined for a name that it sends as it is. */
export const claudeAliasOf = (name: string): string | undefined =>
  CLAUDE_FAMILIES.find((family) => family === name.toLowerCase().replace(WINDOW_SIZE, ''));

/** Puts `id` in the place of an alias for it, and keeps the window size that was asked for. */
export function withAliasResolved(asked: string, id: string): string {
  if (!claudeAliasOf(asked) || !answersAs(asked, id)) return asked;
  return WINDOW_SIZE.test(id) ? id : `${id}${WINDOW_SIZE.exec(asked)?.[0] ?? ''}`;
}

/** A model's name without what hosts and providers add to it: an ARN, a region, a vendor, a date, a window size. */
export function canonicalModel(name: string): string {
  const bare = name
    .toLowerCase()
    .replace(WINDOW_SIZE, '')
    .replace(/:latest$/, '')
    .replace(/^.*(?:\/|anthropic\.|openai\.)/, '')
    .replace(/-v?\d:\d(?::\d+k)?$/, '')
    .replace(/[-@](?:\d{8}|\d{4}-\d\d-\d\d)$/, '');
  // Routers write `claude-haiku-4.5`. Only here is `-v1` a provider's revision: `deepseek-v3` is a model.
  return /^claude-.*-/.test(bare) ? bare.replace(/-v\d$/, '').replaceAll('.', '-') : bare;
}

/** The same for every spelling of one model: `claude-opus-4-0` answers as `claude-opus-4-20250514`. */
export const modelKey = (name: string): string => canonicalModel(name).replace(/-(?:0|latest)$/, '');

/** Whether `seen` is the model that `asked` names. An alias such as `haiku` names its whole family. */
export function answersAs(asked: string, seen: string): boolean {
  const wanted = modelKey(asked);
  const actual = modelKey(seen);
  return wanted === actual || (FAMILIES.includes(wanted) && actual.split('-').includes(wanted));
}

/** Who makes the model; null for a name that does not tell, such as a profile's ARN or a deployment. */
export function vendorOf(name: string): 'anthropic' | 'openai' | null {
  const key = modelKey(name);
  if (CLAUDE_NAME.test(key)) return 'anthropic';
  return OPENAI_NAME.test(key) ? 'openai' : null;
}

/** Whose names it resembles. A guess, good for sorting models but not for judging an answer. */
export function likelyVendorOf(name: string): ReturnType<typeof vendorOf> {
  const key = modelKey(name);
  if (key.startsWith('claude-')) return 'anthropic';
  return /^(?:gpt-|codex-|o\d)/.test(key) ? 'openai' : vendorOf(name);
}

/** Whether an answer from `seen` is the executor's. Only a name that proves otherwise is `other`. */
export function matchModel(
  { model, resolved }: { model: string; resolved: string },
  seen: string,
  planner: string | null,
): 'same' | 'other' | 'unknown' {
  if (answersAs(resolved, seen)) return 'same';
  if (planner !== null && answersAs(planner, seen)) return 'other';
  const isKnown = vendorOf(resolved) !== null;
  // The name asked for still counts, unless it is known to be mapped outside its own family.
  if (answersAs(model, seen) && (!isKnown || answersAs(model, resolved))) return 'same';
  return isKnown && vendorOf(seen) !== null ? 'other' : 'unknown';
}

export function describeModel({ model, effort }: { model: string | null; effort: string | null }): string {
  const name = model ?? "this session's model";
  return effort ? `${name} (${effort})` : name;
}

/** Model names reach command lines and host settings, so they are held to what real names contain. */
export function isModelName(name: string): boolean {
  return /^\w[\w.:/@+[\]-]{0,199}$/.test(name);
}

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra', 'persistent'] as const;
