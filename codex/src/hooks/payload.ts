// What Codex sends to a hook, what prewalk's handlers take and return, and the names of Codex's tools.
import * as z from 'zod/mini';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import type { Reply } from '../../../shared/runtime/reply.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { readTokenLine } from '../../../shared/text/token.ts';
import { tokenInTaskName } from '../features.ts';
import { type Log, maybeText } from '../logs/rollout.ts';

const text = z.optional(z.string());

/** The fields that prewalk reads, over all events. In a subagent, `session_id` is still the root's. */
export const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  cwd: z.string(),
  transcript_path: maybeText,
  turn_id: text,
  agent_transcript_path: maybeText,
  workspace_cwd: maybeText,
  agent_id: text,
  model: text,
  source: text,
  prompt: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: z.optional(z.unknown()),
  tool_response: z.optional(z.unknown()),
  last_assistant_message: maybeText,
  stop_hook_active: z.optional(z.boolean()),
});

export type Payload = z.infer<typeof payloadSchema>;

/** One call of a hook, as its handlers see it. */
export interface Hook {
  payload: Payload;
  dispatcher: Dispatcher;
  /** The thread that the event comes from. */
  thread: string;
  /** That thread's rollout. */
  log: Log;
  /**
   * The agent that events name. It is null for the root, and the executor's id for any subagent that the executor
   * started.
   */
  agent: string | null;
}

/** What a handler adds to the machine's reply, for things that only Codex has. */
export interface CodexExtras {
  /** Replaces the input of the call that is about to run. */
  input?: object;
  /** Tells the model how to use one of Codex's own tools. */
  instruction?: string;
}

export type CodexReply = Reply & CodexExtras;

/** Multi-agent v2 puts its namespace before a tool's name, with no separator. */
export const isSpawnTool = (name: string | undefined): boolean =>
  name === 'collaborationspawn_agent' || name === 'spawn_agent';
export const isWaitTool = (name: string | undefined): boolean =>
  /^(?:collaboration|multi_agent_v1)?wait_agent$/.test(name ?? '');
export const isWebTool = (name: string | undefined): boolean => /^web(?:_{0,2}run|_search)$/.test(name ?? '');

/** Whether a tool cannot change a file. That includes the tools that manage subagents, whose own calls fire hooks. */
export const changesNoFile = (name: string | undefined): boolean =>
  isWebTool(name) ||
  /^(?:(?:update_plan|view_image|request_user_input|spawn_agent|wait_agent)$|collaboration|multi_agent_v1)/.test(
    name ?? '',
  );

/** Returns the token of a call that claims to start the executor. */
export function launchTokenIn({ tool_name, tool_input }: Payload): string | null {
  if (!isSpawnTool(tool_name)) return null;
  return tokenInTaskName(fieldOf(tool_input, 'task_name') ?? '') ?? readTokenLine(fieldOf(tool_input, 'message') ?? '');
}

export function resultTextOf({ tool_response }: Payload): string {
  return typeof tool_response === 'string' ? tool_response : JSON.stringify(tool_response ?? '');
}
