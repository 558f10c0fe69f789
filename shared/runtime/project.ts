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

/** The run's project. The Python plugin kept only a hash of the path, which is looked for from `cwd` upwards. */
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
