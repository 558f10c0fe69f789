// Works out a run's settings from the flags and the two presets files.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Options } from '../commands/table.ts';
import { checkoutOf, pathFrom, realPath } from '../git/paths.ts';
import type { AutoMode, Settings } from '../machine/state/settings.ts';
import { globsWithin } from '../plan/globs.ts';
import { UserError } from '../system/errors.ts';
import { unknownChoice } from '../text/nearest.ts';
import { DEFAULT_SETTINGS } from './defaults.ts';
import type { Parser } from './document.ts';
import { decidedBy, fileLayers, flagLayer, type Layer } from './layers.ts';
import { checkDefault, defaultOf, type PresetFile, presetName, readPresetFile } from './preset-file.ts';
import { findProjectFile, keepUserLimits, readProjectFile, refuseChosenServer } from './project-file.ts';

/** Says where a host keeps its presets, and how they are read. */
export interface PresetSource {
  presetFile: string;
  /** Where a project's file would be in the session's own folder. Null leaves projects out. */
  projectPresetFile: string | null;
  presetParser(): Promise<Parser>;
  /** Returns the executor to use when none is set. With no `planner`, the host assumes its current or default model. */
  defaultExecutor(planner?: string | null): Promise<string>;
}

export interface Configuration {
  settings: Settings;
  warnings: string[];
  /** Where the values come from, strongest first. A place that decides nothing is left out. */
  origins: Layer[];
}

export async function readUserFile(source: PresetSource): Promise<PresetFile | null> {
  const user = readPresetFile(source.presetFile, await source.presetParser());
  if (user) checkDefault(user, [...user.presets.keys()]);
  return user;
}

/** Returns the user's `auto`. Only their default preset counts, because automatic mode has no command that could name another. */
function autoIn(user: PresetFile | null): AutoMode | undefined {
  return decidedBy(fileLayers('user file', user, undefined))[0]?.values.auto ?? undefined;
}

/** Gives a layer the user's own `auto`, whichever preset it comes from. */
function withAuto({ values: { auto: _, ...values }, ...origin }: Layer, auto: AutoMode | undefined): Layer {
  return { ...origin, values: auto ? { ...values, auto } : values };
}

/** Returns the user's saved automatic mode, without reading any project's file. */
export async function autoSetting(source: PresetSource): Promise<AutoMode> {
  return (existsSync(source.presetFile) && autoIn(await readUserFile(source))) || DEFAULT_SETTINGS.auto;
}

interface ChosenPreset {
  preset: string | null;
  /** The layers of both files, strongest first. */
  layers: Layer[];
  /** The limits that the project tried to loosen. */
  ignored: string[];
}

async function choosePreset(source: PresetSource, typed: string | undefined): Promise<ChosenPreset> {
  const user = await readUserFile(source);
  const path = source.projectPresetFile && findProjectFile(source.projectPresetFile, source.presetFile);
  const project = path ? readProjectFile(path, await source.presetParser(), user) : null;
  const wanted = typed === undefined ? typed : presetName(typed);
  const known = [...new Set([user, project].flatMap((file) => [...(file?.presets.keys() ?? [])]))];
  if (wanted !== undefined && !known.includes(wanted)) {
    const files = [source.presetFile, project?.path].filter(Boolean).join(' and ');
    throw new UserError(`${unknownChoice('preset', wanted, known)} Presets go in ${files}.`);
  }
  if (project && wanted === undefined) refuseChosenServer(project, user);
  const name = wanted ?? project?.named?.preset ?? defaultOf(user) ?? defaultOf(project);
  const ofProject = fileLayers('project file', project, name);
  const ofUser = fileLayers('user file', user, name).map((layer) => withAuto(layer, autoIn(user)));
  // --preset is a flag, so a user's preset that it names beats the project's file, unless the project has one of that
  // name.
  const aboveProject = wanted !== undefined && !project?.presets.has(wanted) ? ofUser.splice(0, 1) : [];
  const layers = [...aboveProject, ...ofProject, ...ofUser];
  return { preset: name ?? null, ...keepUserLimits(layers, fileLayers('user file', user, wanted)) };
}

/**
 * Returns the `keep_on_planner` globs relative to the session's folder, as a run's paths are. A project writes its globs
 * relative to the folder that holds its settings, and the user relative to the top of the repository.
 */
function keptGlobs({ projectPresetFile }: PresetSource, origins: Layer[]): string[] {
  const folderOf = (file: string): string => realPath(dirname(dirname(file)));
  const session = projectPresetFile && folderOf(projectPresetFile);
  const globs = origins.flatMap(({ kind, file, values: { keep_on_planner = [] } }) => {
    if (!session) return keep_on_planner;
    const top = kind === 'project file' && file ? folderOf(file) : (checkoutOf(session) ?? session);
    return keep_on_planner.flatMap((glob) => globsWithin(pathFrom(top, session), glob));
  });
  return [...new Set(globs)];
}

/** Returns the settings for a run. Flags win over the project's file, then come the user's file and the defaults. */
export async function configure(
  source: PresetSource,
  options: Options,
  plannerModel?: string | null,
): Promise<Configuration> {
  const { preset, layers: ofFiles, ignored } = await choosePreset(source, options.preset);
  const layers = [flagLayer(options), ...ofFiles];
  const model =
    layers.find(({ values }) => values.executor)?.values.executor ?? (await source.defaultExecutor(plannerModel));
  const { preset: _preset, fast: _fast, ...defaults } = DEFAULT_SETTINGS;
  const builtIn = { executor: model, executor_effort: null, ...defaults } as Layer['values'];
  const origins = decidedBy([...layers, { kind: 'built in', values: builtIn }]);
  const merged = Object.assign({}, ...origins.map(({ values }) => values));
  const { planner, planner_thinking, executor_effort: effort, ...rest } = merged;
  const settings: Settings = {
    ...rest,
    preset,
    executor: { model, effort, resolved: model },
    checks: [...new Set(origins.toReversed().flatMap(({ values }) => values.checks ?? []))],
    keep_on_planner: keptGlobs(source, origins),
    fast: Boolean(options.fast) || options.into !== undefined,
  };
  const warnings = ignored.map(
    (key) => `The project's ${key} is ignored: a project may only make it stricter than yours.`,
  );
  const unused = Object.entries({ planner, planner_thinking }).flatMap(([key, value]) =>
    value === undefined ? [] : key,
  );
  if (unused.length > 0)
    warnings.push(`The preset's ${unused.join(' and ')} will be ignored: the planner is this session's model.`);
  return { settings, warnings, origins };
}
