import type { Options } from '../commands/options.ts';
import { UserError } from '../errors.ts';
import { isObject } from '../files.ts';
import type { Settings } from '../machine/settings.ts';
import { unknownChoice } from '../text/nearest.ts';
import { DEFAULT_SETTINGS } from './defaults.ts';
import { type Document, isComment, type KeyPath, type Parser, readDocument } from './document.ts';
import { type Preset, presetSchema } from './schema.ts';

export interface PresetSource {
  presetFile: string;
  presetParser(): Promise<Parser>;
  defaultExecutor(): Promise<string>;
}

export interface Configuration {
  settings: Settings;
  warnings: string[];
  /** The keys that the preset sets; the others are built in. */
  fromFile: string[];
}

const TOP_LEVEL_KEYS = ['default_preset', 'default', 'presets'];

function tableAt(document: Document, path: KeyPath, value: unknown, keys?: string[]): Record<string, unknown> {
  if (!isObject(value)) throw document.fault(path, 'Expected keys with values.');
  const entries = Object.entries(value).filter(([key]) => !isComment(key));
  const unknown = keys && entries.find(([key]) => !keys.includes(key));
  if (unknown) throw document.fault([...path, unknown[0]], unknownChoice('key', unknown[0], keys));
  return Object.fromEntries(entries);
}

/** TOML reads `[presets.v1.5]` as `5` inside `v1`; its author meant one preset called v1.5. */
function withDottedNames(name: string, body: unknown): [string, unknown][] {
  const entries = isObject(body) ? Object.entries(body) : [];
  const nested = entries.filter(([key, value]) => /^\d/.test(key) && isObject(value));
  if (nested.length === 0) return [[name, body]];
  const own = entries.filter((entry) => !nested.includes(entry));
  const inner = nested.flatMap(([key, value]) => withDottedNames(`${name}.${key}`, value));
  return own.length > 0 ? [[name, Object.fromEntries(own)], ...inner] : inner;
}

function checkedPreset(document: Document, name: string, body: unknown): Preset {
  const path = ['presets', name];
  const result = presetSchema.safeParse(tableAt(document, path, body, Object.keys(presetSchema.shape)));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const problem =
    issue?.code === 'unrecognized_keys' ? unknownChoice('key', issue.keys[0] ?? '', PROVIDER_KEYS) : issue?.message;
  throw document.fault([...path, ...(issue?.path ?? [])], problem ?? 'Invalid value.');
}

const PROVIDER_KEYS = ['base_url', 'api_key_env'];

function selectPreset(document: Document, wanted: string | undefined): [string, Preset] | null {
  const top = tableAt(document, [], document.value, TOP_LEVEL_KEYS);
  const presets = new Map(
    Object.entries(tableAt(document, ['presets'], top.presets ?? {}))
      .flatMap(([name, body]) => withDottedNames(name, body))
      .map(([name, body]) => [name.trim().normalize(), checkedPreset(document, name, body)]),
  );
  const named = (name: unknown, path: KeyPath): [string, Preset] => {
    const key = String(name).trim().normalize();
    const preset = presets.get(key);
    if (!preset) throw document.fault(path, unknownChoice('preset', key, [...presets.keys()]));
    return [key, preset];
  };
  const defaultKey = ['default_preset', 'default'].find((key) => top[key] !== undefined);
  const byDefault = defaultKey ? named(top[defaultKey], [defaultKey]) : [...presets][0];
  return wanted === undefined ? (byDefault ?? null) : named(wanted, []);
}

/** The settings for a run: flags first, then the preset, then what is built in. */
export async function configure(source: PresetSource, options: Options): Promise<Configuration> {
  const document = readDocument(source.presetFile, await source.presetParser());
  if (!document && options.preset !== undefined) {
    throw new UserError(`${unknownChoice('preset', options.preset, [])} Presets go in ${source.presetFile}.`);
  }
  const [name, preset = {}] = (document && selectPreset(document, options.preset)) ?? [];
  const { description: _, planner, planner_thinking, executor_thinking, executor, executor_effort, ...rest } = preset;
  const model = options.into ?? executor ?? (await source.defaultExecutor());
  const settings: Settings = {
    ...DEFAULT_SETTINGS,
    ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null && value !== undefined)),
    preset: name ?? null,
    executor: { model, effort: options.effort ?? executor_effort ?? executor_thinking ?? null, resolved: model },
    ...(options.maxTodos !== undefined && { max_todos: options.maxTodos }),
    ...(options.review && { review: true }),
    fast: Boolean(options.fast) || options.into !== undefined,
  };
  const ignored = Object.entries({ planner, planner_thinking }).flatMap(([key, value]) =>
    value === undefined ? [] : key,
  );
  const warning = `The preset's ${ignored.join(' and ')} will be ignored: the planner is this session's model.`;
  const fromFile = Object.keys(preset).map((key) => (key === 'executor_thinking' ? 'executor_effort' : key));
  return { settings, warnings: ignored.length > 0 ? [warning] : [], fromFile };
}
