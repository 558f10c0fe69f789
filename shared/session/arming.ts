import { realpathSync } from 'node:fs';
import { headOf } from '../evidence/workspace.ts';
import type { Command } from '../machine/events.ts';
import { configure } from '../presets/presets.ts';
import type { Options } from '../text/command.ts';
import { newToken } from '../text/token.ts';
import type { Host } from './host.ts';

/** Gathers what the state machine needs to arm a run. Fallbacks are checked now, while a mistake costs nothing. */
export async function armCommand(
  host: Host,
  cwd: string,
  options: Options,
  task: string,
): Promise<Command & { type: 'arm' }> {
  const { settings, warnings } = await configure(host, options);
  const prospect = await host.prospect(settings.executor, settings);
  let { refusal } = prospect;
  for (const model of settings.fallback_executors) {
    const fallback = await host.prospect({ model, effort: settings.executor.effort }, settings);
    refusal ??= fallback.refusal && `In fallback_executors: ${fallback.refusal}`;
  }
  const project = realpathSync(cwd);
  return {
    type: 'arm',
    id: newToken(),
    task,
    project,
    gitHead: headOf(project),
    settings,
    planner: await host.currentModel(),
    prospect: { ...prospect, refusal, warnings: [...warnings, ...prospect.warnings] },
    log: host.log,
  };
}
