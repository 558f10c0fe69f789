// Decides how `prewalk run` ends, from what the store holds once the host has gone.
import { ownChanges } from '../machine/facts/ownership.ts';
import { whyStopped } from '../machine/facts/view.ts';
import type { Reason } from '../machine/state/reasons.ts';
import type { Run } from '../machine/state/run.ts';
import type { HistoryEntry } from '../store/history.ts';

export const EXIT = { ok: 0, incomplete: 1, failedCheck: 1, setUp: 2, unverified: 3, interrupted: 130 } as const;

export interface RunEnding {
  /** The run, if it is still open. */
  unfinished: Run | null;
  /** The run's row in the history, if it has ended. */
  entry: Pick<HistoryEntry, 'outcome' | 'evidence' | 'warning' | 'changed_files'> | null;
  stoppedBy: 'interrupt' | 'timeout' | null;
}

export interface ScriptOutcome {
  outcome: 'complete' | 'finished_by_planner' | 'no_change' | 'incomplete' | 'interrupted';
  code: number;
}

/**
 * The reasons that mean the planner chose to stop. Any other is a fault, a limit, or a question that awaits an answer.
 */
const PLANNER_STOPPED: Reason['kind'][] = ['gave_up', 'no_plan', 'no_edit', 'no_change'];

/** Whether the planner ended its turn of its own accord, and left the files as they were. */
function changedNothing(run: Run): boolean {
  if (run.phase !== 'planning' || ownChanges(run.files).length > 0) return false;
  const reason = whyStopped(run);
  return reason === null || PLANNER_STOPPED.includes(reason.kind);
}

export function judgeEnding({ unfinished, entry, stoppedBy }: RunEnding): ScriptOutcome {
  if (!unfinished && entry && entry.outcome !== 'abandoned') {
    const { outcome, evidence, warning, changed_files } = entry;
    // A small job with no check has no evidence either way, and counts as done.
    const isProven = evidence === 'verified' || (outcome === 'finished_by_planner' && evidence === null && !warning);
    return { outcome, code: isProven && changed_files.length > 0 ? EXIT.ok : EXIT.unverified };
  }
  if (stoppedBy === 'interrupt') return { outcome: 'interrupted', code: EXIT.interrupted };
  if (!stoppedBy && unfinished && changedNothing(unfinished)) return { outcome: 'no_change', code: EXIT.unverified };
  return { outcome: 'incomplete', code: EXIT.incomplete };
}
