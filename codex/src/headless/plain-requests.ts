// Keeps Codex's requests plain enough for servers other than OpenAI's, which take only messages and function tools.
import * as z from 'zod/mini';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { outputOf } from '../../../shared/system/programs.ts';

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.flatMap((part) => fieldOf(part, 'text') ?? []).join('\n');
}

/**
 * Converts a history item to a message, a function call or a call's output. Returns null for an item with no such form:
 * encrypted reasoning, and the tool lists and settings that Codex sends again by itself.
 */
export function toPlainItem(item: unknown): object | null {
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
export function moveMessagesAfterOutputs<T>(entries: T[], itemIn: (entry: T) => unknown): T[] {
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

/** The smallest context window that an executor can work in. Codex's own prompt and tools take about 8,000 tokens. */
export const LEAST_WINDOW = 32_000;

/** Turns off each feature that adds a `namespace` or a hosted tool, which LM Studio, vLLM and llama.cpp refuse. */
const FUNCTION_TOOLS_ONLY = [
  'web_search="disabled"',
  'agents.enabled=false',
  'tools.experimental_request_user_input.enabled=false',
  ...['multi_agent_v2', 'goals', 'apps', 'plugins', 'image_generation', 'memories'].map(
    (feature) => `features.${feature}=false`,
  ),
];

/** Turns off instructions that the copied thread already has. Sent again, they would be late system messages. */
const NO_REPEATED_INSTRUCTIONS = [
  'include_permissions_instructions=false',
  'include_collaboration_mode_instructions=false',
  'skills.include_instructions=false',
  'developer_instructions=""',
];

/** Returns the setting that turns every MCP server off, since their tools come as a namespace too. */
function withoutMcpServers(program: string, project: string): string[] {
  const listing = outputOf(program, ['-C', project, '-c', 'features.plugins=false', 'mcp', 'list', '--json']);
  const servers = z.array(z.object({ name: z.string() })).safeParse(parseJson(listing)).data ?? [];
  const entries = servers.map(({ name }) => `${JSON.stringify(name)}={enabled=false}`);
  return entries.length > 0 ? [`mcp_servers={${entries.join(',')}}`] : [];
}

/** Returns the settings, each as `key=value`, that hold Codex's requests to what a local server takes. */
export function plainRequestSettings(program: string, project: string, window: number | undefined): string[] {
  return [
    ...FUNCTION_TOOLS_ONLY,
    ...NO_REPEATED_INSTRUCTIONS,
    ...withoutMcpServers(program, project),
    'model_reasoning_summary="none"',
    // A smaller window is not passed on, since Codex would at once compact away what the planner read.
    ...(window && window >= LEAST_WINDOW ? [`model_context_window=${window}`] : []),
  ];
}
