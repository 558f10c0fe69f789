// `prewalk benchmark compare`: does one task with and without prewalk, each in a worktree of its own.

import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Options } from '../commands/options.ts';
import { loadPrices } from '../cost/prices.ts';
import { sumOrNull, totalsOf } from '../cost/receipt.ts';
import { type Exit, withProcess } from '../headless/kept-process.ts';
import { checkSettings, ScriptRun } from '../headless/run.ts';
import { type Launcher, loggedRequests, runSession } from '../headless/session.ts';
import { armingObstacle } from '../machine/arming.ts';
import type { Settings } from '../machine/state/settings.ts';
import { wordNotice } from '../messages/notices.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import { gatherArmingFacts } from '../runtime/arming.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import { withLoggedCosts } from '../runtime/receipts.ts';
import { statusOf } from '../runtime/status.ts';
import { lastEntry } from '../store/history.ts';
import { UserError } from '../system/errors.ts';
import { findExecutable } from '../system/programs.ts';
import { clip } from '../text/display.ts';
import type { Mode, Row } from './rows.ts';

function runGit(cwd: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(findExecutable('git'), ['--no-optional-locks', ...args], {
    cwd,
    encoding: 'utf8',
  });
  if (status !== 0)
    throw new UserError(`A comparison needs a git repository with a commit: ${error?.message ?? stderr.trim()}`);
  return stdout.trim();
}

export function readStartingPoint(project: string): { commit: string; hasUncommittedWork: boolean } {
  return {
    commit: runGit(project, 'rev-parse', '--verify', 'HEAD'),
    hasUncommittedWork: runGit(project, 'status', '--porcelain') !== '',
  };
}

/** Runs `work` in a throw-away checkout of `commit`, in the folder that matches `project`. */
export async function inWorktree<T>(project: string, commit: string, work: (folder: string) => Promise<T>): Promise<T> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'prewalk-compare-')));
  try {
    runGit(project, 'worktree', 'add', '--detach', root, commit);
    const folder = resolve(root, runGit(project, 'rev-parse', '--show-prefix'));
    mkdirSync(folder, { recursive: true });
    return await work(folder);
  } finally {
    spawnSync(findExecutable('git'), ['worktree', 'remove', '--force', root], { cwd: project });
    rmSync(root, { recursive: true, force: true });
  }
}

/** What a POSIX shell and cmd.exe exit with for a program that they cannot find or run. */
const CANNOT_START = [126, 127, 9009];

async function runCheck(check: string, cwd: string, abort: AbortSignal): Promise<Exit> {
  const job = { program: check, args: [], shell: true, cwd, env: process.env };
  const { exit } = await withProcess(job, abort, async (running) => {
    running.endInput();
    for await (const _line of running.lines);
  });
  return exit;
}

export const passes = async (check: string, cwd: string, abort: AbortSignal): Promise<boolean> =>
  (await runCheck(check, cwd, abort)).code === 0;

/**
 * Runs the check before any work, and returns whether it passes. Throws if it cannot run at all, since every run would
 * then fail whatever it did.
 */
export async function tryCheck(check: string, cwd: string, abort: AbortSignal): Promise<boolean> {
  const syntax = spawnSync('/bin/sh', ['-n', '-c', check], { encoding: 'utf8' });
  if (syntax.status) throw new UserError(`--check is not a shell command: ${clip(syntax.stderr)}`);
  const { code, unstarted, errors } = await runCheck(check, cwd, abort);
  if (unstarted === null && !CANNOT_START.includes(code ?? 0)) return code === 0;
  throw new UserError(
    `--check cannot start in a fresh checkout: ${clip(unstarted ?? (errors || `exit status ${code}`))}\nNo paid run was started. Ignored files are not there, so let it install what it needs, as in "npm ci && npm test".`,
  );
}

export interface Comparison {
  project: string;
  commit: string;
  task: string;
  /** The user's own shell command. Its exit status judges each run. */
  check: string;
  options: Options;
  settings: Settings;
  launcherIn(folder: string): Launcher;
  signal: AbortSignal;
}

interface Work {
  requests: ModelRequest[];
  note: string;
}

/**
 * Throws for whatever would stop the run with prewalk, before the runs without it are paid for. Returns the settings.
 */
export async function checkComparison(
  launcher: Launcher,
  options: Options,
  task: string,
  say: (text: string) => void,
): Promise<Settings> {
  const { host } = launcher;
  if (!task.trim()) throw new UserError('--task must say what is to be done.');
  const settings = await checkSettings(launcher, options, say);
  const obstacle = armingObstacle(
    await gatherArmingFacts(host, launcher.options.project, { ...options, fast: true }, true),
  );
  if (!obstacle) return settings;
  throw new UserError(wordNotice({ kind: 'not_armed', obstacle }, null, { prefix: host.prefix, headless: true }));
}

/** Has one model do the whole task, with no plugin. */
async function runAlone(launcher: Launcher, mode: Mode, { task, settings, signal }: Comparison): Promise<Work> {
  const { planner } = launcher.options;
  const who =
    mode === 'executor'
      ? { model: settings.executor, provider: settings.executor_provider }
      : { model: planner ? { model: planner, effort: null } : null, provider: null };
  // The launcher learns the model's window from the server.
  if (who.provider) await launcher.checkProvider(who.provider, [settings.executor.model]);
  const request = { prompt: `The task:\n${task}`, plugin: 'none' as const, conversation: null, ...who };
  const { conversation, failure } = await runSession(launcher, request, {}, signal);
  const requests = loggedRequests(launcher, conversation);
  // A model that never answered says nothing about the task, and must not count as a failed run.
  if (requests.length === 0 && !signal.aborted)
    throw new UserError(`The ${mode} run could not start: ${failure ?? 'no request was logged'}`);
  return { requests, note: failure ?? '' };
}

async function runWithPrewalk(launcher: Launcher, { options, task, signal }: Comparison): Promise<Work> {
  const { host } = launcher;
  const { session, unfinished } = await new ScriptRun(launcher, signal, () => {}).start(options, task);
  if (!session) return { requests: [], note: '' };
  // An unfinished run is abandoned, since its worktree is about to be removed and it could never be resumed.
  if (unfinished)
    await new Dispatcher({ host, id: session, project: launcher.options.project }).dispatch({ type: 'off' });
  const entry = lastEntry(host.home, session);
  return {
    requests: (entry && withLoggedCosts(host, entry).requests) ?? [],
    note: unfinished ? (statusOf(host, session, unfinished).last_error ?? 'no plan') : (entry?.outcome ?? ''),
  };
}

/** Does the task once in a new worktree, and returns its row. The row is null if the user interrupted it. */
export function measureRun(
  mode: Mode,
  comparison: Comparison,
): Promise<Omit<Row, 'schema_version' | 'recorded_at'> | null> {
  const { project, commit, task, check, signal } = comparison;
  return inWorktree(project, commit, async (folder) => {
    const launcher = comparison.launcherIn(folder);
    const startedAt = Date.now();
    const { requests, note } = await (mode === 'prewalk'
      ? runWithPrewalk(launcher, comparison)
      : runAlone(launcher, mode, comparison));
    const duration_seconds = (Date.now() - startedAt) / 1000;
    const passed = !signal.aborted && (await passes(check, folder, signal));
    if (signal.aborted) return null;
    const totals = totalsOf(requests, loadPrices(launcher.host.home));
    return {
      mode,
      task,
      input_tokens: requests.reduce((sum, request) => sum + promptSize(request), 0),
      output_tokens: requests.reduce((sum, request) => sum + request.output, 0),
      duration_seconds,
      passed,
      notes: [totals.map(({ model }) => model).join(' + '), note].filter(Boolean).join('; '),
      cost_usd: sumOrNull(totals.map(({ cost_usd }) => cost_usd)),
    };
  });
}
