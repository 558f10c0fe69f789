// Handles what enters the conversation from outside: prewalk's commands, the user's words, and the host's notices that
// a background job has ended.
import type { Reply } from '../../../shared/runtime/reply.ts';
import { printable } from '../../../shared/text/display.ts';
import { tagIn } from '../tool-calls.ts';
import type { CommandInput, Engine, Next, PromptInput } from './api.ts';
import { releaseNode, reportEvents, sendAction, showLines, takeNotices } from './machine.ts';
import { addTools, PROGRESS_COMMAND, removeTools } from './note.ts';
import { takeOverSession } from './session.ts';
import { state, threadOf } from './state.ts';

/** The origins of a prompt that a person wrote: the terminal, a remote client, or a program that uses the SDK. */
const HUMAN_ORIGINS = ['composer', 'bridge', 'sdk'];

/** The most text that can go with a prompt. The host gives the model only the start of anything longer. */
const LONGEST_CONTEXT = 100_000;

const answerText = ({ answer }: Reply): string => [takeNotices(), printable(answer ?? '')].filter(Boolean).join('\n');

/**
 * Puts all but the first line in a code fence. The terminal draws an answer as Markdown, which would break its columns.
 */
function fenceDetails(text: string): string {
  const [headline, ...details] = text.split('\n');
  return details.length > 0 ? [headline, '~~~~~~text', ...details, '~~~~~~'].join('\n') : text;
}

async function runOwnCommand($: Engine, name: string, args: string): Promise<Reply> {
  await takeOverSession($);
  // The tools are added first, because the planning prompt depends on whether the planner has the plan tool.
  const hadTools = state.tools.length > 0;
  await addTools($);
  const reply = await sendAction($, { type: 'command', name, args });
  if (!hadTools && !state.note?.takes_plan) await removeTools();
  return reply;
}

/** Runs a typed command. One that the machine answers needs no model, and any other goes on to become a prompt. */
export async function onCommand(
  $: Engine,
  typed: CommandInput,
  next: Next<CommandInput, Promise<object>>,
): Promise<object> {
  if (!state.isUsable) return next(typed);
  if (typed.command === PROGRESS_COMMAND) {
    // In mid-turn the host would hold a command's own output back until the turn ends.
    showLines($, answerText(await runOwnCommand($, 'pw-status', typed.args)));
    return {};
  }
  if (typed.command === 'compact' && state.note) {
    // The compaction is reported now, since the session may be closed before its next step.
    const result = await next(typed);
    Object.assign(threadOf(null), { lastStep: null, wasCompacted: false });
    await reportEvents($, { type: 'compacted', agent: null });
    releaseNode($);
    return result;
  }
  if (!typed.command.startsWith('prewalk:')) return next(typed);
  const reply = await runOwnCommand($, typed.command.slice('prewalk:'.length), typed.args);
  if (reply.answer === null && !reply.failed) {
    state.forNextPrompt.push(...reply.instructions);
    return next(typed);
  }
  releaseNode($);
  // No turn follows, so the next one will have the tools from its start.
  state.hasUnlistedTools = false;
  const text = answerText(reply);
  return { text: typed.origin.kind === 'composer' ? fenceDetails(text) : text, isTextDisplayOnly: true };
}

/** Attaches instructions to a prompt, so that a rewind takes both back. Any that are too long go with the next step. */
function attachInstructions(prompt: PromptInput, added: string[]): PromptInput {
  const instructions = [...state.forNextPrompt.splice(0), ...added];
  if (instructions.length === 0) return prompt;
  if (instructions.join('').length < LONGEST_CONTEXT)
    return { ...prompt, context: [...(prompt.context ?? []), ...instructions] };
  state.turn.unsent.push(...instructions);
  return prompt;
}

export async function onPrompt(
  $: Engine,
  prompt: PromptInput,
  next: Next<PromptInput, Promise<object>>,
): Promise<object> {
  if (!state.isUsable) return next(prompt);
  await takeOverSession($);
  if (prompt.command?.name.startsWith('prewalk:')) return next(attachInstructions(prompt, []));
  if (prompt.origin.kind === 'task-notification' && state.note?.hears === 'run')
    await reportEvents($, { type: 'job_ended', job: tagIn(prompt.text, 'task-id') });
  if (!HUMAN_ORIGINS.includes(prompt.origin.kind)) return next(prompt);
  if (!state.note) return next(attachInstructions(prompt, []));
  // Words typed while the user's own model works wait in the host's queue. They are reported when that model gets them.
  if (prompt.turnId !== undefined && (!state.executor?.id || prompt.wait)) {
    state.typedAhead.push({ text: prompt.text, waitsForNextTurn: prompt.wait === true });
    return next(prompt);
  }
  if (state.executor) state.turn.needsRequest = true;
  const reply = await sendAction($, { type: 'prompt', text: prompt.text });
  if (reply.answer !== null) return { drop: `prewalk: ${answerText(reply)}` };
  return next(attachInstructions(prompt, reply.instructions));
}

/** Reports the queued words that this step brings to the model, and returns the machine's instructions for it. */
export async function reportTypedAhead($: Engine, isFirstStep: boolean): Promise<string[]> {
  const delivered = state.typedAhead.filter(({ waitsForNextTurn }) => isFirstStep || !waitsForNextTurn);
  state.typedAhead = state.typedAhead.filter((words) => !delivered.includes(words));
  const instructions: string[] = [];
  for (const { text } of delivered) {
    const reply = await sendAction($, { type: 'prompt', text });
    instructions.push(...reply.instructions);
    if (reply.answer === null) state.turn.needsRequest = true;
    else Object.assign(state.turn, { mayClose: true, notices: [answerText(reply)] });
  }
  return instructions;
}

/**
 * Runs when a turn of the main thread starts. It catches the host's "clear context and implement", which starts a turn
 * in a new session with the accepted plan as its prompt, and raises no `prompt.submit`.
 */
export async function startRootTurn($: Engine, text: string): Promise<void> {
  await takeOverSession($);
  const from = state.clearedFrom;
  state.clearedFrom = null;
  if (from === null || !text.startsWith('Implement the following plan')) return;
  await addTools($);
  state.turn.unsent.push(...(await sendAction($, { type: 'plan_accepted', from, text })).instructions);
  if (!state.note?.takes_plan) await removeTools();
}

/** Reports a compaction of a thread since its last step, and returns the instructions that its model has lost. */
export async function reportCompaction($: Engine, agent: string | null): Promise<string[]> {
  const thread = threadOf(agent);
  if (!thread.wasCompacted) return [];
  thread.wasCompacted = false;
  if (!state.note) return [];
  return (await reportEvents($, { type: 'compacted', agent }, { type: 'context_reopened', agent })).instructions;
}
