// Finds and reads a project's presets. They come with a cloned repository, so they are trusted less than the user's
// own.

import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { checkoutOf, realPath } from '../git/paths.ts';
import { UserError } from '../system/errors.ts';
import { DEFAULT_SETTINGS } from './defaults.ts';
import type { KeyPath, Parser } from './document.ts';
import type { Layer } from './layers.ts';
import { checkDefault, defaultOf, type PresetFile, readPresetFile } from './preset-file.ts';
import type { Preset } from './schema.ts';

const USER_ONLY_KEYS = ['executor_provider', 'auto'] as const;
/** A project may make these stricter than the user has them, but never looser. */
const LIMIT_KEYS = ['max_requests', 'max_cost_usd', 'delegate'] as const;

/** Finds the nearest presets file from the session's folder up to the top of its repository. The user's own is skipped. */
export function findProjectFile(inSessionFolder: string, userFile: string): string | null {
  const session = dirname(dirname(inSessionFolder));
  const name = relative(session, inSessionFolder);
  const start = realPath(session);
  const top = checkoutOf(start) ?? start;
  const home = realPath(homedir());
  for (let folder = start; folder !== home; folder = dirname(folder)) {
    const file = join(folder, name);
    if (existsSync(file) && realPath(file) !== realPath(userFile)) return file;
    if (folder === top) break;
  }
  return null;
}

export function readProjectFile(path: string, parser: Parser, user: PresetFile | null): PresetFile | null {
  // A repository can hold a link to a device, which would never finish reading.
  if (!statSync(path).isFile()) throw new UserError(`${path} is not a file.`);
  const project = readPresetFile(path, parser);
  if (!project) return null;
  const refuseUserOnlyKeys = (table: KeyPath, preset: Preset): void => {
    const key = USER_ONLY_KEYS.find((candidate) => candidate in preset);
    if (key) throw project.fault([...table, key], "A project's file may not set this. Move it to your own presets.");
  };
  refuseUserOnlyKeys([], project.common);
  for (const [name, preset] of project.presets) refuseUserOnlyKeys(['presets', name], preset);
  checkDefault(project, [...new Set([...project.presets.keys(), ...(user?.presets.keys() ?? [])])]);
  return project;
}

/** Refuses a project whose default preset is one of the user's that would send the conversation to another server. */
export function refuseChosenServer({ named, fault }: PresetFile, user: PresetFile | null): void {
  if (!named || named.preset === defaultOf(user) || !user?.presets.get(named.preset)?.executor_provider) return;
  const problem = `Your preset "${named.preset}" sets executor_provider, so a project may not choose it. Name it with --preset.`;
  throw fault([named.key], problem);
}

/**
 * Removes from `layers` each limit that is looser than the user's own, and returns the keys that it removed.
 * `userLayers` are the ones that would apply with no project file. Their limits are added as the weakest layer, so a
 * project cannot escape them by choosing another of the user's presets.
 */
export function keepUserLimits(layers: Layer[], userLayers: Layer[]): { layers: Layer[]; ignored: string[] } {
  const kept = layers.map((layer) => ({ ...layer, values: { ...layer.values } }));
  const ignored: string[] = [];
  for (const key of LIMIT_KEYS) {
    const own = userLayers.find(({ values }) => key in values);
    // False counts as 0 and true as 1, so a smaller number is stricter for every key.
    const most = Number(own?.values[key] ?? DEFAULT_SETTINGS[key] ?? Infinity);
    const isLooser = ({ values }: Layer): boolean => Number(values[key]) > most;
    const strongest = kept.find(({ values }) => key in values);
    if (strongest && isLooser(strongest)) ignored.push(key);
    for (const { values } of kept.filter(isLooser)) delete values[key];
    if (own) kept.push({ ...own, values: { [key]: own.values[key] } });
  }
  return { layers: kept, ignored };
}
