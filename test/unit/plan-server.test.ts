import { expect, test, vi } from 'vitest';
import { servePlanTool } from '../../claude-code/src/headless/plan-server.ts';
import { PLAN_TOOL } from '../../shared/plan/tool.ts';

const answerTo = async (message, onCall = vi.fn()) => (await servePlanTool(message, onCall))?.mcp_response;

test('the plan server speaks the version that it is asked for, and lists one tool', async () => {
  const greeted = await answerTo({ id: 0, method: 'initialize', params: { protocolVersion: '2025-11-25' } });
  expect(greeted).toMatchObject({ id: 0, result: { protocolVersion: '2025-11-25', capabilities: { tools: {} } } });
  expect(await answerTo({ method: 'notifications/initialized' })).toMatchObject({ result: {} });
  expect((await answerTo({ id: 1, method: 'tools/list' })).result.tools).toMatchObject([PLAN_TOOL]);
});

test.each([
  [{ denial: null, text: 'Recorded.' }, 'Recorded.', false],
  [{ denial: 'Mend it.', text: '' }, 'Mend it.', true],
])('the plan server turns %j into a result', async (verdict, text, isError) => {
  const onCall = vi.fn(async () => verdict);
  const params = { name: 'plan', arguments: { items: [] }, _meta: { 'claudecode/toolUseId': 'toolu_1' } };
  const { result } = await answerTo({ id: 2, method: 'tools/call', params }, onCall);
  expect(result).toEqual({ content: [{ type: 'text', text }], isError });
  expect(onCall).toHaveBeenCalledWith({ items: [] }, 'toolu_1');
});

test('the plan server turns down other methods, other tools and what is no message', async () => {
  expect((await answerTo({ id: 3, method: 'resources/list' })).error.code).toBe(-32601);
  expect((await answerTo({ id: 4, method: 'tools/call', params: { name: 'other' } })).error.code).toBe(-32602);
  expect(await answerTo('hello')).toBeUndefined();
});
