// Keeps the latest result of each command line, and says what those results prove about the run's checks.

import { commandsOf, keyOfCommands, readCheck, splitAtPipe } from '../../checks/command.ts';
import { hasEmptyOrFailedRun, type Reading, readOutput } from '../../checks/output.ts';
import { isReadOnly } from '../../checks/read-only.ts';
import { MAX_REMEMBERED_COMMANDS } from '../../limits.ts';
import type { CommandOutcome, ShellCall } from '../events.ts';
import type { Warning } from '../state/reasons.ts';
import type { Item, Result, RunCommon } from '../state/run.ts';
import { changedPaths } from './files.ts';

export interface Check {
  command: string;
  folder: string;
  /** Null for one of the user's own checks. */
  item: number | null;
}

/** A check is `unsettled` when it passes, but the checks keep changing the files afterwards. */
export type Verdict = Result['status'] | 'unsettled' | 'missing';

type CheckFacts = Pick<RunCommon, 'plan' | 'files' | 'results' | 'config' | 'project'>;

type Line = Pick<Check, 'command' | 'folder'>;

const WORST_FIRST: Verdict[] = ['refused', 'failed', 'missing', 'unsettled', 'unreported', 'passed'];

// The run's checks

/**
 * The command to run for a check's line. An older version may have stored a line that would now be rejected. That still
 * runs, and `flawOf` keeps its pass from counting.
 */
function commandToRun(line: string): string {
  const read = readCheck(line);
  return 'command' in read ? read.command : line;
}

export function checksOfItem({ plan }: Pick<CheckFacts, 'plan'>, item: Item): Check[] {
  if (item.waived) return [];
  return item.commands.map((line) => ({ command: commandToRun(line), folder: plan?.folder ?? '', item: item.number }));
}

export const planChecks = ({ plan }: Pick<CheckFacts, 'plan'>): Check[] =>
  (plan?.items ?? []).filter(({ state }) => state !== 'skipped').flatMap((item) => checksOfItem({ plan }, item));

export const userChecks = ({ config, files, project }: CheckFacts): Check[] =>
  config.checks.map((line) => ({ command: commandToRun(line), folder: files.root ?? project ?? '', item: null }));

export const allChecks = (run: CheckFacts): Check[] => [...planChecks(run), ...userChecks(run)];

// Recognising checks in a call

/** The key under which a line's result is stored. */
export const keyOf = ({ command, folder }: Line): string => keyOfCommands(commandsOf(command, folder));

/** The keys of the checks that a line joins with `&&`. It is empty if the line also runs anything else. */
function checksIn({ command, folder }: Line, checks: Check[]): string[] {
  const commands = commandsOf(command, folder);
  const known = checks.map((check) => commandsOf(check.command, check.folder)).sort((a, b) => b.length - a.length);
  const keys: string[] = [];
  for (let at = 0; at < commands.length; ) {
    const next = known.find((check) => check.every((name, offset) => name === commands[at + offset]));
    if (!next) return [];
    keys.push(keyOfCommands(next));
    at += next.length;
  }
  return keys;
}

/** Whether a call runs several checks. If files changed during it, the earlier ones did not run on the final files. */
export const joinsChecks = (call: Line, checks: Check[]): boolean => checksIn(call, checks).length > 1;

/** Whether a call runs checks and nothing else that may write, so that whatever changes meanwhile is not an edit. */
export function onlyChecks(call: Line, checks: Check[]): boolean {
  const piped = splitAtPipe(call.command);
  const command = piped && isReadOnly(piped.filters) ? piped.command : call.command;
  return checksIn({ command, folder: call.folder }, checks).length > 0;
}

/** Whether a call runs any of these checks, if only through a pipe. */
export const runsAnyOf = ({ command, folder }: Line, checks: Check[]): boolean =>
  [command, splitAtPipe(command)?.command].some(
    (line) => line && checksIn({ command: line, folder }, checks).length > 0,
  );

// What the results prove

const resultFor = (results: Result[], key: string): Result | undefined =>
  results.findLast((result) => result.key === key);

/** The check's latest result, even if the files have changed since. */
export const latestResultOf = ({ results }: CheckFacts, check: Check): Result | undefined =>
  resultFor(results, keyOf(check));

/** What is known of a check on the files as they are now. */
export function verdictOn(run: CheckFacts, check: Check): Verdict {
  const { files } = run;
  const result = latestResultOf(run, check);
  if (!result || files.fault !== null) return 'missing';
  if (result.tree === files.tree) return result.status;
  if (result.change_count !== files.change_count || result.times < 2) return 'missing';
  return result.status === 'passed' ? 'unsettled' : result.status;
}

export const worstOf = (verdicts: Verdict[]): Verdict => WORST_FIRST.find((one) => verdicts.includes(one)) ?? 'missing';

/** Says why a pass of this check proves nothing, or returns null if it is sound. */
export function flawOf(run: CheckFacts, check: Check): Warning | null {
  const { command } = check;
  const result = latestResultOf(run, check);
  const fact = result?.tree === run.files.tree ? result.fact : null;
  if (fact === 'no_test') return { kind: 'no_test', command };
  return fact === 'hidden_failure' || 'fault' in readCheck(command) ? { kind: 'hidden_status', command } : null;
}

/** Whether the check has both passed and failed on the same files. */
export const isFlaky = (run: CheckFacts, check: Check): boolean => !!latestResultOf(run, check)?.flaky;

// Recording a call

type Ended = CommandOutcome & { command: string; folder: string; status: Result['status'] };

const isUnedited = ({ files }: CheckFacts): boolean => files.change_count === 0 && changedPaths(files).length === 0;

function resultOf(run: CheckFacts, key: string, { status, outputFile }: Ended, { excerpt, fact }: Reading): Result {
  const { tree, change_count } = run.files;
  const last = resultFor(run.results, key);
  const hasFailed = status === 'failed';
  const couldStart = fact !== 'cannot_start' && last?.fact !== 'cannot_start';
  const statuses = last?.tree === tree ? [last.status, status] : [];
  const hasFlipped = statuses.includes('passed') && statuses.includes('failed');
  return {
    key,
    status,
    tree,
    change_count,
    times: last?.change_count === change_count ? last.times + Number(last.tree !== tree) : 1,
    has_failed: hasFailed || (last?.has_failed ?? false),
    flaky: (hasFlipped && couldStart) || (last?.flaky ?? false),
    failed_before: (hasFailed && isUnedited(run)) || (status !== 'passed' && (last?.failed_before ?? false)),
    fact,
    output: excerpt,
    output_file: (hasFailed && outputFile) || null,
  };
}

/**
 * Records a call's outcome under these keys. If there are too many results, it drops the oldest that no check needs.
 */
function withResults(run: CheckFacts, keys: string[], call: Ended): Result[] {
  const reading = readOutput(call.command, call.status === 'failed' ? 'failed' : 'passed', call.output);
  // Some runners fail when they find no test, and others pass. Both are recorded as a pass that ran no test.
  // In a chain, that failure also kept the later commands from running, so it stays a failure.
  const isEmptyRun = reading.fact === 'no_test' && commandsOf(call.command, call.folder).length === 1;
  const ended = isEmptyRun && call.status === 'failed' ? { ...call, status: 'passed' as const } : call;
  const added = keys.map((key) => resultOf(run, key, ended, reading));
  const all = [...run.results.filter(({ key }) => !keys.includes(key)), ...added];
  const needed = new Set(allChecks(run).map(keyOf));
  const surplus = all.length - MAX_REMEMBERED_COMMANDS;
  const isNeeded = ({ key }: Result): boolean => needed.has(key) || keys.includes(key);
  return all
    .filter((result, at) => at >= surplus || isNeeded(result))
    .map((result) => (result.output === '' || isNeeded(result) ? result : { ...result, output: '' }));
}

/** Returns the results after a shell call. A call that joins several checks and passes counts for each of them. */
export function resultsAfterCall(run: CheckFacts, call: ShellCall): Result[] {
  const { command, status, output } = call;
  if (status === 'running') return run.results;
  // A pipe hides the exit status, so a piped run never proves a pass. It can show a failure, though: planners often
  // first run the tests through `| tail`, and the summary then says that they failed before the work began.
  const piped = status !== 'refused' && isUnedited(run) ? splitAtPipe(command) : null;
  if (piped && readOutput(piped.command, 'passed', output).fact === 'hidden_failure')
    return resultsAfterCall(run, { ...call, command: piped.command, status: 'failed' });
  // The output of a chain does not say which check failed or ran no test, so then each must run by itself.
  const joined = status === 'passed' || status === 'unreported' ? checksIn(call, allChecks(run)) : [];
  const provesEach = joined.length > 1 && !hasEmptyOrFailedRun(command, output);
  return withResults(run, provesEach ? [...new Set(joined)] : [keyOf(call)], { ...call, status });
}
