import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quoted } from '../../shared/checks/syntax.ts';
import { checkedTask } from '../../shared/commands/options.ts';
import { checkedItems } from '../../shared/commands/values.ts';
import { loadPrices } from '../../shared/cost/prices.ts';
import { receiptOf } from '../../shared/cost/receipt.ts';
import { UserError } from '../../shared/errors.ts';
import type { Driver } from '../../shared/headless/driver.ts';
import { HeadlessRun } from '../../shared/headless/run.ts';
import type { Run } from '../../shared/machine/run.ts';
import { obstacleOf, waitingFor } from '../../shared/machine/view.ts';
import { reported } from '../../shared/runtime/receipts.ts';
import { statusOf } from '../../shared/runtime/status.ts';
import { lastEntry } from '../../shared/store/history.ts';
import { readSession } from '../../shared/store/store.ts';
import { currentProject, HOSTS } from './hosts.ts';
import { driverFor, optionsIn, type RunArgs } from './run-options.ts';
import { EXIT, interruption, print, printJson, progress } from './terminal.ts';

type Args = RunArgs & { resume?: string; now?: boolean; skip?: string; json?: boolean };

/** How the user starts this command line. What npm puts on the PATH for one command is not there for the next. */
function ownCommand(): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  if (folders.some((folder) => existsSync(join(folder, 'prewalk')))) return 'prewalk';
  const script = process.argv[1] ?? '';
  return `node ${process.platform === 'win32' ? `"${script}"` : quoted(script)}`;
}

/** A resumed run starts the host as it did before, unless told otherwise. */
function driverOf(args: Args, hostArgs: string[]): Driver {
  const project = currentProject();
  const before = args.resume && readSession(HOSTS[args.host].host(project).home, args.resume).run?.invocation;
  if (!before) return driverFor(args, project, hostArgs);
  const { bin = before.program } = args;
  const driver = driverFor({ ...args, bin }, project, hostArgs.length > 0 ? hostArgs : before.host_args);
  driver.options.planner ??= before.planner;
  return driver;
}

function howToGoOn(run: Run, resume: string): string {
  if (waitingFor(run) === 'answer') return `Not finished. To answer, add your words to: ${resume}`;
  const why = run.phase === 'planning' && !obstacleOf(run) ? ': the planner stopped without a plan' : '';
  return `Not finished${why}. To go on: ${resume}`;
}

export async function run(args: Args, words: string[], afterDashes: string[]): Promise<number> {
  // A task that starts with a dash comes first after `--`.
  const taskIsAfterDashes = words.length === 0 && args.resume === undefined;
  const task = checkedTask(taskIsAfterDashes ? (afterDashes[0] ?? '') : words.join(' '));
  if (args.resume === undefined && (!task.trim() || (taskIsAfterDashes && /^-\S*$/.test(task)))) {
    throw new UserError('Give a task: prewalk run --host claude|codex [options] <task> [-- <arguments for the host>]');
  }
  const driver = driverOf(args, afterDashes.slice(taskIsAfterDashes ? 1 : 0));
  const { host } = driver;
  const prices = loadPrices(host.home);
  const signal = interruption();
  const headless = new HeadlessRun(driver, signal, progress);
  const options = optionsIn(args);
  const skip = args.skip === undefined ? undefined : checkedItems(args.skip);
  const { dispatcher, message } = await (args.resume === undefined
    ? headless.start(options, task)
    : headless.resume(args.resume, { ...options, now: args.now, skip }, task.trim()));

  const { id: session = null, run: unfinished = null } = dispatcher ?? {};
  const entry = session && !unfinished ? lastEntry(host.home, session) : null;
  const resume = unfinished && `${ownCommand()} run --host ${args.host} --resume ${session}`;
  if (unfinished && resume) progress(howToGoOn(unfinished, resume));
  const isDone = entry !== null && entry.outcome !== 'abandoned';
  if (args.json) {
    const outcome = isDone ? entry.outcome : signal.aborted ? 'interrupted' : 'incomplete';
    const { evidence, warning, route, items, changed_files, review, reworks } = entry ?? {};
    const known = entry && { evidence, warning, route, items, changed_files, review, reworks };
    const receipt = entry && receiptOf(reported(host, entry), prices);
    printJson({ outcome, ...statusOf(host, session, unfinished), ...known, message, resume, receipt });
  } else if (message) print(message);
  if (isDone) return EXIT.ok;
  return signal.aborted ? EXIT.interrupted : EXIT.incomplete;
}
