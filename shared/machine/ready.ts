// The checkpoint, where the user talks to the planner until one of them says to go on.

import { MAX_REMINDERS } from '../limits.ts';
import { readMarkers } from '../plan/markers.ts';
import { filesNamedIn, isNamedIn } from '../plan/named-files.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { isApproval } from '../plan/words.ts';
import { inReady } from './checkpoint.ts';
import { instruct, notify, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { withGate } from './gate.ts';
import { itemsLeft, itemsOf, withItems, withSkipped, withStates } from './items.ts';
import { lengthDefects, planIn, withPlan } from './planning.ts';
import type { Item, ReadyRun } from './run.ts';
import { startDue } from './starting.ts';

export function promptedAtCheckpoint(run: ReadyRun, event: EventOf<'user_prompt'>): Step {
  if (run.announced && isApproval(event.text)) return startDue(inReady(run, true), event);
  const heard = run.heard === null ? event.text : `${run.heard}\n${event.text}`;
  return step({ ...run, due: null, announced: false, heard }, instruct({ kind: 'at_checkpoint' }));
}

/** Done work that a new plan neither lists nor touches again keeps its check, after the numbers that the user has seen. */
function withOmitted(run: ReadyRun, done: Item[]): ReadyRun {
  const items = itemsOf(run);
  const isTakenUp = (old: Item): boolean =>
    items.some(({ text }) => text === old.text || filesNamedIn(old.text).some((path) => isNamedIn(text, path)));
  const last = items.at(-1)?.number ?? 0;
  const omitted = done
    .filter((old) => old.state === 'passed' && !isTakenUp(old))
    .map((old, at) => ({ ...old, number: last + at + 1 }));
  return run.plan ? { ...run, plan: { ...run.plan, items: [...items, ...omitted] } } : run;
}

/** What was done stays done in a new plan, ticked or not. */
export function replanned(run: ReadyRun, written: WrittenPlan | null, text: string, cwd: string): ReadyRun {
  if (!written?.items.length) return run;
  const done = itemsOf(run).filter(({ ticked }) => ticked);
  const next = withItems(withPlan(run, written, text, cwd), (item) =>
    done.some((old) => old.text === item.text) ? { ...item, ticked: true } : item,
  );
  return withStates({ ...withOmitted(next, done), replanned: true });
}

/** The plan changes only in answer to the user. */
export function saidAtCheckpoint(before: ReadyRun, text: string, cwd: string): ReadyRun {
  if (before.heard === null) return before;
  const run = replanned(before, planIn(text), text, cwd);
  const { skipped } = readMarkers(text);
  return skipped.length > 0 ? { ...withSkipped(run, skipped), replanned: true } : run;
}

export function answeredAtCheckpoint(before: ReadyRun, { message, cwd, deaf }: EventOf<'stopped'>): Step {
  if (before.heard === null) return step(before);
  const run = saidAtCheckpoint(before, message, cwd);
  const defects = run.replanned ? lengthDefects(run) : [];
  const { reminders } = run.gate;
  if (defects.length > 0 && reminders < MAX_REMINDERS && !deaf)
    return step(withGate(run, { reminders: reminders + 1 }), instruct({ kind: 'rejected', defects }));
  const next = inReady(run, readMarkers(message).go && defects.length === 0 && itemsLeft(run).length > 0);
  if (next.due) return step({ ...next, due: { ...next.due, words: before.heard } });
  if (run.replanned) return step(next, { type: 'announce_checkpoint' });
  return step({ ...next, announced: false }, notify({ kind: 'standing' }));
}
