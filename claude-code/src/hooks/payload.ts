import * as z from 'zod/mini';
import type { ShellCall } from '../../../shared/evidence/observations.ts';
import { fieldOf, isObject } from '../../../shared/files.ts';

const text = z.optional(z.string());

/** The fields that prewalk reads, over all events. Those named `Module…` come from the hooks module. */
export const payloadSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  cwd: z.string(),
  transcript_path: text,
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
  token: text,
  session_effort: text,
  own_model: text,
  routed: z.optional(z.enum(['swap', 'comeback'])),
  request: text,
  context_tokens: z.optional(z.number()),
  reason: text,
});

export type Payload = z.infer<typeof payloadSchema>;

export const isAgentTool = (name: string | undefined): boolean => name === 'Agent' || name === 'Task';

/** Bash reports no exit code, and "success" also covers a command that is still running or that `grep` failed. */
function shellCall(input: unknown, result: unknown, failed: boolean): ShellCall {
  const command = fieldOf(input, 'command') ?? '';
  const { backgroundTaskId, interrupted, returnCodeInterpretation } = isObject(result) ? result : {};
  if (failed || returnCodeInterpretation) return { command, status: 'failed' };
  return { command, status: backgroundTaskId || interrupted ? 'running' : 'passed' };
}

export function toolOutcome(
  name: string | undefined,
  input: unknown,
  result: unknown,
  failed: boolean,
): { shell: ShellCall | null; read: string[]; edited: boolean } {
  const file = fieldOf(input, 'file_path');
  return {
    shell: name === 'Bash' ? shellCall(input, result, failed) : null,
    read: name === 'Read' && file && !failed ? [file] : [],
    edited: !failed && /^(?:Edit|MultiEdit|Write|NotebookEdit)$/.test(name ?? ''),
  };
}
