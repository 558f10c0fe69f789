// The plan tool, as an MCP server whose messages travel over the host's control requests.
import * as z from 'zod/mini';
import type { Verdict } from '../../../shared/headless/driver.ts';
import { PLAN_TOOL } from '../../../shared/plan/tool.ts';

export const PLAN_SERVER = 'prewalk';

const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

const LISTED_TOOL = {
  ...PLAN_TOOL,
  // Plan mode denies any other kind.
  annotations: { readOnlyHint: true },
  // Otherwise the model would have to find the tool with ToolSearch first.
  _meta: { 'anthropic/alwaysLoad': true },
};

const messageSchema = z.object({
  id: z.optional(z.union([z.string(), z.number()])),
  method: z.string(),
  params: z.optional(
    z.object({
      protocolVersion: z.optional(z.string()),
      name: z.optional(z.string()),
      arguments: z.optional(z.unknown()),
      _meta: z.optional(z.object({ 'claudecode/toolUseId': z.optional(z.string()) })),
    }),
  ),
});

type Message = z.infer<typeof messageSchema>;
type OnCall = (input: unknown, callId: string) => Promise<Verdict>;

async function outcomeOf({ id, method, params = {} }: Message, onCall: OnCall): Promise<object> {
  // The host waits for an answer even to a notification.
  if (id === undefined || method === 'ping') return { result: {} };
  if (method === 'initialize') {
    const serverInfo = { name: PLAN_SERVER, version: '1' };
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }
  if (method === 'tools/list') return { result: { tools: [LISTED_TOOL] } };
  if (method !== 'tools/call') return { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };
  if (params.name !== PLAN_TOOL.name) return { error: { code: INVALID_PARAMS, message: 'Unknown tool' } };
  const { denial, text } = await onCall(params.arguments, params._meta?.['claudecode/toolUseId'] ?? '');
  return { result: { content: [{ type: 'text', text: denial ?? text }], isError: denial !== null } };
}

/** Undefined for what is no MCP message. */
export async function servePlanTool(sent: unknown, onCall: OnCall): Promise<object | undefined> {
  const message = messageSchema.safeParse(sent).data;
  return message && { mcp_response: { jsonrpc: '2.0', id: message.id ?? 0, ...(await outcomeOf(message, onCall)) } };
}
