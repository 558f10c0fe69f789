// The short texts that the adapters need too. Claude Code's module loads this file, so it imports nothing heavy.

import { OLDEST_NODE } from '../system/versions.ts';

/** Starts everything that prewalk says to a model, so that skills and hooks can tell it from the user's words. */
export const TAG = '[prewalk]';

/** `call` describes the host's own way to start a subagent and to wait for it. */
export const launchPrompt = (call: string): string =>
  `${TAG} Your part is done, and the user asks you to delegate the rest to a cheaper model now. A hook supplies its model and its brief, so do not retype the plan, and do none of the work yourself. ${call}`;

export function relayPrompt(text: string): string {
  return `${TAG} The command has been handled. Reply with exactly the text below, and call no tool.\n\n${text}`;
}

export const ALREADY_ANSWERED = `${TAG} The user's command has been answered. Go on with your work.`;

const NEEDS_NODE = `prewalk needs Node.js ${OLDEST_NODE} or later`;
const NODE_FIX = 'Install it, or restart the host from a shell that finds it.';

export const NO_NODE = `${NEEDS_NODE}, and node is not on the PATH of its hooks. ${NODE_FIX}`;

export const oldNode = (version: string): string => `${NEEDS_NODE}, and its hooks found ${version}. ${NODE_FIX}`;
