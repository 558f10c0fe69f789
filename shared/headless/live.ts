// Runs the jobs of `doctor --live` through the plugin, on the user's login, with prewalk's own files in a throw-away folder.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { LiveFindings } from '../doctor/live-checks.ts';
import { LIVE_FILES, LIVE_LIMITS, LIVE_ROUTINE_TASK, LIVE_TASK } from '../doctor/live-job.ts';
import { endingOfAbandoned } from '../machine/ending.ts';
import { whyStopped } from '../machine/facts/view.ts';
import type { Executor, Settings } from '../machine/state/settings.ts';
import type { ModelRequest } from '../model-request.ts';
import { historyEntryOf } from '../runtime/archive.ts';
import { storedRuns } from '../runtime/stored-runs.ts';
import { recentErrors } from '../store/error-log.ts';
import { type HistoryEntry, readHistory } from '../store/history.ts';
import { readSession } from '../store/store.ts';
import { messageOf } from '../system/errors.ts';
import { outputOf } from '../system/programs.ts';
import { duration } from '../text/display.ts';
import { type Launcher, runSession, type SessionResult } from './session.ts';
import { typeCommand } from './typed-commands.ts';

const POLL_MS = 500;

export interface LiveFolders {
  project: string;
  /** Stands in for the folder of prewalk's presets, state, history and snapshots. */
  home: string;
}

/** What the live check needs from one host. */
export interface LiveHost {
  /** A launcher for the user's own project, whose settings are checked first. */
  launcher: Launcher;
  frontEnd: string;
  /** Which copy of the plugin to try. It is the installed one, if that is at least as new as this package. */
  plugin: 'installed' | 'packaged';
  pluginVersion: string;
  /** The planner's model. Where the host will choose it, this is the likeliest choice. */
  planner: string;
  /** Values from the host's settings that must never be printed. */
  secrets: string[];
  presetText(values: Record<string, string>): string;
  /** Returns a launcher for the throw-away project, with no more permissions than the jobs need. */
  launcherIn(folders: LiveFolders): Launcher;
  /** Returns the server's errors that the host tells of only outside its output. */
  readRefusals?(folders: LiveFolders): string[];
  /** Removes the conversation from the host's records. */
  forget(conversation: string): Promise<void>;
}

export interface LiveJob {
  settings: Settings;
  executor: Executor;
  isOverBudget(requests: ModelRequest[]): boolean;
}

/**
 * Writes the throw-away project and its preset. Of the user's settings only those for the executor and the handoff are
 * copied, since their checks and kept paths are about other projects.
 */
function writeProject(live: LiveHost, { project, home }: LiveFolders, settings: Settings): void {
  const { executor, handoff_mode, handoff_at, executor_context, require_model_routing } = settings;
  const values = {
    executor: executor.model,
    executor_effort: executor.effort,
    handoff_mode,
    handoff_at,
    executor_context,
    require_model_routing,
    auto: 'on',
  };
  const preset = Object.entries(values).flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]]));
  const files = Object.entries(LIVE_FILES).map(([name, text]): [string, string] => [join(project, name), text]);
  files.push([join(home, basename(live.launcher.host.presetFile)), live.presetText(Object.fromEntries(preset))]);
  for (const [file, text] of files) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  outputOf('git', ['--git-dir', join(project, '.git'), '--work-tree', project, 'init', '--quiet']);
}

/** Returns the runs so far, oldest first, with one that is still open last. */
function readRuns(home: string): HistoryEntry[] {
  const open = storedRuns(home).map(({ session, run }) => historyEntryOf(session, endingOfAbandoned(run), Date.now()));
  return [...readHistory(home), ...open];
}

function readRequests(launcher: Launcher, home: string, conversation: string | null): ModelRequest[] {
  const own = conversation && launcher.findLog(conversation);
  const logs = new Set([...(own ? [own] : []), ...readRuns(home).flatMap((run) => run.logs)]);
  return launcher.host.requestsIn([...logs], { from: 0, to: Infinity }).sort((a, b) => a.at - b.at);
}

/**
 * Says why the job did not finish, if it did not. An obstacle is named only by its kind, since its text may be a
 * model's and the output is meant to be published.
 */
function describeTrouble(home: string): string | null {
  const error = recentErrors(home)[0]?.message;
  if (error) return `a hook failed: ${error}`;
  const [open] = storedRuns(home);
  const obstacle = open && whyStopped(open.run);
  return obstacle ? `did not finish: ${obstacle.kind.replaceAll('_', ' ')}` : null;
}

/** Returns why automatic mode would not delegate routine work in this session, or null if it would. */
function whyNoRoutineWork({ settings }: LiveJob, home: string, session: string): string | null {
  if (!settings.delegate) return 'the preset turns it off';
  return readSession(home, session).turn?.delegates_to === null ? 'the executor is too dear for it to pay' : null;
}

/** Aborts, with the limit as its reason, once the jobs have taken too long or cost too much. */
function watchLimits(job: LiveJob, requestsSoFar: () => ModelRequest[]): { signal: AbortSignal; stop(): void } {
  const limit = new AbortController();
  const until = Date.now() + LIVE_LIMITS.ms;
  const poll = setInterval(() => {
    try {
      const requests = requestsSoFar();
      if (Date.now() > until) limit.abort(`stopped after ${duration(LIVE_LIMITS.ms)}`);
      if (requests.length >= LIVE_LIMITS.requests) limit.abort(`stopped after ${LIVE_LIMITS.requests} requests`);
      if (job.isOverBudget(requests)) limit.abort('stopped at its spending limit');
    } catch (error) {
      limit.abort(`stopped, since its logs could not be read: ${messageOf(error)}`);
    }
  }, POLL_MS);
  return { signal: limit.signal, stop: () => clearInterval(poll) };
}

/**
 * Runs the small job, and then a routine task if the first was accepted. Returns what happened, for the doctor to
 * judge.
 */
export async function runLive(live: LiveHost, job: LiveJob, abort: AbortSignal): Promise<LiveFindings> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'prewalk-live-')));
  const folders = { project: join(root, 'project'), home: join(root, 'own') };
  const { home } = folders;
  let conversation: string | null = null;
  const limits = watchLimits(job, () => readRequests(live.launcher, home, conversation));
  const signal = AbortSignal.any([abort, limits.signal]);
  const sessions: SessionResult[] = [];

  async function sendPrompt(prompt: string): Promise<SessionResult> {
    const launcher = live.launcherIn(folders);
    const { planner } = launcher.options;
    const model = planner ? { model: planner, effort: null } : null;
    const result = await runSession(
      launcher,
      { prompt, plugin: live.plugin, conversation, model, provider: null, env: { PREWALK_LIVE_HOME: home } },
      {
        onProcess: (running) => running.removeIfOrphaned(root),
        onConversation: (id) => {
          conversation = id;
        },
      },
      signal,
    );
    sessions.push(result);
    return result;
  }

  try {
    writeProject(live, folders, job.settings);
    const { answer, failure } = await sendPrompt(
      typeCommand(live.launcher.host.prefix, 'prewalk', { fast: true }, LIVE_TASK),
    );
    const [run = null] = readRuns(home);
    const trouble = describeTrouble(home);
    let routine: LiveFindings['routine'] =
      run?.review !== 'accepted' || trouble || signal.aborted
        ? 'needs a finished run'
        : whyNoRoutineWork(job, home, run.session_id);
    if (routine === null) {
      await sendPrompt(LIVE_ROUTINE_TASK);
      routine = readRuns(home)[1] ?? null;
    }
    const requests = readRequests(live.launcher, home, conversation);
    const refusals = [...sessions.flatMap((session) => session.refusals), ...(live.readRefusals?.(folders) ?? [])];
    const hasBegun = requests.length > 0 || refusals.length > 0;
    return {
      executor: job.executor,
      run,
      routine,
      requests,
      unlogged: readRuns(home).flatMap(({ unlogged }) => unlogged),
      refusals,
      reroutes: sessions.flatMap(({ reroutes }) => reroutes),
      limit: limits.signal.reason ?? null,
      trouble: hasBegun ? (trouble ?? failure) : `did not begin: ${answer || failure}`,
    };
  } finally {
    limits.stop();
    // A failure to remove the conversation is ignored, so that the user still gets the findings that they paid for.
    if (conversation) await live.forget(conversation).catch(() => {});
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}
