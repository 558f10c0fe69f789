// pw-diff and pw-undo. They act on the session's run, or else its last finished one, or else the project's last.

import { withPatches } from '../git/diff.ts';
import { readHistory, type Work } from '../git/history.ts';
import { saveForReading, unlessLost } from '../git/store.ts';
import { redo, undo } from '../git/undo.ts';
import { withSnapshot } from '../machine/facts/snapshots.ts';
import { mayUndo } from '../machine/phases.ts';
import type { Files, Run } from '../machine/state/run.ts';
import {
  type Diff,
  describeDiff,
  describeMoved,
  describePlannersEdits,
  describeUndone,
  describeUntouched,
} from '../messages/changes.ts';
import { describeStanding, nextLine } from '../messages/next.ts';
import { titleOf } from '../runtime/archive.ts';
import type { Recorded } from '../runtime/changes.ts';
import { spansOf } from '../runtime/changes.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import type { Host } from '../runtime/host.ts';
import { proofOfEnd } from '../runtime/proof.ts';
import { snapshotFor } from '../runtime/snapshots.ts';
import { allRuns } from '../runtime/stored-runs.ts';
import { lastEntry, noteRedo, noteUndo } from '../store/history.ts';
import { readSession } from '../store/store.ts';
import { UserError } from '../system/errors.ts';
import { clip, lines, printable } from '../text/display.ts';
import type { Options } from './options.ts';

interface Subject {
  id: string;
  project: string | null;
  isHandedOff: boolean;
  files: (Recorded & Pick<Files, 'earlier'>) | null;
  title: string;
}

/** A dispatcher for another session's run. That session's own hooks show its notices. */
export function dispatcherForRun(host: Host, id: string, project: string, headless: boolean): Dispatcher {
  const cwd = readSession(host.home, id).run?.files.root ?? project;
  const dispatcher = new Dispatcher({ host, id, project, cwd, headless, audible: false });
  dispatcher.peek();
  return dispatcher;
}

/** A session that has had no run, as after `/clear`, means the project's last one. */
function ownerOfRun(dispatcher: Dispatcher): Dispatcher {
  const { run, host, id, project, voice } = dispatcher;
  if (run || lastEntry(host.home, id)) return dispatcher;
  const latest = allRuns(host.home, project).find(({ isHere }) => isHere);
  if (!latest) throw new UserError('This project has had no run, so there is nothing to show or to undo.');
  return dispatcherForRun(host, latest.session, project, voice.headless);
}

/** The run with the changes of any call that a crash cut off. The stored record stays as it is, since a diff only reads. */
function upToDate({ session, run, host, project }: Dispatcher): Run | null {
  if (!run || run.files.calls.length === 0) return run;
  const snapshot = snapshotFor({ host, project, cwd: run.files.root ?? project }, session, { type: 'snapshot_taken' });
  return withSnapshot(run, { type: 'snapshot_taken', snapshot, at: Date.now(), token: '', audible: false }).run;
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

/** The model reads what a typed command prints, so in a session the contents of ignored and outside files are left out. */
function readDiff(home: string, { spans }: Work, mostChars: number, isInSession: boolean): Diff {
  const { asLeft, unsure, others, latest, hasGap } = readHistory(home, spans);
  const isHidden = (path: string): boolean => isInSession && !!(latest.get(path)?.ignored || latest.get(path)?.outside);
  return withPatches(home, asLeft, (patches) => {
    const hidden = patches.map(({ path }) => path).filter(isHidden);
    let text = '';
    for (const patch of patches)
      if (!isHidden(patch.path) && text.length <= mostChars) text += patch.read(4 * mostChars).toString();
    const isCut = text.length > mostChars;
    const whole = isCut || hidden.length > 0 ? Buffer.concat(patches.map((patch) => patch.read())) : null;
    return {
      files: patches.map(({ path, lines }) => ({ path, lines })),
      patch: printable(isCut ? text.slice(0, text.lastIndexOf('\n', mostChars) + 1) : text),
      wholePatch: whole && saveForReading(home, 'changes.patch', whole),
      hidden,
      unsure: unsure.map(({ path }) => path),
      others,
      hasGap,
    };
  });
}

export function showDiff(dispatcher: Dispatcher, { all }: Options, mostChars: number): string {
  const owner = ownerOfRun(dispatcher);
  const { work, isWhole } = workOf(subjectOf(owner, upToDate(owner)), all);
  const since = isWhole ? 'in this run' : 'since the handoff';
  return lines(
    describeDiff(readDiff(owner.host.home, work, mostChars, !dispatcher.voice.headless), since),
    whichRun(dispatcher, owner),
  );
}

/** Brings the record up to date, since a host that died has not, and refuses while a model may be at work. */
async function prepareForUndo(owner: Dispatcher): Promise<void> {
  const proof = proofOfEnd(owner.host, owner.run);
  if (proof) await owner.dispatch(proof);
  const { run, voice } = owner;
  if (!mayUndo(run))
    throw new UserError(lines(`No undo while a model may be at work. ${describeStanding(run)}`, nextLine(run, voice)));
  if (run) await owner.dispatch({ type: 'snapshot_taken' });
}

/** Reports an undo or a redo to the run's session, and to the asking one, whose model is told with the next prompt. */
async function reportUndo(
  asker: Dispatcher,
  owner: Dispatcher,
  facts: { all: boolean; restored: string[]; redo: boolean },
): Promise<void> {
  for (const dispatcher of new Set([owner, asker])) await dispatcher.dispatch({ type: 'undone', ...facts });
}

/** The planner's changes from before the handoff, which a plain undo leaves. */
function plannersEdits(home: string, { files }: Subject): string[] {
  const spans = files ? spansOf(files, ({ after_handoff }) => !after_handoff) : [];
  return unlessLost([], () => readHistory(home, spans).standing.map(({ path }) => path));
}

async function bringBack(asker: Dispatcher, owner: Dispatcher, isDry: boolean): Promise<string> {
  const { host } = owner;
  const { id, project } = subjectOf(owner, owner.run);
  const folder = project ?? owner.project;
  const runs = allRuns(host.home, folder).flatMap((run) => (run.isHere ? run.id : []));
  const result = redo(host.home, folder, [id, ...runs], isDry);
  if (result.restored.length > 0 && !isDry) noteRedo(host.home, result.run);
  if (!isDry) await reportUndo(asker, owner, { all: false, restored: result.restored, redo: true });
  return describeUndone(result, { asThey: 'as they were before the undo', redo: null, isDry });
}

/** Runs pw-undo. With `mayFindNothing`, as for `pw-go --clean`, it is no error if there is nothing to undo. */
export async function undoChanges(dispatcher: Dispatcher, options: Options, mayFindNothing = false): Promise<string> {
  const { host, voice } = dispatcher;
  const { dryRun: isDry = false } = options;
  const owner = ownerOfRun(dispatcher);
  await prepareForUndo(owner);
  if (options.redo) return bringBack(dispatcher, owner, isDry);
  const subject = subjectOf(owner, owner.run);
  const { work, isWhole, earlier } = workOf(subject, options.all);
  const result = undo(host.home, work, isDry);
  const point = isWhole ? 'the start of the run' : 'the handoff';
  const withOption = (option: string): string =>
    voice.headless ? `the same command with ${option}` : `${voice.prefix}pw-undo ${option}`;
  const planners = {
    paths: isWhole || mayFindNothing ? [] : plannersEdits(host.home, subject),
    command: withOption('--all'),
  };
  if (result.restored.length + result.left.length + result.unstaged.length === 0 && !result.hasGap) {
    const nothing = lines(
      `Nothing to undo: no change that a model made since ${point} is still in the files.`,
      describeMoved(result.moved),
      describeUntouched(result.others, earlier),
      describePlannersEdits(planners),
      whichRun(dispatcher, owner),
    );
    if (mayFindNothing) return nothing;
    throw new UserError(nothing);
  }
  if (result.restored.length > 0 && !isDry) noteUndo(host.home, [work.run]);
  if (!isDry) await reportUndo(dispatcher, owner, { all: isWhole, restored: result.restored, redo: false });
  const told = describeUndone(result, {
    asThey: `as they were at ${point}`,
    redo: withOption('--redo'),
    earlier,
    planners,
    isDry,
  });
  return lines(told, whichRun(dispatcher, owner));
}
