// Handles tool calls, before they run (PreToolUse) and after (PostToolUse). Newer models call their tools from a
// script, and each call in the script fires its own hooks.
import { resolve } from 'node:path';
import { isReadOnly } from '../../../shared/checks/read-only.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { fingerprintCall } from '../../../shared/machine/facts/repeats.ts';
import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { noteFactsOf } from '../../../shared/runtime/note.ts';
import { reportRootFree } from '../../../shared/runtime/turns.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { PREFIX } from '../features.ts';
import { commandAsWritten, executionOf } from '../logs/commands.ts';
import {
  type CodexExtras,
  changesNoFile,
  type Hook,
  isSpawnTool,
  isWaitTool,
  isWebTool,
  launchTokenIn,
  type Payload,
  resultTextOf,
} from './payload.ts';
import { reportProgress } from './progress.ts';
import { checkOnExecutor, onWaitRequested } from './waiting.ts';

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

const commandOf = ({ tool_input }: Payload): string => fieldOf(tool_input, 'command') ?? '';

function patchedFiles(payload: Payload): string[] {
  if (payload.tool_name !== 'apply_patch') return [];
  const folder = payload.workspace_cwd ?? payload.cwd;
  return Array.from(commandOf(payload).matchAll(PATCHED_FILE), ([, path = '']) => resolve(folder, path.trim()));
}

/** Keeps a subagent that the executor starts on the executor's model and effort. */
function pinSubagent({ dispatcher, payload, agent }: Hook): CodexExtras {
  const { pin } = noteFactsOf(dispatcher.session, PREFIX);
  if (agent === null || pin?.agent !== agent || !isObject(payload.tool_input)) return {};
  return { input: { ...payload.tool_input, model: pin.model, reasoning_effort: pin.effort ?? undefined } };
}

export async function onToolRequested(hook: Hook): Promise<CodexExtras> {
  const { dispatcher, payload, agent } = hook;
  const { tool_name, tool_input, tool_use_id: call = '', cwd } = payload;
  await reportProgress(hook);
  if (agent !== null) await checkOnExecutor(dispatcher);
  const launchToken = launchTokenIn(payload);
  if (launchToken) {
    await dispatcher.dispatch({ type: 'launch_requested', launchToken, call, agent });
    return {};
  }
  // A refused plan makes the script throw, so the edit that follows it does not run.
  if (tool_name === PLAN_TOOL_NAME) {
    await dispatcher.dispatch({ type: 'plan_called', agent, input: tool_input, cwd });
    return {};
  }
  await dispatcher.dispatch({
    type: 'tool_requested',
    agent,
    call,
    command: tool_name === 'Bash' ? commandOf(payload) : null,
    searchesWeb: isWebTool(tool_name),
    mayWrite: tool_name === 'Bash' ? !isReadOnly(commandOf(payload)) : !changesNoFile(tool_name),
    wrote: patchedFiles(payload),
  });
  if (isSpawnTool(tool_name)) return pinSubagent(hook);
  return isWaitTool(tool_name) && agent === null ? onWaitRequested(hook) : {};
}

function toolFinishedEvent({ payload, agent, log }: Hook): Report {
  const { tool_name = '', tool_input, tool_use_id: call = '', cwd } = payload;
  const report = {
    type: 'tool_finished',
    agent,
    call,
    fingerprint: fingerprintCall(tool_name, tool_input, resultTextOf(payload)),
    wrote: patchedFiles(payload),
    mayWrite: !changesNoFile(tool_name),
    job: null,
  } as const;
  if (tool_name !== 'Bash') return { ...report, shell: null, read: [] };
  const { read, folder, status, output, startedAt } = executionOf(log, call, cwd);
  const command = commandAsWritten(log, commandOf(payload), startedAt);
  // The rollout's output is preferred, since it keeps 64 KB. The payload has less, and after a poll only the new part.
  return { ...report, read, shell: { command, folder, status, output: output || resultTextOf(payload) } };
}

function eventsForFinishedCall(hook: Hook): Report[] {
  const { payload, agent } = hook;
  const { tool_name, tool_use_id: call = '' } = payload;
  if (tool_name === PLAN_TOOL_NAME || isWaitTool(tool_name)) return [];
  if (tool_name === 'update_plan') return [{ type: 'plan_written_elsewhere', agent, source: 'todo_list' }];
  if (!isSpawnTool(tool_name) || agent !== null) return [toolFinishedEvent(hook)];
  // Only multi-agent v1 names the new subagent here.
  return [{ type: 'launch_succeeded', call, agent: fieldOf(parseJson(resultTextOf(payload)), 'agent_id') }];
}

export async function onToolFinished(hook: Hook): Promise<CodexExtras> {
  const { dispatcher, agent } = hook;
  await reportProgress(hook);
  await dispatcher.dispatch(...eventsForFinishedCall(hook));
  if (agent !== null) return {};
  // The planner's next request follows, so this is where a handoff, a rescue or the review begins.
  await checkOnExecutor(dispatcher);
  await reportRootFree(dispatcher);
  return {};
}
