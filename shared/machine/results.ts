// What has been seen of each check, and on which tree.

import { bareCheck } from '../checks/bare.ts';
import { hidesStatus, keysOfCheck, onlyRuns, partsOfCall } from '../checks/calls.ts';
import type { Reading } from '../checks/output.ts';
import { hasEmptyRun, readOutput } from '../checks/output.ts';
import { MAX_REMEMBERED_COMMANDS } from '../limits.ts';
import { oncePerObject } from '../once.ts';
import type { Outcome, ShellCall } from './events.ts';
import { changedPaths } from './files.ts';
import type { Doubt } from './reasons.ts';
import type { Item, Plan, Result, RunCommon } from './run.ts';

export interface Check {
  command: string;
  folder: string;
  /** Null for one of the user's own. */
  item: number | null;
}

/** `unsettled` passed, but other checks keep changing the files afterwards. */
export type Verdict = Result['status'] | 'unsettled' | 'missing';

export type Facts = Pick<RunCommon, 'plan' | 'files' | 'results' | 'config' | 'project'>;

const WORST_FIRST: Verdict[] = ['refused', 'failed', 'missing', 'unsettled', 'unreported', 'passed'];

export const checksOfItem = ({ plan }: Pick<Facts, 'plan'>, { commands, number }: Item): Check[] =>
  commands.map((command) => ({ command, folder: plan?.folder ?? '', item: number }));

export function userChecks({ config, files, project }: Facts): Check[] {
  const folder = files.root ?? project ?? '';
  return config.checks.map((command) => ({ command: bareCheck(command, folder) ?? command, folder, item: null }));
}

const checksOfPlan = oncePerObject((plan: Plan) =>
  plan.items.filter(({ state }) => state !== 'skipped').flatMap((item) => checksOfItem({ plan }, item)),
);

export const planChecks = ({ plan }: Pick<Facts, 'plan'>): Check[] => (plan ? checksOfPlan(plan) : []);

export const allChecks = (run: Facts): Check[] => [...planChecks(run), ...userChecks(run)];

export const keyOf = ({ command, folder }: Omit<Check, 'item'>): string => keysOfCheck(command, folder).whole;

export function keysOf(checks: Check[]): Set<string> {
  const keys = new Set<string>();
  for (const { command, folder } of checks) {
    const { whole, parts } = keysOfCheck(command, folder);
    keys.add(whole);
    for (const part of parts) keys.add(part);
  }
  return keys;
}

/** Whether a shell line does nothing but run some of these checks, so that what it changes is their doing. */
export const onlyChecks = ({ command, folder }: ShellCall, checks: Check[]): boolean =>
  onlyRuns(command, folder, keysOf(checks));

export function runsAnyOf({ command, folder }: ShellCall, checks: Check[]): boolean {
  const keys = keysOf(checks);
  return partsOfCall(command, folder).some(({ key }) => keys.has(key));
}

const placesIn = oncePerObject((results: Result[]) => {
  const places = new Map<string, number>();
  for (let at = 0; at < results.length; at++) places.set((results[at] as Result).key, at);
  return places;
});

/** Where a key's result is, or -1. A later result has a higher place. */
const placeOf = (results: Result[], key: string): number => placesIn(results).get(key) ?? -1;

export const resultFor = (results: Result[], key: string): Result | undefined =>
  placesIn(results).has(key) ? results[placeOf(results, key)] : undefined;

function verdictOnKey({ results, files }: Facts, key: string): Verdict {
  const result = resultFor(results, key);
  if (!result || files.fault !== null) return 'missing';
  if (result.tree === files.tree) return result.status;
  if (result.change_count !== files.change_count || result.times < 2) return 'missing';
  return result.status === 'passed' ? 'unsettled' : result.status;
}

export const worstOf = (verdicts: Verdict[]): Verdict => WORST_FIRST.find((one) => verdicts.includes(one)) ?? 'missing';

/** The whole command or all of its parts can prove a check. Where both have run, the later counts. */
export function verdictOn(run: Facts, { command, folder }: Check): Verdict {
  const { whole, parts } = keysOfCheck(command, folder);
  const asWhole = verdictOnKey(run, whole);
  if (parts.every((key) => key === whole)) return asWhole;
  const inParts = worstOf(parts.map((key) => verdictOnKey(run, key)));
  if (asWhole === 'missing' || inParts === 'missing') return asWhole === 'missing' ? inParts : asWhole;
  return parts.every((key) => placeOf(run.results, key) <= placeOf(run.results, whole)) ? asWhole : inParts;
}

export function resultsOf({ results }: Facts, check: Check): Result[] {
  const places = [...keysOf([check])].map((key) => placeOf(results, key));
  return places.sort((a, b) => a - b).flatMap((at) => results[at] ?? []);
}

/** Why a check's pass proves nothing, whoever reads the work. */
export function flawOf(run: Facts, check: Check): Doubt | null {
  const { command } = check;
  const facts = resultsOf(run, check).flatMap(({ fact, tree }) => (tree === run.files.tree ? fact : []));
  if (facts.includes('no_test')) return { kind: 'no_test', command };
  return facts.includes('hidden_failure') || hidesStatus(command) ? { kind: 'hidden_status', command } : null;
}

export const isFlaky = (run: Facts, check: Check): boolean => resultsOf(run, check).some(({ flaky }) => flaky);

type Ended = Outcome & { command: string; folder: string; status: Result['status'] };

const isUnedited = ({ files }: Facts): boolean => files.change_count === 0 && changedPaths(files).length === 0;

function resultOf(run: Facts, key: string, { status, outputFile }: Ended, { excerpt, fact }: Reading): Result {
  const { tree, change_count } = run.files;
  const last = resultFor(run.results, key);
  const hasFailed = status === 'failed';
  const couldStart = fact !== 'cannot_start' && last?.fact !== 'cannot_start';
  const differs = last?.tree === tree && last.status === (hasFailed ? 'passed' : status === 'passed' && 'failed');
  return {
    key,
    status,
    tree,
    change_count,
    times: last?.change_count === change_count ? last.times + Number(last.tree !== tree) : 1,
    has_failed: hasFailed || (last?.has_failed ?? false),
    flaky: (differs && couldStart) || (last?.flaky ?? false),
    failed_before: (hasFailed && isUnedited(run)) || (status !== 'passed' && (last?.failed_before ?? false)),
    fact,
    output: excerpt,
    output_file: (hasFailed && outputFile) || null,
  };
}

/** Keeps the latest outcome of each command, and favours the run's checks when there are too many. */
export function withResults(run: Facts, keys: string[], call: Ended): Result[] {
  const reading = readOutput(call.command, call.status === 'failed' ? 'failed' : 'passed', call.output);
  // Some runners call it a failure to have run no test. It is the same fact, with the same end.
  const isEmptyRun = reading.fact === 'no_test' && keysOfCheck(call.command, call.folder).parts.length <= 1;
  const ended = isEmptyRun && call.status === 'failed' ? { ...call, status: 'passed' as const } : call;
  const added = keys.map((key) => resultOf(run, key, ended, reading));
  const all = [...run.results.filter(({ key }) => !keys.includes(key)), ...added];
  const needed = keysOf(allChecks(run));
  const surplus = all.length - MAX_REMEMBERED_COMMANDS;
  const isNeeded = ({ key }: Result): boolean => needed.has(key) || keys.includes(key);
  return all
    .filter((result, at) => at >= surplus || isNeeded(result))
    .map((result) => (result.output === '' || isNeeded(result) ? result : { ...result, output: '' }));
}

/** A pass proves the parts that it needed. A failure is only the fault of a part that nothing else could have caused. */
export function afterCall(run: Facts, call: ShellCall): Result[] {
  const { command, folder, status, output } = call;
  if (status === 'running') return run.results;
  // A model's first look at the tests is mostly through a pipe, and their summary then tells that they fail.
  const bare = status === 'passed' && isUnedited(run) && bareCheck(command);
  if (bare && bare !== command && readOutput(command, status, output).fact === 'hidden_failure')
    return afterCall(run, { ...call, command: bare, status: 'failed' });
  const parts = partsOfCall(command, folder).filter(({ decisive, alone }) =>
    status === 'failed' || status === 'refused' ? alone : decisive,
  );
  // The output of a chain does not say which of its commands it was that ran no test.
  const isBlurred = parts.length > 2 && hasEmptyRun(command, output);
  return withResults(
    run,
    (isBlurred ? parts.slice(0, 1) : parts).map(({ key }) => key),
    { ...call, status },
  );
}
