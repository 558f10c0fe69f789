import { isObject } from '../../../shared/files.ts';
import { answersAs } from '../../../shared/models.ts';
import { closingText, type Launch, type Reply, textForModel, textForUser } from '../../../shared/runtime/reply.ts';
import { isAtLeast } from '../../../shared/versions.ts';
import { ALIASES, EXECUTOR_AGENT, MEASURED_VERSION, runningVersion } from '../features.ts';
import type { ModuleReply } from '../module/api.ts';
import type { Payload } from './payload.ts';

/** Past this, the host gives the model only a preview. A reason for blocking a stop arrives whole. */
export const LONGEST_CONTEXT = 10_000;

/** Only the choice of foreground or background is left to the planner. Any other model id is the module's to pin. */
function pinnedCall(input: unknown, { model, effort, brief }: Launch): object {
  const alias = ALIASES.find((name) => answersAs(name, model));
  return {
    description: 'Finish the plan',
    subagent_type: EXECUTOR_AGENT,
    prompt: brief,
    ...(alias && { model: alias }),
    ...(effort && { effort }),
    ...(isObject(input) && { run_in_background: input.run_in_background }),
  };
}

function forModel(payload: Payload, reply: Reply): object {
  const { denial, launch } = reply;
  const instruction = textForModel(reply);
  const hookEventName = payload.hook_event_name;
  const specific = (fields: object): object => ({ hookSpecificOutput: { hookEventName, ...fields } });
  if (denial && hookEventName === 'PreToolUse')
    return specific({ permissionDecision: 'deny', permissionDecisionReason: denial });
  if (launch) return specific({ permissionDecision: 'allow', updatedInput: pinnedCall(payload.tool_input, launch) });
  // A subagent's brief is already in its prompt.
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
  // At a stop there is nothing left to halt, and a fallback may be about to take over the turn.
  const halts = reply.halts && !payload.agent_id && hookEventName !== 'Stop';
  if (payload.module) {
    const { launch, ...rest } = reply;
    return { ...rest, text, halts, toolInput: launch && pinnedCall(payload.tool_input, launch) } satisfies ModuleReply;
  }
  // A blocked prompt returns to the input box, where the command that the user types next would be added to it.
  if (reply.answer !== null && hookEventName === 'UserPromptSubmit')
    return { continue: false, stopReason: `prewalk: ${text}` };
  if (reply.answer !== null && hookEventName === 'UserPromptExpansion') {
    return {
      decision: 'block',
      reason: `prewalk: ${text}`,
      hookSpecificOutput: { hookEventName, suppressOriginalPrompt: true },
    };
  }
  const output = {
    ...forModel(payload, reply),
    ...(text && { systemMessage: closingText(reply.lastWords, text) }),
    ...(halts && { continue: false, stopReason: 'prewalk ended the attempt.' }),
  };
  return Object.keys(output).length > 0 ? output : null;
}
