// The checkpoint, where the user talks to the planner until one of them says to go on.
import { readMarkers } from '../plan/markers.ts';
import { isApproval } from '../plan/words.ts';
import { inReady } from './checkpoint.ts';
import { instruct, notify, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { itemsLeft, itemsOf, withItems, withSkipped, withStates } from './items.ts';
import { planIn, withPlan } from './planning.ts';
import type { ReadyRun } from './run.ts';
import { startDue } from './starting.ts';

export function promptedAtCheckpoint(run: ReadyRun, event: EventOf<'user_prompt'>): Step {
  if (run.announced && isApproval(event.text)) return startDue(inReady(run, true), event);
  const heard = run.heard === null ? event.text : `${run.heard}\n${event.text}`;
  return step({ ...run, due: null, announced: false, heard }, instruct({ kind: 'at_checkpoint' }));
}

/** What was done stays done in a new plan, ticked or not. */
export function replanned(run: ReadyRun, text: string, cwd: string): ReadyRun {
  const written = run.heard === null ? null : planIn(text);
  if (!written?.items.length || written.items.length > run.config.max_todos) return run;
  const done = itemsOf(run).filter(({ ticked }) => ticked);
  const next = withItems(withPlan(run, written, text, cwd), (item) =>
    done.some((old) => old.text === item.text) ? { ...item, ticked: true } : item,
  );
  return withStates({ ...next, replanned: true });
}

export function answeredAtCheckpoint(before: ReadyRun, { message, cwd }: EventOf<'stopped'>): Step {
  if (before.heard === null) return step(before);
  const { go, skipped } = readMarkers(message);
  const run = withSkipped(replanned(before, message, cwd), skipped);
  const next = inReady(run, go && itemsLeft(run).length > 0);
  if (next.due) return step({ ...next, due: { ...next.due, words: before.heard } });
  if (run.replanned || skipped.length > 0) return step(next, { type: 'announce_checkpoint' });
  return step({ ...next, announced: false }, notify({ kind: 'standing' }));
}
