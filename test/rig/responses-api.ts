// Speaks OpenAI's Responses API for the scripted model.
import { canonicalModel } from '../../shared/models.ts';
import { OpenAiCache } from './openai-cache.ts';
import { type Move, newId, type Protocol, planInput, type Request, serverEvents, textIn } from './script.ts';

const isCodeMode = (model: string): boolean => canonicalModel(model).startsWith('gpt-');

const v1Tool = (model: string, name: string): string => `multi_agent_v1${isCodeMode(model) ? '__' : '.'}${name}`;

function functionCall(tool: string, input: object): object {
  const [name, namespace] = tool.split('.').reverse();
  return {
    type: 'function_call',
    id: newId('fc'),
    call_id: newId('call'),
    name,
    namespace,
    arguments: JSON.stringify(input),
  };
}

type Call = { tool: string; input: object | string };

function callFor(move: Move, { model }: Request): Call | null {
  const shell = (cmd: string, input?: object): Call => ({ tool: 'exec_command', input: { cmd, ...input } });
  if ('shell' in move) return shell(move.shell, move.input);
  if ('read' in move) return shell(`cat ${move.read}`);
  if ('write' in move) {
    if (!isCodeMode(model)) return shell(`cat > ${move.write} <<'EOF'\n${move.content}EOF`);
    const added = move.content.trimEnd().replace(/^/gm, '+');
    return { tool: 'apply_patch', input: `*** Begin Patch\n*** Add File: ${move.write}\n${added}\n*** End Patch` };
  }
  if ('plan' in move)
    return { tool: isCodeMode(model) ? 'mcp__prewalk__plan' : 'mcp__prewalk.plan', input: planInput(move.plan) };
  if ('delegate' in move) {
    const input = { task_name: 'side_job', message: move.delegate, fork_turns: 'none' };
    return { tool: 'collaboration.spawn_agent', input };
  }
  if ('searchWeb' in move) return { tool: 'web__run', input: { search_query: [{ q: move.searchWeb }] } };
  return 'tool' in move ? move : null;
}

function textItem(move: Move): object {
  if ('think' in move) return { type: 'reasoning', id: newId('rs'), summary: [], encrypted_content: move.think };
  const content = [{ type: 'output_text', text: 'say' in move ? move.say : '' }];
  return { type: 'message', id: newId('msg'), role: 'assistant', phase: 'final_answer', content };
}

/** Returns an answer's items. OpenAI's models make all their calls from one script, and other models call each tool. */
function itemsFor(moves: Move[], request: Request): object[] {
  const [items, lines]: [object[], string[]] = [[], []];
  for (const move of moves) {
    const call = callFor(move, request);
    if (!call) items.push(textItem(move));
    else if (call.tool.includes('.') || !isCodeMode(request.model))
      items.push(functionCall(call.tool, Object(call.input)));
    else lines.push(`text(await tools.${call.tool}(${JSON.stringify(call.input)}));`);
  }
  if (lines.length === 0) return items;
  // Codex moves on from a script that outlasts this time. A busy test machine would reach the default.
  const input = ['// @exec: {"yield_time_ms": 120000}', ...lines].join('\n');
  return [...items, { type: 'custom_tool_call', id: newId('ctc'), call_id: newId('call'), name: 'exec', input }];
}

const isModelsOwn = ({ role, type }: { role?: string; type?: string }): boolean =>
  role === 'assistant' || /_call$/.test(type ?? '');

/** Every Codex rig puts a folder of its own into its prompts, so one cache can serve them all. */
const cache = new OpenAiCache();

/** OpenAI's Responses API, as Codex uses it. */
export const responsesApi: Protocol = {
  path: '/v1/responses',
  bill: (request, extraTokens, startedAt) => cache.bill(request, extraTokens, startedAt),
  describe(body, headers) {
    const { model, input, reasoning } = JSON.parse(body);
    const { thread_source, request_kind } = JSON.parse(String(headers['x-codex-turn-metadata'] ?? '{}'));
    const kind =
      thread_source === 'thread_title' ? 'housekeeping' : request_kind === 'compaction' ? 'compaction' : 'turn';
    const agent = headers['x-openai-subagent'] && kind === 'turn' ? String(headers['thread-id']) : undefined;
    const effort =
      input.findLast(({ type }: { type: string }) => type === 'configuration_update')?.reasoning?.effort ??
      reasoning?.effort;
    return {
      model,
      effort,
      agent,
      kind,
      body,
      latest: textIn(input.slice(input.findLastIndex(isModelsOwn) + 1)),
      headers,
    };
  },
  launchIn({ latest, model }) {
    const task_name = /spawn_agent once, with task_name (?:"|&quot;)(\w+)/.exec(latest)?.[1];
    if (task_name) return { tool: 'collaboration.spawn_agent', input: { task_name, message: 'Finish the plan.' } };
    const message = /whole message:\n(.*)/.exec(latest)?.[1];
    return message ? { tool: v1Tool(model, 'spawn_agent'), input: { message } } : null;
  },
  routineCallIn({ agent, latest, body, model }) {
    if (latest.includes('`echo prewalk`')) return { shell: 'echo prewalk' };
    const isToldMore = latest.includes('[prewalk]') && !latest.includes('Call wait_agent now');
    const hasLaunched = /\{"task_name":"\/root\/prewalk_|\{"agent_id":|Call wait_agent now/.test(latest);
    if (agent || isToldMore || !hasLaunched) return null;
    if (!body.includes('as the whole message')) return { tool: 'collaboration.wait_agent', input: {} };
    const child = [...body.matchAll(/agent_id\\+":\\+"([\w-]+)/g)].at(-1)?.[1];
    return { tool: v1Tool(model, 'wait_agent'), input: { targets: [child] } };
  },
  respond(request, moves, bill) {
    const id = newId('resp');
    const input_tokens = bill.input + bill.cacheWrite + bill.cacheRead;
    const usage = {
      input_tokens,
      input_tokens_details: { cached_tokens: bill.cacheRead, cache_write_tokens: bill.cacheWrite },
      output_tokens: bill.output,
      total_tokens: input_tokens + bill.output,
    };
    return serverEvents([
      ['response.created', { response: { id } }],
      ...itemsFor(moves, request).map((item): [string, object] => ['response.output_item.done', { item }]),
      ['response.completed', { response: { id, usage } }],
    ]);
  },
};
