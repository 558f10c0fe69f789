// Reads and validates one presets file, in JSON or TOML.
import { isObject } from '../system/files.ts';
import { unknownChoice } from '../text/nearest.ts';
import { type Document, isComment, type KeyPath, type Parser, readDocument } from './document.ts';
import { type Preset, presetSchema } from './schema.ts';

export interface PresetFile {
  path: string;
  /** The keys outside any preset, which apply whichever one is chosen. */
  common: Preset;
  presets: Map<string, Preset>;
  /** The preset that the file names as its default, and the key that does so. */
  named: { preset: string; key: string } | null;
  fault: Document['fault'];
}

const DEFAULT_KEYS = ['default_preset', 'default'];
const PRESET_KEYS = Object.keys(presetSchema.shape);
const PROVIDER_KEYS = ['base_url', 'api_key_env'];

export const presetName = (name: unknown): string => String(name).trim().normalize();

/** Returns a table without its comments. Throws if `value` is not a table, or if it has a key that is not in `keys`. */
function tableAt(document: Document, path: KeyPath, value: unknown, keys?: string[]): Record<string, unknown> {
  if (!isObject(value)) throw document.fault(path, 'Expected keys with values.');
  const entries = Object.entries(value).filter(([key]) => !isComment(key));
  const unknown = keys && entries.find(([key]) => !keys.includes(key));
  if (unknown) throw document.fault([...path, unknown[0]], unknownChoice('key', unknown[0], keys));
  return Object.fromEntries(entries);
}

/** Rejoins a name with dots. TOML reads `[presets.v1.5]` as `5` inside `v1`, but its author meant one preset called v1.5. */
function withDottedNames(name: string, body: unknown): [string, unknown][] {
  const entries = isObject(body) ? Object.entries(body) : [];
  const nested = entries.filter(([key, value]) => /^\d/.test(key) && isObject(value));
  if (nested.length === 0) return [[name, body]];
  const own = entries.filter((entry) => !nested.includes(entry));
  const inner = nested.flatMap(([key, value]) => withDottedNames(`${name}.${key}`, value));
  return own.length > 0 ? [[name, Object.fromEntries(own)], ...inner] : inner;
}

function parsePreset(document: Document, path: KeyPath, body: unknown): Preset {
  const result = presetSchema.safeParse(tableAt(document, path, body, PRESET_KEYS));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const problem =
    issue?.code === 'unrecognized_keys' ? unknownChoice('key', issue.keys[0] ?? '', PROVIDER_KEYS) : issue?.message;
  throw document.fault([...path, ...(issue?.path ?? [])], problem ?? 'Invalid value.');
}

/** Returns null when there is no such file. Every preset in it is validated, whether or not it will be used. */
export function readPresetFile(path: string, parser: Parser): PresetFile | null {
  const document = readDocument(path, parser);
  if (!document) return null;
  const top = tableAt(document, [], document.value, [...DEFAULT_KEYS, 'presets', ...PRESET_KEYS]);
  const common = Object.fromEntries(Object.entries(top).filter(([key]) => PRESET_KEYS.includes(key)));
  const presets = Object.entries(tableAt(document, ['presets'], top.presets ?? {}))
    .flatMap(([name, body]) => withDottedNames(name, body))
    .map(([name, body]) => [presetName(name), parsePreset(document, ['presets', name], body)] as const);
  const key = DEFAULT_KEYS.find((candidate) => top[candidate] !== undefined);
  return {
    path,
    common: parsePreset(document, [], common),
    presets: new Map(presets),
    named: key ? { preset: presetName(top[key]), key } : null,
    fault: document.fault,
  };
}

/** Returns the name of the preset that a file names as its default, or else of its first. */
export const defaultOf = (file: PresetFile | null): string | undefined =>
  file?.named?.preset ?? file?.presets.keys().next().value;

/** Throws if the file names a default preset that does not exist. */
export function checkDefault({ named, fault }: PresetFile, known: string[]): void {
  if (named && !known.includes(named.preset)) throw fault([named.key], unknownChoice('preset', named.preset, known));
}
