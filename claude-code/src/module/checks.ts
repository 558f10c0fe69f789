// The gate's checks. The host runs them under the user's rules, and nothing of them joins the conversation.
import { mayChangeFolder } from '../../../shared/checks/read-only.ts';
import { MAX_OUTPUT_CHARS } from '../../../shared/limits.ts';
import { clip } from '../../../shared/text/display.ts';
import { tagIn, toolCallOf } from '../tool-calls.ts';
import type { Engine, ModuleReply, Queued, Row } from './api.ts';
import { goOn, log } from './bridge.ts';
import { waitFor } from './node.ts';
import { shellTool } from './shell.ts';
import { state } from './state.ts';

/** Auto permission mode has no verdict, though it would have one on a model's own call. */
const NO_VERDICT = /could not evaluate|cannot judge|temporarily unavailable/i;

/** The host queues a job's notification at once, but delivers it only when the turn is over. */
export function onQueuedRow({ message }: Row): void {
  const text = message.content.map((block) => block.text ?? '').join('');
  state.checkJobs.get(tagIn(text, 'task-id'))?.(text);
}

async function endOfJob($: Engine, notification: string): Promise<Queued> {
  const passed =
    tagIn(notification, 'status') === 'completed' && !/exit code [1-9]/.test(tagIn(notification, 'summary'));
  const output = passed ? '' : await $.fs.read(tagIn(notification, 'output-file')).catch(() => '');
  const status = passed ? 'passed' : 'failed';
  return { type: 'check_finished', status, output: output.slice(-MAX_OUTPUT_CHARS), job: null, cwd: '' };
}

/** A check that outlasts the host's timeout is moved to the background. It is ended when the machine gives up on it. */
async function awaitJob($: Engine, job: string, report: Queued, signal: AbortSignal): Promise<ModuleReply | null> {
  const ended = new Promise<string>((resolve) => state.checkJobs.set(job, resolve));
  const { wakeAt } = await goOn($, report);
  log($, 'The check is still running, in the background.');
  const limit = $.clock.after(Math.max(0, (wakeAt ?? 0) - Date.now()) + 1, () => state.checkJobs.get(job)?.(''));
  const notification = await waitFor($, ended, signal).finally(() => limit.cancel());
  if (notification) return goOn($, await endOfJob($, notification));
  state.turn.leftRunning.push(job);
  return notification === null ? null : goOn($, { type: 'tick' });
}

/** A server judges only what a model writes, so the host would pay the planner to repeat the call. The executor is cheaper. */
async function costsARequest($: Engine, call: { tool: string; input: object }): Promise<boolean> {
  if (!state.isJudgedByServer || (await $.state.get({ plugin: 'engine', key: 'mode' })).value !== 'auto') return false;
  const { decision, rule } = await $.tool.check(call);
  return decision === 'ask' && rule === undefined;
}

/** Null when the user has pressed Esc. */
export async function runCheck(
  $: Engine,
  { line, timeoutMs }: NonNullable<ModuleReply['check']>,
  signal: AbortSignal,
): Promise<ModuleReply | null> {
  const name = (await shellTool($)) ?? 'Bash';
  const input = { command: line, timeout: timeoutMs, description: 'Run a check for prewalk' };
  if (await costsARequest($, { tool: name, input })) return goOn($, { type: 'check_withheld' });
  const cwd = await $.session.cwd();
  log($, `Checking: ${clip(line, 200)}`);
  const outcome = await $.agent.call({ tool: name, input }, { signal }).catch(() => null);
  if (signal.aborted) return null;
  if (!outcome || NO_VERDICT.test(outcome.deny ?? '')) return goOn($, { type: 'check_withheld' });
  const error = outcome.deny ?? (outcome.isError ? (outcome.text ?? '') : null);
  const { shell, job } = toolCallOf({ name, input, result: outcome.result, error, cwd });
  const { status = 'unreported', output = '' } = shell ?? {};
  // A hook is told only the folder that the shell was in when the hook began.
  const report: Queued = { type: 'check_finished', status, output, job, cwd: mayChangeFolder(line) ? '' : cwd };
  return job === null ? goOn($, report) : awaitJob($, job, report, signal);
}
