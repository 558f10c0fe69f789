// The entry of the hooks module, which runs inside Claude Code and has no Node API. The module decides nothing about a
// run: it reports events to the machine, and carries out the replies with the host's own tool calls. It uses no
// `classic.*` hook, because the host skips those under managed settings. A host that lacks one of the events below
// refuses the whole module, and the command hooks in ../hooks/ then serve the session.
import { TAG } from '../../../shared/prompts/plumbing.ts';
import type { On } from './api.ts';
import { onToolCall, onToolRun, onWorkCall, trackPermissionPrompt } from './calls.ts';
import { drawCall, drawResult } from './drawing.ts';
import { onReport, onSpawn } from './executor.ts';
import { onCommand, onPrompt, startRootTurn } from './prompts.ts';
import { onLoad, startSession } from './session.ts';
import { executorOf, state, threadOf } from './state.ts';
import { onStep, onTurnEnd } from './steps.ts';

const NO_SUMMARY = `${TAG} Your context was full, so the earlier messages were dropped. A note with all that you need follows.`;

export function register(on: On): void {
  on('session.start', async ($, e, next) => {
    await startSession($);
    return next(e);
  });
  on('session.load', ($, e, next) => onLoad($, e, next));
  // The executor's thread is emptied instead of summarised, and `reportCompaction` then brings it the brief again. This
  // saves money: the host would have the planner's model write the summary, with nothing cached.
  on('session.compact', async (_$, e, next) => {
    const isExecutor = e.agentId !== undefined && executorOf(e.agentId)?.id === e.agentId;
    if (e.trigger === 'precompute') return isExecutor ? { skip: 'The executor needs no summary.' } : next(e);
    const result = isExecutor ? { messages: [{ role: 'user', text: NO_SUMMARY, toolUses: [] }] } : await next(e);
    threadOf(e.agentId ?? null).wasCompacted ||= 'messages' in result;
    return result;
  });
  on('command.run', ($, e, next) => onCommand($, e, next));
  on('prompt.submit', ($, e, next) => onPrompt($, e, next));
  on('turn.start', async ($, e, next) => {
    const executor = executorOf(e.agentId);
    if (executor && executor.id === e.agentId)
      Object.assign(executor, { isRunning: true, end: null, reportStatus: 'none' });
    if (state.isUsable && !e.agentId) await startRootTurn($, e.text);
    return next(e);
  });
  on('turn.step', async function* ($, e, next) {
    return yield* onStep($, e, next);
  });
  on('turn.complete', ($, e, next) => onTurnEnd($, e, next));
  on('tool.call', { tool: 'mcp__prewalk__work' }, ($, e, next) => onWorkCall($, e, next));
  on('tool.call', ($, e, next) => onToolCall($, e, next));
  on('tool.check', async ($, e, next) => trackPermissionPrompt($, e, await next(e)));
  on('tool.run', ($, e, next) => onToolRun($, e, next));
  on('agent.spawn', ($, e, next) => onSpawn($, e, next));
  on('agent.report', ($, e, next) => onReport($, e, () => next(e)));
  on('ui.render', { component: 'ToolUse' }, ($, e, next) => drawCall($, e, next));
  on('ui.render', { component: 'ToolResult' }, ($, e, next) => drawResult($, e, next));
}
