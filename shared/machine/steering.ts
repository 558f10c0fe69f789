import { observe } from '../evidence/observations.ts';
import { MAX_REMEMBERED_FILES, PLANNER_EDITS_AFTER_CHECK, PLANNER_TURN_BUDGET } from '../limits.ts';
import { executorPrompt, STAND_DOWN } from '../prompts/executor.ts';
import { holdPrompt, NO_WEB_SEARCH, plannerRefresher, wrapUpPrompt } from '../prompts/planner.ts';
import { deny, instruct, notify, refuse, type Step, step } from './effects.ts';
import { haltAttempt } from './ending.ts';
import type { EventOf } from './events.ts';
import { MISSED_SWAP, missedSwap } from './execution.ts';
import { isDismissed } from './launch.ts';
import { nextLine, standing } from './next.ts';
import { awaitsManualSwitch, isActive, isExecutor, isWaiting, type PlanningRun, type Run } from './run.ts';

const BARE_ASSENT =
  /^(?:(?:ok(?:ay)?|k|y(?:es|ep)?|sure|go(?: on| ahead)?|continue|proceed|do it|lgtm|looks good|please|好的?|继续|可以)[\s,.!，。！]{0,3}){1,3}$/i;

/** Whether `agent` is the one whose work the run is waiting for. */
export function isAtWork(run: Run, agent: string | null): boolean {
  return run.phase === 'planning' ? agent === null : isActive(run) && isExecutor(run, agent);
}

export function userPrompted(run: Run, { text, prefix }: EventOf<'user_prompt'>): Step {
  if (run.phase === 'planning') return refresh({ ...run, rejections: 0, last_error: null }, null);
  if (!isWaiting(run) && !awaitsManualSwitch(run)) return step(run);
  const held = isWaiting(run) ? { ...run, advances: false } : run;
  const pointer = `${standing(run)} ${nextLine(run, prefix)}`;
  if (BARE_ASSENT.test(text.trim())) return step(held, refuse(pointer));
  return step(held, notify(pointer), instruct(holdPrompt(prefix, run)));
}

export function toolRequested(run: Run, { agent, searchesWeb, prefix }: EventOf<'tool_requested'>): Step {
  if (isDismissed(run, agent)) return step(run, deny(STAND_DOWN));
  if (run.phase === 'planning' && searchesWeb && !run.settings.allow_web_search) return step(run, deny(NO_WEB_SEARCH));
  if (!isActive(run) || !missedSwap(run, agent)) return step(run);
  return haltAttempt(run, MISSED_SWAP, prefix);
}

/** Hands back the instructions that a compaction took away, once. */
export function refresh(run: Run, agent: string | null): Step {
  if (!run.needs_refresher || !isAtWork(run, agent)) return step(run);
  const text = isActive(run) ? executorPrompt(run) : plannerRefresher(run);
  return step({ ...run, needs_refresher: false }, instruct(text));
}

export function compacted(run: Run, { agent }: EventOf<'compacted'>): Step {
  const atWork = isAtWork(run, agent);
  if (agent !== null && !atWork) return step(run);
  const shrunk = { ...run, needs_refresher: run.needs_refresher || atWork, context_tokens: null };
  if (shrunk.phase === 'planning') return step(shrunk);
  return step({ ...shrunk, checkpoint: { ...shrunk.checkpoint, in_context: false } });
}

function plannerUsedTool(run: PlanningRun, { shell, read, edited }: EventOf<'tool_finished'>): Step {
  const edits = run.edits + Number(edited);
  const checked = edits > 0 && shell?.status === 'passed';
  const edits_at_first_check = run.edits_at_first_check ?? (checked ? edits : null);
  const files_read = [...new Set([...run.files_read, ...read])].slice(0, MAX_REMEMBERED_FILES);
  const counted = { ...run, edits, edits_at_first_check, files_read };
  const overworks =
    run.turns > PLANNER_TURN_BUDGET || edits - (edits_at_first_check ?? edits) >= PLANNER_EDITS_AFTER_CHECK;
  return overworks && !run.nudged
    ? step({ ...counted, nudged: true }, instruct(wrapUpPrompt()))
    : refresh(counted, null);
}

export function toolFinished(run: Run, event: EventOf<'tool_finished'>): Step {
  const { agent, shell, at } = event;
  if (!isAtWork(run, agent)) return step(run);
  const plan = run.phase === 'planning' ? [] : run.checkpoint.plan;
  const seen = shell ? { ...run, observations: observe(run.observations, shell, at, plan) } : run;
  return seen.phase === 'planning' ? plannerUsedTool(seen, event) : refresh(seen, agent);
}

export function requestFinished(run: Run, { agent, request, contextTokens }: EventOf<'request_finished'>): Step {
  if (agent !== null) return step(run);
  const measured = { ...run, context_tokens: contextTokens };
  if (measured.phase !== 'planning' || measured.last_request === request) return step(measured);
  return step({ ...measured, turns: measured.turns + 1, last_request: request });
}
