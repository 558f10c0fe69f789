// Turns a reply into the JSON that the host expects from each command hook.

import { TAG } from '../../../shared/prompts/plumbing.ts';
import { type Launch, type Reply, type SplitText, textForModel, textForUser } from '../../../shared/runtime/reply.ts';
import { isObject } from '../../../shared/system/files.ts';
import { isAtLeast } from '../../../shared/system/versions.ts';
import { runningVersion } from '../features.ts';
import { MEASURED_VERSION } from '../names.ts';
import { agentCallFor } from '../tool-calls.ts';
import type { Payload } from './payload.ts';

/**
 * The host gives the model only a preview of a longer `additionalContext`. A reason for blocking always arrives whole.
 */
const LONGEST_CONTEXT = 10_000;

const TEXT_FOLLOWS = `${TAG} Your instructions are too long for this message, and follow in the next. Call no tool: end your turn now, with one short sentence.`;

/** The hooks of a prompt or of a session's start cannot block with a text, so a long one has to wait for the Stop hook. */
export function splitTextForModel({ hook_event_name: event, agent_id }: Payload, reply: Reply): SplitText {
  const text = textForModel(reply) ?? '';
  const givesOnlyPreview = !agent_id && (event.startsWith('UserPrompt') || event === 'SessionStart');
  return givesOnlyPreview && text.length > LONGEST_CONTEXT ? { now: TEXT_FOLLOWS, later: text } : { now: text };
}

/**
 * Returns the input that replaces that of the planner's `Agent` call. It names the executor's model and holds its
 * brief.
 */
function pinLaunchCall(input: unknown, { model, effort, brief }: Launch): object {
  return {
    ...agentCallFor(model, false, brief),
    ...(effort && { effort }),
    ...(isObject(input) && { run_in_background: input.run_in_background }),
  };
}

function outputForModel(payload: Payload, reply: Reply): object {
  const { denial, launch } = reply;
  const { now: instruction } = splitTextForModel(payload, reply);
  const hookEventName = payload.hook_event_name;
  const specific = (fields: object): object => ({ hookSpecificOutput: { hookEventName, ...fields } });
  if (denial && hookEventName === 'PreToolUse')
    return specific({ permissionDecision: 'deny', permissionDecisionReason: denial });
  if (launch) return specific({ permissionDecision: 'allow', updatedInput: pinLaunchCall(payload.tool_input, launch) });
  // A subagent's brief is in its prompt already.
  if (!instruction || hookEventName === 'SubagentStart') return {};
  // Blocking is the only way to send a subagent back, to deliver a long text, or to go on after Stop on an older host.
  const mustBlock =
    hookEventName === 'SubagentStop' ||
    (['Stop', 'PostToolUse'].includes(hookEventName) && instruction.length > LONGEST_CONTEXT) ||
    (hookEventName === 'Stop' && !isAtLeast(runningVersion(), MEASURED_VERSION));
  return mustBlock ? { decision: 'block', reason: instruction } : specific({ additionalContext: instruction });
}

export function render(payload: Payload, reply: Reply): object | null {
  const hookEventName = payload.hook_event_name;
  const text = textForUser(reply);
  // The prompt is stopped and not blocked, since a blocked one returns to the input box, where the next words would
  // join it.
  if (reply.answer !== null && hookEventName === 'UserPromptSubmit')
    return { continue: false, stopReason: `prewalk: ${text}` };
  if (reply.answer !== null && hookEventName === 'UserPromptExpansion') {
    return {
      decision: 'block',
      reason: `prewalk: ${text}`,
      hookSpecificOutput: { hookEventName, suppressOriginalPrompt: true },
    };
  }
  // At a stop there is nothing left to halt.
  const halts = reply.halts && !payload.agent_id && hookEventName !== 'Stop';
  const output = {
    ...outputForModel(payload, reply),
    ...(text && { systemMessage: text }),
    ...(halts && { continue: false, stopReason: 'prewalk ended the attempt.' }),
  };
  return Object.keys(output).length > 0 ? output : null;
}
