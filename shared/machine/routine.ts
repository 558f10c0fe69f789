// When a host may spare itself the wait for the machine. Most of a run's calls are made at such times.
import { mayBeProvenByReading } from '../checks/calls.ts';
import { itemsOf } from './items.ts';
import { userChecks } from './results.ts';
import type { Run } from './run.ts';

/** Whether the executor is at work with nothing to be told, so that none of its tool calls can get an answer. */
export function isRoutine(run: Run | null): boolean {
  if (run?.phase !== 'working' || !run.plan || run.needs_refresher || run.gate.pending) return false;
  const { role, model_seen, words, silent } = run.shift;
  return role === 'executor' && model_seen !== null && words === null && !silent;
}

/** Whether a command that only reads may prove a check, as `grep -q` does. */
export function readsMayProve(run: Run): boolean {
  const ofItems = itemsOf(run).flatMap(({ commands, check }) => (commands.length > 0 ? commands : (check ?? [])));
  return [...ofItems, ...userChecks(run).map(({ command }) => command)].some(mayBeProvenByReading);
}
