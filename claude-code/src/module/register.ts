// Runs inside Claude Code, without Node. It holds no rule: it reports events, and does what the reply or the note says.

import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { freshContext } from './agents.ts';
import type { ClassicInput, ClassicResult, Engine, On } from './api.ts';
import { flush, forward, queue, show } from './bridge.ts';
import { noteStart } from './call-times.ts';
import { onQueuedRow } from './checks.ts';
import { homeFolder, noteFile, readNote } from './note.ts';
import { drawnPlanCall } from './plan-tool.ts';
import { onCommand, onPrompt, onTurnStart, redeemed } from './prompts.ts';
import { followParent, markTurnEnd, onLoad } from './rewinds.ts';
import { state } from './state.ts';
import { onStep } from './steps.ts';
import { onStop, onSubagentStop } from './stops.ts';
import { withContext } from './telling.ts';
import { onToolCall, permitted } from './tools.ts';
import { onFailure, onTurnEnd } from './turns.ts';

/** Only Node reads presets. This spares it a start where they do not mention automatic mode. */
async function presetsMentionAuto($: Engine): Promise<boolean> {
  const file = `${await homeFolder($)}/prewalk-presets.json`;
  return state.session !== '' && (await $.fs.exists(file)) && /\bauto["']?\s*:/.test(await $.fs.read(file));
}

async function onSessionStart($: Engine, e: ClassicInput, result: ClassicResult): Promise<ClassicResult> {
  // The module's own subagent has had its instructions back already.
  if (state.agents.has(e.agent_id ?? '')) return result;
  const followsNote = e.source === 'clear' && (await $.fs.exists(await noteFile($, state.cleared ?? state.session)));
  // Snapshots expire whether or not there is another run.
  const hasSnapshots = state.session !== '' && (await $.fs.exists(`${await homeFolder($)}/prewalk-snapshots`));
  if (!state.note && !followsNote && !hasSnapshots && !(await presetsMentionAuto($))) return result;
  return withContext(result, show($, await forward($, e)).instructions);
}

export function register(on: On): void {
  on('classic.SessionStart', async ($, e, next) => {
    await readNote($);
    state.transcript = e.transcript_path;
    const result = await onSessionStart($, e, await next(e));
    await followParent($);
    // A turn that was cut short by a crash has left no bookmark.
    if (state.note) await markTurnEnd($);
    return result;
  });
  on('classic.UserPromptSubmit', (_$, e, next) => {
    state.transcript = e.transcript_path;
    return next(e);
  });
  on('classic.PostModelSwitch', async ($, e, next) => {
    if (e.source !== 'resume' && (await readNote($))?.loan) {
      queue({ type: 'model_settled' });
      await flush($, null);
    }
    return next(e);
  });
  on('classic.Stop', ($, e, next) => onStop($, e, next));
  on('classic.StopFailure', (_$, e, next) => {
    onFailure(e);
    return next(e);
  });
  on('classic.SubagentStart', async ($, e, next) => {
    if (state.launchCall !== null && (await readNote($))?.hears === 'run') await forward($, e);
    return next(e);
  });
  on('classic.SubagentStop', ($, e, next) => onSubagentStop($, e, next));
  on('command.run', ($, e, next) => onCommand($, e, next));
  on('prompt.submit', ($, e, next) => onPrompt($, e, next));
  on('prompt.attachment', async ($, e, next) =>
    next(e.type === 'hook_additional_context' ? { ...e, text: await redeemed($, e.text) } : e),
  );
  on('tool.call', ($, e, next) => onToolCall($, e, next));
  on('tool.check', async (_$, e, next) => permitted(e, await next(e)));
  // An older host refuses the whole module for the name of an event that it lacks, so newer ones go by a pattern.
  on('tool.*', async (_$, e, next) => {
    if (next.event === 'tool.run') noteStart(e.tool_use_id ?? '');
    if (next.event !== 'tool.judge') return next(e);
    const verdict = await next(e);
    state.isJudgedByServer ||= verdict.reason?.includes('server-side') === true;
    return verdict;
  });
  on('turn.start', async ($, e, next) => {
    if (!e.agentId) await readNote($);
    await onTurnStart($, e);
    return next(e);
  });
  on('turn.step', async function* ($, e, next) {
    return yield* onStep($, e, next);
  });
  on('turn.complete', async ($, e, next) => {
    await onTurnEnd($, e);
    if (!e.agentId) await markTurnEnd($);
    return next(e);
  });
  // A report would wake the planner, at the cost of a request.
  on('agent.*', async (_$, e, next) =>
    next.event === 'agent.report' && state.agents.has(e.agentId) ? { consumed: 'prewalk has read it' } : next(e),
  );
  on('session.*', ($, e, next) => (next.event === 'session.load' ? onLoad($, e, next) : next(e)));
  on('session.compact', async ($, e, next) => {
    if (!e.agentId || !state.agents.has(e.agentId)) return next(e);
    return e.trigger === 'precompute' ? { skip: 'prewalk needs no summary' } : freshContext($, e.agentId);
  });
  on('session.append', { door: 'queue' }, (_$, e, next) => {
    onQueuedRow(e);
    return next(e);
  });
  on('ui.render', { component: 'ToolUse' }, async ($, e, next) =>
    e.props.tool === PLAN_TOOL_NAME ? drawnPlanCall($, e) : next(e),
  );
}
