import * as z from 'zod/mini';
import { parseJson } from '../../../shared/files.ts';
import type { OneShot } from '../../../shared/runtime/questions.ts';
import { REVIEWER_SYSTEM_PROMPT } from '../planner-cache.ts';

const count = z._default(z.number(), 0);
const resultSchema = z.object({
  type: z.literal('result'),
  is_error: z.boolean(),
  result: z._default(z.string(), ''),
  usage: z.object({
    input_tokens: count,
    output_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation: z.nullish(z.object({ ephemeral_1h_input_tokens: count })),
  }),
});
const answerSchema = z.object({ type: z.literal('assistant'), message: z.object({ model: z.string() }) });

function read(output: string): ReturnType<OneShot['read']> {
  const rows = output.split('\n').map(parseJson);
  const end = rows.flatMap((row) => resultSchema.safeParse(row).data ?? []).at(-1);
  if (!end || end.is_error) throw new Error(end?.result || 'Claude Code ended with no result');
  const { usage } = end;
  return {
    message: end.result,
    model: rows.flatMap((row) => answerSchema.safeParse(row).data ?? []).at(-1)?.message.model,
    tokens: {
      input: usage.input_tokens,
      cache_write: usage.cache_creation_input_tokens,
      cache_write_1h: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
      cache_read: usage.cache_read_input_tokens,
      output: usage.output_tokens,
    },
  };
}

/** The host's own prompt and its other tools would cost more than the question does. */
export const oneShot = (program: string, hostArgs: string[], model: string): OneShot => ({
  program,
  args: [
    ...hostArgs,
    ...['-p', '--verbose', '--output-format', 'stream-json', '--no-session-persistence'],
    ...['--disallowedTools', 'mcp__*'],
    ...['--tools', 'Read', '--system-prompt', REVIEWER_SYSTEM_PROMPT, '--model', model],
  ],
  read,
});
