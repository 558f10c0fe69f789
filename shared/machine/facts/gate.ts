// Finds out whether each of a list of checks has passed on the files as they are now, and asks for those that have not.

import { commandInFolder, mayChangeFolder } from '../../checks/command.ts';
import { digest } from '../../checks/digest.ts';
import { CHECK_PATIENCE, MAX_ROUNDS_OF_CHECKS, USUAL_TIMEOUT_MS } from '../../limits.ts';
import { instruct, type Step, step } from '../effects.ts';
import type { EventOf } from '../events.ts';
import type { Item } from '../state/job.ts';
import type { Failure, Reason, Warning } from '../state/reasons.ts';
import { type PlanningRun, type RunCommon, type WorkingRun, withWork } from '../state/run.ts';
import { type Check, checksOfItem, flawOf, keyOf, latestResultOf, type Verdict, verdictOn } from './results.ts';

/**
 * What the results say of some checks: that no model can get them run, that some fail or are missing, or that all pass.
 */
type Finding =
  | { kind: 'barred'; reason: Reason }
  | { kind: 'faults'; failures: Failure[]; missing: Check[] }
  | { kind: 'passed'; warnings: Warning[] };

type StoppedRun = PlanningRun | WorkingRun;

/** The exact lines that run these checks. After a check that may `cd`, each line goes to its own folder first. */
export function linesFor({ shell }: RunCommon, checks: Check[]): string[] {
  const firstMove = checks.findIndex(({ command }) => mayChangeFolder(command));
  return checks.map(({ command, folder }, at) =>
    commandInFolder(command, folder, firstMove >= 0 && at > firstMove ? '' : shell.cwd, shell.kind),
  );
}

function failureOf(run: RunCommon, check: Check): Failure {
  const result = latestResultOf(run, check);
  const { output = '', output_file, fact } = result?.status === 'failed' ? result : {};
  return {
    command: check.command,
    item: check.item,
    output,
    ...(output_file && { output_file }),
    ...(result?.failed_before && { failed_before: true }),
    ...(fact === 'cannot_start' && { cannot_start: true }),
  };
}

/** The latest failures of an item's checks, whatever has changed since. */
export const failuresOfItem = (run: RunCommon, item: Item): Failure[] =>
  checksOfItem(run, item)
    .filter((check) => latestResultOf(run, check)?.status === 'failed')
    .map((check) => failureOf(run, check));

/** Drops repeated checks. One that several items share is run once, and belongs to the first of them. */
function distinct(checks: Check[]): Check[] {
  const keys = checks.map(keyOf);
  return checks.filter((check, at) => keys.indexOf(keyOf(check)) === at);
}

/**
 * If the user has lowered the host's longest timeout, a silent check is awaited for at most this many such timeouts.
 */
const SILENT_TIMEOUTS = 3;

/** How long a check may run, and stay silent. A user who has raised the host's longest timeout gets that for both. */
function patienceOf({ shell }: RunCommon): typeof CHECK_PATIENCE {
  const timeoutMs = shell.runner?.timeout_ms || USUAL_TIMEOUT_MS;
  return timeoutMs > USUAL_TIMEOUT_MS
    ? { runMs: timeoutMs, quietMs: timeoutMs }
    : {
        runMs: Math.min(timeoutMs, CHECK_PATIENCE.runMs),
        quietMs: Math.min(SILENT_TIMEOUTS * timeoutMs, CHECK_PATIENCE.quietMs),
      };
}

/** Whether to give up on a check in the background. One that keeps printing gets up to `stale_after_minutes`. */
export function hasRunTooLong(run: RunCommon, { ranMs, quietMs }: EventOf<'check_running'>): boolean {
  const patience = patienceOf(run);
  return ranMs >= patience.runMs && (quietMs >= patience.quietMs || ranMs >= run.config.stale_after_minutes * 60_000);
}

/**
 * The key under which a request for a check on these files is remembered. Files that were edited and put back give a
 * new key, because only a check's latest result is kept.
 */
const requestKeyOf = ({ files, shell }: RunCommon, check: Check): string =>
  `${digest(`${files.change_count} ${files.tree}`)} ${shell.runner ? 'host' : 'model'} ${keyOf(check)}`;

export const wasAskedFor = (run: StoppedRun, check: Check): boolean =>
  run.work.asked.includes(requestKeyOf(run, check));

/**
 * Asks for checks, each only once for the same files. The host runs them where it can, and otherwise the model is told
 * to. Null when there is nothing left to ask for.
 */
export function askForChecks(run: StoppedRun, checks: Check[]): Step | null {
  const { asked, state } = run.work;
  const unasked = distinct(checks).filter((check) => !wasAskedFor(run, check));
  const rounds = new Set(asked.map((ask) => ask.split(' ')[0])).size;
  if (unasked.length === 0 || state === 'gone' || rounds >= MAX_ROUNDS_OF_CHECKS) return null;
  const lines = linesFor(run, unasked);
  return step(
    withWork(run, { asked: [...asked, ...unasked.map((check) => requestKeyOf(run, check))] }),
    run.shell.runner
      ? { type: 'run_checks', lines, timeoutMs: patienceOf(run).runMs }
      : instruct({ kind: 'run_checks', lines }),
  );
}

/**
 * Has the host run the checks that have not passed, or returns null if it cannot or none is left. That costs no model
 * request, so a check that failed or was refused earlier gets another try too.
 */
export function askHostToRun(run: StoppedRun, checks: Check[]): Step | null {
  if (!run.shell.runner || run.files.fault !== null) return null;
  const isRefusedNow = (check: Check): boolean => wasAskedFor(run, check) && verdictOn(run, check) === 'refused';
  const unproven = checks.filter((check) => !['passed', 'unsettled'].includes(verdictOn(run, check)));
  return unproven.some(isRefusedNow) ? null : askForChecks(run, unproven);
}

/** Says what the results so far show of these checks. The caller decides what follows. */
export function examineChecks(run: RunCommon, wanted: Check[]): Finding {
  const { files, plan } = run;
  if (files.fault !== null) return { kind: 'barred', reason: { kind: 'files_unreadable', text: files.fault } };
  const judged = distinct(wanted).map((check) => ({ check, verdict: verdictOn(run, check) }));
  const having = (verdict: Verdict): Check[] => judged.flatMap((each) => (each.verdict === verdict ? each.check : []));
  const [refused] = having('refused');
  if (refused) return { kind: 'barred', reason: { kind: 'check_refused', command: refused.command } };

  // If the planner has said why item 1 cannot be checked here, that check need not pass, unless another item or the
  // user needs it too.
  const excused = plan?.excuse ? plan.items[0]?.number : undefined;
  const needed = new Set(wanted.filter(({ item }) => item !== excused).map(keyOf));
  const isNeeded = (check: Check): boolean => needed.has(keyOf(check));
  const failures = having('failed')
    .filter(isNeeded)
    .map((check) => failureOf(run, check));
  const missing = having('missing').filter(isNeeded);
  if (failures.length > 0 || missing.length > 0) return { kind: 'faults', failures, missing };

  const warnings = having('unsettled')
    .slice(0, 1)
    .map(({ command }): Warning => ({ kind: 'unsettled', command }));
  warnings.push(...having('passed').flatMap((check) => flawOf(run, check) ?? []));
  if (having('unreported').length > 0) warnings.push({ kind: 'no_exit_status' });
  if (having('failed').length + having('missing').length > 0)
    warnings.push({ kind: 'excused', text: plan?.excuse ?? '' });
  return { kind: 'passed', warnings };
}
