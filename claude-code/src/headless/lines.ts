// What `claude -p` prints with streamed JSON, as far as prewalk reads it.
import * as z from 'zod/mini';
import { fieldOf } from '../../../shared/files.ts';
import { payloadSchema } from '../hooks/payload.ts';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const anything = z.optional(z.unknown());

const blockSchema = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: anything,
  tool_use_id: text,
  content: anything,
  is_error: flag,
});

export const lineSchema = z.object({
  type: z.string(),
  subtype: text,
  session_id: text,
  model: text,
  tools: z.optional(z.array(z.string())),
  parent_tool_use_id: z.nullish(z.string()),
  message: z.optional(z.looseObject({ content: z.union([z.string(), z.array(blockSchema)]) })),
  tool_use_result: anything,
  request_id: text,
  request: z.optional(z.object({ subtype: z.string(), input: anything, message: anything })),
  result: text,
  is_error: flag,
  errors: z.optional(z.array(z.string())),
  permission_denials: z.optional(z.array(z.object({ tool_name: z.string(), tool_use_id: text }))),
});

export type Line = z.infer<typeof lineSchema>;
export type Block = z.infer<typeof blockSchema>;

export const blocksIn = ({ message }: Line): Block[] => (Array.isArray(message?.content) ? message.content : []);

export const hookIn = ({ request }: Line): z.infer<typeof payloadSchema> | undefined =>
  request?.subtype === 'hook_callback' ? payloadSchema.safeParse(request.input).data : undefined;

export const resultText = ({ content }: Block): string =>
  Array.isArray(content) ? content.map((part) => fieldOf(part, 'text')).join('\n') : String(content ?? '');
