// `keep_on_planner`: the paths that the user or their team trusts only to the planner.

import { matchesGlob } from '../../plan/globs.ts';
import { possiblePathsIn } from '../../plan/named-files.ts';
import { isExecutor } from '../state/attempt.ts';
import type { ActiveRun, Item, RunCommon } from '../state/run.ts';
import type { Settings } from '../state/settings.ts';
import { withForwardSlashes } from './files.ts';
import { itemsLeft, itemsOf } from './items.ts';
import { ownChanges } from './ownership.ts';

const keptAmong = (paths: string[], { keep_on_planner }: Settings): string[] =>
  paths.filter((path) => keep_on_planner.some((glob) => matchesGlob(glob, path)));

/** An item may give only the end of a path, which is then looked for among the files that the planner has used. */
export function keptPathIn(
  items: Item[],
  config: Settings,
  { files, files_read }: Pick<RunCommon, 'files' | 'files_read'>,
): string | null {
  if (config.keep_on_planner.length === 0) return null;
  const root = `${files.root && withForwardSlashes(files.root)}/`;
  const inProject = (path: string): string => (path.startsWith(root) ? path.slice(root.length) : path);
  const texts = items.filter(({ state }) => state !== 'skipped').map(({ text }) => text);
  const named = texts.flatMap(possiblePathsIn).map(inProject);
  const used = [...files_read, ...ownChanges(files)].map((path) => inProject(withForwardSlashes(path)));
  const meant = used.filter((path) => named.some((name) => path.endsWith(`/${name}`)));
  return keptAmong([...named, ...meant], config)[0] ?? null;
}

/** Once the work is handed off, only what the planner's plan still asks for can hold it up. */
export function keptPathOf(run: RunCommon): string | null {
  const items = run.handed_off_at === null ? itemsOf(run) : run.origin === 'now' ? [] : itemsLeft(run);
  return keptPathIn(items, run.config, run);
}

export function withEditor(run: ActiveRun, edits: string[]): ActiveRun {
  const kept = keptAmong(edits, run.config);
  const others = run.planner_edits.filter((path) => !kept.includes(path));
  return kept.length === 0 ? run : { ...run, planner_edits: isExecutor(run.attempt) ? others : [...others, ...kept] };
}

export const keptPathsChanged = (run: RunCommon, sinceHandoff: string[]): string[] =>
  keptAmong(sinceHandoff, run.config).filter((path) => !run.planner_edits.includes(path));
