import { fieldOf, isObject } from '../../../shared/files.ts';
import { relayPrompt } from '../../../shared/messages/plumbing.ts';
import { likelyVendorOf } from '../../../shared/models.ts';
import { closingText, type Launch, type Reply, textForModel, textForUser } from '../../../shared/runtime/reply.ts';
import { executionOf } from '../logs/commands.ts';
import { isUnderExec } from '../logs/rollout.ts';
import { isWaitTool, type Payload } from './payload.ts';

const LONGEST_WAIT_MS = 3_600_000;

export type CodexReply = Reply & { awaitsSubagent?: boolean };

function pinnedCall({ tool_name, tool_input }: Payload, { model, effort, inherits, brief }: Launch): object {
  const pins = { model, ...(effort && { reasoning_effort: effort }) };
  if (tool_name === 'spawn_agent') return { ...pins, message: brief, fork_context: false };
  // The message may be ciphertext, and is forwarded as such. The brief arrives at SubagentStart.
  const [task_name, message] = [fieldOf(tool_input, 'task_name'), fieldOf(tool_input, 'message')];
  return { ...pins, task_name, message, fork_turns: inherits ? 'all' : 'none' };
}

/** What the call gave. A hook is not told how a command ended, so that comes from the rollout. */
function resultOf({ tool_name, tool_response, tool_use_id = '', transcript_path, cwd }: Payload): string {
  const output = typeof tool_response === 'string' ? tool_response : JSON.stringify(tool_response ?? '');
  if (tool_name !== 'Bash') return output;
  const { status } = executionOf(transcript_path, tool_use_id, cwd);
  return `${status === 'passed' || status === 'failed' ? `The command ${status}.\n` : ''}Output:\n${output}`;
}

function forModel(payload: Payload, reply: CodexReply): object {
  const { denial, launch, awaitsSubagent } = reply;
  const { hook_event_name: hookEventName, tool_name, tool_input } = payload;
  const specific = (fields: object): object => ({ hookSpecificOutput: { hookEventName, ...fields } });
  const rewritten = (updatedInput: object): object => specific({ permissionDecision: 'allow', updatedInput });
  if (denial && hookEventName === 'PreToolUse')
    return specific({ permissionDecision: 'deny', permissionDecisionReason: denial });
  if (launch) return rewritten(pinnedCall(payload, launch));
  // Every wait that times out costs a planner request.
  if (awaitsSubagent && hookEventName === 'PreToolUse' && isWaitTool(tool_name) && isObject(tool_input)) {
    return rewritten({ ...tool_input, timeout_ms: LONGEST_WAIT_MS });
  }
  const isStop = hookEventName.endsWith('Stop');
  // No hook can cut a turn short, so a model that has to stop is told to.
  const instruction = (!isStop && denial) || textForModel(reply);
  if (!instruction) return {};
  // Codex puts added context between a call and its output. Only OpenAI is known to take that: DeepSeek answers 400,
  // to every later request too. So for other models the words go inside the output.
  if (payload.model && likelyVendorOf(payload.model) !== 'openai') {
    if (hookEventName === 'PostToolUse') return { decision: 'block', reason: `${resultOf(payload)}\n\n${instruction}` };
    if (hookEventName === 'PreToolUse') return forModel(payload, { ...reply, denial: instruction });
  }
  return isStop ? { decision: 'block', reason: instruction } : specific({ additionalContext: instruction });
}

export function render(payload: Payload, reply: CodexReply): object | null {
  const text = textForUser(reply);
  if (reply.answer !== null && payload.hook_event_name === 'UserPromptSubmit') {
    // `codex exec` shows nothing that a hook says, so there the model has to repeat it.
    if (isUnderExec(payload.transcript_path))
      return forModel(payload, { ...reply, denial: null, instructions: [relayPrompt(`prewalk: ${text}`)] });
    return { continue: false, stopReason: `prewalk: ${text}` };
  }
  const output = { ...forModel(payload, reply), ...(text && { systemMessage: closingText(reply.lastWords, text) }) };
  return Object.keys(output).length > 0 ? output : null;
}
