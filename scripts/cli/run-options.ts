import type { Options as Flag, InferredOptionTypes } from 'yargs';
import { checkedEffort, checkedMaxTodos, checkedModel, type Options } from '../../shared/commands/options.ts';
import type { Driver } from '../../shared/headless/driver.ts';
import { HOST_NAMES, HOSTS, programFor } from './hosts.ts';

const valued = (describe: string) => ({ type: 'string', requiresArg: true, describe }) as const;

export const HOST_FLAG = { choices: HOST_NAMES, describe: 'The host' } as const;
export const BIN_FLAG = valued("The host's executable (default: its name, on the PATH)");

/** What `run` and `benchmark compare` share. */
export const RUN_FLAGS = {
  host: { ...HOST_FLAG, demandOption: true },
  bin: BIN_FLAG,
  planner: valued("The planner's model (default: the host's own)"),
  preset: valued('A preset from the presets file'),
  into: valued("The executor's model"),
  effort: valued("The executor's effort"),
  'max-todos': valued('The most items that the plan may have'),
  review: { type: 'boolean', describe: 'Let the planner review the change last' },
  fast: { type: 'boolean', alias: 'no-pause', describe: 'Accepted, and always so: a headless run never pauses' },
} as const satisfies Record<string, Flag>;

export type RunArgs = InferredOptionTypes<typeof RUN_FLAGS>;

export function optionsIn(args: RunArgs): Options {
  const { preset, into, effort, review, 'max-todos': maxTodos } = args;
  return {
    preset,
    review,
    into: into === undefined ? into : checkedModel(into),
    effort: effort === undefined ? effort : checkedEffort(effort),
    maxTodos: maxTodos === undefined ? maxTodos : checkedMaxTodos(maxTodos),
  };
}

export function driverFor({ host, bin, planner }: RunArgs, project: string, hostArgs: string[]): Driver {
  return HOSTS[host].driver({
    program: programFor(host, bin),
    project,
    hostArgs,
    planner: planner ? checkedModel(planner) : null,
  });
}
