// What `pw-status` prints, and the line under the prompt.

import { describeOutcome } from '../cost/costed-run.ts';
import { itemsOf } from '../machine/facts/items.ts';
import { awaitsManualSwitch, evidenceOf, type PublicPhase, publicPhase, waitingFor } from '../machine/facts/view.ts';
import { isExecutor } from '../machine/state/attempt.ts';
import { type Evidence, type Item, isActive, type Run } from '../machine/state/run.ts';
import type { Session } from '../machine/state/session.ts';
import type { Route } from '../machine/state/settings.ts';
import { describeModel } from '../models.ts';
import type { HistoryEntry } from '../store/history.ts';
import { clip, dollars, duration, lines, printable } from '../text/display.ts';
import { someOf } from './causes.ts';
import { nextCommand } from './next.ts';

export type ItemStatus = Pick<Item, 'number' | 'text' | 'check' | 'state'>;

/** What `prewalk status --json` prints. */
export interface Status {
  phase: PublicPhase | 'idle';
  summary: string;
  host: string;
  session_id: string | null;
  task: string | null;
  route: Route | null;
  planner: string | null;
  model_requested: string | null;
  model_seen: string | null;
  effort_requested: string | null;
  effort_applied: boolean;
  evidence: Evidence | null;
  warning: string | null;
  attempt: number;
  token_fingerprint: string | null;
  agent_id: string | null;
  started_at: string | null;
  last_event_at: string | null;
  /** The items that were open at the checkpoint. */
  remaining: { number: number; text: string; check: string; check_passed: boolean }[];
  items: ItemStatus[];
  changed_files: string[];
  waiting_for: 'answer' | 'background' | null;
  last_error: string | null;
  hook_error: string | null;
  next: string;
  last_run: Pick<
    HistoryEntry,
    | 'outcome'
    | 'evidence'
    | 'warning'
    | 'route'
    | 'models_seen'
    | 'ended_at'
    | 'items'
    | 'changed_files'
    | 'review'
    | 'reworks'
  > | null;
}

export const ago = (time: string | null): string => `${duration(Date.now() - Date.parse(time ?? ''))} ago`;
const explained = (result: string, warning: string | null): string => (warning ? `${result} (${warning})` : result);

const MARKS: Record<Item['state'], [box: string, note: string]> = {
  open: [' ', ''],
  passed: ['x', ' (check passed)'],
  failed: ['!', ' (check failed)'],
  skipped: ['-', ' (skipped)'],
  by_hand: [' ', ' (for you to check)'],
};

function runLines(status: Status): (string | false | null)[] {
  const { route, model_seen, token_fingerprint, agent_id, changed_files } = status;
  const effort = status.effort_applied || !token_fingerprint ? status.effort_requested : null;
  const executor = describeModel({ model: status.model_requested, effort });
  const attempt = [
    `${route}, attempt ${status.attempt}`,
    token_fingerprint && `token ${token_fingerprint}`,
    agent_id && `agent ${agent_id}`,
  ];
  return [
    status.task && `Task:      ${clip(status.task, 80)}`,
    `Planner:   ${status.planner ?? 'not seen yet'}, in ${status.host}`,
    `Executor:  ${executor} asked for, ${model_seen ?? 'none'} seen`,
    route && `Route:     ${attempt.filter(Boolean).join(', ')}`,
    status.evidence && `Evidence:  task 1 ${explained(status.evidence, status.warning)}`,
    `Times:     armed ${ago(status.started_at)}, last active ${ago(status.last_event_at)}`,
    changed_files.length > 0 && `Changed:   ${someOf(changed_files.map((path) => clip(path, 80)))}`,
    ...status.items.map(
      ({ number, text, state }) => `  ${number}. [${MARKS[state][0]}] ${clip(text, 70)}${MARKS[state][1]}`,
    ),
    status.last_error && `${status.waiting_for === 'answer' ? 'Waiting:  ' : 'Last error:'} ${status.last_error}`,
  ];
}

const reviewed = ({ outcome, review }: NonNullable<Status['last_run']>): string[] =>
  outcome === 'complete' ? [review ? 'reviewed' : 'not reviewed'] : [];

/** `remarks` are lines on this project's unfinished runs in other sessions. */
export function renderStatus(status: Status, remarks: string[] = []): string {
  const last = status.last_run;
  const lastRun = last && [
    explained(describeOutcome(last), last.warning),
    ...reviewed(last),
    ...last.models_seen,
    ago(last.ended_at),
  ];
  return lines(
    `${status.phase}. ${status.summary}`,
    ...(status.phase === 'idle' ? [lastRun && `Last run: ${lastRun.join(', ')}`] : runLines(status)),
    status.hook_error && `Hook error: ${status.hook_error}`,
    ...remarks,
    `Next: ${status.next}`,
  );
}

function whoOrWhat(run: Run, prefix: string): string {
  const planner = run.planner.model ?? 'your model';
  if (run.phase === 'planning') return planner;
  if (waitingFor(run) === 'answer') return 'waiting for your answer';
  if (!isActive(run) || awaitsManualSwitch(run)) return `next: ${prefix}${nextCommand(run)}`;
  return isExecutor(run.attempt) ? (run.attempt.model_seen ?? run.attempt.executor.model) : planner;
}

/** The line under the prompt: the phase, the model at work, the items passed and the spend so far. */
export function statusLine({ run, auto }: Session, prefix: string): string | null {
  if (!run) return auto && auto.mode !== 'off' ? `auto ${auto.mode}` : null;
  const role =
    isActive(run) && run.attempt.role !== 'executor'
      ? { rescuer: 'rescuing', reviewer: 'reviewing', finisher: 'finishing' }[run.attempt.role]
      : null;
  const phase = role ?? publicPhase(run, run.last_event_at).replace('_', ' ');
  const items = itemsOf(run).filter(({ state }) => state !== 'skipped');
  const parts = [
    `${phase}${evidenceOf(run).evidence === 'unverified' ? ' (unverified)' : ''}`,
    whoOrWhat(run, prefix),
    items.length > 0 && `${items.filter(({ state }) => state === 'passed').length}/${items.length} passed`,
    run.spent_usd > 0 && dollars(run.spent_usd),
  ];
  return printable(parts.filter(Boolean).join(' · '));
}
