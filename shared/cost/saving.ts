// The two parts of a run's saving that no log shows: the planner alone, and the planner's return.
import { type ModelRequest, promptSize } from '../model-request.ts';
import { answersAs } from '../models.ts';
import { billingOf, costTo, inConversation, type Payer, rereadingUsd, termsOf } from './bill.ts';
import { type CostedRun, shiftAt } from './costed-run.ts';
import { NO_TOKENS, type Price } from './prices.ts';

/** A run's requests, by who made them. */
export interface Cast {
  run: CostedRun;
  model: string;
  planner: Payer;
  requests: ModelRequest[];
  planning: ModelRequest[];
  isExecutors(request: ModelRequest): boolean;
}

export function castOf(run: CostedRun, model: string, price: Price): Cast {
  const requests = inConversation(run.requests ?? []);
  const handoff = Date.parse(run.handed_off_at ?? '');
  const planning = requests.filter((request) => request.at <= handoff && answersAs(model, request.model));
  const plannerExecuted = run.models_seen.some((seen) => answersAs(model, seen));
  const isExecutors = (request: ModelRequest): boolean =>
    request.at > handoff && (!answersAs(model, request.model) || (plannerExecuted && !shiftAt(run, request.at)));
  return { run, model, planner: { ...billingOf(planning), price }, requests, planning, isExecutors };
}

/** The unbroken runs of requests whose work the planner alone would have had to do too. */
function stretchesOfWork({ run, requests, isExecutors }: Cast): ModelRequest[][] {
  const from = run.undone_at ? Date.parse(run.undone_at) : 0;
  const to = run.setback_at ? Date.parse(run.setback_at) : Infinity;
  const stretches: ModelRequest[][] = [[]];
  for (const [index, request] of requests.entries()) {
    const givesUp = shiftAt(run, requests[index + 1]?.at ?? 0)?.role === 'rescuer';
    const counts = isExecutors(request) ? request.at <= to && !givesUp : shiftAt(run, request.at)?.role === 'finisher';
    if (counts && request.at > from) stretches.at(-1)?.push(request);
    else if (stretches.at(-1)?.length) stretches.push([]);
  }
  return stretches;
}

/**
 * What the planner alone would have paid beyond the planning as it was logged: the same work on a warm cache, with
 * neither prewalk's instruction nor the briefing that each stretch opens with.
 */
export function plannerAloneUsd(cast: Cast): number {
  const { planner, planning, run } = cast;
  const last = planning.at(-1) ?? NO_TOKENS;
  const instruction = Math.min(run.instruction_tokens ?? 0, promptSize(last));
  let usd =
    -costTo(planner, { cache_write: instruction }) -
    (planning.length - 1) * costTo(planner, { cache_read: instruction });
  let [size, output] = [promptSize(last), last.output];
  for (const [index, stretch] of stretchesOfWork(cast).entries()) {
    const surplus = promptSize(stretch[0] ?? NO_TOKENS) - size - output;
    // An executor that starts from the packet reads files again, and that must not count twice.
    const briefing = index === 0 ? Math.max(0, surplus) : surplus;
    for (const request of stretch) {
      const grown = Math.max(0, promptSize(request) - briefing);
      // What follows a subagent's short prompt is not all new.
      const cache_write = Math.min(Math.max(0, grown - size), request.input + request.cache_write);
      [size, output] = [grown, request.output];
      usd += costTo(planner, { cache_read: Math.max(0, size - cache_write - instruction), cache_write, output });
    }
  }
  return usd;
}

/** What the planner has yet to read of the conversation, or has lost from its cache, when the run ends. */
export function returnUsd({ run, model, planner, requests, isExecutors }: Cast): number {
  const route = run.route ?? 'spawn';
  const readsThread = (request: ModelRequest): boolean =>
    answersAs(model, request.model) && !shiftAt(run, request.at)?.alone && !(route === 'spawn' && isExecutors(request));
  const read = requests.findLast(readsThread);
  const since = requests.filter((request) => isExecutors(request) && request.at > (read?.at ?? 0));
  const last = since.at(-1);
  if (!read || !last) return 0;
  return rereadingUsd(termsOf(model, planner, route, run.opening_tokens ?? 0), {
    before: promptSize(read),
    after: promptSize(last),
    requests: since.length,
    ms: Date.parse(run.ended_at) - read.at,
  });
}
