// Turns a run that has ended into its row in the history.

import type { Ending } from '../machine/effects.ts';
import { itemsOf } from '../machine/facts/items.ts';
import { ownChanges } from '../machine/facts/ownership.ts';
import { allAttempts, executorAttempts, lastExecutorAttempt } from '../machine/facts/view.ts';
import { routeOf } from '../machine/state/attempt.ts';
import { type Run, SCHEMA_VERSION } from '../machine/state/run.ts';
import { warningOf } from '../messages/result.ts';
import type { ItemStatus } from '../messages/status.ts';
import { tokensFor } from '../model-request.ts';
import { likelyVendorOf } from '../models.ts';
import { PLAN_TOOL } from '../plan/tool.ts';
import { packetOf } from '../prompts/briefs.ts';
import { type PlanChannel, plannerPrompt, standingPrompt } from '../prompts/planner.ts';
import { type HistoryEntry, isoTime } from '../store/history.ts';

export const itemStatuses = (run: Run): ItemStatus[] =>
  itemsOf(run).map(({ number, text, check, state }) => ({ number, text, check, state }));

/** Returns the run's task. A run that was started in mid-conversation has none, so its first item stands in. */
export const titleOf = (run: Run): string => run.task || (itemsOf(run)[0]?.text ?? '');

/** Estimates the tokens that prewalk added to the planner's prompt. For Claude's models that includes the plan tool. */
function instructionTokens(run: Run, channel: PlanChannel): number {
  const tool = likelyVendorOf(run.planner.model ?? '') === 'anthropic' ? JSON.stringify(PLAN_TOOL) : '';
  const text =
    (run.origin === 'auto' ? standingPrompt(channel, run.config.delegate) : plannerPrompt(run, channel)) + tool;
  return run.origin === 'now' ? 0 : tokensFor(text.length);
}

/** Builds the history's row for a run that ended at `at`. Its `requests` are filled in later, from the host's logs. */
export function historyEntryOf(
  session: string,
  { run, summary }: Ending,
  at: number,
  channel: PlanChannel = { planForm: 'tool', planCall: null },
): HistoryEntry {
  const attempts = allAttempts(run);
  const last = lastExecutorAttempt(run);
  const { spans, authored, by_products, earlier } = run.files;
  return {
    schema_version: SCHEMA_VERSION,
    id: run.id,
    session_id: session,
    task: titleOf(run),
    project: run.project,
    outcome: summary.outcome,
    evidence: summary.evidence,
    warning: warningOf(summary),
    route: last ? routeOf(last) : null,
    planner: run.planner.model,
    executor: (last?.executor ?? run.executor).model,
    models_seen: [...new Set(executorAttempts(run).flatMap(({ model_seen }) => model_seen ?? []))],
    attempts: last?.attempt_number ?? 0,
    started_at: isoTime(run.created_at),
    handed_off_at: run.handed_off_at === null ? null : isoTime(run.handed_off_at),
    ended_at: isoTime(at),
    logs: run.logs,
    requests: null,
    packet: summary.outcome === 'abandoned' && run.plan ? (run.plan.packet ?? packetOf(run)) : null,
    items: itemStatuses(run),
    changed_files: ownChanges(run.files),
    routine: run.routine,
    rescues: summary.rescued.length,
    planner_shifts: attempts.flatMap((attempt) => {
      const span = { from: attempt.requested_at, to: 'ended_at' in attempt ? attempt.ended_at : at };
      return attempt.role === 'executor' ? [] : { role: attempt.role, ...span };
    }),
    review: summary.review && 'by' in summary.review ? 'accepted' : null,
    reworks: summary.reworks.length,
    setback_at: run.setback_at === null ? null : isoTime(run.setback_at),
    checks_asked_at: run.checks_asked_at === null ? null : isoTime(run.checks_asked_at),
    instruction_tokens: instructionTokens(run, channel),
    opening_tokens: 0,
    checks: run.config.checks,
    asides: run.other_turns,
    unlogged: run.unlogged,
    work: { spans, authored, by_products, earlier },
  };
}
