import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Options } from '../commands/table.ts';
import { UserError } from '../errors.ts';
import type { AutoMode, Settings } from '../machine/settings.ts';
import { globsWithin } from '../plan/globs.ts';
import { unknownChoice } from '../text/nearest.ts';
import { checkoutOf, realPath } from '../workspace/checkouts.ts';
import { pathFrom } from '../workspace/names.ts';
import { DEFAULT_SETTINGS } from './defaults.ts';
import type { Parser } from './document.ts';
import { decidedBy, fileLayers, flagLayer, type Layer } from './layers.ts';
import { checkDefault, defaultOf, type PresetFile, presetName, readPresetFile } from './preset-file.ts';
import { findProjectFile, readProjectFile, refuseChosenServer } from './project-file.ts';

export interface PresetSource {
  presetFile: string;
  /** Where a project's file would be in the session's own folder. Null leaves projects out. */
  projectPresetFile: string | null;
  presetParser(): Promise<Parser>;
  /** With no `planner`, the host goes by the model that it is on or would start on. */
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

/** Automatic mode starts with no command to name a preset, so only the user's default one counts. */
function autoIn(user: PresetFile | null): AutoMode | undefined {
  return decidedBy(fileLayers('user file', user, undefined))[0]?.values.auto ?? undefined;
}

function withAuto({ values: { auto: _, ...values }, ...origin }: Layer, auto: AutoMode | undefined): Layer {
  return { ...origin, values: auto ? { ...values, auto } : values };
}

/** The user's own `auto`. No project's file is read. */
export async function autoSetting(source: PresetSource): Promise<AutoMode> {
  return (existsSync(source.presetFile) && autoIn(await readUserFile(source))) || DEFAULT_SETTINGS.auto;
}

/** The chosen preset's name, and the two files' layers from the strongest down. */
async function presetLayers(source: PresetSource, typed: string | undefined): Promise<[string | null, Layer[]]> {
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
  // Naming a preset is a flag, so one that the project does not have beats the project's file.
  const aboveProject = wanted !== undefined && !project?.presets.has(wanted) ? ofUser.splice(0, 1) : [];
  return [name ?? null, [...aboveProject, ...ofProject, ...ofUser]];
}

/** A project's globs start where its file is, and the user's at the top of the repository. A run's paths start at its session. */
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

/** The settings for a run: flags first, then the project's file, the user's, and what is built in. */
export async function configure(
  source: PresetSource,
  options: Options,
  plannerModel?: string | null,
): Promise<Configuration> {
  const [preset, ofFiles] = await presetLayers(source, options.preset);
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
  const ignored = Object.entries({ planner, planner_thinking }).flatMap(([key, value]) =>
    value === undefined ? [] : key,
  );
  const warning = `The preset's ${ignored.join(' and ')} will be ignored: the planner is this session's model.`;
  return { settings, warnings: ignored.length > 0 ? [warning] : [], origins };
}
