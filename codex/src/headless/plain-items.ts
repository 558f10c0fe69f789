import { fieldOf, isObject } from '../../../shared/files.ts';

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.flatMap((part) => fieldOf(part, 'text') ?? []).join('\n');
}

/**
 * A history item as a message or a function call, the only kinds that every server takes. Null for what cannot be
 * one: encrypted reasoning, and the tool lists and settings that Codex sends again by itself.
 */
export function plainItem(item: unknown): object | null {
  if (!isObject(item)) return null;
  const { call_id, name } = item;
  switch (item.type) {
    case 'message':
    case 'function_call':
      return item;
    case 'custom_tool_call':
      return { type: 'function_call', call_id, name, arguments: JSON.stringify({ input: item.input }) };
    case 'function_call_output':
    case 'custom_tool_call_output':
      return { type: 'function_call_output', call_id, output: textOf(item.output) };
    case 'agent_message':
      return { type: 'message', role: 'user', content: [{ type: 'input_text', text: textOf(item.content) }] };
    default:
      return null;
  }
}

/** Moves each message that stands between a call and its output to after the output. DeepSeek refuses it there. */
export function outputsFirst<T>(entries: T[], itemIn: (entry: T) => unknown): T[] {
  const isOutput = (item: unknown): boolean => fieldOf(item, 'type') === 'function_call_output';
  // An interrupted call may have no output to wait for.
  const answered = new Set(
    entries
      .map(itemIn)
      .filter(isOutput)
      .map((item) => fieldOf(item, 'call_id')),
  );
  const open = new Set<string | null>();
  const held: T[] = [];
  const ordered = entries.flatMap((entry) => {
    const item = itemIn(entry);
    const [type, call] = [fieldOf(item, 'type'), fieldOf(item, 'call_id')];
    if (type === 'function_call' && answered.has(call)) open.add(call);
    if (isOutput(item)) open.delete(call);
    if (open.size === 0) return [entry, ...held.splice(0)];
    if (type !== 'message') return [entry];
    held.push(entry);
    return [];
  });
  return [...ordered, ...held];
}
