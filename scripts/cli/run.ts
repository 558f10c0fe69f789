// `prewalk run`: reads the task, does the whole run with no terminal UI, and prints how it ended.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parseItemNumbers, parseTask } from '../../shared/commands/values.ts';
import { loadPrices } from '../../shared/cost/prices.ts';
import { type Receipt, receiptLine, receiptOf } from '../../shared/cost/receipt.ts';
import { judgeEnding, type ScriptOutcome } from '../../shared/headless/exit-code.ts';
import { type ScriptResult, ScriptRun, TIMED_OUT } from '../../shared/headless/run.ts';
import type { Launcher } from '../../shared/headless/session.ts';
import { waitingFor } from '../../shared/machine/facts/view.ts';
import type { Status } from '../../shared/messages/status.ts';
import type { Host } from '../../shared/runtime/host.ts';
import { reportUnfinishedRun, withLoggedCosts } from '../../shared/runtime/receipts.ts';
import { statusOf } from '../../shared/runtime/status.ts';
import { readSession } from '../../shared/store/store.ts';
import { UserError } from '../../shared/system/errors.ts';
import { clip, lines } from '../../shared/text/display.ts';
import { currentProject, HOSTS } from './hosts.ts';
import { launcherFor, optionsIn, type RunArgs } from './run-options.ts';
import { abortOnInterrupt, print, printJson, progress, readPipedInput } from './terminal.ts';

type Args = RunArgs & { resume?: string; now?: boolean; skip?: string; timeout?: string; json?: boolean };

const NO_TASK = 'Give a task: prewalk run --host claude|codex [options] <task> [-- <arguments for the host>]';
/** Two weeks, which is well within what a timer can hold. */
const LONGEST_TIMEOUT_MINUTES = 20_160;

/**
 * Returns the command with which the user can start prewalk again. Folders in node_modules do not count, since npm puts
 * them on the PATH for one command only.
 */
function ownCommand(): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  if (folders.some((folder) => existsSync(join(folder, 'prewalk')))) return 'prewalk';
  const script = process.argv[1] ?? '';
  if (process.platform === 'win32') return `node "${script}"`;
  return `node ${/^[\w/.@-]+$/.test(script) ? script : `'${script.replaceAll("'", "'\\''")}'`}`;
}

/** Returns the launcher. A resumed run starts its host as it did before, except where flags say otherwise. */
function launcherOf(args: Args, hostArgs: string[]): Launcher {
  const project = currentProject();
  const before = args.resume && readSession(HOSTS[args.host].host(project).home, args.resume).run?.invocation;
  if (!before) return launcherFor(args, project, hostArgs);
  const { bin = before.program } = args;
  const launcher = launcherFor({ ...args, bin }, project, hostArgs.length > 0 ? hostArgs : before.host_args);
  launcher.options.planner ??= before.planner;
  return launcher;
}

function startTimeout(minutes: string | undefined): AbortSignal {
  const controller = new AbortController();
  if (minutes === undefined) return controller.signal;
  const amount = /^\d*\.?\d+$/.test(minutes) ? Number(minutes) : 0;
  if (amount <= 0 || amount > LONGEST_TIMEOUT_MINUTES)
    throw new UserError(
      `--timeout takes minutes, above 0 and up to ${LONGEST_TIMEOUT_MINUTES}, not "${clip(minutes, 40)}".`,
    );
  setTimeout(() => controller.abort(TIMED_OUT), amount * 60_000).unref();
  return controller.signal;
}

/** Returns the whole task: what was typed with the piped input under it, or the input alone for `-`. */
export function combineTask(typed: string, piped: string): string {
  const input = piped.trimEnd();
  if (typed === '-' && !input) throw new UserError('The task is "-", but standard input was empty.');
  if (typed === '-' || !typed.trim()) return parseTask(input);
  return parseTask(input ? `${typed}\n\nThis input was piped in with the task:\n\n${input}` : typed);
}

function readReceipt(host: Host, { session, unfinished, entry }: ScriptResult): Receipt | null {
  const run =
    session && unfinished ? reportUnfinishedRun(host, session, unfinished) : entry && withLoggedCosts(host, entry);
  return run ? receiptOf(run, loadPrices(host.home)) : null;
}

/** Says why the exit code is not 0. Where the run can go on, the last line ends with the command for that. */
function explainEnding(
  result: ScriptResult,
  { outcome, code }: ScriptOutcome,
  status: Status,
  resume: string | null,
): string {
  const { unfinished, entry, stoppedBy } = result;
  if (code === 0) return '';
  if (entry && entry.outcome !== 'abandoned')
    return entry.changed_files.length === 0 ? 'Finished, with nothing changed.' : 'Finished, but not verified.';
  if (!resume)
    return stoppedBy === 'timeout' ? 'The limit of --timeout was reached before the run began.' : 'Not finished.';
  if (outcome === 'no_change') return `Nothing was changed. To say more, add your words to: ${resume}`;
  if (waitingFor(unfinished) === 'answer') return `Not finished. To answer, add your words to: ${resume}`;
  const why = stoppedBy === 'timeout' ? 'The limit of --timeout was reached.' : status.last_error;
  return lines(why && `Stopped: ${why}`, `Not finished. To go on: ${resume}`);
}

function printEnding(args: Args, host: Host, result: ScriptResult, hasShownCost: boolean): number {
  const { session, unfinished, entry, message } = result;
  const ending = judgeEnding(result);
  const status = statusOf(host, session, unfinished);
  const receipt = readReceipt(host, result);
  const resume = unfinished && `${ownCommand()} run --host ${args.host} --resume ${session}`;
  const closing = lines(
    receipt && !(entry && hasShownCost) && receiptLine(receipt),
    explainEnding(result, ending, status, resume),
  );
  if (closing) progress(closing);
  if (args.json) {
    const { evidence, warning, route, items, changed_files, review, reworks } = entry ?? {};
    const ofEntry = entry && { evidence, warning, route, items, changed_files, review, reworks };
    printJson({ outcome: ending.outcome, ...status, ...ofEntry, message, resume, receipt });
  } else if (message) print(message);
  return ending.code;
}

export async function run(args: Args, words: string[], afterDashes: string[]): Promise<number> {
  // A task that starts with a dash comes first after `--`.
  const taskIsAfterDashes = words.length === 0 && args.resume === undefined;
  const typed = taskIsAfterDashes ? (afterDashes[0] ?? '') : words.join(' ');
  if (args.resume === undefined && (!typed.trim() || (taskIsAfterDashes && /^-\S+$/.test(typed))))
    throw new UserError(NO_TASK);
  const launcher = launcherOf(args, afterDashes.slice(taskIsAfterDashes ? 1 : 0));
  const options = optionsIn(args);
  const skip = args.skip === undefined ? undefined : parseItemNumbers(args.skip);
  // A damaged price file is reported before anything is paid for.
  loadPrices(launcher.host.home);

  const signal = AbortSignal.any([abortOnInterrupt(), startTimeout(args.timeout)]);
  const piped = process.stdin.isTTY && typed !== '-' ? '' : await readPipedInput(signal);
  const task = signal.aborted ? typed : combineTask(typed, piped);
  let hasShownCost = false;
  const script = new ScriptRun(launcher, signal, (text) => {
    hasShownCost ||= /^(?:prewalk: )?Cost: /m.test(text);
    progress(text);
  });
  const result = await (args.resume === undefined
    ? script.start(options, task)
    : script.resume(args.resume, { ...options, now: args.now, skip }, task.trim()));
  return printEnding(args, launcher.host, result, hasShownCost);
}
