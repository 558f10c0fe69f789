import { restoreEffects } from '../machine/handoff.ts';
import { nextCommand } from '../machine/next.ts';
import { awaitsManualSwitch, isActive, type Run } from '../machine/run.ts';
import type { Note } from '../store/note.ts';
import { printable } from '../text/display.ts';

function statusLine(run: Run, prefix: string): string {
  const phase = run.phase.replace('_', ' ');
  const unverified = run.phase !== 'planning' && run.checkpoint.evidence === 'unverified' ? ' (unverified)' : '';
  if (run.phase === 'planning') return `${phase} · ${run.planner.model ?? 'your model'}`;
  const isWorking = isActive(run) && run.phase !== 'stale' && !awaitsManualSwitch(run);
  const detail = isWorking
    ? (run.attempt.model_seen ?? run.settings.executor.model)
    : `next: ${prefix}${nextCommand(run)}`;
  return `${phase}${unverified} · ${detail}`;
}

function pinOf(run: Run | null): Note['pin'] {
  if (!isActive(run)) return null;
  const { route, token, agent_id, effort_applied } = run.attempt;
  const { model, effort } = run.settings.executor;
  const pins = route === 'swap' || (route === 'spawn' && agent_id !== null);
  return pins ? { model, effort: effort_applied ? effort : null, token, agent: agent_id } : null;
}

/** The swap that is in force, which must be undone when the attempt ends. */
export function swapInForce(run: Run | null): Note['swapped'] {
  const [effect] = isActive(run) ? restoreEffects(run) : [];
  return effect?.type === 'restore' ? { own: effect.own, from: effect.from } : null;
}

/** Brings the parts of a note that mirror the run up to date. */
export function projected(note: Note, run: Run | null, prefix: string): Note {
  const status = run && printable(statusLine(run, prefix));
  return { ...note, status, pin: pinOf(run), swapped: swapInForce(run) ?? note.swapped };
}
