import { mayChangeFolder } from '../../../shared/checks/read-only.ts';
import { fieldOf } from '../../../shared/files.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { mayWrite } from '../../../shared/machine/observing.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { turnEnded } from '../../../shared/runtime/turns.ts';
import { readTokenLine } from '../../../shared/text/token.ts';
import { EXECUTOR_AGENT } from '../features.ts';
import { folderOfCall, transcriptOf } from '../logs/transcript.ts';
import { isAgentTool, mayChangeFiles, planReports, requestedCall, startOf, toolCallOf } from '../tool-calls.ts';
import type { Payload } from './payload.ts';
import { sayings, sightings, transcriptFor } from './sightings.ts';

export function launchIn({ tool_name, tool_input }: Payload): { launchToken: string | null } | null {
  if (!isAgentTool(tool_name)) return null;
  const launchToken = readTokenLine(fieldOf(tool_input, 'prompt') ?? '');
  return launchToken !== null || fieldOf(tool_input, 'subagent_type') === EXECUTOR_AGENT ? { launchToken } : null;
}

export async function onToolRequested(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name, tool_use_id: call = '', agent_id: agent = null } = payload;
  // In auto mode this call is how a subagent stops, and the host asks for it again and again.
  if (tool_name === 'SubagentHandback') return;
  const launch = launchIn(payload);
  if (launch) return dispatcher.dispatch({ type: 'launch_requested', ...launch, call, agent });
  const transcript = transcriptFor(dispatcher, payload);
  const mayWrite = mayChangeFiles(requestedCall(tool_name ?? '', payload.tool_input));
  const said = mayWrite && transcript?.session.watch ? await sayings(transcript, payload) : [];
  const searchesWeb = tool_name === 'WebSearch';
  await dispatcher.dispatch(...sightings(transcript, payload), ...said, {
    type: 'tool_requested',
    agent,
    searchesWeb,
    mayWrite,
  });
}

function launchReports({ tool_use_id: call = '', tool_response, error, is_interrupt, module }: Payload): Report[] {
  if (error !== undefined) {
    const kind = is_interrupt || error.startsWith('[Request interrupted') ? 'interrupt' : 'error';
    return [
      {
        type: 'launch_failed',
        call,
        reason: /denied|doesn't want to proceed/.test(error)
          ? { kind: 'launch_refused', text: null }
          : { kind, text: error },
      },
    ];
  }
  const agent = fieldOf(tool_response, 'agentId');
  const model = module ? null : fieldOf(tool_response, 'resolvedModel');
  const named: Report[] = agent && model ? [{ type: 'model_seen', agent, model, answered: false }] : [];
  return [{ type: 'launch_succeeded', call, agent }, ...named];
}

/** `earlier` reports share the call's one write. */
export async function onToolFinished(dispatcher: Dispatcher, payload: Payload, earlier: Report[]): Promise<void> {
  const {
    tool_name: name = '',
    tool_input: input,
    tool_response: result,
    agent_id: agent = null,
    transcript_path: log,
    tool_use_id = '',
  } = payload;
  // The payload's folder is the one that the call left the shell in.
  const moves = log && mayChangeFolder(fieldOf(input, 'command') ?? '');
  const cwd = (moves && (await folderOfCall(transcriptOf(log, agent), tool_use_id))) || payload.cwd;
  // A subagent's calls are reported one by one.
  const startedAt = isAgentTool(name) ? null : startOf(payload.duration_ms, performance.timeOrigin);
  const call = { name, input, result, error: payload.error ?? null, cwd, startedAt };
  const facts = toolCallOf(call);
  const transcript = transcriptFor(dispatcher, payload);
  await dispatcher.dispatch(
    ...earlier,
    ...(isAgentTool(name) ? launchReports(payload) : sightings(transcript, payload)),
    ...(mayWrite(facts) ? await sayings(transcript, payload) : []),
    ...planReports(call, agent),
    { type: 'tool_finished', agent, ...facts },
  );
  // A subagent has reported back, and the root is about to make a request anyway.
  if (isAgentTool(name) && agent === null) await turnEnded(dispatcher);
}
