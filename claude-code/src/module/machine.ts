// Connects the module to the machine, which runs in a Node process. It sends actions, applies the parts of a reply that
// are the same for every hook, and passes notices on to the user and instructions on to a model.
import type { Report } from '../../../shared/machine/events.ts';
import type { ModelRequest } from '../../../shared/model-request.ts';
import { NO_NODE } from '../../../shared/prompts/plumbing.ts';
import { emptyReply, type Reply } from '../../../shared/runtime/reply.ts';
import { printable } from '../../../shared/text/display.ts';
import type { Engine, Usage } from './api.ts';
import { askNode, closeNode, waitWithoutLimit } from './node.ts';
import { readNote, storedId } from './note.ts';
import type { Action, SessionFacts } from './protocol.ts';
import { executorOf, state } from './state.ts';

/** Returns the permission mode. It is never cached, because the user can change it at any time. */
export async function readMode($: Engine): Promise<string | undefined> {
  return (await $.state.get({ plugin: 'engine', key: 'mode' })).value;
}

async function describeSession($: Engine): Promise<SessionFacts> {
  const [id, project, cwd, info, { version }, model, mode, settings, rules] = await Promise.all([
    storedId($),
    $.session.root(),
    $.session.cwd(),
    $.session.info(),
    $.session.version(),
    $.session.model(),
    readMode($),
    $.settings.read(),
    $.state.get({ plugin: 'engine', key: 'rules' }),
  ]);
  return {
    id,
    project,
    cwd,
    log: info.transcriptPath,
    version,
    model,
    effort: state.effort,
    planMode: mode === 'plan',
    hasPlanTool: state.hasPlanTool,
    settings,
    addedFolders: rules.value?.directories.map(({ path }) => path) ?? [],
  };
}

function describeFailure(error: string): string[] {
  // Esc aborts whatever a hook is waiting for. That needs no notice: the end of the turn is reported next, with a new
  // snapshot.
  if (/\baborted$/.test(error)) return [];
  return [/ENOENT|not found|PATH/i.test(error) ? NO_NODE : `A prewalk hook failed: ${error}`];
}

/** Asks Node, reads the note again, and keeps what later hooks need of the reply. A failure becomes a reply too. */
async function performAction($: Engine, action: Action): Promise<Reply> {
  const actions = [...state.heldActions.splice(0), action];
  const reply = await askNode($, { actions, session: await describeSession($) }).catch(
    (error: unknown): Reply => ({
      ...emptyReply(),
      failed: true,
      notices: describeFailure(String(error)),
    }),
  );
  const note = await readNote($);
  const { turn, executor } = state;
  turn.notices.push(...reply.notices.filter((notice) => !turn.notices.includes(notice)));
  turn.launch = reply.agent ?? turn.launch;
  if (reply.halts) Object.assign(turn, { mayClose: true, needsRequest: false });
  const stopped = executorOf(reply.stopAgent);
  if (stopped) stopped.isDismissed = true;
  if (executor && note?.items?.length) executor.progress.items = note.items;
  return reply;
}

/** Sends an action once all earlier ones have been answered, so the machine learns of things as they happened. */
export function sendAction($: Engine, action: Action): Promise<Reply> {
  const reply = waitWithoutLimit($, state.pending.action).then(() => performAction($, action));
  state.pending.action = reply.catch(() => {});
  return reply;
}

export function reportEvents($: Engine, ...events: Report[]): Promise<Reply> {
  return sendAction($, { type: 'events', events });
}

/** Ends the Node process once it has answered all that was sent. */
export function releaseNode($: Engine): void {
  state.pending.action = state.pending.action.then(() => closeNode($));
}

/** Returns the notices that the user has not seen, as one text that is safe to print. */
export const takeNotices = (): string => printable(state.turn.notices.splice(0).join('\n'));

export async function isTerminal($: Engine): Promise<boolean> {
  return (await $.session.surfaces()).includes('terminal');
}

export function showLines($: Engine, text: string): void {
  for (const line of text.split('\n').filter(Boolean)) $.ui.log(line);
}

/** Whether `prewalk run` started this session. It reads the result from the store, so no message needs to hold it. */
export async function isScript($: Engine): Promise<boolean> {
  return (await $.env.get('PREWALK_SCRIPT')) === '1';
}

/**
 * Shows the waiting notices in the middle of a turn. Plain `claude -p` prints only the turn's last message, so there a
 * notice outside a run, such as "the planner keeps this job", is held back to go under that message.
 */
export async function showNotices($: Engine): Promise<void> {
  if (state.turn.notices.length === 0) return;
  const mayBeUnseen = (await $.session.surfaces()).length === 0 && !(await isScript($));
  if (state.note?.hears === 'run' || !mayBeUnseen) showLines($, takeNotices());
}

/**
 * Adds instructions to a model's thread, as a row that the user does not see. Unlike a tool's result, it is never cut.
 */
export async function giveInstructions($: Engine, agent: string | null, instructions: string[]): Promise<void> {
  if (instructions.length === 0) return;
  if (agent === null) state.turn.needsRequest = true;
  const content = [{ type: 'text' as const, text: instructions.join('\n\n') }];
  await $.session.append({ ...(agent !== null && { agentId: agent }), message: { type: 'user', content } });
}

/** Passes on a reply that came while a model was at work. If the work is ending, its notices wait to close the turn. */
export async function deliverReply($: Engine, agent: string | null, reply: Reply): Promise<void> {
  if (!state.turn.mayClose && !state.executor?.isDismissed) await showNotices($);
  if (!executorOf(agent)?.isDismissed) await giveInstructions($, agent, reply.instructions);
}

export function toModelRequest(model: string, usage: Usage, askedAt: number): ModelRequest {
  return {
    model,
    at: Date.now(),
    ms: Date.now() - askedAt,
    input: usage.input_tokens,
    cache_write: usage.cache_creation_input_tokens,
    cache_write_1h: usage.ephemeral_1h_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens,
    output: usage.output_tokens,
    ...(usage.speed === 'fast' && { tier: 'fast' }),
  };
}
