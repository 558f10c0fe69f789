// Gets each of a list of checks run on the files as they are now. What follows from the findings is the caller's rule.

import { inFolder } from '../checks/calls.ts';
import { mayChangeFolder } from '../checks/read-only.ts';
import {
  CHECK_PATIENCE,
  MAX_RUNS_OF_A_CHECK,
  SHORTEST_CHECK_WAIT_MS,
  TIMEOUTS_TO_WAIT,
  USUAL_TIMEOUT_MS,
} from '../limits.ts';
import type { Effect } from './effects.ts';
import type { Item } from './ledger.ts';
import type { Doubt, Failure, Reason } from './reasons.ts';
import type { Check, Verdict } from './results.ts';
import { checksOfItem, flawOf, keyOf, keysOf, resultsOf, verdictOn } from './results.ts';
import type { Round, RunCommon } from './run.ts';

export type Finding =
  /** The host is about to run a check. */
  | { kind: 'running'; round: Round; effect: Effect }
  | { kind: 'barred'; reason: Reason }
  | { kind: 'faults'; failures: Failure[]; missing: Check[] }
  | { kind: 'passed'; doubts: Doubt[] };

/** The exact lines for a model to run. A shell may stay in the folder that an earlier line moved it to. */
export function linesFor({ shell }: RunCommon, checks: Check[]): string[] {
  const firstMove = checks.findIndex(({ command }) => mayChangeFolder(command));
  return checks.map(({ command, folder }, at) =>
    inFolder(command, folder, firstMove >= 0 && at > firstMove ? '' : shell.cwd, shell.kind),
  );
}

function failureOf(run: RunCommon, check: Check): Failure {
  const results = resultsOf(run, check);
  const { output = '', output_file, fact } = results.findLast(({ status }) => status === 'failed') ?? {};
  return {
    command: check.command,
    item: check.item,
    output,
    ...(output_file && { output_file }),
    ...(results.some(({ failed_before }) => failed_before) && { failed_before: true }),
    ...(fact === 'cannot_start' && { cannot_start: true }),
  };
}

/** The latest failures of an item's checks, on whatever tree. */
export const failuresOfItem = (run: RunCommon, item: Item): Failure[] =>
  checksOfItem(run, item)
    .filter((check) => resultsOf(run, check).some(({ status }) => status === 'failed'))
    .map((check) => failureOf(run, check));

/** A user who has raised the host's longest timeout has checks that may be silent for that long. */
export const patienceUnder = (timeoutMs: number): typeof CHECK_PATIENCE =>
  timeoutMs > USUAL_TIMEOUT_MS
    ? { runMs: timeoutMs, quietMs: timeoutMs }
    : { ...CHECK_PATIENCE, runMs: Math.min(timeoutMs, CHECK_PATIENCE.runMs) };

function running(run: RunCommon, check: Check, ran: string[], timeoutMs: number, at: number): Finding {
  const { command, folder } = check;
  const patience = Math.max(SHORTEST_CHECK_WAIT_MS, TIMEOUTS_TO_WAIT * timeoutMs);
  const deadline = at + Math.min(patience, Math.max(timeoutMs, run.config.stale_after_minutes * 60_000));
  const round = { pending: { command, folder, job: null, deadline }, ran: [...ran, keyOf(check)] };
  const line = linesFor(run, [check]).join('');
  return { kind: 'running', round, effect: { type: 'run_check', line, timeoutMs: patienceUnder(timeoutMs).runMs } };
}

/** `ran` are the checks that the host has run since the model stopped. With null it is to run none. */
export function examine(run: RunCommon, wanted: Check[], ran: string[] | null, at: number): Finding {
  const { files, plan } = run;
  if (files.fault !== null) return { kind: 'barred', reason: { kind: 'files_unreadable', text: files.fault } };
  const checks = new Map(wanted.toReversed().map((check) => [keyOf(check), check]));
  const judged = [...new Set(wanted.map(keyOf))].map((key) => {
    const check = checks.get(key) as Check;
    return { check, verdict: verdictOn(run, check), runs: ran?.filter((each) => each === key).length ?? 0 };
  });
  const having = (verdict: Verdict): Check[] => judged.flatMap((each) => (each.verdict === verdict ? each.check : []));
  const runner = ran && run.shell.runner;

  const refused = judged.find(({ verdict, runs }) => verdict === 'refused' && (!runner || runs > 0));
  if (refused) return { kind: 'barred', reason: { kind: 'check_refused', command: refused.check.command } };
  // Running one costs no request, so a failure or a refusal from before this round gets another try.
  const next =
    judged.find(({ verdict, runs }) => verdict !== 'passed' && runs === 0) ??
    judged.find(({ verdict, runs }) => verdict === 'missing' && runs < MAX_RUNS_OF_A_CHECK);
  if (ran && runner && next) return running(run, next.check, ran, runner.timeout_ms, at);

  // A check that the planner could not run here is nobody's fault, unless another item or the user needs it too.
  const first = plan?.excuse ? plan.items[0]?.number : undefined;
  const needed = keysOf(wanted.filter(({ item }) => item !== first));
  const isNeeded = (check: Check): boolean => needed.has(keyOf(check));
  const failures = having('failed')
    .filter(isNeeded)
    .map((check) => failureOf(run, check));
  const missing = having('missing').filter(isNeeded);
  if (failures.length > 0 || missing.length > 0) return { kind: 'faults', failures, missing };

  const doubts = having('unsettled')
    .slice(0, 1)
    .map(({ command }): Doubt => ({ kind: 'unsettled', command }));
  doubts.push(...having('passed').flatMap((check) => flawOf(run, check) ?? []));
  if (having('unreported').length > 0) doubts.push({ kind: 'no_exit_status' });
  if (having('failed').length + having('missing').length > 0)
    doubts.push({ kind: 'excused', text: plan?.excuse ?? '' });
  return { kind: 'passed', doubts };
}
