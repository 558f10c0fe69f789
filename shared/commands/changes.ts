// The commands pw-diff and pw-undo. They act on the session's run, or else its last finished one, or else the project's
// last. So two sessions can be involved: `asker`, where the command was typed, and `owner`, which has the run.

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
import { type Recorded, spansOf } from '../runtime/changes.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import type { Host } from '../runtime/host.ts';
import { proofOfEnd } from '../runtime/proof.ts';
import { snapshotFor } from '../runtime/snapshots.ts';
import { allRuns } from '../runtime/stored-runs.ts';
import { lastEntry, recordRedo, recordUndo } from '../store/history.ts';
import { readSession } from '../store/store.ts';
import { UserError } from '../system/errors.ts';
import { clip, lines, printable } from '../text/display.ts';
import type { Options } from './options.ts';

/** The run that a command acts on, whether it is unfinished or in the history. */
interface TargetRun {
  id: string;
  project: string | null;
  isHandedOff: boolean;
  files: (Recorded & Pick<Files, 'earlier'>) | null;
  title: string;
}

/** Makes a dispatcher for another session's run. Its notices are kept for that session's own hooks to show. */
export function dispatcherForRun(host: Host, id: string, project: string, headless: boolean): Dispatcher {
  const cwd = readSession(host.home, id).run?.files.root ?? project;
  const dispatcher = new Dispatcher({ host, id, project, cwd, headless, audible: false });
  dispatcher.peek();
  return dispatcher;
}

/**
 * Returns the session whose run the command acts on. If this one has had no run, as after `/clear`, that is the session
 * of the project's last run.
 */
function ownerOfRun(dispatcher: Dispatcher): Dispatcher {
  const { run, host, id, project, voice } = dispatcher;
  if (run || lastEntry(host.home, id)) return dispatcher;
  const latest = allRuns(host.home, project).find(({ isHere }) => isHere);
  if (!latest) throw new UserError('This project has had no run, so there is nothing to show or to undo.');
  return dispatcherForRun(host, latest.session, project, voice.headless);
}

/** Returns the run with the changes of any call that a crash cut off. Nothing is stored, since a diff only reads. */
function withLatestChanges({ session, run, host, project }: Dispatcher): Run | null {
  if (!run || run.files.calls.length === 0) return run;
  const snapshot = snapshotFor({ host, project, cwd: run.files.root ?? project }, session, { type: 'snapshot_taken' });
  return withSnapshot(run, { type: 'snapshot_taken', snapshot, at: Date.now(), token: '', audible: false }).run;
}

function targetOf({ host, id }: Dispatcher, run: Run | null): TargetRun {
  if (run) {
    const files = run.files.base === null ? null : run.files;
    return { ...run, isHandedOff: run.handed_off_at !== null, files, title: titleOf(run) };
  }
  const entry = lastEntry(host.home, id);
  if (!entry) throw new UserError('This session has had no run, so there is nothing to show or to undo.');
  return { ...entry, isHandedOff: entry.handed_off_at !== null, files: entry.work, title: entry.task };
}

/**
 * Selects the changes since the handoff. With `all`, or before a handoff, it selects those of the whole run. `earlier`
 * lists the files that the job changed before its first snapshot.
 */
function workOf(target: TargetRun, all: boolean | undefined): { work: Work; isWhole: boolean; earlier: string[] } {
  const { id, project, isHandedOff, files } = target;
  if (!files || !project) throw new UserError('An older prewalk made this run, and kept no snapshots of its files.');
  const isWhole = all || !isHandedOff;
  const spans = spansOf(files, ({ after_handoff }) => isWhole || after_handoff);
  return { work: { run: id, project, spans }, isWhole, earlier: (isWhole && files.earlier) || [] };
}

/** Tells the user that the run is from another session, if it is. */
const otherSessionLine = (asker: Dispatcher, owner: Dispatcher): string | false =>
  asker !== owner &&
  `That is this project's last run, from another session: "${clip(targetOf(owner, owner.run).title, 80)}"`;

/**
 * Reads the patch, cut to `mostChars`. In a session the model reads what a command prints, so there the contents of
 * ignored and outside files are left out. If anything is left out, the whole patch is saved in a file.
 */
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
  const { work, isWhole } = workOf(targetOf(owner, withLatestChanges(owner)), all);
  const since = isWhole ? 'in this run' : 'since the handoff';
  return lines(
    describeDiff(readDiff(owner.host.home, work, mostChars, !dispatcher.voice.headless), since),
    otherSessionLine(dispatcher, owner),
  );
}

/** Brings the run's record up to date, in case its host died. Throws while a model may still be at work. */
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

/** Lists the files that the planner changed before the handoff, which a plain undo leaves. */
function plannersEdits(home: string, { files }: TargetRun): string[] {
  const spans = files ? spansOf(files, ({ after_handoff }) => !after_handoff) : [];
  return unlessLost([], () => readHistory(home, spans).standing.map(({ path }) => path));
}

async function redoChanges(asker: Dispatcher, owner: Dispatcher, isDry: boolean): Promise<string> {
  const { host } = owner;
  const { id, project } = targetOf(owner, owner.run);
  const folder = project ?? owner.project;
  const runs = allRuns(host.home, folder).flatMap((run) => (run.isHere ? run.id : []));
  const result = redo(host.home, folder, [id, ...runs], isDry);
  if (result.restored.length > 0 && !isDry) recordRedo(host.home, result.run);
  if (!isDry) await reportUndo(asker, owner, { all: false, restored: result.restored, redo: true });
  return describeUndone(result, { asThey: 'as they were before the undo', redo: null, isDry });
}

/** Runs pw-undo. With `mayFindNothing`, as for `pw-go --clean`, it is no error if there is nothing to undo. */
export async function undoChanges(dispatcher: Dispatcher, options: Options, mayFindNothing = false): Promise<string> {
  const { host, voice } = dispatcher;
  const { dryRun: isDry = false } = options;
  const owner = ownerOfRun(dispatcher);
  await prepareForUndo(owner);
  if (options.redo) return redoChanges(dispatcher, owner, isDry);
  const target = targetOf(owner, owner.run);
  const { work, isWhole, earlier } = workOf(target, options.all);
  const result = undo(host.home, work, isDry);
  const point = isWhole ? 'the start of the run' : 'the handoff';
  const withOption = (option: string): string =>
    voice.headless ? `the same command with ${option}` : `${voice.prefix}pw-undo ${option}`;
  const planners = {
    paths: isWhole || mayFindNothing ? [] : plannersEdits(host.home, target),
    command: withOption('--all'),
  };
  if (result.restored.length + result.left.length + result.unstaged.length === 0 && !result.hasGap) {
    const nothing = lines(
      `Nothing to undo: no change that a model made since ${point} is still in the files.`,
      describeMoved(result.moved),
      describeUntouched(result.others, earlier),
      describePlannersEdits(planners),
      otherSessionLine(dispatcher, owner),
    );
    if (mayFindNothing) return nothing;
    throw new UserError(nothing);
  }
  if (result.restored.length > 0 && !isDry) recordUndo(host.home, [work.run]);
  if (!isDry) await reportUndo(dispatcher, owner, { all: isWhole, restored: result.restored, redo: false });
  const description = describeUndone(result, {
    asThey: `as they were at ${point}`,
    redo: withOption('--redo'),
    earlier,
    planners,
    isDry,
  });
  return lines(description, otherSessionLine(dispatcher, owner));
}
