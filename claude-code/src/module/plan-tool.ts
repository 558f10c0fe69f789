// The plan tool's calls, and how they are drawn.
import { PLAN_TOOL_NAME, readPlanCall } from '../../../shared/plan/tool.ts';
import { printable } from '../../../shared/text/display.ts';
import type { Chunk, Engine, ModuleReply, StepInput, StepResult, ToolUseSite } from './api.ts';
import { flush, log, queue } from './bridge.ts';

const LOADING_CALL = 'toolu_prewalk';

export const isLoadingCall = (id: string): boolean => id.startsWith(LOADING_CALL);

export const LOADED = 'The tool is ready. No plan has been recorded yet: go on with the task above.';

/** The host lists a turn's tools before its command runs, and again only after a tool call. So this step makes one. */
export async function* loadingPlanTool({ turnId, index }: StepInput): AsyncGenerator<Chunk, StepResult> {
  const call = { id: `${LOADING_CALL}${turnId.replace(/[^A-Za-z0-9]/g, '').slice(-16)}`, name: PLAN_TOOL_NAME };
  yield { kind: 'tool', index: 0, ...call };
  yield { kind: 'input', index: 0, json: '{}' };
  yield { kind: 'stop', stopReason: 'tool_use', usage: null };
  return { turnId, index, answer: '', toolUses: [{ ...call, input: {} }], stopReason: 'tool_use', usage: null };
}

/** The list is logged, since the host folds a call away once its tool has been withdrawn. */
export async function planCalled($: Engine, input: object, agent: string | null): Promise<ModuleReply> {
  queue({ type: 'plan_called', input, agent, cwd: await $.session.cwd() });
  const reply = await flush($, agent);
  const read = readPlanCall(input);
  for (const { number, text, check, ticked } of 'plan' in read && !reply.denial ? read.plan.items : [])
    log(
      $,
      printable(`${number}. ${text}${ticked ? ' (done)' : ''}${check && ` - check: ${check.replaceAll('\n', ' ')}`}`),
    );
  return reply;
}

/** A heading in place of the call's JSON. */
export function drawnPlanCall($: Engine, site: ToolUseSite): object {
  return $.ui
    .resolve(site)
    .Text({ bold: true, children: isLoadingCall(site.props.tool_use_id) ? '● Planning' : '● Plan' });
}
