// Runs the executor as a subagent. The module adds two calls to the user's conversation: `Agent`, which starts the
// subagent in the background, and prewalk's `work` tool, in which the main thread waits until the executor is done.
import type { Break } from '../../../shared/machine/state/reasons.ts';
import { withoutMarkers } from '../../../shared/plan/markers.ts';
import { TAG } from '../../../shared/prompts/plumbing.ts';
import { agentCallFor } from '../tool-calls.ts';
import { type Call, type Engine, type Next, PLUGIN_CALL_PREFIX, type SpawnInput } from './api.ts';
import { startRefreshing, stopRefreshing } from './cache.ts';
import { giveInstructions, isTerminal, readMode, reportEvents, sendAction, showLines, takeNotices } from './machine.ts';
import { checkCalls, waitWithoutLimit } from './node.ts';
import { makeCall, makeWorkCall, type OwnCall } from './responses.ts';
import { type Executor, executorOf, type Launch, state } from './state.ts';
import { reportStop } from './stops.ts';

/**
 * The most steps that the module adds to the main thread between two of the planner's requests. The API searches only
 * 20 content blocks back for the planner's cache, and each added step takes up to three of them.
 */
const MOST_ADDED_STEPS = 6;
const POLL_MS = 100;
const POLLS_BETWEEN_QUEUE_READS = 5;
/**
 * How long to wait for a subagent's report after its turn has ended. The host raises the report just before or just
 * after that end, and raises none while the subagent waits for a background job.
 */
const REPORT_DELAY_MS = 1500;
const LONGEST_CALL_LIST = 2000;
const TRANSCRIPT_TAIL_BYTES = 256_000;
/** Matches a transcript's row for a queued prompt. The host's own notices, which open with a tag, do not match. */
const QUEUED_WORDS = /^\{"type":"queue-operation","operation":"enqueue","timestamp":"([^"]+)"(?!.*"content":"<)/gm;

/** Matches the host's error, in auto permission mode, for a call that no model made. */
export const NO_VERDICT = /gave no verdict|could not evaluate|cannot judge|temporarily unavailable/i;

/**
 * The prompt that the `Agent` call shows. `spawnExecutor` replaces it with the whole brief. It is short because it
 * stays in the planner's conversation, and in auto permission mode the host may have the planner repeat the call
 * exactly.
 */
const SHORT_BRIEF = 'Finish the plan in this conversation: make the remaining edits, and run their checks.';

const agentCall = ({ model, inherits }: Launch): Call => ({
  tool: 'Agent',
  input: agentCallFor(model, inherits, SHORT_BRIEF),
});

async function prepareExecutor($: Engine, launch: Launch): Promise<Executor> {
  Object.assign(state.turn, { launch: null, needsRequest: false });
  const executor: Executor = {
    launch,
    launchCall: null,
    id: null,
    costBefore: null,
    refusal: null,
    isDismissed: false,
    isRunning: false,
    end: null,
    reportStatus: 'none',
    lastMessage: '',
    wakeAt: null,
    progress: { model: launch.model, activities: [], items: state.note?.items ?? [], isOver: false },
  };
  state.executor = executor;
  await startRefreshing($);
  return executor;
}

/**
 * Returns a `work` call that waits for the executor. If an earlier call drew its work, the drawing moves to this one.
 */
export function makeWaitCall({ progress }: Executor): OwnCall {
  const call = makeWorkCall({ kind: 'wait_for_executor' });
  for (const [id, drawn] of state.rows) if (drawn === progress) state.rows.delete(id);
  state.rows.set(call.id, progress);
  return call;
}

/**
 * Returns the calls that start the executor and wait for it. In auto permission mode the host refuses an `Agent` call
 * that no model made, so there is only the `work` call, which starts the executor in `startFromWorkTool`.
 */
export async function makeLaunchCalls($: Engine, launch: Launch): Promise<OwnCall[]> {
  const executor = await prepareExecutor($, launch);
  if ((await readMode($)) === 'auto') return [makeWaitCall(executor)];
  const start = makeCall(agentCall(launch), { kind: 'launch' });
  executor.launchCall = start.id;
  if ((await $.agent.limits()).isBackgroundEnabled) return [start, makeWaitCall(executor)];
  // With background tasks off, the Agent call lasts until the executor has ended, so its row draws the work.
  state.rows.set(start.id, executor.progress);
  return [start, makeWorkCall({ kind: 'wait_for_executor' })];
}

/** Returns the model for one of the host's Explore subagents, if the note names one and the user's rules allow it. */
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

/** Lets the host start the executor with the whole brief, and tells the machine its id. */
async function spawnExecutor($: Engine, executor: Executor, spawn: SpawnInput, next: SpawnNext): Promise<object> {
  // In auto permission mode the host makes a request to judge the launch. It is in no log, and shows only as a rise in
  // the session's cost.
  const usd = executor.costBefore === null ? 0 : (await readCost($)) - executor.costBefore;
  const result = await next({ ...spawn, prompt: executor.launch.brief });
  if (!result.agentId) return result;
  Object.assign(executor, { id: result.agentId, isRunning: true });
  state.executors.set(result.agentId, executor);
  const { token } = executor.launch;
  await reportEvents($, { type: 'agent_started', attemptToken: token, agent: result.agentId, turn: null, log: null });
  if (usd > 0) await sendAction($, { type: 'launch_judged', usd });
  return result;
}

async function spawnNestedSubagent(parent: Executor, spawn: SpawnInput, next: SpawnNext): Promise<object> {
  const result = await next(spawn);
  if (result.agentId) state.executors.set(result.agentId, parent);
  return result;
}

function holdStepsUntil(spawned: Promise<object>): Promise<object> {
  state.pending.spawn = Promise.allSettled([state.pending.spawn, spawned]);
  return spawned;
}

/**
 * Runs when the host starts any subagent, and records the ids of the executor and of its own subagents. `onStep` holds
 * their first requests until the id is known, since they would otherwise go to the planner's model.
 */
export async function onSpawn($: Engine, spawn: SpawnInput, next: SpawnNext): Promise<object> {
  if (spawn.resume) return next(spawn);
  const { executor } = state;
  const parent = executorOf(spawn.parentAgentId);
  const isLaunch = executor?.id === null && spawn.tool_use_id.startsWith(executor.launchCall ?? PLUGIN_CALL_PREFIX);
  if (parent) return holdStepsUntil(spawnNestedSubagent(parent, spawn, next));
  if (isLaunch) return holdStepsUntil(spawnExecutor($, executor, spawn, next));
  const model = await chooseExploreModel($, spawn);
  return next(model ? { ...spawn, model } : spawn);
}

/**
 * Keeps the executor's closing report from the planner, which it would wake for a paid request. In auto permission mode
 * the host reviews that report, and any warning from the review goes to the machine.
 */
export async function onReport(
  $: Engine,
  { agentId }: { agentId: string },
  review: () => Promise<{ warning?: string }>,
): Promise<object> {
  const executor = executorOf(agentId);
  if (executor?.id !== agentId) return review();
  executor.reportStatus = 'in_review';
  try {
    const { warning } = await review();
    if (warning && !executor.isDismissed)
      await reportEvents($, { type: 'warning_raised', agent: agentId, text: warning });
  } finally {
    executor.reportStatus = 'reviewed';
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
  await reportEvents($, { type: 'broke_off', agent: executor.id, reason });
}

/** Reports the executor's final stop, after the user's SubagentStop hooks. Any instructions in the reply resume it. */
async function reportLastStop($: Engine, executor: Executor, id: string, ignoresJobs?: true): Promise<void> {
  const { instructions, wakeAt, failed } = await reportStop($, id, executor.lastMessage, {
    canAddCalls: false,
    ignoresJobs,
  });
  if (failed) return breakOff($, executor, { kind: 'error', text: "prewalk could not take in the executor's work" });
  executor.wakeAt = wakeAt;
  if (instructions.length === 0) {
    executor.isDismissed ||= wakeAt === null;
    state.turn.executorsMessage = withoutMarkers(executor.lastMessage);
    return;
  }
  const sent = await $.session.send({ to: { agentId: id }, text: instructions.join('\n\n') }).catch(() => null);
  if (!sent?.isDelivered) await breakOff($, executor, { kind: 'gone', text: 'the host no longer has the executor' });
}

/** Tells the machine if the executor's turn has ended, or if the wait for its background jobs has run out. */
async function reportAnyEnd($: Engine, executor: Executor, id: string): Promise<void> {
  const { end, reportStatus, wakeAt, isRunning } = executor;
  if (!end) {
    const hasWaitedEnough = !isRunning && wakeAt !== null && Date.now() > wakeAt;
    if (hasWaitedEnough) await reportLastStop($, executor, id, true);
    return;
  }
  const mayStillReport = reportStatus === 'none' && Date.now() - end.at < REPORT_DELAY_MS;
  if (mayStillReport || reportStatus === 'in_review') return;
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
  if (await isTerminal($)) return false;
  const { transcriptPath } = await $.session.info();
  const size = (await $.fs.stat(transcriptPath).catch(() => null))?.size;
  if (!size) return false;
  const tail = await $.fs.read(transcriptPath, { offset: Math.max(0, size - TRANSCRIPT_TAIL_BYTES) });
  return [...tail.matchAll(QUEUED_WORDS)].some(([, at = '']) => Date.parse(at) > state.turn.stepAt);
}

/** Returns when the executor is done, when the user presses Esc, or when typed words wait to be delivered. */
async function pollExecutor($: Engine, executor: Executor, id: string, signal: AbortSignal): Promise<void> {
  // Leaving the wait for queued words costs another step if the executor then goes on, so the last step is kept free.
  const watchesQueue = state.addedSteps < MOST_ADDED_STEPS - 1;
  for (let polls = 1; !executor.isDismissed && !signal.aborted; polls++) {
    await reportAnyEnd($, executor, id);
    if (watchesQueue && polls % POLLS_BETWEEN_QUEUE_READS === 0 && (await hasQueuedWords($))) return;
    await $.clock.sleep(POLL_MS).catch(() => {});
  }
}

/** Starts the executor from inside the `work` tool, which is the only way in auto permission mode. */
async function startFromWorkTool($: Engine, executor: Executor, signal: AbortSignal): Promise<void> {
  executor.launchCall = null;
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

/**
 * Lists the executor's calls for the planner, which did not see them. The text stays in its conversation, so it is
 * short.
 */
function describeWork({ progress }: Executor): string {
  const calls = progress.activities.flatMap((each) => (each.kind === 'call' ? each.title : []));
  const listed = calls.filter((title) => !title.startsWith('Read')).join('\n');
  if (!listed) return `${TAG} The executor has stopped, and it changed nothing.`;
  const latest = listed.length > LONGEST_CALL_LIST ? `…${listed.slice(-LONGEST_CALL_LIST)}` : listed;
  return `${TAG} The executor has stopped. Files may have changed since you read them. Its calls were:\n${latest}`;
}

async function reportRefusal($: Engine, executor: Executor): Promise<void> {
  const text = executor.refusal ?? 'the host started no subagent';
  executor.isDismissed = true;
  await reportEvents($, { type: 'agent_refused', attemptToken: executor.launch.token, text });
}

/** Runs the `work` call in which the main thread waits for the executor, and returns the text of its result. */
export async function waitForExecutor($: Engine, signal: AbortSignal): Promise<string> {
  const { executor } = state;
  if (!executor) return `${TAG} No executor is at work.`;
  // The user may have switched to auto permission mode since the Agent call was made up.
  const needsStart = executor.launchCall === null || NO_VERDICT.test(executor.refusal ?? '');
  if (executor.id === null && needsStart && !executor.isDismissed) await startFromWorkTool($, executor, signal);
  if (executor.id !== null) await pollExecutor($, executor, executor.id, signal);
  else if (!executor.isDismissed && !signal.aborted) await reportRefusal($, executor);
  if (signal.aborted) {
    // The user pressed Esc. `endRootTurn` reports that.
    executor.isDismissed = true;
    return describeWork(executor);
  }
  if (!executor.isDismissed) return `${TAG} The executor is still at work.`;

  await releaseExecutor($);
  state.turn.mayClose = true;
  if (!state.turn.launch) {
    // The reply brings what comes next, such as the review or another executor.
    const { instructions } = await sendAction($, { type: 'root_free', canEndTurn: true });
    await giveInstructions($, null, instructions);
  }
  const { launch } = state.turn;
  if (launch && state.addedSteps >= MOST_ADDED_STEPS - 1) {
    // No more steps may be added, so this same call starts the next executor and waits for it.
    showLines($, takeNotices());
    const next = await prepareExecutor($, launch);
    next.progress = Object.assign(executor.progress, { model: launch.model, isOver: false });
    return waitForExecutor($, signal);
  }
  return describeWork(executor);
}
