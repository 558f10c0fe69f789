// Describes the JSON that Claude Code sends to a command hook.
import * as z from 'zod/mini';

const text = z.optional(z.string());

/** The fields that prewalk reads. Each event has only some of them. */
export const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  cwd: z.string(),
  transcript_path: text,
  permission_mode: text,
  agent_id: text,
  agent_type: text,
  model: text,
  source: text,
  prompt: text,
  command_name: text,
  command_args: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: z.optional(z.unknown()),
  tool_response: z.optional(z.unknown()),
  error: text,
  is_interrupt: z.optional(z.boolean()),
  last_assistant_message: z.nullish(z.string()),
  background_tasks: z.optional(z.array(z.object({ id: text }))),
});

export type Payload = z.infer<typeof payloadSchema>;
