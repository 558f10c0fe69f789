// The plan tool's calls, and how they are drawn.
import { readPlanCall } from '../../../shared/plan/tool.ts';
import { printable } from '../../../shared/text/display.ts';
import type { Engine, ModuleReply, ToolUseSite } from './api.ts';
import { flush, log, queue } from './bridge.ts';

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
  return $.ui.resolve(site).Text({ bold: true, children: '● Plan' });
}
