// Reports that a model has stopped, and has the host run the checks that the machine then asks for.
import type { Reply } from '../../../shared/runtime/reply.ts';
import type { Engine } from './api.ts';
import { readMode, reportEvents } from './machine.ts';
import { makeCall, makeInstructionCalls, makeWorkCall, type OwnCall } from './responses.ts';
import { threadOf } from './state.ts';

const JOB_POLL_MS = 250;
const JOB_REPORT_MS = 5000;
const LONGEST_OUTPUT_BYTES = 30_000;

/** The host adds this line to a background command's output when the command ends. */
const EXIT_LINE = /\n?\[(?:exited with code (\d+)|killed[^\]\n]*)\]\s*$/;

async function findShellTool($: Engine): Promise<string | undefined> {
  const names = (await $.tool.list()).map(({ name }) => name);
  return ['Bash', 'PowerShell'].find((name) => names.includes(name));
}

/** Reads the end of a background command's output file. A file that has gone counts as a command that failed. */
async function readJob($: Engine, file: string): Promise<{ output: string; hasEnded: boolean; hasPassed: boolean }> {
  const size = (await $.fs.stat(file).catch(() => null))?.size;
  if (size === undefined) return { output: '', hasEnded: true, hasPassed: false };
  const text = await $.fs.read(file, { offset: Math.max(0, size - LONGEST_OUTPUT_BYTES) });
  const exit = EXIT_LINE.exec(text);
  return { output: text.slice(0, exit?.index), hasEnded: exit !== null, hasPassed: exit?.[1] === '0' };
}

/** Returns the background commands and subagents of a thread that are still running, and forgets the others. */
async function listRunningJobs($: Engine, agent: string | null): Promise<string[]> {
  const { jobs } = threadOf(agent);
  const subagents = jobs.size > 0 ? await $.agent.list() : [];
  for (const [id, file] of jobs) {
    const isRunning = file
      ? !(await readJob($, file)).hasEnded
      : subagents.some((each) => each.id === id && ['pending', 'running', 'waiting'].includes(each.status));
    if (!isRunning) jobs.delete(id);
  }
  return [...jobs.keys()];
}

interface StopOptions {
  /** Whether a call can still be added to the model's turn. */
  canAddCalls: boolean;
  /** Set while the user's SubagentStop hooks have yet to run, since they may send the executor back to work. */
  provisional?: true;
  /** Set once the machine's wait for the model's background jobs is over. */
  ignoresJobs?: true;
}

export async function reportStop(
  $: Engine,
  agent: string | null,
  message: string,
  { canAddCalls, provisional, ignoresJobs }: StopOptions,
): Promise<Reply> {
  const [mode, shell] = [await readMode($), await findShellTool($)];
  return reportEvents($, {
    type: 'stopped',
    agent,
    message,
    cwd: await $.session.cwd(),
    jobs: ignoresJobs ? [] : await listRunningJobs($, agent),
    planMode: mode === 'plan',
    // In auto permission mode the host refuses a call that no model made, so the model has to run the checks itself.
    canRunChecks: canAddCalls && shell !== undefined && mode !== 'auto',
    longestTimeoutMs: Number(await $.env.get('BASH_MAX_TIMEOUT_MS')) || undefined,
    shell: shell === 'PowerShell' ? 'powershell' : 'posix',
    isLast: false,
    provisional,
  });
}

/** Reports a stop, and returns the calls that keep the model's turn going: its checks, or its instructions. */
export async function callsAfterStop($: Engine, agent: string | null, message: string): Promise<OwnCall[]> {
  const options = { canAddCalls: true, ...(agent !== null && { provisional: true as const }) };
  const { checks, instructions } = await reportStop($, agent, message, options);
  threadOf(agent).stoppedWith = checks ? message : null;
  if (!checks) return makeInstructionCalls(instructions);
  const tool = (await findShellTool($)) ?? 'Bash';
  const timeout = checks.timeoutMs;
  return checks.lines.map((command) =>
    makeCall({ tool, input: { command, timeout, description: 'Run a check of the plan' } }, { kind: 'check' }),
  );
}

/** Returns the calls that follow a step of checks. There are none once the model that stopped is done. */
export async function callsAfterChecks($: Engine, agent: string | null, message: string): Promise<OwnCall[]> {
  if (threadOf(agent).slowChecks.length > 0) return [makeWorkCall({ kind: 'wait_for_checks' })];
  return callsAfterStop($, agent, message);
}

/** Waits for the checks that the host moved to the background, until each ends or the machine gives up on it. */
export async function waitForChecks($: Engine, agent: string | null, signal: AbortSignal): Promise<void> {
  const checks = threadOf(agent).slowChecks.splice(0);
  for (const { report: started, file, startedAt } of checks) {
    const { shell } = started;
    if (!shell) continue;
    for (let reportedAt = 0; !signal.aborted; await $.clock.sleep(JOB_POLL_MS)) {
      const { output, hasEnded, hasPassed } = await readJob($, file);
      const now = Date.now();
      if (hasEnded) {
        const ended = { ...shell, status: hasPassed ? 'passed' : 'failed', output, outputFile: file } as const;
        await reportEvents($, { ...started, shell: ended, job: null });
        break;
      }
      if (now - reportedAt < JOB_REPORT_MS) continue;
      reportedAt = now;
      const quietMs = Math.max(0, Math.round(now - (await $.fs.stat(file)).mtimeMs));
      const reply = await reportEvents($, {
        type: 'check_running',
        command: shell.command,
        ranMs: now - startedAt,
        quietMs,
      });
      if (!reply.halts && !reply.stopAgent && !reply.failed) continue;
      threadOf(agent).stoppedWith = null;
      for (const each of checks)
        await $.agent.call({ tool: 'TaskStop', input: { task_id: each.report.job } }).catch(() => {});
      return;
    }
  }
}
