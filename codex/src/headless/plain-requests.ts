import * as z from 'zod/mini';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { outputOf } from '../../../shared/system/programs.ts';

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

/** Codex's own prompt and tools take about 8,000 tokens of this. */
export const LEAST_WINDOW = 32_000;

/** Each of these would add a `namespace` or a hosted tool, which LM Studio, vLLM and llama.cpp refuse. */
const FUNCTION_TOOLS_ONLY = [
  'web_search="disabled"',
  'agents.enabled=false',
  'tools.experimental_request_user_input.enabled=false',
  ...['multi_agent_v2', 'goals', 'apps', 'plugins', 'image_generation', 'memories'].map(
    (feature) => `features.${feature}=false`,
  ),
];

/** The thread's copy opens with these already. Sent again, they would be system messages in mid-conversation. */
const NOTHING_TWICE = [
  'include_permissions_instructions=false',
  'include_collaboration_mode_instructions=false',
  'skills.include_instructions=false',
  'developer_instructions=""',
];

/** An MCP server's tools come as a namespace too. */
function withoutMcpServers(program: string, project: string): string[] {
  const listing = outputOf(program, ['-C', project, '-c', 'features.plugins=false', 'mcp', 'list', '--json']);
  const servers = z.array(z.object({ name: z.string() })).safeParse(parseJson(listing)).data ?? [];
  const entries = servers.map(({ name }) => `${JSON.stringify(name)}={enabled=false}`);
  return entries.length > 0 ? [`mcp_servers={${entries.join(',')}}`] : [];
}

/** Returns the settings, each as `key=value`, that hold Codex's requests to what a local server takes. */
export function plainRequests(program: string, project: string, window: number | undefined): string[] {
  return [
    ...FUNCTION_TOOLS_ONLY,
    ...NOTHING_TWICE,
    ...withoutMcpServers(program, project),
    'model_reasoning_summary="none"',
    // Told of a smaller one, Codex would compact the planner's reads away at once.
    ...(window && window >= LEAST_WINDOW ? [`model_context_window=${window}`] : []),
  ];
}
