// pw-diff and pw-undo, for a session's run or else its last finished one.

import { UserError } from '../errors.ts';
import { counter } from '../machine/files.ts';
import { mayUndo } from '../machine/phases.ts';
import type { Files } from '../machine/run.ts';
import { describeDiff, describeUndone } from '../messages/changes.ts';
import { nextLine, standing } from '../messages/next.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { lastEntry } from '../store/history.ts';
import { lines } from '../text/display.ts';
import { diffOf } from '../workspace/diff.ts';
import { redo, undo, type Work } from '../workspace/undo.ts';
import type { Options } from './options.ts';

interface Subject {
  id: string;
  project: string | null;
  isHandedOff: boolean;
  files: Pick<Files, 'spans' | 'authored' | 'by_products'> | null;
}

function subjectOf({ run, host, id }: Dispatcher): Subject {
  if (run)
    return { ...run, isHandedOff: run.handed_off_at !== null, files: run.files.base === null ? null : run.files };
  const entry = lastEntry(host.home, id);
  if (!entry) throw new UserError('This session has had no run, so there is nothing to show or to undo.');
  return { ...entry, isHandedOff: entry.handed_off_at !== null, files: entry.work };
}

/** Before a handoff, the planner's work is all there is. */
function workOf(dispatcher: Dispatcher, all: boolean | undefined): { work: Work; isWhole: boolean } {
  const { id, project, isHandedOff, files } = subjectOf(dispatcher);
  if (!files || !project) throw new UserError('An older prewalk made this run, and kept no snapshots of its files.');
  const isWhole = all || !isHandedOff;
  const spans = files.spans.filter(({ after_handoff }) => isWhole || after_handoff);
  return { work: { run: id, project, spans, counts: counter(files) }, isWhole };
}

export function showDiff(dispatcher: Dispatcher, { all }: Options, mostLines: number): string {
  const { work, isWhole } = workOf(dispatcher, all);
  return describeDiff(diffOf(dispatcher.host.home, work), isWhole ? 'in this run' : 'since the handoff', mostLines);
}

/** `mayFindNothing` where the undo is only a first step. */
export async function takeBack(dispatcher: Dispatcher, options: Options, mayFindNothing = false): Promise<string> {
  const { run, host, voice } = dispatcher;
  if (!mayUndo(run))
    throw new UserError(lines(`No undo while a model may be at work. ${standing(run)}`, nextLine(run, voice)));
  const { work, isWhole } = workOf(dispatcher, options.all);
  const result = (options.redo ? redo : undo)(host.home, work);
  const point = isWhole ? 'the start of the run' : 'the handoff';
  if (result.restored.length + result.left.length === 0) {
    const nothing = `Nothing to undo: no change that a model made since ${point} is still in the files.`;
    if (mayFindNothing) return nothing;
    throw new UserError(nothing);
  }
  if (run) await dispatcher.dispatch(options.redo ? { type: 'glance' } : { type: 'undone', all: isWhole });
  if (options.redo) return describeUndone(result, 'as they were before the undo', null);
  return describeUndone(
    result,
    `as they were at ${point}`,
    voice.headless ? 'the same command with --redo' : `${voice.prefix}pw-undo --redo`,
  );
}
