// Decides when a snapshot of the files is taken, and whose the changes in it are.

import { isReadOnly } from '../checks/read-only.ts';
import type { Event, Input, ToolCall } from './events.ts';
import type { Author, Files, Seen } from './files.ts';
import { afterLook, NO_FILES, planNames } from './files.ts';
import type { Doings } from './ownership.ts';
import { NOTHING_DONE, timeOfCommand } from './ownership.ts';
import { allChecks, onlyChecks } from './results.ts';
import { isActive, type Run } from './run.ts';
import type { Session } from './session.ts';

export const mayWrite = ({ shell, mayWrite }: ToolCall): boolean => (shell ? !isReadOnly(shell.command) : mayWrite);

const TURN_ENDS = ['stopped', 'broke_off', 'worker_gone', 'launch_failed'];
const USER_ACTS = ['user_prompt', 'go', 'resume', 'revise', 'reconcile', 'off', 'undone'];

/** Whether the input may start a run, which then needs its first snapshot. */
export const mayStartRun = (input: Input): boolean =>
  input.type === 'arm' || (input.type === 'auto_considered' && input.job?.keptBecause === null);

/** Whether a snapshot has to be taken before the machine hears of an input. */
export function wantsLook({ run }: Session, input: Input): boolean {
  if (mayStartRun(input)) return true;
  if (!run) return false;
  if (input.type === 'tool_requested') return input.mayWrite;
  if (input.type === 'tool_finished') return mayWrite(input);
  return input.type === 'glance' || TURN_ENDS.includes(input.type) || USER_ACTS.includes(input.type);
}

/** What a snapshot is to be compared with. */
export function filesToCompare({ run }: Session, input: Input): Files {
  const known = run?.files ?? NO_FILES;
  return mayStartRun(input) ? { ...NO_FILES, earlier: null, last: known.last } : known;
}

/** The files of a new run. With `isUnderWay`, the uncommitted changes that its first snapshot lists belong to the job. */
export function firstFiles({ look, at }: Event, isUnderWay: boolean): Files {
  const blank = { ...NO_FILES, earlier: isUnderWay ? null : [] };
  return look ? afterLook({ files: blank, plan: null }, look, { by: 'user' }, NOTHING_DONE, at).files : blank;
}

/** The executor's work is whatever changes from here on. */
export const filesAtHandoff = (files: Files): Files => ({ ...files, handoff: files.last });

function authorOf(run: Run, { shell, wrote }: ToolCall): Author {
  if (!shell) return wrote.length > 0 ? { by: 'edit', paths: wrote } : { by: 'call', command: '' };
  if (onlyChecks(shell, allChecks(run))) return { by: 'check' };
  // What a job in the background names is its own output.
  return { by: 'call', command: shell.status === 'running' || /&\s*$/.test(shell.command) ? '' : shell.command };
}

/** While the run waits, what the user's own model changes outside the plan is not the run's. */
const isAside = (run: Run, { sinceLast }: Seen): boolean =>
  (run.phase === 'waiting' || run.phase === 'due') && !sinceLast.some(({ path }) => planNames(run.plan, path));

function authorIn(run: Run, event: Event, look: Seen): Author {
  if (isAside(run, look) || event.type === 'worker_gone') return { by: 'user' };
  if (event.type === 'tool_finished') return authorOf(run, event);
  // A call that was cut off has not been reported.
  if (event.type === 'broke_off') return { by: 'call', command: '' };
  return { by: event.type === 'stopped' || (isActive(run) && run.phase !== 'starting') ? 'nobody' : 'user' };
}

function doingsIn(run: Run, event: Event, look: Seen): Doings {
  if (event.type === 'undone' || isAside(run, look)) return { ...NOTHING_DONE, aside: true };
  const isCommand = event.type === 'tool_finished' && event.wrote.length === 0;
  return { written: look.written, ran: isCommand ? timeOfCommand(run.files, event.at) : [], aside: false };
}

/** `edits` are the files that count and that the run has just changed. */
export function withLook<R extends Run>(run: R, event: Event): { run: R; edits: string[] } {
  const { look, at } = event;
  if (!look) return { run, edits: [] };
  const { files, plan, edits } =
    'fault' in look
      ? afterLook(run, look, { by: 'user' }, NOTHING_DONE, at)
      : afterLook(run, look, authorIn(run, event, look), doingsIn(run, event, look), at);
  return { run: { ...run, files, plan }, edits };
}
