// Gets each of a list of checks run on the files as they are now. What follows from the findings is the caller's rule.
import { inFolder } from '../checks/calls.ts';
import { mayChangeFolder } from '../checks/read-only.ts';
import { MAX_ASKS, MAX_RUNS_OF_A_CHECK, SHORTEST_CHECK_WAIT_MS, TIMEOUTS_TO_WAIT } from '../limits.ts';
import type { Doubt, Failure, Reason } from './causes.ts';
import { type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { withStates } from './items.ts';
import { type Check, checksOfItem, keyOf, keysOf, resultsOf, verdictOn, withResults } from './results.ts';
import type { Gate, Item, Run, RunCommon } from './run.ts';

export type Finding =
  /** The host is about to run a check. */
  | { kind: 'running'; step: Step }
  | { kind: 'barred'; reason: Reason }
  | { kind: 'faults'; failures: Failure[]; missing: Check[] }
  | { kind: 'passed'; doubts: Doubt[] };

export const withGate = <R extends RunCommon>(run: R, change: Partial<Gate>): R => ({
  ...run,
  gate: { ...run.gate, ...change },
});

/** A stop opens a new round of checks. */
export const atStop = <R extends RunCommon>(run: R, { runner, shell, deaf, cwd }: EventOf<'stopped'>): R =>
  withGate(run, { runner, shell, deaf, cwd, ran: [], pending: null, waiting: false });

export const awaitsOwnJob = ({ gate }: RunCommon, { jobs }: EventOf<'stopped'>): boolean =>
  jobs.some((job) => gate.jobs.includes(job));

/** For a model that owes no marker, whose stop would otherwise wait for a server that never ends. */
export const awaitsOwnResult = ({ gate }: RunCommon, { jobs }: EventOf<'stopped'>): boolean =>
  jobs.some((job) => gate.jobs.includes(job) && !gate.side_jobs.includes(job));

/** Whether the host has moved the gate's check to the background. */
export const awaitsCheck = ({ gate }: RunCommon): boolean => gate.pending !== null && gate.waiting;

/** The exact lines for a model to run. A shell may stay in the folder that an earlier line moved it to. */
export function linesFor({ gate }: RunCommon, checks: Check[]): string[] {
  const firstMove = checks.findIndex(({ command }) => mayChangeFolder(command));
  return checks.map(({ command, folder }, at) =>
    inFolder(command, folder, firstMove >= 0 && at > firstMove ? '' : gate.cwd, gate.shell),
  );
}

function failureOf(run: RunCommon, check: Check): Failure {
  const output = resultsOf(run, check).findLast(({ status }) => status === 'failed')?.output ?? '';
  return { command: check.command, item: check.item, output };
}

/** The latest failures of an item's checks, on whatever tree. */
export const failuresOfItem = (run: RunCommon, item: Item): Failure[] =>
  checksOfItem(run, item)
    .filter((check) => resultsOf(run, check).some(({ status }) => status === 'failed'))
    .map((check) => failureOf(run, check));

const distinct = (checks: Check[]): Check[] => {
  const keys = checks.map(keyOf);
  return checks.filter((check, at) => keys.indexOf(keyOf(check)) === at);
};

/** Running one costs no request, so a failure or a refusal from before this round gets another try. */
function nextToRun(run: RunCommon, checks: Check[]): Check | undefined {
  const runsOf = (check: Check): number => run.gate.ran.filter((key) => key === keyOf(check)).length;
  const unproven = checks.filter((check) => verdictOn(run, check) !== 'passed');
  return (
    unproven.find((check) => runsOf(check) === 0) ??
    unproven.find((check) => verdictOn(run, check) === 'missing' && runsOf(check) < MAX_RUNS_OF_A_CHECK)
  );
}

function running(run: Run, check: Check, timeoutMs: number, at: number): Finding {
  const { command, folder } = check;
  const patience = Math.max(SHORTEST_CHECK_WAIT_MS, TIMEOUTS_TO_WAIT * timeoutMs);
  const deadline = at + Math.min(patience, Math.max(timeoutMs, run.config.stale_after_minutes * 60_000));
  const next = withGate(run, {
    pending: { command, folder, job: null, deadline },
    ran: [...run.gate.ran, keyOf(check)],
  });
  return { kind: 'running', step: step(next, { type: 'run_check', line: linesFor(run, [check]).join(''), timeoutMs }) };
}

export function examine(run: Run, wanted: Check[], at: number): Finding {
  const { files, gate, plan } = run;
  if (files.fault !== null) return { kind: 'barred', reason: { kind: 'files_unreadable', text: files.fault } };
  const checks = distinct(wanted);
  const having = (verdict: string): Check[] => checks.filter((check) => verdictOn(run, check) === verdict);
  const refused = having('refused').find((check) => !gate.runner || gate.ran.includes(keyOf(check)));
  if (refused) return { kind: 'barred', reason: { kind: 'check_refused', command: refused.command } };
  const next = gate.runner && nextToRun(run, checks);
  if (gate.runner && next) return running(run, next, gate.runner.timeout_ms, at);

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
  if (having('unreported').length > 0) doubts.push({ kind: 'no_exit_status' });
  if (having('failed').length + having('missing').length > 0)
    doubts.push({ kind: 'excused', text: plan?.excuse ?? '' });
  return { kind: 'passed', doubts };
}

/** The run once the model has been asked for these checks, or null if it has been asked for them on this tree. */
export function asking<R extends RunCommon>(run: R, missing: Check[]): R | null {
  const { asks, deaf, runner } = run.gate;
  const asked = JSON.stringify([run.files.tree, missing.map(keyOf)]);
  return deaf || runner || asks >= MAX_ASKS || asked === run.gate.asked
    ? null
    : withGate(run, { asked, asks: asks + 1 });
}

/** The result belongs to the pending check whatever the line has become, since another hook may have wrapped it. */
export function checkFinished<R extends RunCommon>(run: R, { status, output, job, cwd }: EventOf<'check_finished'>): R {
  const { pending } = run.gate;
  if (!pending) return run;
  if (status === 'running') return withGate(run, { pending: { ...pending, job }, waiting: true, cwd });
  const results = withResults(run, [keyOf(pending)], status, output);
  return withStates(withGate({ ...run, results }, { pending: null, waiting: false, cwd }));
}
