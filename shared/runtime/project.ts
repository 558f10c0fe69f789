// Finds the project that a run belongs to, and gathers the facts for a handoff in it.

import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { isWithin } from '../git/paths.ts';
import type { Prepared } from '../machine/events.ts';
import type { Run } from '../machine/state/run.ts';
import type { ModelChoice } from '../models.ts';
import type { Situation } from './host.ts';

function workspaceId(path: string): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  return `ws-${hash.update(path).digest('hex').slice(0, 24)}`;
}

/** Returns the run's project. The Python plugin kept only its path's hash, so `cwd` and its parents are tried. */
export function projectOf(run: Run, cwd: string): string | null {
  if (run.project !== null) return run.project;
  for (let folder = realpathSync(cwd); ; folder = dirname(folder)) {
    if (workspaceId(folder) === run.workspace_id) return folder;
    if (dirname(folder) === folder) return null;
  }
}

/** Whether `cwd` is the run's project, or inside it. */
export function isRunOf(run: Run, cwd: string): boolean {
  const project = projectOf(run, cwd);
  return project !== null && isWithin(project, realpathSync(cwd));
}

/** Gathers what the machine needs for a handoff: what the host can do for this executor now, and where the project is. */
export async function prepareHandoff(
  { host, voice, project }: Situation,
  run: Run,
  { model, effort }: ModelChoice,
): Promise<Prepared> {
  const support = await host.support({ model, effort }, run.config);
  return { support: { ...support, canCopyConversation: voice.headless }, project: projectOf(run, project) };
}
