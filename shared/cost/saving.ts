// Estimates the two parts of a run's saving that no log shows: what the planner alone would have cost, and what the
// planner must read again when the user goes on.

import { type ModelRequest, promptSize } from '../model-request.ts';
import { answersAs } from '../models.ts';
import {
  type BilledModel,
  billingOf,
  cacheLifeMs,
  costTo,
  inConversation,
  rereadingUsd,
  threadReturnUsd,
} from './bill.ts';
import { type CostedRun, isUndone, plannerSpanAt } from './costed-run.ts';
import { NO_TOKENS, type Price } from './prices.ts';

/** In history before this schema, the route `swap` put the executor into the planner's own thread. */
const FIRST_SCHEMA_WITHOUT_SWAP = 8;

/** A run's requests, with a test of whether the executor or the planner made each one. */
export interface AttributedRun {
  run: CostedRun;
  planner: BilledModel;
  requests: ModelRequest[];
  /** The planner's requests up to the handoff. */
  planning: ModelRequest[];
  isByExecutor(request: ModelRequest): boolean;
}

export function attributeRequests(run: CostedRun, model: string, price: Price): AttributedRun {
  const requests = inConversation(run.requests ?? []);
  const handoff = Date.parse(run.handed_off_at ?? '');
  const planning = requests.filter((request) => request.at <= handoff && answersAs(model, request.model));
  // The executor may have run on the planner's own model. Then only the time of a request shows who made it.
  const ranOnPlanner = run.models_seen.some((seen) => answersAs(model, seen));
  const isByExecutor = (request: ModelRequest): boolean =>
    request.at > handoff && (!answersAs(model, request.model) || (ranOnPlanner && !plannerSpanAt(run, request.at)));
  return { run, planner: { ...billingOf(planning), model, price }, requests, planning, isByExecutor };
}

/**
 * Finds the requests whose work the planner alone would have had to do too. They are grouped into stretches, each of
 * which begins with a brief. These are left out: work that was undone, work after a failed check or a rework, the
 * checks that prewalk asked for at the end, and the request in which the executor gives up.
 */
function stretchesOfWork({ run, requests, isByExecutor }: AttributedRun): ModelRequest[][] {
  const from = run.undone_at && !isUndone(run) ? Date.parse(run.undone_at) : 0;
  const to = Math.min(...[run.setback_at, run.checks_asked_at].map((time) => (time ? Date.parse(time) : Infinity)));
  const roleOf = (request: ModelRequest | undefined): string | undefined => plannerSpanAt(run, request?.at ?? 0)?.role;
  // The planner's cache refreshes and its calls to wait come between the executor's requests, but do not end a stretch.
  const work = requests.filter((request) => isByExecutor(request) || roleOf(request));
  const stretches: ModelRequest[][] = [[]];
  for (const [index, request] of work.entries()) {
    const givesUp = roleOf(work[index + 1]) === 'rescuer';
    const counts = isByExecutor(request) ? request.at <= to && !givesUp : roleOf(request) === 'finisher';
    if (counts && request.at > from) stretches.at(-1)?.push(request);
    else if (stretches.at(-1)?.length) stretches.push([]);
  }
  return stretches;
}

/**
 * What the planner alone would have paid beyond the planning as it was logged. It would have done the same work on a
 * warm cache, with neither prewalk's instruction nor the executor's briefs in its prompt.
 */
export function plannerAloneUsd(attributed: AttributedRun): number {
  const { planner, planning, run } = attributed;
  const last = planning.at(-1) ?? NO_TOKENS;
  const instruction = Math.min(run.instruction_tokens ?? 0, promptSize(last));
  // The logged planning paid for prewalk's instruction: once to write it to the cache, then to read it in each request.
  const instructionUsd =
    costTo(planner, { cache_write: instruction }) +
    Math.max(0, planning.length - 1) * costTo(planner, { cache_read: instruction });
  let usd = -instructionUsd;
  // Routine work begins with a request that only hands it off. The planner alone would have begun the work there.
  if (run.routine) usd -= costTo(planner, { cache_read: promptSize(last) - instruction, output: last.output });
  let [size, output] = [promptSize(last), run.routine ? 0 : last.output];
  for (const [index, stretch] of stretchesOfWork(attributed).entries()) {
    // Whatever the first prompt holds beyond the conversation so far is the brief, which the planner would not need.
    const surplus = promptSize(stretch[0] ?? NO_TOKENS) - size - output;
    // An executor that starts from the packet has a smaller prompt and reads files again. That must not count twice.
    const brief = index === 0 ? Math.max(0, surplus) : surplus;
    for (const request of stretch) {
      const grown = Math.max(0, promptSize(request) - brief);
      // The request after a subagent's short prompt looks much larger, but is not all new.
      const cache_write = Math.min(Math.max(0, grown - size), request.input + request.cache_write);
      [size, output] = [grown, request.output];
      usd += costTo(planner, { cache_read: Math.max(0, size - cache_write - instruction), cache_write, output });
    }
  }
  return usd;
}

/** Prices what the planner must read when the run has ended, because it has not seen it or its cache has lost it. */
export function returnUsd({ run, planner, requests, isByExecutor }: AttributedRun): number {
  const sharesThread =
    run.route === 'manual-model' || (run.route === 'swap' && (run.schema_version ?? 0) < FIRST_SCHEMA_WITHOUT_SWAP);
  const lastOfPlanner = requests.findLast(
    (request) =>
      answersAs(planner.model, request.model) &&
      !plannerSpanAt(run, request.at)?.alone &&
      (sharesThread || !isByExecutor(request)),
  );
  const since = requests.filter((request) => isByExecutor(request) && request.at > (lastOfPlanner?.at ?? 0));
  const last = since.at(-1);
  if (!lastOfPlanner || !last) return 0;
  const [before, ms] = [promptSize(lastOfPlanner), Date.parse(run.ended_at) - lastOfPlanner.at];
  if (!sharesThread) return ms < cacheLifeMs(planner) ? 0 : rereadingUsd(planner, before, 0);
  return threadReturnUsd(planner, { before, after: promptSize(last), requests: since.length, ms }, run.opening_tokens);
}
