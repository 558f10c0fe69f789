import type { Options } from '../commands/options.ts';
import { UserError } from '../errors.ts';
import type { Command, Look } from '../machine/events.ts';
import type { Run } from '../machine/run.ts';
import { IDLE_SESSION } from '../machine/session.ts';
import type { Provider } from '../machine/settings.ts';
import { transition } from '../machine/transition.ts';
import { wordNotice } from '../messages/notices.ts';
import { armingFacts } from '../runtime/arming.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import { lookFor } from '../runtime/looks.ts';
import type { Driver } from './driver.ts';
import { checkHostArgs } from './invoke.ts';
import { resumingHost } from './resuming-host.ts';

export type Say = (text: string) => void;

/** An arming that has been tried in memory, with the look and the time that it is to be stored with. */
export interface Rehearsal {
  command: Command & { type: 'arm' };
  look: Look | null;
  run: Run;
}

export function headlessDispatcher(driver: Driver, session: string): Dispatcher {
  return new Dispatcher({
    host: resumingHost(driver.host),
    id: session,
    project: driver.options.project,
    headless: true,
  });
}

export const invocationOf = ({ options }: Driver): NonNullable<Run['invocation']> => ({
  program: options.program,
  planner: options.planner,
  host_args: options.hostArgs,
});

export async function checkServer(
  driver: Driver,
  provider: Provider | null,
  models: string[],
  say: Say,
): Promise<void> {
  for (const warning of provider ? await driver.checkProvider(provider, models) : []) say(`Warning: ${warning}`);
}

/** The host names the session, so a run is stored only once the host has started. Every refusal has to come before. */
export async function rehearse(driver: Driver, options: Options, task: string, say: Say): Promise<Rehearsal> {
  checkHostArgs(driver);
  const unnamed = headlessDispatcher(driver, '');
  const { config, ...facts } = await armingFacts(unnamed.host, unnamed.project, { ...options, fast: true });
  if (config.executor_context === 'packet') say('Warning: a headless run ignores executor_context.');
  await checkServer(driver, config.executor_provider, [config.executor.model, ...config.fallback_executors], say);
  const command: Rehearsal['command'] = {
    type: 'arm',
    ...facts,
    config: { ...config, handoff_mode: 'swap', executor_context: 'full' },
    invocation: invocationOf(driver),
    task,
    hasConversation: false,
    now: false,
    packet: false,
  };
  const look = lookFor(
    { host: driver.host, project: unnamed.project, cwd: unnamed.project, late: false },
    IDLE_SESSION,
    command,
  );
  const { session, effects } = transition(IDLE_SESSION, { ...command, look, at: Date.now(), token: '', audible: true });
  if (session.run) return { command, look, run: session.run };
  const refusals = effects.flatMap((effect) => (effect.type === 'answer' ? effect.notice : []));
  throw new UserError(refusals.map((notice) => wordNotice(notice, null, unnamed.voice)).join('\n'));
}
