// The gate's checks, as calls of the host's own shell tool.
import type { Engine, ModuleReply } from './api.ts';
import { forward, permissionMode, shellTool } from './bridge.ts';

export type Check = NonNullable<ModuleReply['check']>;

export async function callFor($: Engine, { line, timeoutMs }: Check): Promise<{ tool: string; input: object }> {
  const tool = (await shellTool($)) ?? 'Bash';
  return { tool, input: { command: line, timeout: timeoutMs, description: 'Run a check for prewalk' } };
}

/** In auto mode the safety verdict on a call comes with the model's answer, so one that no model made never gets any. */
async function needsModel($: Engine, check: Check): Promise<boolean> {
  if ((await permissionMode($)) !== 'auto') return false;
  const { decision, rule } = await $.tool.check(await callFor($, check));
  return decision === 'ask' && rule === undefined;
}

/** As `forward`, for an event that the gate may answer with a check. */
export async function forwardToGate(
  $: Engine,
  fields: { hook_event_name: string; prompt?: string },
): Promise<ModuleReply> {
  const first = await forward($, fields);
  if (!first.check || !(await needsModel($, first.check))) return first;
  const reply = await forward($, { hook_event_name: 'ModuleCheckWithheld', source: fields.hook_event_name });
  const text = [first.text, reply.text].filter(Boolean).join('\n');
  return { ...reply, text, instructions: [...first.instructions, ...reply.instructions] };
}
