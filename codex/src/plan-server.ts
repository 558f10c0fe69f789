// The MCP server that gives Codex the plan tool. It keeps no state and checks nothing: prewalk's PreToolUse hook sees
// each call first, and stores or refuses the plan.
import { createInterface } from 'node:readline';
import { version } from '../../package.json';
import { PLAN_TOOL } from '../../shared/plan/tool.ts';
import { fieldOf, isObject, parseJson } from '../../shared/system/files.ts';
import { PLAN_RESULT } from './prompts.ts';

const PROTOCOL_VERSION = '2025-06-18';

const RESULTS = new Map<string, object>([
  [
    'initialize',
    { protocolVersion: PROTOCOL_VERSION, capabilities: { tools: {} }, serverInfo: { name: 'prewalk', version } },
  ],
  ['ping', {}],
  ['tools/list', { tools: [PLAN_TOOL] }],
  ['tools/call', { content: [{ type: 'text', text: PLAN_RESULT }] }],
]);

createInterface({ input: process.stdin }).on('line', (line) => {
  const request = parseJson(line);
  // A message with no id is a notification, which takes no answer.
  if (!isObject(request) || request.id === undefined) return;
  const result = RESULTS.get(fieldOf(request, 'method') ?? '');
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id: request.id, ...answer })}\n`);
});
