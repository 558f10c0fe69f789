// The texts that only Codex's models read. The texts for both hosts are in shared/prompts.
import { PLAN_TOOL } from '../../shared/plan/tool.ts';
import { TAG } from '../../shared/prompts/plumbing.ts';
import { tokenLine } from '../../shared/text/token.ts';
import { taskName } from './features.ts';

/**
 * Tells the planner how to call the plan tool. Codex defers that tool, so a model sees neither its name nor its schema.
 */
export const PLAN_CALL = `The plan tool is deferred, so it is not in your list of tools, but you need not search for it. Call it from a script, and put the first edit after it in the same script:
await tools.mcp__prewalk__plan({ items: [{ text: "what to do, and in which files", check: "the command" }], notes: "…" });
The schema of its argument is ${JSON.stringify(PLAN_TOOL.inputSchema)}
If the script fails with "not a function", nothing from that line on has run, so send the edit again too. If you have no tool that runs scripts, call the plan tool directly.`;

export const PLAN_RESULT = 'The plan has been received.';

const WAIT = 'Your next call is wait_agent, with no message to the user before it.';

const AFTER_WAIT = `Do not end your turn while the executor works. When it is done, a ${TAG} message tells you what to do. If the wait returns without one, wait again.`;

/** Asks for the spawn in multi-agent v2. Its message may be encrypted, so the token goes in the task's name. */
export const launchByName = (attempt: number, token: string): string =>
  `Call spawn_agent once, with task_name "${taskName(attempt, token)}" and the message "Finish the plan." ${WAIT} ${AFTER_WAIT}`;

/** Asks for the spawn in multi-agent v1, where tasks have no names. */
export const launchByMessage = (token: string): string =>
  `Call spawn_agent once, with this line as the whole message:\n${tokenLine(token)}\n${WAIT} ${AFTER_WAIT}`;

export const KEEP_WAITING = `${TAG} The executor is still working. Call wait_agent now.`;

/** Asks for a harmless command, so that its PostToolUse hook can deliver a held text. See hooks/held-text.ts. */
export const FETCH_HELD_TEXT = `${TAG} There is a message for you. Run the shell command \`echo prewalk\` now, and the message will come with its result.`;

export const FETCH_REST = `\n${TAG} This message goes on. Run the shell command \`echo prewalk\` for the next part.`;

/** Is added to the planner's turn to end its wait for the executor. The user sees it too. */
export const EXECUTOR_STOPPED = `${TAG} The executor has been stopped.`;
