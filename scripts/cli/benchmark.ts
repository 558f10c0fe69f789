// `prewalk benchmark`: records runs, reports on them, and compares prewalk with each of its models working alone.
import {
  type Comparison,
  checkComparison,
  inWorktree,
  measureRun,
  readStartingPoint,
  tryCheck,
} from '../../shared/benchmark/compare.ts';
import { appendRow, checkWritable, MODES, type Row, readRows, summariseRows } from '../../shared/benchmark/rows.ts';
import { parseTask } from '../../shared/commands/values.ts';
import { loadPrices } from '../../shared/cost/prices.ts';
import { UserError } from '../../shared/system/errors.ts';
import { clip, count } from '../../shared/text/display.ts';
import { currentProject } from './hosts.ts';
import { launcherFor, optionsIn, type RunArgs } from './run-options.ts';
import { abortOnInterrupt, EXIT, print, progress, userAgrees } from './terminal.ts';

/** Reads a flag's number. Only plain decimals are taken, since `1,200` and `1e3` are more often typing errors. */
function parseNumber(flag: string, text: string, whole: boolean): number {
  if ((whole ? /^\d{1,15}$/ : /^\d{0,15}\.?\d{1,15}$/).test(text)) return Number(text);
  throw new UserError(
    `--${flag} takes ${whole ? 'a whole number such as 1200' : 'a number such as 12.5'}, not "${clip(text, 40)}".`,
  );
}

interface RecordArgs {
  file: string;
  mode: Row['mode'];
  task: string;
  'input-tokens': string;
  'output-tokens': string;
  'duration-seconds': string;
  'cost-usd'?: string;
  passed?: boolean;
  failed?: boolean;
  notes?: string;
}

export function record(args: RecordArgs): number {
  if (Boolean(args.passed) === Boolean(args.failed)) throw new UserError('Give exactly one of --passed and --failed.');
  const cost = args['cost-usd'];
  appendRow(args.file, {
    mode: args.mode,
    task: args.task,
    input_tokens: parseNumber('input-tokens', args['input-tokens'], true),
    output_tokens: parseNumber('output-tokens', args['output-tokens'], true),
    duration_seconds: parseNumber('duration-seconds', args['duration-seconds'], false),
    passed: Boolean(args.passed),
    notes: args.notes ?? '',
    ...(cost !== undefined && { cost_usd: parseNumber('cost-usd', cost, false) }),
  });
  print(`Recorded a ${args.mode} run in ${args.file}.`);
  return EXIT.ok;
}

export function report({ file }: { file: string }): number {
  const rows = readRows(file);
  if (rows.length === 0) throw new UserError(`${file} has no rows.`);
  print(summariseRows(rows));
  return EXIT.ok;
}

type CompareArgs = RunArgs & { file: string; task: string; check: string; repeat: string; yes?: boolean };

export async function compare(args: CompareArgs, hostArgs: string[]): Promise<number> {
  const repeat = parseNumber('repeat', args.repeat, true);
  if (repeat === 0 || !args.check.trim()) throw new UserError('--repeat must be 1 or more, and --check a command.');
  const project = currentProject();
  const { commit, hasUncommittedWork } = readStartingPoint(project);
  const task = parseTask(args.task);
  const options = optionsIn(args);
  const launcher = launcherFor(args, project, hostArgs);
  // Bad settings, a damaged price file or an unwritable results file are reported before anything is paid for.
  const settings = await checkComparison(launcher, options, task, progress);
  loadPrices(launcher.host.home);
  checkWritable(args.file);

  const each = `the planner alone, ${settings.executor.model} alone, and prewalk, ${count(repeat, 'time')} each`;
  progress(`This starts ${repeat * MODES.length} paid runs: ${each}, from commit ${commit.slice(0, 8)}.`);
  if (hasUncommittedWork) progress('Your uncommitted changes are not part of them.');
  if (!args.yes && !(await userAgrees('Start them?')))
    throw new UserError('Nothing was started. --yes skips the question.');

  const signal = abortOnInterrupt();
  const passesAlready = await inWorktree(project, commit, (folder) => tryCheck(args.check, folder, signal));
  if (passesAlready) progress('Warning: the check passes before any work, so a run that does nothing passes too.');
  const launcherIn: Comparison['launcherIn'] = (folder) => launcherFor(args, folder, hostArgs);
  const comparison = { project, commit, task, check: args.check, options, settings, launcherIn, signal };
  const rows: Row[] = [];
  for (const mode of Array.from({ length: repeat }, () => MODES).flat()) {
    if (signal.aborted) break;
    progress(`[${rows.length + 1}/${repeat * MODES.length}] ${mode}`);
    const measured = await measureRun(mode, comparison);
    if (!measured) break;
    rows.push(appendRow(args.file, measured));
    progress(`  ${measured.passed ? 'passed' : 'failed'}; ${measured.notes}`);
  }
  if (rows.length > 0) print(summariseRows(rows));
  return signal.aborted ? EXIT.interrupted : EXIT.ok;
}
