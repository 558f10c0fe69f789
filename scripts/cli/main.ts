// Declares the command line's commands and flags, and calls the one that the user typed.
import yargs, { type Argv } from 'yargs';
import { version } from '../../package.json';
import { FLAGS } from '../../shared/commands/table.ts';
import { GROUPINGS } from '../../shared/cost/report.ts';
import { messageOf, UserError } from '../../shared/system/errors.ts';
import * as benchmark from './benchmark.ts';
import { diff, undo } from './changes.ts';
import { doctor } from './doctor.ts';
import { estimate } from './estimate.ts';
import { report } from './report.ts';
import { run } from './run.ts';
import { BIN_FLAG, HOST_FLAG, PARSING, RUN_FLAGS, SETTING_FLAGS, withChecks } from './run-options.ts';
import { status } from './status.ts';
import { EXIT, progress } from './terminal.ts';

const json = { type: 'boolean', describe: 'Print JSON' } as const;
const text = { type: 'string', nargs: 1 } as const;
const required = { ...text, demandOption: true } as const;
const since = { ...text, describe: 'YYYY-MM-DD' } as const;
const file = { type: 'string', demandOption: true, describe: 'A JSON Lines file' } as const;

const CHANGE_FLAGS = {
  host: HOST_FLAG,
  session: { ...text, describe: "Default: this project's latest run" },
  all: { type: 'boolean', describe: FLAGS['--all'].meaning },
} as const;

const words = (values: unknown): string[] => (Array.isArray(values) ? values.map(String) : []);

async function exitWith(code: number | Promise<number>): Promise<void> {
  process.exitCode = await code;
}

function benchmarkCommands(parser: Argv): Argv {
  return parser
    .command(
      'record <file>',
      'Append one run that you measured yourself',
      (command) =>
        command.positional('file', file).options({
          mode: { choices: ['baseline', 'prewalk'] as const, demandOption: true },
          task: required,
          'input-tokens': required,
          'output-tokens': required,
          'duration-seconds': required,
          'cost-usd': text,
          passed: { type: 'boolean' },
          failed: { type: 'boolean' },
          notes: text,
        }),
      (args) => exitWith(benchmark.record(args)),
    )
    .command(
      'report <file>',
      'Compare the recorded runs',
      (command) => command.positional('file', file),
      (args) => exitWith(benchmark.report(args)),
    )
    .command(
      'compare <file>',
      'Run the planner alone, the executor alone and prewalk, each in a git worktree',
      (command) =>
        command.positional('file', file).options({
          ...RUN_FLAGS,
          task: required,
          check: { ...required, describe: 'The shell command that judges each run' },
          repeat: { ...text, default: '1', describe: 'Runs of each kind' },
          yes: { type: 'boolean', describe: 'Do not ask before starting paid runs' },
        }),
      (args) => exitWith(benchmark.compare(args, words(args['--']))),
    )
    .demandCommand(1, 'Name one: record, report or compare.');
}

function commands(parser: Argv): Argv {
  return parser
    .command(
      'run',
      'Do a whole run with no terminal UI',
      (command) =>
        withChecks(command)
          .usage(
            '$0 run --host claude|codex [options] <task> [-- <arguments for the host>]\n\nPiped input is added to the task, and a task of - is read from it.',
          )
          .options({
            ...RUN_FLAGS,
            json,
            resume: { ...text, describe: 'Go on with the unfinished run of this session' },
            timeout: { ...text, describe: 'End the host after this many minutes; --resume goes on' },
            now: { type: 'boolean', implies: 'resume', describe: 'Hand off at once, with no planner request' },
            skip: { ...text, implies: 'resume', describe: FLAGS['--skip'].meaning },
          })
          .strict(false)
          .strictOptions(),
      (args) => exitWith(run(args, words(args._.slice(1)), words(args['--']))),
    )
    .command(
      'status',
      'Show where a run stands',
      (command) =>
        command.options({
          host: { ...HOST_FLAG, demandOption: true },
          session: { ...text, describe: 'Default: the latest run' },
          json,
        }),
      (args) => exitWith(status(args)),
    )
    .command(
      'diff',
      'Show what a run changed since the handoff',
      (command) => command.options(CHANGE_FLAGS),
      (args) => exitWith(diff(args)),
    )
    .command(
      'undo',
      'Put the changed files back as they were at the handoff',
      (command) =>
        command.options({
          ...CHANGE_FLAGS,
          redo: { type: 'boolean', describe: FLAGS['--redo'].meaning },
          'dry-run': { type: 'boolean', describe: FLAGS['--dry-run'].meaning },
        }),
      (args) => exitWith(undo(args)),
    )
    .command(
      'doctor',
      'Check the set-up',
      (command) =>
        withChecks(command).options({
          host: HOST_FLAG,
          bin: { ...BIN_FLAG, implies: 'host' },
          json,
          live: { type: 'boolean', describe: 'Run one small paid job on your own login, and see that each step works' },
          yes: { type: 'boolean', implies: 'live', describe: 'Do not ask before starting it' },
          planner: { ...RUN_FLAGS.planner, implies: 'live' },
          ...SETTING_FLAGS,
        }),
      (args) => exitWith(doctor(args)),
    )
    .command(
      'report',
      'Show what runs cost',
      (command) =>
        command.options({ host: HOST_FLAG, since, by: { choices: GROUPINGS, describe: 'Add them up' }, json }),
      (args) => exitWith(report(args)),
    )
    .command(
      'estimate',
      "Show what automatic mode would have saved, from the hosts' own logs",
      (command) => command.options({ host: HOST_FLAG, since, into: { ...text, describe: 'The executor' }, json }),
      (args) => exitWith(estimate(args)),
    )
    .command('benchmark', 'Measure whether prewalk pays on your repository', benchmarkCommands)
    .demandCommand(1, 'Name a command.');
}

export async function main(argv: string[]): Promise<void> {
  const parser = yargs(argv)
    .scriptName('prewalk')
    .locale('en')
    .version(version)
    .parserConfiguration(PARSING)
    .strict()
    .fail((message, error) => {
      throw error ?? new UserError(`${message}\nSee --help.`);
    });
  try {
    await commands(parser).parseAsync();
  } catch (error) {
    progress(`prewalk: ${messageOf(error)}`);
    process.exitCode = EXIT.setUp;
  }
}
