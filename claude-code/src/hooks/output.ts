// Puts a reply in the form that the host takes from each command hook.

import { type Launch, type Reply, textForModel, textForUser } from '../../../shared/runtime/reply.ts';
import { isObject } from '../../../shared/system/files.ts';
import { isAtLeast } from '../../../shared/system/versions.ts';
import { MEASURED_VERSION, runningVersion } from '../features.ts';
import { agentCallFor } from '../tool-calls.ts';
import type { Payload } from './payload.ts';

/** Of a longer context the host gives the model only a preview. A reason for blocking arrives whole. */
export const LONGEST_CONTEXT = 10_000;

/** Replaces the planner's call with one that names the executor's model and holds its brief. */
function pinCall(input: unknown, { model, effort, brief }: Launch): object {
  return {
    ...agentCallFor(model, false, brief),
    ...(effort && { effort }),
    ...(isObject(input) && { run_in_background: input.run_in_background }),
  };
}

function outputForModel(payload: Payload, reply: Reply): object {
  const { denial, launch } = reply;
  const instruction = textForModel(reply);
  const hookEventName = payload.hook_event_name;
  const specific = (fields: object): object => ({ hookSpecificOutput: { hookEventName, ...fields } });
  if (denial && hookEventName === 'PreToolUse')
    return specific({ permissionDecision: 'deny', permissionDecisionReason: denial });
  if (launch) return specific({ permissionDecision: 'allow', updatedInput: pinCall(payload.tool_input, launch) });
  // A subagent's brief is in its prompt already.
  if (!instruction || hookEventName === 'SubagentStart') return {};
  const mustBlock =
    hookEventName === 'SubagentStop' ||
    (['Stop', 'PostToolUse'].includes(hookEventName) && instruction.length > LONGEST_CONTEXT) ||
    (hookEventName === 'Stop' && !isAtLeast(runningVersion(), MEASURED_VERSION));
  return mustBlock ? { decision: 'block', reason: instruction } : specific({ additionalContext: instruction });
}

export function render(payload: Payload, reply: Reply): object | null {
  const hookEventName = payload.hook_event_name;
  const text = textForUser(reply);
  // A blocked prompt would return to the input box, and whatever the user types next would be added to it.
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
