// Speaks Anthropic's Messages API for the scripted model.
import { join } from 'node:path';
import type { Block } from './anthropic-prompt.ts';
import { AnthropicRules } from './anthropic-rules.ts';
import { type Move, newId, type Protocol, planInput, serverEvents, textIn } from './script.ts';

export const PLAN_TOOL = 'mcp__prewalk__plan';

function blockFor(move: Move, project: string, hasPlanTool: boolean): Block {
  const tool = (name: string, input: object): Block => ({ type: 'tool_use', ...{ id: newId('toolu'), name }, input });
  if ('plan' in move) return hasPlanTool ? tool(PLAN_TOOL, planInput(move.plan)) : { type: 'text', text: move.plan };
  if ('shell' in move) return tool('Bash', { command: move.shell, ...move.input });
  if ('read' in move) return tool('Read', { file_path: join(project, move.read) });
  if ('write' in move) return tool('Write', { file_path: join(project, move.write), content: move.content });
  if ('delegate' in move)
    return tool('Agent', { description: 'Side job', prompt: move.delegate, run_in_background: false });
  if ('searchWeb' in move) return tool('WebSearch', { query: move.searchWeb });
  if ('tool' in move) return tool(move.tool, move.input);
  if ('think' in move) return { type: 'thinking', thinking: 'Hmm.', signature: move.think };
  return { type: 'text', text: 'say' in move ? move.say : '' };
}

function streamEventsFor(block: Block, index: number): [string, object][] {
  const delta = (fields: object): [string, object] => ['content_block_delta', { index, delta: fields }];
  const start = (empty: object): [string, object] => [
    'content_block_start',
    { index, content_block: { ...block, ...empty } },
  ];
  const { text, thinking, signature, input } = block;
  const parts = input
    ? [start({ input: {} }), delta({ type: 'input_json_delta', partial_json: JSON.stringify(input) })]
    : thinking !== undefined
      ? [
          start({ thinking: '', signature: '' }),
          delta({ type: 'thinking_delta', thinking }),
          delta({ type: 'signature_delta', signature }),
        ]
      : [start({ text: '' }), delta({ type: 'text_delta', text })];
  return [...parts, ['content_block_stop', { index }]];
}

/** Returns the verdicts that the server adds to an answer in auto permission mode. Every call is allowed. */
function verdictsOn(content: Block[]): object {
  const calls = content.flatMap(({ id }) => (id ? [[id, { type: 'evaluated', outcome: 'not_flagged' }]] : []));
  const status = { type: 'available', tool_uses: Object.fromEntries(calls) };
  return { safeguard_results: [{ type: 'dangerous_tool_use', status }] };
}

/** Anthropic's Messages API, as Claude Code uses it. Paths in moves are relative to the folder that a request names. */
export function messagesApi(project: string): Protocol {
  const rules = new AnthropicRules();
  return {
    path: '/v1/messages',
    refusal: (request, extraTokens) => rules.refusal(request, extraTokens),
    bill: (request, extraTokens, startedAt) => rules.bill(request, extraTokens, startedAt),
    describe(body, headers) {
      const { model, messages, tools = [], output_config, max_tokens } = JSON.parse(body);
      const latest = textIn(
        messages.slice(messages.findLastIndex(({ role }: { role: string }) => role === 'assistant') + 1),
      );
      const compacts = /create a detailed summary of the conversation/i.test(latest);
      const kind = compacts ? 'compaction' : tools.length === 0 ? 'housekeeping' : max_tokens <= 1 ? 'refresh' : 'turn';
      return {
        model,
        effort: output_config?.effort,
        agent: headers['x-claude-code-agent-id']?.toString(),
        kind,
        body,
        latest,
        headers,
      };
    },
    // Where its server judges calls, Claude Code has the model repeat a call that a module makes, to get a verdict.
    routineCallIn({ latest }) {
      const [, tool, input] = /task aside for this one reply.*Reply with one (\w+) call.*\n(\{.*\})/.exec(latest) ?? [];
      return tool && input ? { tool, input: JSON.parse(input) } : null;
    },
    launchIn({ latest }) {
      const prompt = /whole prompt:\n(.*)/.exec(latest)?.[1];
      return prompt
        ? { tool: 'Agent', input: { subagent_type: 'prewalk:executor', description: 'Finish the plan', prompt } }
        : null;
    },
    respond(request, moves, bill) {
      const { model, body } = request;
      const folder = /working directory: (.*?)\\n/i.exec(body)?.[1] ?? project;
      const hasPlanTool = body.includes(`"name":"${PLAN_TOOL}","description"`);
      const content = rules.delivered(
        request,
        moves.map((move) => blockFor(move, folder, hasPlanTool)),
      );
      const stop_reason = content.some(({ input }) => input) ? 'tool_use' : 'end_turn';
      const usage = {
        input_tokens: bill.input,
        cache_creation_input_tokens: bill.cacheWrite,
        cache_read_input_tokens: bill.cacheRead,
        output_tokens: bill.output,
        cache_creation: { [`ephemeral_${body.includes('"ttl":"1h"') ? '1h' : '5m'}_input_tokens`]: bill.cacheWrite },
        speed: JSON.parse(body).speed ?? 'standard',
      };
      const message = { id: newId('msg'), type: 'message', role: 'assistant', model, content, stop_reason, usage };
      const verdicts = JSON.parse(body).safeguards && verdictsOn(content);
      if (!JSON.parse(body).stream)
        return { type: 'application/json', text: JSON.stringify({ ...message, ...verdicts }) };
      return serverEvents([
        [
          'message_start',
          { message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } } },
        ],
        ...content.flatMap(streamEventsFor),
        ['message_delta', { delta: { stop_reason, ...verdicts }, usage }],
        ['message_stop', {}],
      ]);
    },
  };
}
