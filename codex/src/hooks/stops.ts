import { fieldOf } from '../../../shared/files.ts';
import { hookShell } from '../../../shared/hooks/arguments.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { isActive, type Run } from '../../../shared/machine/run.ts';
import { callOf, isLaunched } from '../../../shared/machine/starting.ts';
import { isAtWork } from '../../../shared/machine/view.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { askAlone } from '../../../shared/runtime/questions.ts';
import { textForModel } from '../../../shared/runtime/reply.ts';
import { beginsReview, turnEnded, withdrawLongReview } from '../../../shared/runtime/turns.ts';
import { clip } from '../../../shared/text/display.ts';
import { awaitSubagent, startWatcher } from '../daemon/watch.ts';
import { runningProgram } from '../features.ts';
import { refusalsAmong } from '../logs/commands.ts';
import { isInPlanMode, type Log, threadFacts } from '../logs/rollout.ts';
import { payloadOf, rowsOfTurn } from '../logs/rows.ts';
import { oneShot } from '../one-shot.ts';
import { ownLog, type Payload } from './payload.ts';
import { progressReports } from './progress.ts';

/** A spawn that Codex refuses fires no hook. Its reason is the call's output. */
function refusedLaunch(run: Run | null, log: Log): Report[] {
  const call = callOf(run)?.call;
  if (!isActive(run) || !call || isLaunched(run)) return [];
  const { requested_at } = run.shift;
  const outputs = rowsOfTurn(log, requested_at).filter(({ kind }) => kind.endsWith('_output'));
  const text = fieldOf(
    outputs.map(payloadOf).find(({ call_id }) => call_id === call),
    'output',
  );
  return text ? [{ type: 'launch_failed', call, reason: { kind: 'launch_refused', text: clip(text) } }] : [];
}

function refusedCommands(run: Run | null, payload: Payload): Report[] {
  const { agent_id: agent = null, cwd } = payload;
  if (!run || !isAtWork(run, agent)) return [];
  const rows = rowsOfTurn(ownLog(payload), isActive(run) ? run.shift.requested_at : run.created_at);
  const rest = { agent, read: [], wrote: [], mayWrite: false, job: null, startedAt: null };
  return refusalsAmong(rows, cwd).map((shell) => ({ type: 'tool_finished', shell, ...rest }));
}

/** Of a longer one Codex gives the model only the start and the end, whatever the hook's settings. */
const LONGEST_STOP_REASON = 9500;

/** The thread's own server, and no leave to write. */
function asInThread(log: Log): string[] {
  const provider = threadFacts(log).model_provider;
  const server = provider ? ['-c', `model_provider=${JSON.stringify(provider)}`] : [];
  return ['--skip-git-repo-check', '--sandbox', 'read-only', ...server];
}

export async function onStop(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { agent_id: agent = null, cwd, transcript_path: log } = payload;
  const progress = progressReports(dispatcher, payload);
  const { run } = dispatcher;
  const refusals = [...refusedCommands(run, payload), ...(agent === null ? refusedLaunch(run, log) : [])];
  await dispatcher.dispatch(...progress, ...refusals, {
    type: 'stopped',
    agent,
    message: payload.last_assistant_message ?? '',
    cwd,
    // The end of a background command wakes no turn, so there is nothing to wait for.
    jobs: [],
    planMode: agent === null && isInPlanMode(log),
    runner: null,
    shell: hookShell(),
    isLast: false,
  });
  if (agent !== null) return;
  await awaitSubagent(dispatcher);
  await turnEnded(dispatcher);
  const { reply } = dispatcher;
  if (beginsReview(dispatcher) && Buffer.byteLength(textForModel(reply) ?? '') > LONGEST_STOP_REASON)
    await withdrawLongReview(dispatcher, []);
  await askAlone(dispatcher, (model) => oneShot(runningProgram(), asInThread(log), model));
  // A request of the review that fails would fire no hook.
  if (beginsReview(dispatcher)) startWatcher(payload);
}
