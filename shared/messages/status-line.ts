import { itemsOf } from '../machine/items.ts';
import { isActive, type Run } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import { isExecutor } from '../machine/shift.ts';
import { awaitsManualSwitch, evidenceOf, publicPhase, waitingFor } from '../machine/view.ts';
import { dollars, printable } from '../text/display.ts';
import { nextCommand } from './next.ts';

function whoOrWhat(run: Run, prefix: string): string {
  const planner = run.planner.model ?? 'your model';
  if (run.phase === 'planning') return planner;
  if (waitingFor(run) === 'answer') return 'waiting for your answer';
  if (!isActive(run) || awaitsManualSwitch(run)) return `next: ${prefix}${nextCommand(run)}`;
  return isExecutor(run.shift) ? (run.shift.model_seen ?? run.shift.executor.model) : planner;
}

/** The line under the prompt: the phase, the model at work, the items passed and the spend so far. */
export function statusLine({ run, auto }: Session, prefix: string): string | null {
  if (!run) return auto && auto.mode !== 'off' ? `auto ${auto.mode}` : null;
  const role =
    isActive(run) && run.shift.role !== 'executor'
      ? { rescuer: 'rescuing', reviewer: 'reviewing', finisher: 'finishing' }[run.shift.role]
      : null;
  const phase = role ?? publicPhase(run, run.last_event_at).replace('_', ' ');
  const items = itemsOf(run).filter(({ state }) => state !== 'skipped');
  const parts = [
    `${phase}${evidenceOf(run).evidence === 'unverified' ? ' (unverified)' : ''}`,
    whoOrWhat(run, prefix),
    items.length > 0 && `${items.filter(({ state }) => state === 'passed').length}/${items.length} passed`,
    run.spent_usd > 0 && dollars(run.spent_usd),
  ];
  return printable(parts.filter(Boolean).join(' · '));
}
