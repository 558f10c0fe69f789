// A stop, which the user's own Stop hooks have a say in too.
import { TAG } from '../../../shared/messages/tag.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { ClassicInput, ClassicResult, Engine, Next } from './api.ts';
import { forward, queue, readNote, seen, show } from './bridge.ts';
import { forwardToGate } from './checks.ts';
import { rootPin } from './pin.ts';
import { turn } from './steps.ts';
import { hasQueuedPlan, mayHoldPlan } from './tools.ts';
import { coming, withContext } from './turns.ts';

type OtherHooks = Next<ClassicInput, Promise<ClassicResult>>;

const sendsBack = ({ block, additionalContext }: ClassicResult): boolean => Boolean(block || additionalContext?.length);

function hasNews(note: Note, { last_assistant_message: message = '' }: ClassicInput): boolean {
  if (note.hears === 'run' || note.receipt || note.outbox.length > 0) return true;
  if (seen.queued.some(({ type }) => type === 'model_settled')) return true;
  return note.hears === 'watch' && (mayHoldPlan(message) || hasQueuedPlan());
}

/** An executor that another hook sends back to work has not stopped, and the gate waits for what it does next. */
async function heldBack($: Engine, e: ClassicInput, result: ClassicResult): Promise<ClassicResult> {
  queue({ type: 'said', agent: e.agent_id ?? null, text: e.last_assistant_message ?? '', cwd: await $.session.cwd() });
  return result;
}

/** A change of model takes a turn of its own: only then does the host ask for the history's attachments again. */
export async function onStop($: Engine, e: ClassicInput, next: OtherHooks): Promise<ClassicResult> {
  const { stop } = turn;
  // At a first edit the planner has claimed nothing, and a hook that wants the tests green would have it do the whole job.
  const result = stop === 'first_edit' ? {} : await next(e);
  const note = await readNote($);
  const isHeld = stop === 'model' && rootPin(note) !== null && sendsBack(result);
  // The host gives up after some blocks in a row.
  Object.assign(turn, { stop: 'model', unheardEnd: isHeld ? 'a Stop hook that kept blocking' : null });
  if (isHeld) return heldBack($, e, result);
  if (!note || !hasNews(note, e)) return result;
  const event = stop === 'judged' ? { ...e, hook_event_name: 'ModuleTurnEnd', reason: 'answer' } : e;
  const reply = show($, await forwardToGate($, event));
  if (reply.check) {
    turn.next = { check: reply.check };
    return withContext(result, [`${TAG} Running the checks.`]);
  }
  const changesModel = stop === 'judged' || rootPin(note) !== null || rootPin(await readNote($)) !== null;
  if (!reply.begins || !changesModel) return withContext(result, reply.instructions);
  Object.assign(coming, { context: reply.instructions, startsTurn: true });
  // The work is not over, and the other hooks are asked again when it is.
  return { ...result, block: undefined, additionalContext: undefined };
}

export async function onSubagentStop($: Engine, e: ClassicInput, next: OtherHooks): Promise<ClassicResult> {
  const result = await next(e);
  if ((await readNote($))?.hears !== 'run') return result;
  if (sendsBack(result)) return heldBack($, e, result);
  const { instructions } = await forward($, e);
  return instructions.length > 0 ? { ...result, block: instructions.join('\n\n') } : result;
}
