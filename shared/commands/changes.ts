// pw-diff and pw-undo, for a session's run, or else its last finished one, or else the project's.

import { UserError } from '../errors.ts';
import { withLook } from '../machine/observing.ts';
import { mayUndo } from '../machine/phases.ts';
import type { Files, Run } from '../machine/run.ts';
import { describeDiff, describeUndone, describeUntouched } from '../messages/changes.ts';
import { nextLine, standing } from '../messages/next.ts';
import { titleOf } from '../runtime/archive.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import type { Host } from '../runtime/host.ts';
import { lookFor } from '../runtime/looks.ts';
import { proofOfEnd } from '../runtime/proof.ts';
import { allRuns } from '../runtime/stored-runs.ts';
import type { Recorded } from '../runtime/work.ts';
import { spansOf } from '../runtime/work.ts';
import { lastEntry } from '../store/history.ts';
import { readSession } from '../store/store.ts';
import { noteRedo, noteUndo } from '../store/undone.ts';
import { clip, lines } from '../text/display.ts';
import { diffOf } from '../workspace/diff.ts';
import { redo, undo, type Work } from '../workspace/undo.ts';
import type { Options } from './options.ts';

interface Subject {
  id: string;
  project: string | null;
  isHandedOff: boolean;
  files: (Recorded & Pick<Files, 'earlier'>) | null;
  title: string;
}

/** For another session's run. Its own hooks give its model back and show its notices. */
export function visitor(host: Host, id: string, project: string, headless: boolean): Dispatcher {
  const cwd = readSession(host.home, id).run?.files.root ?? project;
  const dispatcher = new Dispatcher({ host, id, project, cwd, headless, restores: false, audible: false });
  dispatcher.peek();
  return dispatcher;
}

/** A session that has had no run, as after `/clear`, means the project's last one. */
function ownerOfRun(dispatcher: Dispatcher): Dispatcher {
  const { run, host, id, project, voice } = dispatcher;
  if (run || lastEntry(host.home, id)) return dispatcher;
  const latest = allRuns(host.home, project).find(({ isHere }) => isHere);
  if (!latest) throw new UserError('This project has had no run, so there is nothing to show or to undo.');
  return visitor(host, latest.session, project, voice.headless);
}

/** With what a host that died has not reported. The record stays as it is, since a diff only reads. */
function upToDate({ session, run, host, project }: Dispatcher): Run | null {
  if (!run || host.unreportedCalls(run).length === 0) return run;
  const look = lookFor({ host, project, cwd: run.files.root ?? project, late: false }, session, { type: 'glance' });
  return withLook(run, { type: 'glance', look, at: Date.now(), token: '', audible: false, cache: host.cache }).run;
}

function subjectOf({ host, id }: Dispatcher, run: Run | null): Subject {
  if (run) {
    const files = run.files.base === null ? null : run.files;
    return { ...run, isHandedOff: run.handed_off_at !== null, files, title: titleOf(run) };
  }
  const entry = lastEntry(host.home, id);
  if (!entry) throw new UserError('This session has had no run, so there is nothing to show or to undo.');
  return { ...entry, isHandedOff: entry.handed_off_at !== null, files: entry.work, title: entry.task };
}

/** Before a handoff, the planner's work is all there is. `earlier` are the job's changes from before its first snapshot. */
function workOf(subject: Subject, all: boolean | undefined): { work: Work; isWhole: boolean; earlier: string[] } {
  const { id, project, isHandedOff, files } = subject;
  if (!files || !project) throw new UserError('An older prewalk made this run, and kept no snapshots of its files.');
  const isWhole = all || !isHandedOff;
  const spans = spansOf(files, ({ after_handoff }) => isWhole || after_handoff);
  return { work: { run: id, project, spans }, isWhole, earlier: (isWhole && files.earlier) || [] };
}

const whichRun = (asker: Dispatcher, owner: Dispatcher): string | false =>
  asker !== owner &&
  `That is this project's last run, from another session: "${clip(subjectOf(owner, owner.run).title, 80)}"`;

export function showDiff(dispatcher: Dispatcher, { all }: Options, mostChars: number): string {
  const owner = ownerOfRun(dispatcher);
  const { work, isWhole } = workOf(subjectOf(owner, upToDate(owner)), all);
  const since = isWhole ? 'in this run' : 'since the handoff';
  return lines(describeDiff(diffOf(owner.host.home, work), since, mostChars), whichRun(dispatcher, owner));
}

/** Brings the record up to date, since a host that died has not. */
async function settle(owner: Dispatcher): Promise<void> {
  const proof = proofOfEnd(owner.host, owner.run);
  if (proof) await owner.dispatch(proof);
  const { run, voice } = owner;
  if (!mayUndo(run))
    throw new UserError(lines(`No undo while a model may be at work. ${standing(run)}`, nextLine(run, voice)));
  if (run) await owner.dispatch({ type: 'glance' });
}

async function bringBack(owner: Dispatcher, isDry: boolean): Promise<string> {
  const { host } = owner;
  const { id, project } = subjectOf(owner, owner.run);
  const folder = project ?? owner.project;
  const runs = allRuns(host.home, folder).flatMap((run) => (run.isHere ? run.id : []));
  const result = redo(host.home, folder, [id, ...runs], isDry);
  if (result.restored.length > 0 && !isDry) noteRedo(host.home, result.run);
  if (owner.run && !isDry) await owner.dispatch({ type: 'glance' });
  return describeUndone(result, { asThey: 'as they were before the undo', redo: null, isDry });
}

/** `mayFindNothing` where the undo is only a first step. */
export async function takeBack(dispatcher: Dispatcher, options: Options, mayFindNothing = false): Promise<string> {
  const { host, voice } = dispatcher;
  const { dryRun: isDry = false } = options;
  const owner = ownerOfRun(dispatcher);
  await settle(owner);
  if (options.redo) return bringBack(owner, isDry);
  const { work, isWhole, earlier } = workOf(subjectOf(owner, owner.run), options.all);
  const result = undo(host.home, work, isDry);
  const point = isWhole ? 'the start of the run' : 'the handoff';
  if (result.restored.length + result.left.length === 0 && result.gap === null) {
    const nothing = lines(
      `Nothing to undo: no change that a model made since ${point} is still in the files.`,
      describeUntouched(result.others, earlier),
      whichRun(dispatcher, owner),
    );
    if (mayFindNothing) return nothing;
    throw new UserError(nothing);
  }
  if (result.restored.length > 0 && !isDry) noteUndo(host.home, [work.run]);
  if (owner.run && !isDry) await owner.dispatch({ type: 'undone', all: isWhole });
  const again = voice.headless ? 'the same command with --redo' : `${voice.prefix}pw-undo --redo`;
  const told = describeUndone(result, { asThey: `as they were at ${point}`, redo: again, earlier, isDry });
  return lines(told, whichRun(dispatcher, owner));
}
