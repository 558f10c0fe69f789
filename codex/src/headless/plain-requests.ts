import * as z from 'zod/mini';
import { parseJson } from '../../../shared/files.ts';
import { outputOf } from '../../../shared/programs.ts';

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
