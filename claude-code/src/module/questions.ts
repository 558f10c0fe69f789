// The planner asked outside the conversation. It may read files, which the host does for it under the user's rules.
import type { ModelRequest } from '../../../shared/model-request.ts';
import type { Question } from '../../../shared/runtime/reply.ts';
import { REVIEWER_SYSTEM_PROMPT } from '../planner-cache.ts';
import type { Completion, Engine, ModuleReply, Queued } from './api.ts';
import { goOn } from './bridge.ts';
import { hasAgentCalls } from './shell.ts';
import { state } from './state.ts';
import { requestOf } from './usage.ts';

const MOST_REQUESTS = 5;
const LONGEST_ANSWER_TOKENS = 16_000;
const READ_TOOL = {
  name: 'Read',
  description: 'Read a file of the project.',
  inputSchema: {
    type: 'object',
    properties: { file_path: { type: 'string' }, offset: { type: 'integer', description: 'The line to start at' } },
    required: ['file_path'],
  },
};

type Call = NonNullable<Completion['content']>[number];

async function resultOf($: Engine, { id, input = {} }: Call, signal: AbortSignal): Promise<object> {
  const call = { tool: 'Read', input: { file_path: input.file_path, offset: input.offset } };
  const { text, deny } = await $.agent
    .call(call, { signal })
    .catch((error: unknown) => ({ text: '', deny: String(error) }));
  return { type: 'tool_result', tool_use_id: id, content: deny ?? text ?? '' };
}

/** An older host takes no tools here, and no messages. */
async function answerTo(
  $: Engine,
  { model, prompt }: Question,
  requests: ModelRequest[],
  signal: AbortSignal,
): Promise<string> {
  const messages: object[] = [{ role: 'user', content: [{ type: 'text', text: prompt }] }];
  const asked = (await hasAgentCalls($)) ? { prompt: messages, tools: [READ_TOOL], effort: state.effort } : { prompt };
  for (;;) {
    const askedAt = Date.now();
    const request = { ...asked, model, system: REVIEWER_SYSTEM_PROMPT, maxTokens: LONGEST_ANSWER_TOKENS };
    const answer = await $.model.complete(request, { signal });
    const { isAnswered, reason, error, status, content = [] } = answer;
    if (!isAnswered && reason !== 'empty-reply') throw new Error([error ?? reason, status].filter(Boolean).join(', '));
    requests.push(requestOf({ ...answer.usage, model: answer.model ?? model }, askedAt));
    const calls = content.filter(({ type }) => type === 'tool_use');
    if (calls.length === 0 || requests.length === MOST_REQUESTS) return answer.text ?? '';
    const results: object[] = [];
    for (const call of calls) results.push(await resultOf($, call, signal));
    messages.push({ role: 'assistant', content }, { role: 'user', content: results });
  }
}

/** Null when the user has pressed Esc. */
export async function askAlone($: Engine, question: Question, signal: AbortSignal): Promise<ModuleReply | null> {
  const { token: shiftToken } = question;
  const requests: ModelRequest[] = [];
  const report = await answerTo($, question, requests, signal).then(
    (message): Queued => ({ type: 'answered_alone', shiftToken, message, requests, usd: 0 }),
    (error: unknown): Queued => ({
      type: 'worker_gone',
      shiftToken,
      reason: { kind: 'error', text: String(error).replace(/^Error: /, '') },
    }),
  );
  return signal.aborted ? null : goOn($, report);
}
