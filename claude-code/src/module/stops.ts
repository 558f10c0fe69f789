// The root's Stop hook, in which the module does all that takes time: it waits for the executor, and for the checks.
// Only here can it ask the user's own Stop hooks about the executor's work.

import { hasWorkForHost } from '../../../shared/runtime/reply.ts';
import type { Note } from '../../../shared/store/note.ts';
import { awaited, resumed, type Stint, startAgent, stopAwaiting } from './agents.ts';
import type { ClassicInput, ClassicResult, Engine, ModuleReply, Next, TurnEnd } from './api.ts';
import { forward, goOn, log, queue, show } from './bridge.ts';
import { runCheck } from './checks.ts';
import { waitFor } from './node.ts';
import { readNote } from './note.ts';
import { askAlone } from './questions.ts';
import { state } from './state.ts';
import { closingWords, leaveRecord, toldToRoot } from './telling.ts';
import { hasQueuedPlan, mayHoldPlan } from './tools.ts';
import { failureOf } from './turns.ts';

type UsersHooks = Next<ClassicInput, Promise<ClassicResult>>;

/** As the host itself does for the root. */
const MOST_BLOCKS_IN_A_ROW = 8;

const TURN_ENDS = { hook_event_name: 'ModuleTurnEnd', reason: 'answer' };

const objectionIn = ({ block, additionalContext = [] }: ClassicResult): string =>
  [block ?? [], additionalContext].flat().join('\n\n');

/** A model that another hook sends back to work has not stopped, and the gate waits for what it does next. */
async function heldBack($: Engine, agent: string | null, text = ''): Promise<void> {
  queue({ type: 'said', agent, text, cwd: await $.session.cwd() });
}

function brokeOff($: Engine, agent: string, kind: 'error' | 'interrupt' | 'gone', text: string): Promise<ModuleReply> {
  return goOn($, { type: 'broke_off', agent, reason: { kind, text } });
}

async function endedBadly($: Engine, agent: string, { reason }: TurnEnd): Promise<ModuleReply> {
  if (reason === 'aborted') return brokeOff($, agent, 'interrupt', 'the executor was stopped');
  return brokeOff($, agent, 'error', (await failureOf($, agent)) ?? `the executor's turn ended in ${reason}`);
}

/** Waits until the executor stops with the consent of the user's hooks, and reports that. Null on Esc. */
async function heardOut($: Engine, first: Stint, e: ClassicInput, usersHooks: UsersHooks): Promise<ModuleReply | null> {
  const { agent } = first;
  let stint: Stint | null = first;
  for (let blocks = 0; stint; blocks++) {
    const end = await waitFor($, stint.end, usersHooks.signal);
    if (!end) return null;
    if (end.reason !== 'answer') return endedBadly($, agent, end);
    const stop = { ...e, last_assistant_message: end.answer ?? '', stop_hook_active: blocks > 0 };
    state.turn.lastWords = stop.last_assistant_message;
    const objection = objectionIn(await usersHooks(stop));
    if (!objection) {
      const background_tasks = state.agents.get(agent)?.jobs.map((id) => ({ id }));
      return forward($, { ...stop, hook_event_name: 'ModuleAgentStop', agent_id: agent, background_tasks });
    }
    if (blocks === MOST_BLOCKS_IN_A_ROW) return brokeOff($, agent, 'error', 'a Stop hook kept blocking');
    log($, `Your Stop hook sends the executor back: ${objection}`);
    await heldBack($, agent, end.answer);
    stint = await resumed($, agent, `Stop hook feedback:\n${objection}`);
  }
  return brokeOff($, agent, 'gone', 'the host no longer has the executor');
}

/** The end of its job wakes the executor. If that has not come by `until`, it is taken to have stopped with no job. */
function jobAwaited(
  $: Engine,
  stint: Stint,
  until: number | null,
  e: ClassicInput,
  usersHooks: UsersHooks,
): Promise<ModuleReply | null> {
  const limit = $.clock.after(Math.max(0, (until ?? 0) - Date.now()), () => {
    if (state.agents.get(stint.agent)?.requests === 0) stopAwaiting(stint.agent, { reason: 'answer' });
  });
  return heardOut($, stint, e, usersHooks).finally(() => limit.cancel());
}

/** The subagent of the module's own whose shift is still going, though its turn has ended. */
function agentOnShift(): string | null {
  const agent = state.note?.pin?.agent ?? null;
  return agent !== null && state.agents.has(agent) ? agent : null;
}

/** Does what the reply asks of the host, and gives the next reply. Null on Esc, and the same one when nothing is asked. */
async function followed(
  $: Engine,
  reply: ModuleReply,
  e: ClassicInput,
  usersHooks: UsersHooks,
): Promise<ModuleReply | null> {
  const agent = agentOnShift();
  if (!hasWorkForHost(reply) && agent === null) return reply;
  show($, reply);
  if (reply.check) return runCheck($, reply.check, usersHooks.signal);
  if (reply.question) return askAlone($, reply.question, usersHooks.signal);
  if (reply.agent) {
    const start = await startAgent($, reply.agent);
    return 'end' in start ? heardOut($, start, e, usersHooks) : start;
  }
  if (agent === null || reply.failed) return { ...reply, text: '' };
  const text = reply.instructions.join('\n\n');
  if (!text) return jobAwaited($, awaited(agent), reply.wakeAt, e, usersHooks);
  const stint = await resumed($, agent, text);
  return stint ? heardOut($, stint, e, usersHooks) : brokeOff($, agent, 'gone', 'the host no longer has the executor');
}

/** Follows replies until one is for the root or the user. */
async function carriedOut(
  $: Engine,
  first: ModuleReply,
  e: ClassicInput,
  usersHooks: UsersHooks,
): Promise<ModuleReply | null> {
  for (let reply = first; ; ) {
    const next = await followed($, reply, e, usersHooks);
    if (next === null || next === reply || (next.failed && reply.failed)) return next;
    reply = next;
  }
}

function hasNews(note: Note, { last_assistant_message: message = '' }: ClassicInput): boolean {
  if (note.hears === 'run' || note.receipt || note.outbox.length > 0) return true;
  if (state.queued.some(({ type }) => type === 'model_settled')) return true;
  return note.hears === 'watch' && (!note.counts_files || mayHoldPlan(message) || hasQueuedPlan());
}

export async function onStop($: Engine, e: ClassicInput, usersHooks: UsersHooks): Promise<ClassicResult> {
  const { turn } = state;
  const { said } = turn;
  // Prewalk's own words claim nothing. A hook that wants the tests green would have the planner do the whole job.
  const result = said ? {} : await usersHooks(e);
  const note = await readNote($);
  const isExecutors = !said && note?.pin?.agent === null;
  const isHeld = isExecutors && objectionIn(result) !== '';
  // The host gives up after some blocks in a row.
  Object.assign(turn, { said: null, unheardEnd: isHeld ? 'a Stop hook that kept blocking' : null });
  if (isHeld) return heldBack($, null, e.last_assistant_message).then(() => result);
  if (!note || !hasNews(note, e)) return result;
  if (isExecutors) turn.lastWords = '';

  const event = said?.next === 'turn_ends' ? { ...e, ...TURN_ENDS } : e;
  turn.unheardEnd = 'aborted';
  const reply = await carriedOut($, said?.next === 'carry_out' ? said.reply : await forward($, event), e, usersHooks);
  if (!reply) return {};
  turn.unheardEnd = null;
  await leaveRecord($);
  if (reply.instructions.length > 0) return toldToRoot($, reply.begins ? {} : result, show($, reply).instructions);
  turn.lastWords = reply.lastWords ?? turn.lastWords;
  if (turn.lastWords !== null && objectionIn(result) === '') return closingWords($, reply.text);
  show($, reply);
  // The run has ended here, so what follows its end is due.
  if (state.note?.receipt?.shown === false) show($, await forward($, { ...e, ...TURN_ENDS }));
  return result;
}

export async function onSubagentStop($: Engine, e: ClassicInput, usersHooks: UsersHooks): Promise<ClassicResult> {
  const result = await usersHooks(e);
  const own = state.agents.get(e.agent_id ?? '');
  if (own) own.jobs = e.background_tasks?.flatMap(({ id }) => id ?? []) ?? [];
  if (own || (await readNote($))?.hears !== 'run') return result;
  if (objectionIn(result)) return heldBack($, e.agent_id ?? null, e.last_assistant_message).then(() => result);
  const { instructions } = show($, await forward($, e));
  return instructions.length > 0 ? { ...result, block: instructions.join('\n\n') } : result;
}
