import { canonicalModel } from '../../shared/models.ts';
import { OpenAiCache } from './openai-cache.ts';
import { type Move, newId, type Protocol, type Request, serverEvents, textIn } from './script.ts';

const isCodeMode = (model: string): boolean => canonicalModel(model).startsWith('gpt-');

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

/** Models in the catalog reach their tools from JavaScript; any other model calls them directly. */
function toolCall({ model }: Request, tool: string, input: object | string): object {
  if (tool.includes('.') || !isCodeMode(model)) return functionCall(tool, Object(input));
  const code = `text(await tools.${tool}(${JSON.stringify(input)}));`;
  return { type: 'custom_tool_call', id: newId('ctc'), call_id: newId('call'), name: 'exec', input: code };
}

function itemFor(move: Move, request: Request): object {
  const shell = (cmd: string, input?: object): object => toolCall(request, 'exec_command', { cmd, ...input });
  if ('shell' in move) return shell(move.shell, move.input);
  if ('read' in move) return shell(`cat ${move.read}`);
  if ('write' in move) {
    if (!isCodeMode(request.model)) return shell(`cat > ${move.write} <<'EOF'\n${move.content}EOF`);
    const added = move.content.trimEnd().replace(/^/gm, '+');
    return toolCall(request, 'apply_patch', `*** Begin Patch\n*** Add File: ${move.write}\n${added}\n*** End Patch`);
  }
  if ('delegate' in move)
    return functionCall('collaboration.spawn_agent', {
      task_name: 'side_job',
      message: move.delegate,
      fork_turns: 'none',
    });
  if ('searchWeb' in move) return toolCall(request, 'web__run', { search_query: [{ q: move.searchWeb }] });
  if ('tool' in move) return toolCall(request, move.tool, move.input);
  if ('think' in move) return { type: 'reasoning', id: newId('rs'), summary: [], encrypted_content: move.think };
  const content = [{ type: 'output_text', text: 'say' in move ? move.say : 'plan' in move ? move.plan : '' }];
  return { type: 'message', id: newId('msg'), role: 'assistant', phase: 'final_answer', content };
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
  launchIn({ latest }) {
    const task_name = /spawn_agent once, with task_name (?:"|&quot;)(\w+)/.exec(latest)?.[1];
    if (task_name) return { tool: 'collaboration.spawn_agent', input: { task_name, message: 'Finish the plan.' } };
    const message = /whole message:\n(.*)/.exec(latest)?.[1];
    return message ? { tool: 'multi_agent_v1__spawn_agent', input: { message } } : null;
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
      ...moves.map((move): [string, object] => ['response.output_item.done', { item: itemFor(move, request) }]),
      ['response.completed', { response: { id, usage } }],
    ]);
  },
};
