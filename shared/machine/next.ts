import { awaitsManualSwitch, type Run } from './run.ts';

export function nextFallback(run: Run): string | undefined {
  return run.settings.fallback_executors.find((model) => !run.past_attempts.some((past) => past.model === model));
}

/** The one command that is safe to type now, without the host's prefix. */
export function nextCommand(run: Run | null): string {
  if (run === null) return 'prewalk <task>';
  switch (run.phase) {
    case 'planning':
      return run.last_error ? 'pw-revise finish task 1 and send the packet' : 'pw-status';
    case 'checkpoint_ready':
      return 'pw-go';
    case 'incomplete': {
      const fallback = nextFallback(run);
      return fallback ? `pw-retry --into ${fallback}` : 'pw-retry';
    }
    case 'stale':
      return 'pw-reconcile --confirmed-not-running <why>';
    default:
      return awaitsManualSwitch(run) ? 'pw-resume' : 'pw-status';
  }
}

export function nextLine(run: Run | null, prefix: string): string {
  return `Next: ${prefix}${nextCommand(run)}`;
}

export function standing(run: Run | null): string {
  if (run === null) return 'No run is active in this session.';
  const executor = run.settings.executor.model;
  switch (run.phase) {
    case 'planning':
      return run.last_error ? 'Planning has stalled.' : 'The planner has not sent its packet yet.';
    case 'checkpoint_ready':
      return 'The checkpoint is waiting for you.';
    case 'handoff_requested':
      return awaitsManualSwitch(run)
        ? `Switch to ${executor} with /model.`
        : `The handoff to ${executor} is under way.`;
    case 'executor_running':
      return `${executor} is working through the plan.`;
    case 'incomplete':
      return 'The last attempt ended before the plan was done.';
    case 'stale':
      return 'The executor has gone quiet, and may still be running.';
  }
}

export function notNow(run: Run | null, command: string, prefix: string): string {
  return `${command} does not apply now. ${standing(run)}\n${nextLine(run, prefix)}`;
}

export function alreadyActive(run: Run, prefix: string): string {
  return `A run is already active. ${standing(run)}\n${nextLine(run, prefix)} (or ${prefix}pw-off to drop the run)`;
}
