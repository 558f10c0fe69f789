import { resolve } from 'node:path';
import { isReadOnly } from '../../../shared/checks/read-only.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/files.ts';
import type { ToolCall } from '../../../shared/machine/events.ts';
import { todosIn } from '../../../shared/plan/todos.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { asWritten } from '../logs/as-written.ts';
import { foregroundSince } from '../logs/calls.ts';
import { executionOf } from '../logs/commands.ts';
import { changesNoFile, isSpawnTool, isWaitTool, isWebTool, launchTokenIn, type Payload } from './payload.ts';
import { progressReports } from './progress.ts';

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export function onToolRequested(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name, tool_use_id: call = '', agent_id: agent = null } = payload;
  const launchToken = launchTokenIn(payload);
  if (launchToken) return dispatcher.dispatch({ type: 'launch_requested', launchToken, call, agent });
  const command = fieldOf(payload.tool_input, 'command') ?? '';
  const mayWrite = tool_name === 'Bash' ? !isReadOnly(command) : !changesNoFile(tool_name);
  // A plan in this very answer calls for a snapshot before its first edit.
  const progress = mayWrite && dispatcher.peek().watch ? progressReports(dispatcher, payload) : [];
  return dispatcher.dispatch(...progress, {
    type: 'tool_requested',
    agent,
    searchesWeb: isWebTool(tool_name),
    mayWrite,
  });
}

function callIn(payload: Payload): ToolCall {
  const { tool_name, tool_input, tool_response, tool_use_id = '', transcript_path, cwd } = payload;
  const plain = { shell: null, read: [], wrote: [], mayWrite: !changesNoFile(tool_name), job: null };
  const command = fieldOf(tool_input, 'command') ?? '';
  if (tool_name === 'apply_patch') {
    const folder = payload.workspace_cwd ?? cwd;
    return {
      ...plain,
      wrote: Array.from(command.matchAll(PATCHED_FILE), ([, path = '']) => resolve(folder, path.trim())),
    };
  }
  // A subagent's calls are reported one by one.
  if (isWaitTool(tool_name)) return { ...plain, startedAt: null };
  if (tool_name !== 'Bash') return plain;
  const { read, ...execution } = executionOf(transcript_path, tool_use_id, cwd);
  // The rollout keeps 64 KB, where it has the command. A hook gets less, and after a poll only what was new.
  const output = execution.output || (typeof tool_response === 'string' ? tool_response : '');
  return {
    ...plain,
    read,
    runningBy: execution.startedAt,
    startedAt: foregroundSince(transcript_path, execution.startedAt),
    shell: { command: asWritten(transcript_path, command, execution.startedAt), ...execution, output },
  };
}

export function onToolFinished(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name, tool_response, tool_use_id: call = '', agent_id: agent = null } = payload;
  if (isSpawnTool(tool_name)) {
    const child = fieldOf(parseJson(String(tool_response)), 'agent_id');
    return dispatcher.dispatch({ type: 'launch_succeeded', call, agent: child });
  }
  if (tool_name === 'update_plan') {
    const todos = todosIn(isObject(payload.tool_input) ? payload.tool_input.plan : null, 'step');
    const listed = { type: 'todos_changed', agent, todos, isWhole: true, cwd: payload.cwd } as const;
    return dispatcher.dispatch(...progressReports(dispatcher, payload), listed);
  }
  return dispatcher.dispatch(...progressReports(dispatcher, payload), {
    type: 'tool_finished',
    agent,
    ...callIn(payload),
  });
}
