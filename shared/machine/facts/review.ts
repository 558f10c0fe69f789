// Keeps what the reviewer has to be shown, decides whether a run needs a review, and says what the review has proven.

import { isReadOnly } from '../../checks/read-only.ts';
import { MAX_TRACKED_PATHS } from '../../limits.ts';
import { answersAs } from '../../models.ts';
import type { Unreviewed } from '../effects.ts';
import type { EventOf, ToolCall } from '../events.ts';
import type { Warning } from '../state/reasons.ts';
import type { ActiveRun, Review, Run, RunCommon } from '../state/run.ts';
import { allChecks, onlyChecks } from './results.ts';
import { executorAttempts, lastExecutorAttempt } from './view.ts';

const MOST_COMMANDS = 300;
const LONGEST_COMMAND = 800;
const MOST_REPORTS = 20;
const LONGEST_REPORT = 6000;
const MOST_NAMED = 200;

/** A command that prints a file or its changes. It leaves out git commands that print only names or sizes. */
const PRINTS_FILES =
  /^(?:cat|nl|sed|Get-Content|git (?:--no-pager )?(?:diff|show)(?!.* --(?:\w*stat|name-|quiet|check)))\b/;

export const withReview = <R extends RunCommon>(run: R, change: Partial<Review>): R => ({
  ...run,
  review: { ...run.review, ...change },
});

// Recording

/** Cuts the middle out of a long text, since an admission or a redirection often comes last. */
function keepEnds(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit / 2)}\n[${text.length - limit} characters left out]\n${text.slice(-limit / 2)}`;
}

/** Adds an entry to a list. A full list loses its middle entry, and so keeps both the first and the latest. */
const appendWithin = <T>(list: T[], entry: T, limit: number): T[] => [
  ...(list.length < limit ? list : list.toSpliced(limit / 2, 1)),
  entry,
];

/** Keeps the message with which an executor stopped. A repeat is ignored, as an adapter may report one stop twice. */
export function recordReport<R extends ActiveRun>(run: R, message: string): R {
  const { reports } = run.review;
  const text = keepEnds(message.trim(), LONGEST_REPORT);
  if (run.attempt.role !== 'executor' || text === '' || reports.at(-1)?.text === text) return run;
  return withReview(run, {
    reports: appendWithin(reports, { attempt_number: run.attempt.attempt_number, text }, MOST_REPORTS),
  });
}

function recordCommand<R extends RunCommon>(run: R, { shell }: ToolCall): R {
  if (!shell || shell.status === 'refused' || isReadOnly(shell.command) || onlyChecks(shell, allChecks(run)))
    return run;
  const { commands, commands_dropped } = run.review;
  const command = keepEnds(shell.command.trim(), LONGEST_COMMAND);
  if (commands.includes(command)) return run;
  return withReview(run, {
    commands: appendWithin(commands, command, MOST_COMMANDS),
    commands_dropped: commands_dropped + Number(commands.length >= MOST_COMMANDS),
  });
}

/** The files that a call printed, whether through a reading tool or through the shell. */
function filesPrintedBy({ read, shell }: ToolCall): string[] {
  if (!shell) return read;
  const commands = ['passed', 'unreported'].includes(shell.status) ? shell.command.split(/&&|[;\n]/) : [];
  return commands
    .filter((command) => PRINTS_FILES.test(command.trim()))
    .flatMap((command) => [...command.matchAll(/'([^']+)'|"([^"]+)"|(\S+)/g)])
    .map(([, single, double, bare]) => single ?? double ?? bare ?? '')
    .map((word) => (/^(?:\w:)?[\\/]/.test(word) ? word : `${shell.folder}/${word}`));
}

/** Writes a path with forward slashes, and with no `.` or `..` in it. */
function normalise(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[\\/]+/)) {
    if (part === '..') parts.pop();
    else if (part !== '.') parts.push(part);
  }
  return parts.join('/');
}

function recordReading<R extends RunCommon>(run: R, call: ToolCall): R {
  const { left_out } = run.review;
  if (!left_out?.unread.length) return run;
  const printed = new Set(filesPrintedBy(call).map(normalise));
  const unread = left_out.unread.filter(
    (path) => !printed.has(path) && !printed.has(normalise(`${run.project}/${path}`)),
  );
  return withReview(run, { left_out: { ...left_out, unread } });
}

/** Keeps an executor's command for the reviewer, or notes which files a reviewer has read. */
export function recordForReview<R extends ActiveRun>(run: R, call: ToolCall): R {
  if (run.attempt.role === 'reviewer') return recordReading(run, call);
  return run.attempt.role === 'executor' ? recordCommand(run, call) : run;
}

/** Notes what a review request left out. When the same files are reviewed again, what was read stays read. */
export function recordLeftOut<R extends RunCommon>(run: R, { unread, named, hasGap }: EventOf<'review_shown'>): R {
  const { tree } = run.files;
  const earlier = run.review.left_out;
  const wasRead = new Set(earlier?.tree === tree && !earlier.has_gap ? unread : []);
  for (const path of earlier?.unread ?? []) wasRead.delete(path);
  const left = unread.filter((path) => !wasRead.has(path)).slice(0, MAX_TRACKED_PATHS);
  return withReview(run, { left_out: { tree, unread: left, named: named.slice(0, MOST_NAMED), has_gap: hasGap } });
}

// What stands

/** Whether the planner has accepted the work, and nothing has been edited since. */
export const isAccepted = ({ review: { verdict }, files }: RunCommon): boolean =>
  verdict?.kind === 'accepted' && verdict.change_count === files.change_count;

/** The planner's request for rework, until it has given another verdict. */
export const standingRework = ({ review: { verdict } }: RunCommon): string | null =>
  verdict?.kind === 'rework' ? verdict.text : null;

/** The planner's request for rework, if it was about the files exactly as they are now. */
export const reworkOfTheseFiles = ({ review, files }: RunCommon): string | null =>
  review.reworks.findLast(({ tree }) => tree === files.tree)?.text ?? null;

/** Whether the files may hold an executor's changes. */
export const hasExecutorsWork = (run: Run): boolean =>
  run.files.changed_since_handoff && executorAttempts(run).some(({ started_at }) => started_at !== null);

/**
 * Says why no review comes next, or returns null if one does. A finisher's work is reviewed if an executor began it.
 */
export function whyNoReview(run: ActiveRun): Unreviewed | null {
  const { role } = run.attempt;
  if (role === 'finisher' && !hasExecutorsWork(run)) return { kind: 'planner_finished' };
  if (role === 'reviewer') return { kind: 'no_verdict' };
  if (!run.config.review) return { kind: 'off' };
  if (run.origin === 'now') return { kind: 'no_planner' };
  return lastExecutorAttempt(run)?.launch.kind === 'manual-model' ? { kind: 'by_hand' } : null;
}

/** Lists why the review does not verify the run. Only the latest verdict counts, so an objection can be withdrawn. */
export function warningsOfReview(run: ActiveRun, reviewerCostsMore: boolean): Warning[] {
  const { verdict, left_out } = run.review;
  if (verdict?.kind !== 'accepted' || !isAccepted(run)) {
    if (run.attempt.role === 'reviewer') return [{ kind: 'no_verdict' }];
    const text = standingRework(run);
    return text === null ? [] : [{ kind: 'sent_back', text }];
  }
  const [seen, planner] = [verdict.by, run.planner.model];
  const warnings: Warning[] = [];
  if (seen !== null && planner !== null && !answersAs(planner, seen) && !reviewerCostsMore)
    warnings.push({ kind: 'other_reviewer', seen, planner });
  if (left_out?.unread.length) warnings.push({ kind: 'unread', paths: left_out.unread });
  if (left_out?.has_gap && !run.files.lost && !run.files.git_missing) warnings.push({ kind: 'snapshot_lost' });
  return warnings;
}
