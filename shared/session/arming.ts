import { realpathSync } from 'node:fs';
import type { Options } from '../commands/options.ts';
import { configure } from '../config/presets.ts';
import { headOf } from '../evidence/workspace.ts';
import type { Command } from '../machine/events.ts';
import type { Host } from '../runtime/host.ts';
import { newToken } from '../text/token.ts';

/** Gathers what the state machine needs to arm a run. Fallbacks are checked now, while a mistake costs nothing. */
export async function armCommand(
  host: Host,
  cwd: string,
  options: Options,
  task: string,
): Promise<Command & { type: 'arm' }> {
  const { settings, warnings } = await configure(host, options);
  const offer = await host.offer(settings.executor, settings);
  let { refusal } = offer;
  for (const model of settings.fallback_executors) {
    const fallback = await host.offer({ model, effort: settings.executor.effort }, settings);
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
    offer: { ...offer, refusal, warnings: [...warnings, ...offer.warnings] },
    log: host.log,
  };
}
