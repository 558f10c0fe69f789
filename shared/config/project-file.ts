// A project's presets come with a cloned repository, so they are trusted less than the user's own.
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { UserError } from '../errors.ts';
import { checkoutOf, realPath } from '../workspace/checkouts.ts';
import type { KeyPath, Parser } from './document.ts';
import { checkDefault, defaultOf, type PresetFile, readPresetFile } from './preset-file.ts';
import type { Preset } from './schema.ts';

const USER_ONLY_KEYS = ['executor_provider', 'auto'] as const;

/** The nearest such file from the session's folder up to the top of its repository, and never the user's own. */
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

/** Naming one of the user's presets must not be a way to choose the server. */
export function refuseChosenServer({ named, fault }: PresetFile, user: PresetFile | null): void {
  if (!named || named.preset === defaultOf(user) || !user?.presets.get(named.preset)?.executor_provider) return;
  const problem = `Your preset "${named.preset}" sets executor_provider, so a project may not choose it. Name it with --preset.`;
  throw fault([named.key], problem);
}
