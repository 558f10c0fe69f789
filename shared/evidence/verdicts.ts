import type { Checkpoint, Evidence, Observation } from '../machine/run.ts';
import { clip } from '../text/display.ts';
import type { Task } from '../text/plan.ts';
import { type CheckResult, commandsOf, partsOfCheck, resultOf } from './observations.ts';

/** The files that changed since the run was armed, and when the last of them did. */
export interface Changes {
  files: string[];
  lastAt: number | null;
}

export type Verdict = { defects: string[] } | { evidence: Evidence; warning: string | null };

const FAULTS: Partial<Record<CheckResult['status'], string>> = {
  failed: 'failed the last time it ran',
  hidden: 'ran with its exit status hidden by a pipe or a later command, so its status is unknown',
  running: 'went to the background or timed out, so its status is unknown',
  absent: 'was never seen to run to its end',
};

const NO_EXIT_STATUS = 'the host did not report whether a check passed';

const faultsOf = (results: CheckResult[]): string[] =>
  results.flatMap(({ check, status }) => (FAULTS[status] ? `\`${clip(check)}\` ${FAULTS[status]}.` : []));

const unverified = (warning: string): Verdict => ({ evidence: 'unverified', warning });

export function uncheckableDefects(plan: Task[]): string[] {
  return plan.flatMap((task, index) =>
    task.commands.some((command) => !partsOfCheck(command))
      ? `Item ${index + 1}'s check hides its exit status. Name the bare command.`
      : [],
  );
}

export function judgeTaskOne(task: Task, excuse: string | null, seen: Observation[], changes: Changes): Verdict {
  if (excuse) return unverified(`the planner could not check task 1: ${clip(excuse)}`);
  const results = commandsOf(task, seen).map((check) => resultOf(check, seen, 0));
  const early = results.filter(({ status, at }) => !FAULTS[status] && at < (changes.lastAt ?? 0));
  const defects = [
    ...(changes.lastAt === null ? ['No file has changed, so task 1 is not done.'] : []),
    ...faultsOf(results).map((fault) => `Task 1's check ${fault}`),
    ...early.map(({ check }) => `Task 1's check \`${clip(check)}\` ran before the last change.`),
  ];
  if (defects.length > 0) return { defects };
  if (results.length === 0) return unverified("task 1's check is not a command");
  if (results.some(({ status }) => status === 'unreported')) return unverified(NO_EXIT_STATUS);
  return { evidence: 'verified', warning: null };
}

export interface TaskProgress {
  number: number;
  task: Task;
  results: CheckResult[];
  passed: boolean;
}

/** The tasks that were open at the checkpoint, with what has been seen of their checks since. */
export function progressOf({ plan, handed_off_at }: Checkpoint, seen: Observation[]): TaskProgress[] {
  return plan.flatMap((task, index) => {
    if (task.done) return [];
    const results = commandsOf(task, seen).map((check) => resultOf(check, seen, handed_off_at ?? Infinity));
    const passed = results.length > 0 && results.every(({ status }) => status === 'passed');
    return { number: index + 1, task, results, passed };
  });
}

export function judgeCompletion(checkpoint: Checkpoint, seen: Observation[], changes: Changes): Verdict {
  const progress = progressOf(checkpoint, seen);
  const results = progress.flatMap((entry) => entry.results);
  const lastChange = changes.lastAt ?? 0;
  const defects = [...new Set(faultsOf(results))];
  if (defects.length > 0) return { defects };
  if (results.length === 0 && lastChange < (checkpoint.handed_off_at ?? 0)) {
    return { defects: ['No file has changed since the handoff.'] };
  }
  if (results.length > 0 && results.every(({ at }) => at < lastChange)) {
    return { defects: [`Files changed after the last check. Run \`${clip(results.at(-1)?.check ?? '')}\` again.`] };
  }
  if (checkpoint.warning) return unverified(checkpoint.warning);
  if (results.some(({ status }) => status === 'unreported')) return unverified(NO_EXIT_STATUS);
  const manual = progress.filter((entry) => entry.results.length === 0).map(({ number }) => number);
  if (results.length === 0) return unverified('none of the remaining checks is a command');
  return { evidence: 'verified', warning: manual.length > 0 ? `check task ${manual.join(', ')} yourself` : null };
}
