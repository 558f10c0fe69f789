// The setting `keep_on_planner`, which lists the paths that the user or their team trusts only to the planner.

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

/**
 * Returns the first kept path that these items name. An item may give only the end of a path, such as `auth.js`, so the
 * files that the planner has read or changed are searched for the rest.
 */
function keptPathIn(items: Item[], { config, files, files_read }: RunCommon): string | null {
  if (config.keep_on_planner.length === 0) return null;
  const root = `${files.root && withForwardSlashes(files.root)}/`;
  const inProject = (path: string): string => (path.startsWith(root) ? path.slice(root.length) : path);
  const texts = items.filter(({ state }) => state !== 'skipped').map(({ text }) => text);
  const named = texts.flatMap(possiblePathsIn).map(inProject);
  const used = [...files_read, ...ownChanges(files)].map((path) => inProject(withForwardSlashes(path)));
  const meant = used.filter((path) => named.some((name) => path.endsWith(`/${name}`)));
  return keptAmong([...named, ...meant], config)[0] ?? null;
}

/**
 * Returns a kept path that stands in the way of a handoff. After the first handoff, only the items that are left count.
 */
export function keptPathOf(run: RunCommon): string | null {
  if (run.handed_off_at === null) return keptPathIn(itemsOf(run), run);
  // After `--now` any plan is the executor's own, and does not hold it up.
  return run.origin === 'now' ? null : keptPathIn(itemsLeft(run), run);
}

/** Records whether the planner or the executor was the last to change each kept path among these edits. */
export function recordWhoEdited(run: ActiveRun, edits: string[]): ActiveRun {
  const kept = keptAmong(edits, run.config);
  const others = run.planner_edits.filter((path) => !kept.includes(path));
  return kept.length === 0 ? run : { ...run, planner_edits: isExecutor(run.attempt) ? others : [...others, ...kept] };
}

/** The kept paths that have changed since the handoff, apart from those that the planner changed last. */
export const keptPathsChanged = (run: RunCommon, sinceHandoff: string[]): string[] =>
  keptAmong(sinceHandoff, run.config).filter((path) => !run.planner_edits.includes(path));
