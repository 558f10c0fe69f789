// The flags that several commands share, and how they become a run's options.
import type { Argv, Options as Flag, InferredOptionTypes } from 'yargs';
import { FLAGS, type FlagName, type Options } from '../../shared/commands/table.ts';
import { parseModel } from '../../shared/commands/values.ts';
import type { Launcher } from '../../shared/headless/session.ts';
import { HOST_NAMES, HOSTS, packageRoot, programFor } from './hosts.ts';

export const PARSING = {
  'populate--': true,
  'parse-positional-numbers': false,
  'parse-numbers': false,
  'camel-case-expansion': false,
  'boolean-negation': false,
  'duplicate-arguments-array': false,
  'nargs-eats-options': true,
};

const valueFlag = (describe: string) => ({ type: 'string', requiresArg: true, describe }) as const;

export const HOST_FLAG = { choices: HOST_NAMES, describe: 'The host' } as const;
export const BIN_FLAG = valueFlag("The host's executable (default: its name, on the PATH)");

/** Declares a flag that the commands inside a session have too, with the same description. */
const sessionFlag = (name: FlagName) => valueFlag(FLAGS[name].meaning);

/** The flags that override a preset. */
export const SETTING_FLAGS = {
  preset: sessionFlag('--preset'),
  into: sessionFlag('--into'),
  effort: sessionFlag('--effort'),
  'max-todos': sessionFlag('--max-todos'),
  'max-cost': sessionFlag('--max-cost'),
  at: valueFlag(`${FLAGS['--at'].meaning}: ${FLAGS['--at'].value}`),
  rescues: sessionFlag('--rescues'),
  review: { type: 'boolean', describe: FLAGS['--review'].meaning },
  'no-review': { type: 'boolean', describe: FLAGS['--no-review'].meaning, conflicts: 'review' },
} as const satisfies Record<string, Flag>;

/** The flags that `run` and `benchmark compare` share. */
export const RUN_FLAGS = {
  host: { ...HOST_FLAG, demandOption: true },
  bin: BIN_FLAG,
  planner: valueFlag("The planner's model (default: the host's own)"),
  ...SETTING_FLAGS,
  fast: { type: 'boolean', alias: 'no-pause', describe: 'Accepted, and always so: a headless run never pauses' },
} as const satisfies Record<string, Flag>;

/** Only `withChecks` sets `checks`. The `--check` of `benchmark compare` judges runs, so no run may be given it. */
export type SettingArgs = InferredOptionTypes<typeof SETTING_FLAGS> & { checks?: string[] };
export type RunArgs = InferredOptionTypes<typeof RUN_FLAGS> & SettingArgs;

/** Adds `--check`, the only flag that may be given several times. For any other flag, the last value wins. */
export function withChecks<T>(command: Argv<T>): Argv<T> {
  return command
    .parserConfiguration({ ...PARSING, 'duplicate-arguments-array': true })
    .option('check', sessionFlag('--check'))
    .middleware((args) => {
      const flags = Object.entries(args).filter(([key]) => key !== '_' && key !== '--');
      const last = Object.fromEntries(flags.map(([key, value]) => [key, [value].flat().at(-1)]));
      Object.assign(args, { ...last, checks: [args.check ?? []].flat() });
    });
}

export function optionsIn(args: SettingArgs): Options {
  const options: Options = { review: args['no-review'] ? false : args.review };
  const read = (name: FlagName, value: string | undefined): void => {
    if (value !== undefined) Object.assign(options, FLAGS[name].read(value, options));
  };
  for (const key of ['preset', 'into', 'effort', 'max-todos', 'max-cost', 'at', 'rescues'] as const)
    read(`--${key}`, args[key]);
  for (const command of args.checks ?? []) read('--check', command);
  return options;
}

export function launcherFor({ host, bin, planner }: RunArgs, project: string, hostArgs: string[]): Launcher {
  return HOSTS[host].launcher({
    program: programFor(host, bin),
    project,
    hostArgs,
    packageRoot: packageRoot(),
    planner: planner ? parseModel(planner) : null,
  });
}
