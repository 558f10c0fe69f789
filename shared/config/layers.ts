// Settings come from flags, the project's file, the user's file and the defaults. Each place gives a layer of values.
import type { Options } from '../commands/table.ts';
import { defaultOf, type PresetFile } from './preset-file.ts';
import type { Preset } from './schema.ts';

type Values = Omit<Preset, 'executor_effort'> & { executor_effort?: string | null };

/** Values from one place, under their preset keys. */
export interface Layer {
  kind: 'flags' | 'project file' | 'user file' | 'built in';
  file?: string;
  values: Values;
}

/** Drops the null keys, so that they count as not set. `executor_thinking` is the old name of `executor_effort`. */
function withoutBlanks({ description: _, executor_thinking, ...preset }: Values): Values {
  const values = { ...preset, executor_effort: preset.executor_effort ?? executor_thinking };
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null && value !== undefined));
}

export function flagLayer({ into, effort, maxTodos, maxCost, at, checks, rescues, review }: Options): Layer {
  const values = { executor: into, executor_effort: effort, max_todos: maxTodos, handoff_at: at, max_rescues: rescues };
  return { kind: 'flags', values: withoutBlanks({ ...values, max_cost_usd: maxCost, checks, review }) };
}

/** Returns a file's two layers, strongest first: the named preset (or the default one), then the keys outside any preset. */
export function fileLayers(kind: Layer['kind'], file: PresetFile | null, name: string | undefined): Layer[] {
  if (!file) return [];
  const chosen = [name, defaultOf(file)].map((key) => (key === undefined ? key : file.presets.get(key))).find(Boolean);
  return [chosen ?? {}, file.common].map((preset) => ({ kind, file: file.path, values: withoutBlanks(preset) }));
}

/**
 * Takes layers, strongest first, and returns the values that each place decides. A key belongs to the first layer that
 * sets it, except for `checks` and `keep_on_planner`, whose lists add up.
 */
export function decidedBy(layers: Layer[]): Layer[] {
  const taken = new Set<string>();
  const places = new Map<Layer['kind'], Layer>();
  for (const { values, ...origin } of layers) {
    const place = places.get(origin.kind) ?? { ...origin, values: {} };
    const { checks: _checks, keep_on_planner: _kept, ...others } = values;
    const won = Object.entries(others).filter(([key]) => !taken.has(key));
    for (const [key] of won) taken.add(key);
    Object.assign(place.values, Object.fromEntries(won));
    for (const key of ['checks', 'keep_on_planner'] as const)
      if (values[key]?.length) place.values[key] = [...values[key], ...(place.values[key] ?? [])];
    if (Object.keys(place.values).length > 0) places.set(origin.kind, place);
  }
  return [...places.values()];
}
