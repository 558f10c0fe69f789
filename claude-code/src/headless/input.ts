// What is written to `claude -p --input-format stream-json`.
import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { PLAN_SERVER } from './plan-server.ts';

const HOOKS = ['PostToolUse', 'PostToolUseFailure', 'PostToolBatch', 'SessionStart', 'Stop'];

const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;
const requestLine = (request: object): string =>
  lineOf({ type: 'control_request', request_id: crypto.randomUUID(), request });

export const greeting = (offersPlanTool: boolean): string =>
  requestLine({
    subtype: 'initialize',
    hooks: {
      ...Object.fromEntries(HOOKS.map((name) => [name, [{ hookCallbackIds: [name] }]])),
      PreToolUse: [{ matcher: `WebSearch|${PLAN_TOOL_NAME}`, hookCallbackIds: ['PreToolUse'] }],
    },
    ...(offersPlanTool && { sdkMcpServers: [PLAN_SERVER] }),
  });

export const interruptLine = (): string => requestLine({ subtype: 'interrupt' });

export const promptLine = (content: string): string => lineOf({ type: 'user', message: { role: 'user', content } });

/** A request that is not for prewalk, such as one for a permission, has no output and is turned down. */
export function answerLine(request_id: string | undefined, output: object | undefined): string {
  const response = output
    ? { subtype: 'success', response: output }
    : { subtype: 'error', error: 'Nobody is here to answer.' };
  return lineOf({ type: 'control_response', response: { ...response, request_id } });
}
