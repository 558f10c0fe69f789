import { checkedTask } from '../../shared/commands/options.ts';
import { loadPrices } from '../../shared/cost/prices.ts';
import { receiptOf } from '../../shared/cost/receipt.ts';
import { UserError } from '../../shared/errors.ts';
import { HeadlessRun } from '../../shared/headless/run.ts';
import { statusOf } from '../../shared/runtime/status.ts';
import { lastEntry } from '../../shared/store/history.ts';
import { currentProject } from './hosts.ts';
import { driverFor, optionsIn, type RunArgs } from './run-options.ts';
import { EXIT, interruption, print, printJson, progress } from './terminal.ts';

export async function run(
  args: RunArgs & { resume?: string; json?: boolean },
  words: string[],
  afterDashes: string[],
): Promise<number> {
  // A task that starts with a dash comes first after `--`.
  const taskIsAfterDashes = words.length === 0 && args.resume === undefined;
  const task = checkedTask(taskIsAfterDashes ? (afterDashes[0] ?? '') : words.join(' '));
  if (args.resume === undefined && (!task.trim() || (taskIsAfterDashes && /^-\S*$/.test(task)))) {
    throw new UserError('Give a task: prewalk run --host claude|codex [options] <task> [-- <arguments for the host>]');
  }
  const driver = driverFor(args, currentProject(), afterDashes.slice(taskIsAfterDashes ? 1 : 0));
  const prices = loadPrices(driver.host.home);
  const signal = interruption();
  const headless = new HeadlessRun(driver, signal, progress);
  const options = optionsIn(args);
  const { dispatcher, message } = await (args.resume
    ? headless.resume(args.resume, options, task)
    : headless.start(options, task));

  const { run: unfinished } = dispatcher;
  const entry = unfinished ? null : lastEntry(driver.host.home, dispatcher.id);
  const resume = unfinished && `prewalk run --host ${args.host} --resume ${dispatcher.id}`;
  if (resume) progress(`Not finished. To go on: ${resume}`);
  if (args.json) {
    const outcome = entry?.outcome ?? (signal.aborted ? 'interrupted' : 'incomplete');
    const status = statusOf(driver.host, dispatcher.id, unfinished);
    const known = entry ? { evidence: entry.evidence, route: entry.route } : {};
    printJson({ outcome, ...status, ...known, message, resume, receipt: entry && receiptOf(entry, prices) });
  } else if (message) print(message);
  if (!unfinished) return EXIT.ok;
  return signal.aborted ? EXIT.interrupted : EXIT.incomplete;
}
