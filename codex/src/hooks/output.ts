// Puts a reply into the JSON that Codex reads from a hook.
import { readCommand } from '../../../shared/commands/options.ts';
import { ALREADY_ANSWERED, relayPrompt } from '../../../shared/prompts/plumbing.ts';
import { type Launch, textForUser } from '../../../shared/runtime/reply.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { PREFIX } from '../features.ts';
import { executionOf } from '../logs/commands.ts';
import { isMidTurn, isUnderExec } from '../logs/rollout.ts';
import { splitTextForModel, takesAddedContext } from './held-text.ts';
import { type CodexReply, type Payload, resultTextOf } from './payload.ts';

const eventOutput = ({ hook_event_name }: Payload, fields: object): object => ({
  hookSpecificOutput: { hookEventName: hook_event_name, ...fields },
});

/** Returns the input of the spawn that starts the executor, whatever model and history the planner asked for. */
function launchInput({ tool_name, tool_input }: Payload, { model, effort, inherits, brief }: Launch): object {
  const pins = { model, ...(effort && { reasoning_effort: effort }) };
  if (tool_name === 'spawn_agent') return { ...pins, message: brief, fork_context: false };
  // In multi-agent v2 the message may be encrypted, so it is passed on untouched. SubagentStart delivers the brief.
  const [task_name, message] = [fieldOf(tool_input, 'task_name'), fieldOf(tool_input, 'message')];
  return { ...pins, task_name, message, fork_turns: inherits ? 'all' : 'none' };
}

/** Rebuilds a call's result as the model would have seen it. A command's status comes from the rollout. */
function callResultOf(payload: Payload): string {
  const { tool_name, tool_use_id = '', transcript_path, cwd } = payload;
  if (tool_name !== 'Bash') return resultTextOf(payload);
  const { status } = executionOf(transcript_path, tool_use_id, cwd);
  const ending = status === 'passed' || status === 'failed' ? `The command ${status}.\n` : '';
  return `${ending}Output:\n${resultTextOf(payload)}`;
}

function outputBeforeCall(payload: Payload, { denial, launch, input }: CodexReply, forModel?: string): object {
  if (denial) {
    const permissionDecisionReason = [denial, forModel].filter(Boolean).join('\n\n');
    return eventOutput(payload, { permissionDecision: 'deny', permissionDecisionReason });
  }
  const updatedInput = launch ? launchInput(payload, launch) : input;
  if (!updatedInput && !forModel) return {};
  return eventOutput(payload, {
    ...(updatedInput && { permissionDecision: 'allow', updatedInput }),
    ...(forModel && { additionalContext: forModel }),
  });
}

function outputForModel(payload: Payload, reply: CodexReply): object {
  const event = payload.hook_event_name;
  const { now: text } = splitTextForModel(payload, reply);
  if (event === 'PreToolUse') return outputBeforeCall(payload, reply, text);
  if (!text || event === 'Interrupt' || event === 'PostCompact') return {};
  if (event.endsWith('Stop')) return { decision: 'block', reason: text };
  // A block's reason replaces the call's output, and every server accepts a call's output.
  if (event === 'PostToolUse' && !takesAddedContext(payload))
    return { decision: 'block', reason: `${callResultOf(payload)}\n\n${text}` };
  return eventOutput(payload, { additionalContext: text });
}

/** Shows the answer to a typed command, with no model request where the front end allows that. */
function outputForAnswer(payload: Payload, answer: string, instruction = ALREADY_ANSWERED): object {
  const { transcript_path: log, prompt = '' } = payload;
  // `codex exec` shows nothing that a hook says, so there the model has to repeat it.
  if (isUnderExec(log)) return eventOutput(payload, { additionalContext: relayPrompt(answer) });
  // Stopping a prompt that was typed into a running turn would end that turn, which only `pw-off` should do.
  if (isMidTurn(log) && readCommand(prompt, PREFIX)?.name !== 'pw-off')
    return { ...eventOutput(payload, { additionalContext: instruction }), systemMessage: answer };
  return { continue: false, stopReason: answer };
}

/** Returns the hook's output, or null if it has nothing to say. */
export function render(payload: Payload, reply: CodexReply): object | null {
  const text = textForUser(reply);
  if (reply.answer !== null && payload.hook_event_name === 'UserPromptSubmit')
    return outputForAnswer(payload, `prewalk: ${text}`, reply.instruction);
  const output = { ...outputForModel(payload, reply), ...(text && { systemMessage: `prewalk: ${text}` }) };
  return Object.keys(output).length > 0 ? output : null;
}
