export interface ModelChoice {
  model: string;
  effort: string | null;
}

/** A model's name without what hosts and providers add to it: a vendor prefix, a date, a window size. */
export function canonicalModel(name: string): string {
  return name
    .toLowerCase()
    .replace(/\[\w{1,8}\]$|:latest$/, '')
    .replace(/^.*(?:\/|anthropic\.)/, '')
    .replace(/-v\d:\d$/, '')
    .replace(/[-@](?:\d{8}|\d{4}-\d\d-\d\d)$/, '');
}

/** Whether `seen` is the model that `asked` names. A one-word alias such as `haiku` names its whole family. */
export function answersAs(asked: string, seen: string): boolean {
  const wanted = canonicalModel(asked);
  const actual = canonicalModel(seen);
  return wanted === actual || (/^[a-z]+$/.test(wanted) && actual.split('-').includes(wanted));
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
