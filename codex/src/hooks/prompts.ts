import { misplacedCommand, readCommand, type TypedCommand } from '../../../shared/commands/options.ts';
import { runCommand } from '../../../shared/commands/run-command.ts';
import type { Run } from '../../../shared/machine/run.ts';
import { ALREADY_ANSWERED, TURN_OPENING } from '../../../shared/messages/plumbing.ts';
import { TAG } from '../../../shared/messages/tag.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { catchUp, sessionStarted } from '../../../shared/runtime/turns.ts';
import { readTokenLine } from '../../../shared/text/token.ts';
import { PREFIX } from '../features.ts';
import { endOfTurn } from '../logs/ends.ts';
import { isInPlanMode, isMidTurn } from '../logs/rollout.ts';
import { followLineage } from './lineage.ts';
import type { Payload } from './payload.ts';
import { acceptedPlan, onWords } from './plan-mode.ts';
import { openShift, shiftInQueue } from './queued-turn.ts';

/** The commands whose turn the planner answers. */
const FOR_THE_PLANNER = ['prewalk', 'pw', 'pw-revise'];
const HAND_OFF = ['pw-go', 'pw-retry', 'pw-resume'];

/** The prompt's own hook follows at once. It gives the model back, since it can also send the prompt again. */
export async function onSessionStart(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  dispatcher.hostIsBusy = true;
  await sessionStarted(dispatcher);
  await followLineage(dispatcher, payload.transcript_path);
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

function objectionTo({ prompt = '', transcript_path }: Payload, command: TypedCommand | null): string | null {
  // Codex loads a skill from anywhere in a prompt, and one that no hook has answered says that the hooks are off.
  const misplaced = misplacedCommand(prompt, PREFIX);
  if (misplaced)
    return `Put the command first: ${PREFIX}${misplaced} <your words>. To only mention it, leave out the $.`;
  return command && HAND_OFF.includes(command.name) && isInPlanMode(transcript_path)
    ? 'No handoff. In Plan mode the executor could change no file. Leave it with Shift+Tab, and type the command again.'
    : null;
}

async function hear(dispatcher: Dispatcher, payload: Payload, command: TypedCommand | null): Promise<void> {
  dispatcher.reply.answer = objectionTo(payload, command);
  if (dispatcher.reply.answer !== null) return;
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
