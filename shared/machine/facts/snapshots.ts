// Decides when a snapshot of the files is taken, and takes in what it shows.

import { digest } from '../../checks/digest.ts';
import { isReadOnly } from '../../checks/read-only.ts';
import { MAX_TRACKED_PATHS, USUAL_TIMEOUT_MS } from '../../limits.ts';
import { isLockFile } from '../../plan/named-files.ts';
import type { Event, EventOf, Input, ToolCall } from '../events.ts';
import type { Plan } from '../state/job.ts';
import type { Run } from '../state/run.ts';
import type { Session } from '../state/session.ts';
import {
  countsFor,
  type Files,
  isLog,
  NO_FILES,
  type OpenCall,
  planNames,
  type TakenSnapshot,
  withForwardSlashes,
} from './files.ts';
import { type Activity, limitPaths, recordOwners } from './ownership.ts';
import { allChecks, onlyChecks } from './results.ts';

const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|cs|swift|c|h|cc|cpp|hpp|sh|sql)$/;
const MOST_OPEN_CALLS = 50;

export const mayWrite = ({ shell, mayWrite }: ToolCall): boolean => (shell ? !isReadOnly(shell.command) : mayWrite);

const TURN_ENDS = ['stopped', 'broke_off', 'worker_gone', 'launch_failed'];
const USER_ACTS = ['user_prompt', 'go', 'resume', 'revise', 'reconcile', 'off', 'undone'];

/** Whether the input may start a run, which then needs its first snapshot. */
export const mayStartRun = (input: Input): boolean =>
  input.type === 'arm' || (input.type === 'auto_considered' && input.job?.keptBecause === null);

/** Whether a snapshot has to be taken before the machine hears of an input. */
export function needsSnapshot({ run }: Session, input: Input): boolean {
  if (mayStartRun(input)) return true;
  if (!run) return false;
  if (input.type === 'tool_requested') return input.mayWrite;
  if (input.type === 'tool_finished') return mayWrite(input);
  return input.type === 'snapshot_taken' || TURN_ENDS.includes(input.type) || USER_ACTS.includes(input.type);
}

/** What a snapshot is to be compared with. A new run starts from nothing. */
export const filesToCompare = ({ run }: Session, input: Input): Files =>
  mayStartRun(input) ? { ...NO_FILES, earlier: null } : (run?.files ?? NO_FILES);

/** Marks the latest snapshot as the handoff's. The executor's work is whatever changes from there on. */
export const filesAtHandoff = (files: Files): Files => ({ ...files, handoff: files.last });

/** Whether something other than a check changed the files while this call ran. `before` is from before its end. */
export function changedDuringCall(before: Files, after: Files, call: string): boolean {
  return (before.calls.find(({ id }) => id === call) ?? before).change_count !== after.change_count;
}

// The calls that are running

function describeCall(run: Run, event: EventOf<'tool_requested' | 'tool_finished'>): OpenCall {
  const { call: id, agent, wrote, snapshot, at } = event;
  const command = event.type === 'tool_requested' ? event.command : event.shell?.command;
  // The folder that a command starts in is reported only with its result.
  const folder = event.type === 'tool_finished' ? event.shell?.folder : undefined;
  const checks = allChecks(run);
  const isCheck = !!command && checks.some((check) => onlyChecks({ command, folder: folder ?? check.folder }, checks));
  const paths = snapshot && 'named' in snapshot ? snapshot.named : [];
  const has_ended = event.type === 'tool_finished';
  return {
    id,
    agent,
    // If the snapshot failed, the paths of an edit are not known, so it is treated like a command.
    kind: isCheck ? 'check' : wrote.length > 0 && paths.length > 0 && !command ? 'edit' : 'command',
    paths,
    until: has_ended ? at : at + USUAL_TIMEOUT_MS,
    has_ended,
    while_waiting: run.phase === 'waiting',
    change_count: run.files.change_count,
  };
}

/**
 * The calls that may have written since the last snapshot. One that was refused never ran. One that is requested a
 * second time has only been waiting at a permission prompt.
 */
function callsSinceLastSnapshot(run: Run, event: Event): OpenCall[] {
  const { calls } = run.files;
  if (event.type !== 'tool_requested' && event.type !== 'tool_finished') return calls;
  const others = calls.filter(({ id }) => id !== event.call);
  if (event.type === 'tool_requested') return others;
  const began = calls.find(({ id }) => id === event.call);
  const ended = { ...describeCall(run, event), ...(began && { while_waiting: began.while_waiting }) };
  return event.shell?.status === 'refused' ? others : [...others, ended];
}

/** Whether this event shows that a call whose end was never reported is over, as after Esc or a crash. */
function isCutOff({ agent }: OpenCall, run: Run, event: Event): boolean {
  if (event.type === 'tool_requested' || event.type === 'tool_finished') return false;
  if (event.type === 'stopped') return event.agent === agent;
  // What the user types pauses the executor, but its current call may still be running.
  return event.type === 'user_prompt' || event.type === 'snapshot_taken'
    ? agent === null || run.phase === 'waiting'
    : true;
}

// The changes

/**
 * Sorts the new changes into files that a call named, which always count, and by-products, which do not. A by-product
 * is a log, or a new file that no edit or command explains. `isUsers` means that only the user can have made the
 * changes.
 */
function classifyChanges(
  files: Files,
  plan: Plan | null,
  snapshot: TakenSnapshot,
  event: Event,
  activity: Activity,
  isUsers: boolean,
): Files {
  const { calls } = activity;
  const shell = event.type === 'tool_finished' && calls.at(-1)?.kind === 'command' ? event.shell : null;
  // A file that a background command names is usually where its output goes, so that command names nothing here.
  const command = shell && shell.status !== 'running' && !/&\s*$/.test(shell.command) ? shell.command : '';
  const hasCommand = calls.some(({ kind }) => kind === 'command');
  const isNamed = (path: string): boolean => {
    if (calls.some(({ paths }) => paths.includes(path))) return true;
    // Code that a check once wrote is the model's once a command has changed it.
    if (hasCommand && SOURCE_FILE.test(path) && files.by_products.includes(path)) return true;
    // A file outside the project must be named with its folder, or it could be another session's.
    const name = path.startsWith('../') ? path.replace(/^(?:\.\.\/)+/, '') : path.slice(path.lastIndexOf('/') + 1);
    return !isLog(path) && command.includes(name);
  };
  const authored = new Set(
    limitPaths([...files.authored, ...snapshot.sinceLast.map(({ path }) => path).filter(isNamed)]),
  );
  const isWork = (path: string): boolean =>
    authored.has(path) || planNames(plan, path) || (SOURCE_FILE.test(path) && files.changed.includes(path));
  const added = new Set(snapshot.sinceStart.filter((change) => change.added).map(({ path }) => path));
  const isByProduct = (path: string): boolean => {
    if (isLog(path)) return added.has(path) || !hasCommand;
    // New code counts wherever it came from, unless a check generated it.
    const mayBeOne = SOURCE_FILE.test(path) ? calls.some(({ kind }) => kind === 'check') : !isUsers;
    return mayBeOne && added.has(path) && !hasCommand;
  };
  const arisen = snapshot.sinceLast.flatMap(({ path, content }) =>
    content !== null && isByProduct(path) && !isWork(path) ? path : [],
  );
  const all = [...new Set([...files.by_products.filter((path) => !authored.has(path)), ...arisen])];
  // Too many to list, as in a coverage report, are kept as their folders.
  const by_products = all.length <= MAX_TRACKED_PATHS ? all : limitPaths(all.map((path) => path.replace(/\/.*/, '/')));
  return { ...files, authored: [...authored], by_products };
}

/** Makes this snapshot the run's first. That is also done when the earlier ones are lost. */
function startAfresh(files: Files, { id, uncommitted, lost }: TakenSnapshot): Files {
  const earlier = lost ? [...(files.earlier ?? []), ...files.changed] : files.earlier;
  const isUnderWay = files.handoff !== null;
  return {
    ...files,
    base: id,
    handoff: isUnderWay ? id : null,
    last: lost ? files.last : null,
    lost: files.lost || lost,
    unseen: files.unseen + Number(lost),
    earlier: earlier ?? limitPaths([...files.changed, ...uncommitted]),
    worked_unseen:
      isUnderWay && (files.changed_since_handoff || uncommitted.some((path) => !files.changed.includes(path))),
  };
}

/** Records a failed snapshot. Nothing is then known of the files, so every earlier pass is void. */
const recordFailedSnapshot = (files: Files, fault: string): Files => ({
  ...files,
  fault,
  tree: '',
  change_count: files.change_count + 1,
  unseen: files.unseen + 1,
});

/** Brings the record of the files up to date with a snapshot, and returns it with the run's new edits. */
function applySnapshot(
  before: Files,
  plan: Plan | null,
  snapshot: TakenSnapshot,
  event: Event,
  activity: Activity,
  isUsers: boolean,
): { files: Files; edits: string[] } {
  const start = before.base === null || snapshot.lost ? startAfresh(before, snapshot) : before;
  const { files, own } = recordOwners(
    classifyChanges(start, plan, snapshot, event, activity, isUsers),
    snapshot,
    activity,
  );
  const counts = countsFor(files);
  const changes = snapshot.sinceStart.filter(counts);
  const kinds = new Set(activity.calls.map(({ kind }) => kind));
  // Removing code that a check generated leaves the tree as it was, and may still break that check.
  const removesCode = snapshot.sinceLast.some(
    ({ path, content }) => content === null && SOURCE_FILE.test(path) && before.by_products.includes(path),
  );
  const mayHaveWritten = kinds.has('command') && (!snapshot.exact || removesCode);
  const unseen = files.unseen + Number(mayHaveWritten);
  const tree = digest(JSON.stringify([unseen, changes.map(({ path, content }) => [path, content])]));
  const hasChanged = snapshot.sinceLast.some(counts) || (before.tree !== '' && tree !== before.tree);
  const isOnlyChecks = kinds.size === 1 && kinds.has('check');
  const changed = new Set(changes.map(({ path }) => path));
  const unsaved = [...files.unsaved, ...own.flatMap((change) => (change.unsaved ? change.path : []))];
  const next: Files = {
    ...files,
    last: snapshot.id,
    root: snapshot.root,
    tree,
    unseen,
    change_count: files.change_count + Number(mayHaveWritten || (hasChanged && !isOnlyChecks)),
    changed: [...changed].slice(0, MAX_TRACKED_PATHS),
    changed_since_handoff: files.worked_unseen || snapshot.sinceHandoff.some(counts),
    unsaved: limitPaths(unsaved.filter((path) => changed.has(path))),
    exact: snapshot.exact,
    git_missing: snapshot.gitFault !== null,
    git_fault: snapshot.gitFault,
    fault: null,
  };
  return { files: next, edits: own.filter(counts).flatMap(({ path }) => (isLockFile(path) ? [] : path)) };
}

/**
 * The files of a new run. With `isUnderWay`, the uncommitted changes that its first snapshot lists belong to the job.
 */
export function firstFiles(event: Event, isUnderWay: boolean): Files {
  const { snapshot } = event;
  const blank = { ...NO_FILES, earlier: isUnderWay ? null : [] };
  if (!snapshot) return blank;
  if ('fault' in snapshot) return recordFailedSnapshot(blank, snapshot.fault);
  return applySnapshot(blank, null, snapshot, event, { calls: [], hasJob: false }, true).files;
}

/** Moves the folder of the plan's checks along when the session goes into a worktree, or comes back. */
function movePlan(plan: Plan | null, from: string | null, to: string): Plan | null {
  const isIn = (root: string): boolean =>
    `${withForwardSlashes(plan?.folder ?? '')}/`.startsWith(`${withForwardSlashes(root)}/`);
  if (!plan || from === null || from === to || !isIn(from) || (isIn(to) && to.length > from.length)) return plan;
  return { ...plan, folder: to + plan.folder.slice(from.length) };
}

/**
 * Takes in the event's snapshot, if it has one. `edits` are the files that the run has just changed, leaving out
 * by-products and lock files.
 */
export function withSnapshot<R extends Run>(run: R, event: Event): { run: R; edits: string[] } {
  const { snapshot } = event;
  if (!snapshot) return { run, edits: [] };
  const calls = callsSinceLastSnapshot(run, event);
  const withCalls = (files: Files, open: OpenCall[]): Files => {
    const begun = event.type === 'tool_requested' ? [describeCall({ ...run, files }, event)] : [];
    return { ...files, calls: [...open, ...begun].slice(-MOST_OPEN_CALLS) };
  };
  if ('fault' in snapshot) {
    // The calls stay on record, so that the next snapshot that works can tell which changes were theirs.
    const ended = calls.map((call) =>
      isCutOff(call, run, event) ? { ...call, has_ended: true, until: Math.min(call.until, event.at) } : call,
    );
    return { run: { ...run, files: withCalls(recordFailedSnapshot(run.files, snapshot.fault), ended) }, edits: [] };
  }
  // While the run waits, the user's own model may do other things. Those are the run's work only if they touch the
  // plan's files.
  const touchesPlan = (): boolean => snapshot.sinceLast.some(({ path }) => planNames(run.plan, path));
  const active = event.type === 'undone' ? [] : calls.filter(({ while_waiting }) => !while_waiting || touchesPlan());
  const isWaiting = run.phase === 'waiting';
  const activity = { calls: active, hasJob: run.files.had_job && !isWaiting };
  const isUsers = active.length === 0 && (isWaiting || USER_ACTS.includes(event.type));
  const { files, edits } = applySnapshot(run.files, run.plan, snapshot, event, activity, isUsers);
  const open = calls.filter((call) => !call.has_ended && !isCutOff(call, run, event));
  return {
    run: { ...run, files: withCalls(files, open), plan: movePlan(run.plan, run.files.root, snapshot.root) },
    edits,
  };
}
