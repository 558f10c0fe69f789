import * as z from 'zod/mini';
import { parseJson } from '../../shared/files.ts';
import type { OneShot } from '../../shared/runtime/questions.ts';
import { readableError } from './logs/rollout.ts';

const count = z._default(z.number(), 0);
const lineSchema = z.object({
  item: z.optional(z.object({ type: z.string(), text: z.optional(z.string()) })),
  error: z.optional(z.object({ message: z.string() })),
  usage: z.optional(
    z.object({
      input_tokens: count,
      cached_input_tokens: count,
      cache_write_input_tokens: count,
      output_tokens: count,
    }),
  ),
});

function read(output: string): ReturnType<OneShot['read']> {
  const lines = output.split('\n').flatMap((line) => lineSchema.safeParse(parseJson(line)).data ?? []);
  const usage = lines.findLast((line) => line.usage)?.usage;
  if (!usage)
    throw new Error(
      readableError(lines.findLast(({ error }) => error)?.error?.message ?? 'Codex ended with no result'),
    );
  const { cached_input_tokens: cache_read, cache_write_input_tokens: cache_write, output_tokens } = usage;
  return {
    message: lines.findLast(({ item }) => item?.type === 'agent_message')?.item?.text ?? '',
    tokens: {
      input: usage.input_tokens - cache_read - cache_write,
      cache_write,
      cache_write_1h: 0,
      cache_read,
      output: output_tokens,
    },
  };
}

/** `hostArgs` are those of `codex exec`. */
export const oneShot = (program: string, hostArgs: string[], model: string): OneShot => ({
  program,
  args: ['exec', '--json', '--ephemeral', ...hostArgs, '--model', model, '-'],
  read,
});
