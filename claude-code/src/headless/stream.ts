// Reads what `claude -p --output-format stream-json` prints.
import * as z from 'zod/mini';
import type { SessionListener, SessionResult } from '../../../shared/headless/session.ts';
import { fieldOf, parseJson } from '../../../shared/system/files.ts';

const text = z.optional(z.string());
const blockSchema = z.object({ type: z.string(), text, name: text, input: z.optional(z.unknown()) });

const lineSchema = z.object({
  type: z.string(),
  subtype: text,
  parent_tool_use_id: z.nullish(z.string()),
  message: z.catch(z.optional(z.object({ content: z.array(blockSchema) })), undefined),
  content: z.catch(text, undefined),
  text: z.catch(text, undefined),
  result: text,
  num_turns: z.optional(z.number()),
  is_error: z.optional(z.boolean()),
  errors: z.optional(z.array(z.string())),
});

function describeCall({ name = '', input }: z.infer<typeof blockSchema>): string {
  const subject = ['command', 'file_path', 'pattern', 'description'].map((key) => fieldOf(input, key)).find(Boolean);
  return subject ? `${name}: ${subject}` : name;
}

/** Passes one line's calls and notices to the listener, and its outcome to `result`. Returns whether it ends a turn. */
export function readStreamLine(json: string, listener: SessionListener, result: SessionResult): boolean {
  const line = lineSchema.safeParse(parseJson(json)).data;
  // The plugin logs a line for each of the executor's calls, so a subagent's own messages are left out.
  if (line?.type === 'assistant' && !line.parent_tool_use_id) {
    for (const block of line.message?.content ?? [])
      if (block.type === 'tool_use' && !block.name?.startsWith('mcp__prewalk__'))
        listener.onActivity?.(describeCall(block));
  }
  if (line?.type === 'system' && ['informational', 'ui_log'].includes(line.subtype ?? ''))
    listener.onNotice?.(line.content ?? line.text ?? '');
  if (line?.type !== 'result') return false;
  const said = line.result ?? line.errors?.join('; ') ?? '';
  result.failure = line.is_error ? said || `Claude Code ended with ${line.subtype}` : null;
  // A result with no turns is the plugin's own answer to a command.
  if (!line.is_error) result[line.num_turns === 0 ? 'answer' : 'message'] = said;
  return true;
}
