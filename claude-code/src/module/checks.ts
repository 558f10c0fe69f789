// The gate's checks. The host runs them under the user's rules, and nothing of them joins the conversation.

import { mayChangeFolder } from '../../../shared/checks/read-only.ts';
import { clip } from '../../../shared/text/display.ts';
import { jobFileIn, tagIn, toolCallOf } from '../tool-calls.ts';
import type { Engine, ModuleReply, Queued, Row } from './api.ts';
import { goOn, log } from './bridge.ts';
import { OWN_CALL, takeStart } from './call-times.ts';
import { holdOutput } from './held-output.ts';
import { waitFor } from './node.ts';
import { shellTool } from './shell.ts';
import { state } from './state.ts';

type CheckReport = Queued & { type: 'check_finished' };

/** Auto permission mode has no verdict, though it would have one on a model's own call. */
const NO_VERDICT = /could not evaluate|cannot judge|temporarily unavailable/i;

/** The host queues a job's notification at once, but delivers it only when the turn is over. */
export function onQueuedRow({ message }: Row): void {
  const text = message.content.map((block) => block.text ?? '').join('');
  state.checkJobs.get(tagIn(text, 'task-id'))?.(text);
}

function endOfJob(notification: string): CheckReport {
  const summary = tagIn(notification, 'summary');
  const status =
    tagIn(notification, 'status') === 'completed' && !/exit code [1-9]/.test(summary) ? 'passed' : 'failed';
  const outputFile = tagIn(notification, 'output-file') || undefined;
  return { type: 'check_finished', status, output: '', outputFile, startedAt: null, job: null, cwd: '' };
}

async function quietFor($: Engine, file: string | null): Promise<number | undefined> {
  const stat = file === null ? null : await $.fs.stat(file).catch(() => null);
  return stat ? Math.max(0, Math.round(Date.now() - stat.mtimeMs)) : undefined;
}

/** The job's notification, or nothing at the time `wakeAt`. Null on Esc. */
function newsOf($: Engine, ended: Promise<string>, wakeAt: number, signal: AbortSignal): Promise<string | null> {
  let limit: { cancel(): void };
  const woken = new Promise<string>((wake) => {
    limit = $.clock.after(Math.max(0, wakeAt - Date.now()) + 1, () => wake(''));
  });
  return waitFor($, Promise.race([ended, woken]), signal).finally(() => limit.cancel());
}

/** A check that outlasts its timeout is moved to the background. It is ended when the machine gives up on it. */
async function awaitJob(
  $: Engine,
  report: CheckReport & { job: string },
  file: string | null,
  signal: AbortSignal,
): Promise<ModuleReply | null> {
  const ended = new Promise<string>((resolve) => state.checkJobs.set(report.job, resolve));
  for (let wakes = 0; ; wakes++) {
    const reply = await goOn($, { ...report, ...(wakes > 0 && { startedAt: null }), quietMs: await quietFor($, file) });
    if (wakes === 0 && reply.wakeAt !== null) log($, 'The check is still running, in the background.');
    const news = reply.wakeAt === null ? null : await newsOf($, ended, reply.wakeAt, signal);
    if (news) return goOn($, endOfJob(news));
    if (news === '') continue;
    state.turn.leftRunning.push(report.job);
    return signal.aborted ? null : reply;
  }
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
  const held = await holdOutput($);
  const calledAt = Date.now();
  const outcome = await $.agent.call({ tool: name, input }, { signal }).catch(() => null);
  const restored = await held.release(outcome?.isError ? (outcome.text ?? '') : '');
  if (signal.aborted) return null;
  if (!outcome || NO_VERDICT.test(outcome.deny ?? '')) return goOn($, { type: 'check_withheld' });
  const error = outcome.deny ?? (outcome.isError ? (outcome.text ?? '') : null);
  const call = { name, input, result: outcome.result, error, cwd };
  const { shell, job } = toolCallOf(call);
  const { status = 'unreported', output = '', outputFile = restored } = shell ?? {};
  // A hook is told only the folder that the shell was in when the hook began.
  const report: CheckReport = {
    type: 'check_finished',
    status,
    output,
    outputFile,
    startedAt: takeStart(OWN_CALL, call, calledAt),
    job,
    cwd: mayChangeFolder(line) ? '' : cwd,
  };
  return job === null ? goOn($, report) : awaitJob($, { ...report, job }, jobFileIn(outcome.result), signal);
}
