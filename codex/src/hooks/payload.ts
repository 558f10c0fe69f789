import * as z from 'zod/mini';
import { fieldOf } from '../../../shared/files.ts';
import { readTokenLine } from '../../../shared/text/token.ts';
import { tokenInTaskName } from '../features.ts';
import type { Log } from '../logs/rollout.ts';

const text = z.optional(z.string());
const maybeText = z.nullish(z.string());

/** The fields that prewalk reads, over all events. `PrewalkWatch` is prewalk's own. */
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
});

export type Payload = z.infer<typeof payloadSchema>;

/** Multi-agent v2 prefixes its tools with their namespace, without a separator. */
export const isSpawnTool = (name: string | undefined): boolean =>
  name === 'collaborationspawn_agent' || name === 'spawn_agent';
export const isWaitTool = (name: string | undefined): boolean =>
  /^(?:collaboration|multi_agent_v1)?wait_agent$/.test(name ?? '');
export const isWebTool = (name: string | undefined): boolean => /^web(?:_{0,2}run|_search)$/.test(name ?? '');
export const changesNoFile = (name: string | undefined): boolean =>
  isWebTool(name) || /^(?:update_plan|view_image|request_user_input)$/.test(name ?? '');

/** Multi-agent v2 encrypts the message, so there the token travels in the task's name. */
export function launchTokenIn({ tool_name, tool_input }: Payload): string | null {
  if (!isSpawnTool(tool_name)) return null;
  return tokenInTaskName(fieldOf(tool_input, 'task_name') ?? '') ?? readTokenLine(fieldOf(tool_input, 'message') ?? '');
}

/** The rollout of the thread that the event comes from. At SubagentStop, `transcript_path` is the root's. */
export const ownLog = (payload: Payload): Log => payload.agent_transcript_path ?? payload.transcript_path;
