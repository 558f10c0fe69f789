// Handles each step, which is the host's word for one model request. The module either sends the request to the right
// model and reports it, or answers in the model's place with calls of its own.

import { withoutMarkers } from '../../../shared/plan/markers.ts';
import type { Engine, Next, Response, Step, TurnEnd } from './api.ts';
import { addSentence } from './drawing.ts';
import { makeLaunchCalls, makeWaitCall, readError, releaseExecutor } from './executor.ts';
import {
  deliverReply,
  isScript,
  isTerminal,
  releaseNode,
  reportEvents,
  sendAction,
  showLines,
  showNotices,
  takeNotices,
  toModelRequest,
} from './machine.ts';
import { waitWithoutLimit } from './node.ts';
import { reportCompaction, reportTypedAhead } from './prompts.ts';
import type { Action } from './protocol.ts';
import {
  type Addition,
  makeInstructionCalls,
  makeUpResponse,
  makeWorkCall,
  type OwnCall,
  type ResponseListener,
  relayResponse,
} from './responses.ts';
import { writeBookmark } from './session.ts';
import { type Executor, executorOf, newTurn, reportedAs, state, threadOf } from './state.ts';
import { callsAfterChecks, callsAfterStop } from './stops.ts';

type NextStep = Next<Step, Response>;
type Stop = Parameters<ResponseListener['onStop']>[0];

/**
 * Detects a compaction from a thread that has become shorter. Under managed settings the host may not raise
 * `session.compact` for a module.
 */
function detectCompaction({ agentId, index, messageCount }: Step): void {
  const thread = threadOf(agentId ?? null);
  const last = thread.lastStep;
  thread.lastStep = { index, messageCount };
  // A subagent that is resumed is rebuilt from its transcript, which may hold fewer rows.
  if (!last || (agentId && index === 0)) return;
  // Each further step of a turn adds messages, so there even the same length means a compaction.
  thread.wasCompacted ||= index > last.index ? messageCount <= last.messageCount : messageCount < last.messageCount;
}

/** With `mayWait`, a request that ends in a call is reported together with that call, which saves a trip to Node. */
async function reportRequest($: Engine, step: Step, stop: Stop, askedAt: number, mayWait = false): Promise<void> {
  const { usage, stopReason } = stop;
  if (!usage) return;
  const action: Action = {
    type: 'request',
    agent: reportedAs(step.agentId),
    id: `${step.turnId}:${step.index}`,
    request: toModelRequest(usage.model, usage, askedAt),
  };
  if (mayWait && stopReason === 'tool_use') state.heldActions.push(action);
  else await deliverReply($, step.agentId ?? null, await sendAction($, action));
}

/** Tells the machine that the user's model is free, and returns the calls that begin whatever is due. */
async function callsForFreeRoot($: Engine, canEndTurn: boolean): Promise<OwnCall[]> {
  const instructions = state.turn.launch ? [] : (await sendAction($, { type: 'root_free', canEndTurn })).instructions;
  const { launch } = state.turn;
  return [...makeInstructionCalls(instructions), ...(launch ? await makeLaunchCalls($, launch) : [])];
}

/** Returns the calls that have to run before the user's model is asked anything. */
async function callsBeforeRequest($: Engine, step: Step): Promise<OwnCall[]> {
  const { turn } = state;
  const instructions = [
    ...turn.unsent.splice(0),
    ...(await reportTypedAhead($, step.index === 0)),
    ...(await reportCompaction($, null)),
  ];
  if (state.executor?.isDismissed) await releaseExecutor($);
  if (state.executor) return [...makeInstructionCalls(instructions), makeWaitCall(state.executor)];
  const calls = makeInstructionCalls(instructions);
  const { stoppedWith } = threadOf(null);
  if (stoppedWith !== null) {
    Object.assign(turn, { mayClose: true, lastWords: withoutMarkers(stoppedWith) });
    calls.push(...(await callsAfterChecks($, null, stoppedWith)));
  }
  if (calls.length === 0 && (state.note?.hears === 'run' || turn.mayClose))
    calls.push(...(await callsForFreeRoot($, step.index > 0 && !turn.needsRequest)));
  // The host lists a turn's tools before the prompt's hooks run, and again only after a call. An empty call makes it do
  // so.
  if (calls.length === 0 && state.hasUnlistedTools) calls.push(makeWorkCall({ kind: 'instruct', instructions: [] }));
  state.hasUnlistedTools = false;
  return calls;
}

/**
 * Returns the message with which the module ends a turn itself: the model's last words, and then the result. The
 * terminal has shown those words already, so there it is the result alone.
 */
async function writeClosingMessage($: Engine): Promise<string> {
  const { lastWords, executorsMessage } = state.turn;
  if (await isScript($)) return lastWords || executorsMessage || 'The run has stopped.';
  const result = takeNotices();
  const parts = result && (await isTerminal($)) ? [result] : [lastWords, result];
  return parts.filter(Boolean).join('\n\n') || 'The run has stopped.';
}

/** Returns what follows the last message of the user's model: more work, or the result to put under it. */
async function reportRootStop($: Engine, message: string): Promise<Addition> {
  const calls = await callsAfterStop($, null, message);
  if (calls.length === 0) calls.push(...(await callsForFreeRoot($, false)));
  if (calls.length > 0) return { calls };
  state.turn.hasEnded = true;
  // In the terminal and in a script, `onTurnEnd` shows the result after the turn, where no model can read and imitate
  // it.
  return (await isScript($)) || (await isTerminal($)) ? {} : { text: takeNotices() };
}

/** Handles a step of the main thread: it makes the calls that are due, or ends the turn, or asks the user's model. */
async function* runRootStep($: Engine, step: Step, next: NextStep): Response {
  const { turn } = state;
  Object.assign(turn, { hasEnded: false, stepAt: Date.now() });
  state.effort = step.effort?.toString();
  const calls = await callsBeforeRequest($, step);
  if (calls.length > 0) {
    state.addedSteps++;
    await showNotices($);
    return yield* makeUpResponse(step, { calls });
  }
  if (turn.mayClose && !turn.needsRequest) {
    state.addedSteps++;
    Object.assign(turn, { mayClose: false, hasEnded: true });
    return yield* makeUpResponse(step, { text: await writeClosingMessage($) });
  }
  await showNotices($);
  Object.assign(turn, { mayClose: false, needsRequest: false, lastWords: '' });
  const askedAt = Date.now();
  state.addedSteps = 0;
  state.cache.readAt = askedAt;
  if (!state.note && turn.notices.length === 0) return yield* next(step);
  return yield* relayResponse(next(step), {
    // After the user has switched models by hand, the first answer shows which model it is. Its calls wait for that
    // check.
    holdsAll: state.note?.guard === 'all',
    onText() {},
    async onStop(stop, message) {
      await reportRequest($, step, stop, askedAt);
      return stop.stopReason === 'end_turn' ? reportRootStop($, message) : {};
    },
  });
}

/**
 * Handles a step of the executor, or of a subagent that it started. This is where a request gets the executor's model.
 */
async function* runExecutorStep($: Engine, executor: Executor, step: Step, next: NextStep): Response {
  if (executor.isDismissed) return yield* makeUpResponse(step, { text: 'Stopped.' });
  const agent = step.agentId ?? null;
  const isExecutor = agent === executor.id;
  if (isExecutor) {
    const { stoppedWith } = threadOf(agent);
    const calls = makeInstructionCalls(await reportCompaction($, agent));
    if (calls.length === 0 && stoppedWith !== null) calls.push(...(await callsAfterChecks($, agent, stoppedWith)));
    if (calls.length > 0) return yield* makeUpResponse(step, { calls });
    if (stoppedWith !== null) return yield* makeUpResponse(step, { text: withoutMarkers(stoppedWith) || 'Done.' });
  }
  const { model, effort } = executor.launch;
  // The first answer shows which model the host really used, and its calls must not run if that was another.
  const isModelConfirmed = Boolean(state.note?.pin?.confirmed);
  const askedAt = Date.now();
  return yield* relayResponse(next({ ...step, model, ...(effort && { effort }) }), {
    holdsAll: !isModelConfirmed,
    onText: (text) => (isExecutor ? addSentence($, executor, text) : undefined),
    async onStop(stop, message) {
      await reportRequest($, step, stop, askedAt, isModelConfirmed);
      if (!isExecutor || executor.isDismissed || stop.stopReason !== 'end_turn') return {};
      executor.lastMessage = message;
      return { calls: await callsAfterStop($, agent, message) };
    },
  });
}

/** Handles a step of any other subagent. It is reported only because it adds to the cost of a run. */
async function* runSubagentStep($: Engine, step: Step, next: NextStep): Response {
  const askedAt = Date.now();
  const result = yield* next(step);
  if (state.note?.hears === 'run') await reportRequest($, step, { kind: 'stop', ...result }, askedAt);
  return result;
}

export async function* onStep($: Engine, step: Step, next: NextStep): Response {
  if (!state.isUsable) return yield* next(step);
  detectCompaction(step);
  if (!step.agentId) return yield* runRootStep($, step, next);
  await waitWithoutLimit($, state.pending.spawn);
  const executor = executorOf(step.agentId);
  return yield* executor ? runExecutorStep($, executor, step, next) : runSubagentStep($, step, next);
}

/**
 * Cleans up after a turn of the main thread, and reports it if it broke off. Returns the notices to show under the
 * turn.
 */
async function endRootTurn($: Engine, { reason }: TurnEnd): Promise<string> {
  const { executor, turn } = state;
  await releaseExecutor($);
  Object.assign(threadOf(null), { stoppedWith: null, slowChecks: [] });
  if (state.note && !turn.hasEnded) {
    const isError = reason === 'error' || reason === 'refusal';
    const why = isError ? await readError($, null) : ({ kind: 'interrupt', text: 'you interrupted the turn' } as const);
    await reportEvents($, { type: 'broke_off', agent: executor?.id ?? null, reason: why });
  }
  const notices = takeNotices();
  state.turn = newTurn();
  state.atPrompt.clear();
  releaseNode($);
  await writeBookmark($);
  return notices;
}

export async function onTurnEnd($: Engine, end: TurnEnd, next: Next<TurnEnd, Promise<object>>): Promise<object> {
  if (!state.isUsable) return next(end);
  if (end.agentId) {
    const executor = executorOf(end.agentId);
    if (executor?.id === end.agentId) Object.assign(executor, { isRunning: false, end: { ...end, at: Date.now() } });
    return next(end);
  }
  const ended = endRootTurn($, end);
  // After Esc the host starts on the queued words at once, and the machine must hear of the interrupt first.
  state.pending.turnEnd = ended.catch(() => {});
  showLines($, await ended);
  return next(end);
}
