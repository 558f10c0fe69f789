// What is typed: prewalk's commands, a person's words, and the host's notices that a background job has ended.
import type { Reply } from '../../../shared/runtime/reply.ts';
import { printable } from '../../../shared/text/display.ts';
import { tagIn } from '../tool-calls.ts';
import type { CommandInput, Engine, Next, PromptInput } from './api.ts';
import { releaseNode, report, send, showLines, takeNotices } from './machine.ts';
import { addTools, PROGRESS_COMMAND, removeTools } from './note.ts';
import { takeOverSession } from './session.ts';
import { state, threadOf } from './state.ts';

const PEOPLE = ['composer', 'bridge', 'sdk'];

/** Of a longer text beside a prompt, the host gives the model only the start. */
const LONGEST_CONTEXT = 100_000;

const answerText = ({ answer }: Reply): string => [takeNotices(), printable(answer ?? '')].filter(Boolean).join('\n');

/** The terminal draws an answer as Markdown, so a fence keeps its columns and its punctuation. */
function fenceDetails(text: string): string {
  const [headline, ...details] = text.split('\n');
  return details.length > 0 ? [headline, '~~~~~~text', ...details, '~~~~~~'].join('\n') : text;
}

async function runOwnCommand($: Engine, name: string, args: string): Promise<Reply> {
  await takeOverSession($);
  // How the planner is asked for its plan depends on whether it has the tool.
  const hadTools = state.tools.length > 0;
  await addTools($);
  const reply = await send($, { type: 'command', name, args });
  if (!hadTools && !state.note?.takes_plan) await removeTools();
  return reply;
}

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
    // This is reported at once, since the session may be closed before its next step.
    const result = await next(typed);
    Object.assign(threadOf(null), { lastStep: null, wasCompacted: false });
    await report($, { type: 'compacted', agent: null });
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

/** Puts instructions beside a prompt, where a rewind takes them back with it. Very long ones go by the next step. */
function withInstructions(prompt: PromptInput, added: string[]): PromptInput {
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
  if (prompt.command?.name.startsWith('prewalk:')) return next(withInstructions(prompt, []));
  if (prompt.origin.kind === 'task-notification' && state.note?.hears === 'run')
    await report($, { type: 'job_ended', job: tagIn(prompt.text, 'task-id') });
  if (!PEOPLE.includes(prompt.origin.kind)) return next(prompt);
  if (!state.note) return next(withInstructions(prompt, []));
  // Words typed over the user's own model wait in the host's queue. The machine hears them when that model does.
  if (prompt.turnId !== undefined && (!state.executor?.id || prompt.wait)) {
    state.typedAhead.push({ text: prompt.text, waitsForNextTurn: prompt.wait === true });
    return next(prompt);
  }
  if (state.executor) state.turn.hasNews = true;
  const reply = await send($, { type: 'prompt', text: prompt.text });
  if (reply.answer !== null) return { drop: `prewalk: ${answerText(reply)}` };
  return next(withInstructions(prompt, reply.instructions));
}

/** Reports the words that were typed ahead and that this step brings to the model, and returns what it must be told. */
export async function reportTypedAhead($: Engine, isFirstStep: boolean): Promise<string[]> {
  const delivered = state.typedAhead.filter(({ waitsForNextTurn }) => isFirstStep || !waitsForNextTurn);
  state.typedAhead = state.typedAhead.filter((words) => !delivered.includes(words));
  const instructions: string[] = [];
  for (const { text } of delivered) {
    const reply = await send($, { type: 'prompt', text });
    instructions.push(...reply.instructions);
    if (reply.answer === null) state.turn.hasNews = true;
    else Object.assign(state.turn, { mayClose: true, notices: [answerText(reply)] });
  }
  return instructions;
}

/** "Clear context and implement" starts a turn in a new session, with the accepted plan as a prompt that no hook sees. */
export async function startRootTurn($: Engine, text: string): Promise<void> {
  await takeOverSession($);
  const from = state.clearedFrom;
  state.clearedFrom = null;
  if (from === null || !text.startsWith('Implement the following plan')) return;
  await addTools($);
  state.turn.unsent.push(...(await send($, { type: 'plan_accepted', from, text })).instructions);
  if (!state.note?.takes_plan) await removeTools();
}

/** Reports a compaction of a thread since its last step, and returns the instructions that its model has lost. */
export async function reportCompaction($: Engine, agent: string | null): Promise<string[]> {
  const thread = threadOf(agent);
  if (!thread.wasCompacted) return [];
  thread.wasCompacted = false;
  if (!state.note) return [];
  return (await report($, { type: 'compacted', agent }, { type: 'context_reopened', agent })).instructions;
}
