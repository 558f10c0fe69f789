import { misplacedCommand, readCommand, type TypedCommand } from '../../../shared/commands/options.ts';
import { runCommand } from '../../../shared/commands/run-command.ts';
import { isActive, type Run, type Shift } from '../../../shared/machine/run.ts';
import { ALREADY_ANSWERED, TURN_OPENING } from '../../../shared/messages/plumbing.ts';
import { TAG } from '../../../shared/messages/tag.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { catchUp, sessionStarted, turnEnded } from '../../../shared/runtime/turns.ts';
import { readTokenLine } from '../../../shared/text/token.ts';
import { startWatcher } from '../daemon/watch.ts';
import { PREFIX } from '../features.ts';
import { endOfTurn } from '../logs/ends.ts';
import { isMidTurn } from '../logs/rollout.ts';
import type { Payload } from './payload.ts';
import { acceptedPlan, onWords } from './plan-mode.ts';

/** The commands whose turn the planner answers. */
const FOR_THE_PLANNER = ['prewalk', 'pw', 'pw-revise'];

/** The prompt's own hook follows at once. It gives the model back, since it can also send the prompt again. */
export function onSessionStart(dispatcher: Dispatcher): Promise<void> {
  dispatcher.hostIsBusy = true;
  return sessionStarted(dispatcher);
}

function shiftInQueue(run: Run | null): Shift | null {
  return run?.phase === 'starting' && (run.shift.role !== 'executor' || run.shift.route === 'swap') ? run.shift : null;
}

/** `words` are the user's, when they got in ahead of the queued turn. */
async function openShift(
  dispatcher: Dispatcher,
  payload: Payload,
  shiftToken: string | null,
  words: string | null,
): Promise<void> {
  const { model = '', turn_id: turn = null, transcript_path: log = null } = payload;
  const { reply } = dispatcher;
  await dispatcher.dispatch({ type: 'shift_started', shiftToken, agent: null, turn, log });
  if (reply.answer !== null) return;
  await dispatcher.dispatch(
    { type: 'model_seen', agent: null, model, answered: false },
    { type: 'tick', beforePrompt: true },
  );
  if (isActive(dispatcher.run)) {
    if (words !== null) await dispatcher.dispatch({ type: 'user_prompt', text: words });
    return startWatcher(payload);
  }
  Object.assign(reply, { instructions: [], answer: '' });
  await dispatcher.dispatch({ type: 'broke_off', agent: null, reason: { kind: 'gone', text: 'the turn was stopped' } });
  await turnEnded(dispatcher);
}

/** A turn's model is fixed before its first hook, so a prompt that finds the thread on a stand-in is sent again. */
async function requeuedOnOwnModel(
  dispatcher: Dispatcher,
  { prompt = '', model = '', transcript_path }: Payload,
): Promise<boolean> {
  const { home } = dispatcher.session;
  if (!home?.lent.includes(model) || isMidTurn(transcript_path)) return false;
  await catchUp(dispatcher);
  if (dispatcher.session.home || home.own.model === model) return false;
  await (await import('../daemon/swap.ts')).queueTurn(dispatcher.id, prompt);
  dispatcher.reply.answer = `The session is back on ${home.own.model}, and your message follows.`;
  return true;
}

/** Codex has shown the error itself, so it is only recorded. What has changed since is the user's doing. */
async function recordPlannerError(dispatcher: Dispatcher, { transcript_path }: Payload): Promise<void> {
  const { run } = dispatcher;
  const end = run?.phase === 'planning' ? endOfTurn(transcript_path, null, run.last_event_at) : null;
  if (end?.kind !== 'error') return;
  await dispatcher.dispatch({ type: 'glance' }, { type: 'broke_off', agent: null, reason: end });
  dispatcher.reply.notices.pop();
}

async function hear(dispatcher: Dispatcher, payload: Payload, command: TypedCommand | null): Promise<void> {
  const { prompt = '' } = payload;
  const misplaced = misplacedCommand(prompt, PREFIX);
  if (misplaced) {
    dispatcher.reply.answer = `Put the command first: ${PREFIX}${misplaced} <your words>. To only mention it, leave out the $.`;
    return;
  }
  if ((!command || FOR_THE_PLANNER.includes(command.name)) && (await requeuedOnOwnModel(dispatcher, payload))) return;
  await recordPlannerError(dispatcher, payload);
  if (dispatcher.run?.phase === 'planning' || dispatcher.session.watch)
    await dispatcher.dispatch(...acceptedPlan(payload));
  return command ? runCommand(dispatcher, command) : onWords(dispatcher, payload);
}

export async function onPrompt(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { prompt = '', transcript_path: log } = payload;
  const { reply } = dispatcher;
  const command = readCommand(prompt, PREFIX);
  const queued = shiftInQueue(peekQuietly(dispatcher, command));
  const token = prompt.startsWith(TAG) ? readTokenLine(prompt) : null;
  if (token || prompt === TURN_OPENING || prompt === queued?.words)
    return openShift(dispatcher, payload, token ?? queued?.token ?? null, null);
  if (queued && !command && !isMidTurn(log)) return openShift(dispatcher, payload, queued.token, prompt);

  await hear(dispatcher, payload, command);
  // A shift with a turn of its own leaves this prompt nothing to do.
  if ((command && reply.instructions.length === 0) || (reply.begins && shiftInQueue(dispatcher.run)))
    reply.answer ??= '';
  // Stopping a prompt that was typed into a running turn would end that turn.
  if (reply.answer && command?.name !== 'pw-off' && isMidTurn(log)) {
    reply.notices.push(reply.answer);
    Object.assign(reply, { answer: null, instructions: [ALREADY_ANSWERED] });
  }
}

/** A command reports an unreadable record itself, and the doctor works in spite of one. */
function peekQuietly(dispatcher: Dispatcher, command: TypedCommand | null): Run | null {
  try {
    return dispatcher.peek().run;
  } catch (error) {
    if (command) return null;
    throw error;
  }
}
