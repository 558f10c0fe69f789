import * as z from 'zod/mini';

const text = z.optional(z.string());
const maybeText = z.nullish(z.string());

/** The fields that prewalk reads, over all events. `PrewalkWatch` is prewalk's own. */
export const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  cwd: z.string(),
  transcript_path: maybeText,
  turn_id: text,
  thread_id: text,
  agent_id: text,
  model: text,
  source: text,
  prompt: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: z.optional(z.unknown()),
  tool_response: z.optional(z.unknown()),
  last_assistant_message: maybeText,
  kind: text,
  status: text,
  request_id: text,
  token_usage: z.nullish(z.object({ input_tokens: z.number(), output_tokens: z.number() })),
  token: text,
});

export type Payload = z.infer<typeof payloadSchema>;

/** Multi-agent v2 prefixes its tools with their namespace, without a separator. */
export const isSpawnTool = (name: string | undefined): boolean =>
  name === 'collaborationspawn_agent' || name === 'spawn_agent';
export const isWaitTool = (name: string | undefined): boolean =>
  /^(?:collaboration|multi_agent_v1)?wait_agent$/.test(name ?? '');
export const isWebTool = (name: string | undefined): boolean => /^web(?:_{0,2}run|_search)$/.test(name ?? '');
