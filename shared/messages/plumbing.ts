import { OLDEST_NODE } from '../versions.ts';
import { TAG } from './tag.ts';

/** `call` describes the host's own way to start a subagent. */
export function launchPrompt(call: string): string {
  return `${TAG} The plan is accepted, and the user asks you to delegate the rest. ${call}\nA hook supplies the model and the brief, so do not retype the plan. Do none of the work yourself, and do not poll or wait: after the call, end your turn with one short sentence.`;
}

export function relayPrompt(text: string): string {
  return `${TAG} The command has been handled. Reply with exactly the text below, and call no tool.\n\n${text}`;
}

export const ALREADY_ANSWERED = `${TAG} The user's command has been answered. Go on with your work.`;

/** What opens a shift's own turn, which the user may see. Its brief comes beside it, unseen. */
export const TURN_OPENING = `${TAG} Go on with the plan.`;

const NEEDS_NODE = `prewalk needs Node.js ${OLDEST_NODE} or later`;
const NODE_FIX = 'Install it, or restart the host from a shell that finds it.';

export const NO_NODE = `${NEEDS_NODE}, and node is not on the PATH of its hooks. ${NODE_FIX}`;

export const oldNode = (version: string): string => `${NEEDS_NODE}, and its hooks found ${version}. ${NODE_FIX}`;
