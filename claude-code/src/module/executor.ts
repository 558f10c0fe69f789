// The executor's life in a subagent: its launch, the wait for it in the main thread, and its end.
import type { Break } from '../../../shared/machine/state/reasons.ts';
import { withoutMarkers } from '../../../shared/plan/markers.ts';
import { TAG } from '../../../shared/prompts/plumbing.ts';
import { agentCallFor } from '../tool-calls.ts';
import type { Call, Engine, Next, SpawnInput } from './api.ts';
import { startRefreshing, stopRefreshing } from './cache.ts';
import { instruct, readMode, report, send, showLines, takeNotices } from './machine.ts';
import { checkCalls, waitWithoutLimit } from './node.ts';
import { makeCall, makeWorkCall, type OwnCall } from './responses.ts';
import { type Executor, executorOf, type Launch, state } from './state.ts';
import { reportStop } from './stops.ts';

/** The planner's cache is found only up to 20 positions back, and each added step takes up to three of them. */
const MOST_ADDED_STEPS = 6;
const POLL_MS = 100;
const POLLS_BETWEEN_QUEUE_READS = 5;
/** The host raises a subagent's report just before or after the end of its turn, and none while it awaits a job. */
const REPORT_DELAY_MS = 1500;
const LONGEST_RECORD = 2000;
const TRANSCRIPT_TAIL_BYTES = 256_000;
/** A transcript's row for a queued prompt, other than one of the host's own notices, which open with a tag. */
const QUEUED_WORDS = /^\{"type":"queue-operation","operation":"enqueue","timestamp":"([^"]+)"(?!.*"content":"<)/gm;

/** How the host refuses a call that no model made, in auto permission mode. */
export const NO_VERDICT = /gave no verdict|could not evaluate|cannot judge|temporarily unavailable/i;

/**
 * Stands in for the brief in the `Agent` call. The planner would pay for every word of the whole one, and in auto
 * permission mode the host may have it repeat the call letter for letter, to get the server's verdict.
 */
const SHORT_BRIEF = 'Finish the plan in this conversation: make the remaining edits, and run their checks.';

const agentCall = ({ model, inherits }: Launch): Call => ({
  tool: 'Agent',
  input: agentCallFor(model, inherits, SHORT_BRIEF),
});

async function prepareExecutor($: Engine, launch: Launch): Promise<Executor> {
  Object.assign(state.turn, { launch: null, hasNews: false });
  state.executor = {
    launch,
    call: null,
    id: null,
    costBefore: null,
    refusal: null,
    isDismissed: false,
    isRunning: false,
    end: null,
    report: 'none',
    lastMessage: '',
    wakeAt: null,
    progress: { model: launch.model, activities: [], items: state.note?.items ?? [], isOver: false },
  };
  const { executor } = state;
  await startRefreshing($);
  return executor;
}

/** Returns the call that waits. If the executor has been waited for before, its work moves down to the new row. */
export function callToWait({ progress }: Executor): OwnCall {
  const call = makeWorkCall({ kind: 'wait_for_executor' });
  for (const [id, drawn] of state.rows) if (drawn === progress) state.rows.delete(id);
  state.rows.set(call.id, progress);
  return call;
}

/** Returns the calls that start the executor and wait for it. In auto permission mode the waiting tool starts it. */
export async function callsToLaunch($: Engine, launch: Launch): Promise<OwnCall[]> {
  const executor = await prepareExecutor($, launch);
  if ((await readMode($)) === 'auto') return [callToWait(executor)];
  const start = makeCall(agentCall(launch), { kind: 'launch' });
  executor.call = start.id;
  if ((await $.agent.limits()).isBackgroundEnabled) return [start, callToWait(executor)];
  // With background tasks off, the Agent call lasts until the executor has ended, so its row draws the work.
  state.rows.set(start.id, executor.progress);
  return [start, makeWorkCall({ kind: 'wait_for_executor' })];
}

/** The model for one of the host's Explore subagents, where the note names one and the user's rules allow it. */
async function chooseExploreModel($: Engine, spawn: SpawnInput): Promise<string | undefined> {
  const model = state.note?.explore_model;
  if (!model || spawn.subagentType !== 'Explore' || spawn.model) return undefined;
  const input = { ...agentCallFor(model, false, spawn.prompt), subagent_type: 'Explore' };
  const [permission] = await checkCalls($, [{ tool: 'Agent', input }]);
  return permission?.decision === 'allow' || (permission?.decision === 'ask' && !permission.rule) ? model : undefined;
}

type SpawnNext = Next<SpawnInput, Promise<{ agentId?: string }>>;

async function readCost($: Engine): Promise<number> {
  return (await $.session.usage()).cost?.usd ?? 0;
}

async function spawnExecutor($: Engine, executor: Executor, spawn: SpawnInput, next: SpawnNext): Promise<object> {
  // In auto permission mode the host has paid for a verdict on the launch, with a request that it logs nowhere.
  const usd = executor.costBefore === null ? 0 : (await readCost($)) - executor.costBefore;
  const result = await next({ ...spawn, prompt: executor.launch.brief });
  if (!result.agentId) return result;
  Object.assign(executor, { id: result.agentId, isRunning: true });
  state.executors.set(result.agentId, executor);
  const { token } = executor.launch;
  await report($, { type: 'agent_started', attemptToken: token, agent: result.agentId, turn: null, log: null });
  if (usd > 0) await send($, { type: 'launch_judged', usd });
  return result;
}

async function spawnHelper(parent: Executor, spawn: SpawnInput, next: SpawnNext): Promise<object> {
  const result = await next(spawn);
  if (result.agentId) state.executors.set(result.agentId, parent);
  return result;
}

/** Learns the ids of the executor and its subagents. Their first requests wait for this, so that none goes to the planner. */
export async function onSpawn($: Engine, spawn: SpawnInput, next: SpawnNext): Promise<object> {
  if (spawn.resume) return next(spawn);
  const { executor } = state;
  const parent = executorOf(spawn.parentAgentId);
  // The host names a call that the module makes through `$.agent.call` itself.
  const isLaunch = executor?.id === null && spawn.tool_use_id.startsWith(executor.call ?? 'toolu_plugin_');
  if (!parent && !isLaunch) {
    const model = await chooseExploreModel($, spawn);
    return next(model ? { ...spawn, model } : spawn);
  }
  const spawned = parent ? spawnHelper(parent, spawn, next) : spawnExecutor($, executor as Executor, spawn, next);
  state.pending.spawn = Promise.allSettled([state.pending.spawn, spawned]);
  return spawned;
}

/** Takes the executor's report, which would otherwise wake the planner. Only the host's review of it is passed on. */
export async function onReport(
  $: Engine,
  { agentId }: { agentId: string },
  review: () => Promise<{ warning?: string }>,
): Promise<object> {
  const executor = executorOf(agentId);
  if (executor?.id !== agentId) return review();
  executor.report = 'in_review';
  try {
    const { warning } = await review();
    if (warning && !executor.isDismissed) await report($, { type: 'warning_raised', agent: agentId, text: warning });
  } finally {
    executor.report = 'reviewed';
  }
  return { consumed: 'Prewalk has taken the report.' };
}

/** Returns the host's own words for an API error, which it leaves as the thread's last message. */
export async function readError($: Engine, agent: string | null): Promise<Break> {
  const rows = await $.session.messages({ ...(agent !== null && { agentId: agent }), last: 1 });
  return { kind: 'error', text: (Array.isArray(rows) && rows.at(-1)?.text) || 'the request failed' };
}

export async function breakOff($: Engine, executor: Executor, reason: Break): Promise<void> {
  executor.isDismissed = true;
  await report($, { type: 'broke_off', agent: executor.id, reason });
}

/** Reports the executor's real stop, after the user's SubagentStop hooks. If it is not done, it is resumed. */
async function reportLastStop($: Engine, executor: Executor, id: string, ignoresJobs?: true): Promise<void> {
  const { instructions, wakeAt, failed } = await reportStop($, id, executor.lastMessage, {
    canAddCalls: false,
    ignoresJobs,
  });
  if (failed) return breakOff($, executor, { kind: 'error', text: "prewalk could not take in the executor's work" });
  executor.wakeAt = wakeAt;
  if (instructions.length === 0) {
    executor.isDismissed ||= wakeAt === null;
    state.turn.report = withoutMarkers(executor.lastMessage);
    return;
  }
  const sent = await $.session.send({ to: { agentId: id }, text: instructions.join('\n\n') }).catch(() => null);
  if (!sent?.isDelivered) await breakOff($, executor, { kind: 'gone', text: 'the host no longer has the executor' });
}

async function followExecutor($: Engine, executor: Executor, id: string): Promise<void> {
  const { end, report: review, wakeAt, isRunning } = executor;
  if (!end)
    return !isRunning && wakeAt !== null && Date.now() > wakeAt ? reportLastStop($, executor, id, true) : undefined;
  if (review === 'in_review' || (review === 'none' && Date.now() - end.at < REPORT_DELAY_MS)) return;
  executor.end = null;
  if (end.reason === 'answer') return reportLastStop($, executor, id);
  const stopped = { kind: 'interrupt', text: 'you stopped the executor' } as const;
  return breakOff($, executor, end.reason === 'aborted' ? stopped : await readError($, id));
}

/**
 * Whether typed words wait in the host's queue. Outside the terminal the host raises no event for them until the
 * running tool returns, but it notes them in its transcript at once.
 */
async function hasQueuedWords($: Engine): Promise<boolean> {
  if (state.typedAhead.some(({ waitsForNextTurn }) => !waitsForNextTurn)) return true;
  if ((await $.session.surfaces()).includes('terminal')) return false;
  const { transcriptPath } = await $.session.info();
  const size = (await $.fs.stat(transcriptPath).catch(() => null))?.size;
  if (!size) return false;
  const tail = await $.fs.read(transcriptPath, { offset: Math.max(0, size - TRANSCRIPT_TAIL_BYTES) });
  return [...tail.matchAll(QUEUED_WORDS)].some(([, at = '']) => Date.parse(at) > state.turn.stepAt);
}

/** Returns when the executor is done, when the user presses Esc, or when typed words wait to be delivered. */
async function watchExecutor($: Engine, executor: Executor, id: string, signal: AbortSignal): Promise<void> {
  // If what was queued turns out to be no words, the wait needs another step.
  const watchesQueue = state.addedSteps < MOST_ADDED_STEPS - 1;
  for (let polls = 1; !executor.isDismissed && !signal.aborted; polls++) {
    await followExecutor($, executor, id);
    if (watchesQueue && polls % POLLS_BETWEEN_QUEUE_READS === 0 && (await hasQueuedWords($))) return;
    await $.clock.sleep(POLL_MS).catch(() => {});
  }
}

async function startFromTool($: Engine, executor: Executor, signal: AbortSignal): Promise<void> {
  executor.call = null;
  executor.costBefore = await readCost($);
  const { deny, text } = await $.agent
    .call(agentCall(executor.launch), { signal })
    .catch((error: unknown) => ({ deny: String(error), text: undefined }));
  executor.refusal = deny ?? text ?? null;
}

/** Stops waiting for the executor, and ends its turn if that is still going. */
export async function releaseExecutor($: Engine): Promise<void> {
  const { executor } = state;
  if (!executor) return;
  executor.isDismissed = true;
  executor.progress.isOver = true;
  $.ui.invalidate('ui.render');
  state.executor = null;
  stopRefreshing();
  // Stopping the executor aborts its hooks, so a report that one of them is sending has to get through first.
  await waitWithoutLimit($, state.pending.action);
  if (executor.isRunning) await $.agent.call({ tool: 'TaskStop', input: { task_id: executor.id } }).catch(() => {});
}

/** What the planner is told of work that it did not see. Whatever joins its thread stays there, so this is short. */
function describeWork({ progress }: Executor): string {
  const calls = progress.activities.flatMap((each) => (each.kind === 'call' ? each.title : []));
  const listed = calls.filter((title) => !title.startsWith('Read')).join('\n');
  if (!listed) return `${TAG} The executor has stopped, and it changed nothing.`;
  const latest = listed.length > LONGEST_RECORD ? `…${listed.slice(-LONGEST_RECORD)}` : listed;
  return `${TAG} The executor has stopped. Files may have changed since you read them. Its calls were:\n${latest}`;
}

/** The body of the tool that the main thread waits in. It returns the tool's result. */
export async function waitForExecutor($: Engine, signal: AbortSignal): Promise<string> {
  const { executor } = state;
  if (!executor) return `${TAG} No executor is at work.`;
  // The user may have switched to auto permission mode since the Agent call was made up.
  const needsStart = executor.call === null || NO_VERDICT.test(executor.refusal ?? '');
  if (executor.id === null && needsStart && !executor.isDismissed) await startFromTool($, executor, signal);
  if (executor.id !== null) await watchExecutor($, executor, executor.id, signal);
  else if (!executor.isDismissed && !signal.aborted) {
    const reason = executor.refusal ?? 'the host started no subagent';
    executor.isDismissed = true;
    await send($, { type: 'launch_refused', token: executor.launch.token, reason });
  }
  // After Esc, the end of the turn is reported instead.
  executor.isDismissed ||= signal.aborted;
  if (signal.aborted) return describeWork(executor);
  if (!executor.isDismissed) return `${TAG} The executor is still at work.`;
  await releaseExecutor($);
  state.turn.mayClose = true;
  if (!state.turn.launch)
    await instruct($, null, (await send($, { type: 'root_free', canEndTurn: true })).instructions);
  const { launch } = state.turn;
  if (launch && state.addedSteps >= MOST_ADDED_STEPS - 1) {
    showLines($, takeNotices());
    const next = await prepareExecutor($, launch);
    next.progress = Object.assign(executor.progress, { model: launch.model, isOver: false });
    return waitForExecutor($, signal);
  }
  return describeWork(executor);
}
