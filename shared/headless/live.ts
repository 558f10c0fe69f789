// Runs the job of `doctor --live` through the plugin, on the user's login, with prewalk's own files in a throw-away folder.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Sight } from '../doctor/live-checks.ts';
import { LIVE_FILES, LIVE_LIMITS, LIVE_TASK } from '../doctor/live-job.ts';
import { messageOf } from '../errors.ts';
import { abandonment } from '../machine/ending.ts';
import type { Executor, Settings } from '../machine/settings.ts';
import { obstacleOf } from '../machine/view.ts';
import type { ModelRequest } from '../model-request.ts';
import { invocation, outputOf } from '../programs.ts';
import { entryOf } from '../runtime/archive.ts';
import { storedRuns } from '../runtime/stored-runs.ts';
import { recentErrors } from '../store/error-log.ts';
import { lastEntry } from '../store/history.ts';
import { duration } from '../text/display.ts';
import type { Driver } from './driver.ts';
import { type KeptProcess, withProcess } from './kept-process.ts';

const POLL_MS = 500;

export interface LivePlace {
  project: string;
  /** Stands in for the folder of prewalk's presets, state, history and snapshots. */
  home: string;
}

/** What an adapter notes as its host goes. */
export interface Heard extends Pick<Sight, 'refusals' | 'reroutes'> {
  session: string | null;
  /** The last that the user would have been shown. It is passed on only where no model can have written it. */
  shown: string;
}

/** A session of a host with the plugin in it, as near to the user's own as can be had with no terminal. */
export interface LiveHost {
  driver: Driver;
  frontEnd: string;
  /** Which copy of the plugin runs. */
  plugin: string;
  /** The planner, or the likeliest where the host will choose. */
  planner: string;
  /** Values from the host's settings that must never be printed. */
  secrets: string[];
  presetText(values: Record<string, string>): string;
  args(place: LivePlace): string[];
  /** Gives the host the prompt, and returns once it has nothing more to do or has gone. */
  follow(host: KeptProcess, prompt: string, place: LivePlace, heard: Heard): Promise<void>;
  /** Removes the session from the host's records. */
  forget(session: string): Promise<void>;
}

export interface LiveJob {
  settings: Settings;
  executor: Executor;
  isOverBudget(requests: ModelRequest[]): boolean;
}

/** Only what chooses the executor and its route is the user's: their checks and kept paths are about other projects. */
function setUp(live: LiveHost, { project, home }: LivePlace, settings: Settings): void {
  const { executor, handoff_mode, handoff_at, executor_context, require_model_routing } = settings;
  const values = {
    executor: executor.model,
    executor_effort: executor.effort,
    handoff_mode,
    handoff_at,
    executor_context,
    require_model_routing,
  };
  const preset = Object.entries(values).flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]]));
  const files = Object.entries(LIVE_FILES).map(([name, text]): [string, string] => [join(project, name), text]);
  files.push([join(home, basename(live.driver.host.presetFile)), live.presetText(Object.fromEntries(preset))]);
  for (const [file, text] of files) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  outputOf('git', ['--git-dir', join(project, '.git'), '--work-tree', project, 'init', '--quiet']);
}

function recorded(driver: Driver, home: string, session: string | null): Pick<Sight, 'run' | 'requests' | 'trouble'> {
  const [open] = storedRuns(home);
  const run = open ? entryOf(open.session, abandonment(open.run), Date.now()) : lastEntry(home, null);
  const own = session && !run?.logs.length && driver.logOf(session);
  const requests = driver.host.requestsIn(own ? [own] : (run?.logs ?? []), { from: 0, to: Infinity });
  // A reason's own text may be a model's.
  const reason = open && obstacleOf(open.run)?.kind.replaceAll('_', ' ');
  const error = recentErrors(home)[0]?.message;
  return {
    run,
    requests: requests.sort((a, b) => a.at - b.at),
    trouble: error ? `a hook failed: ${error}` : reason ? `did not finish: ${reason}` : null,
  };
}

async function watched(
  live: LiveHost,
  job: LiveJob,
  place: LivePlace,
  heard: Heard,
  abort: AbortSignal,
): Promise<{ limit: string | null; failure: string | null }> {
  const { host, options } = live.driver;
  const limit = new AbortController();
  const until = Date.now() + LIVE_LIMITS.ms;
  abort.addEventListener('abort', () => limit.abort('interrupted'));
  const poll = setInterval(() => {
    try {
      const { requests } = recorded(live.driver, place.home, heard.session);
      if (Date.now() > until) limit.abort(`stopped after ${duration(LIVE_LIMITS.ms)}`);
      if (requests.length >= LIVE_LIMITS.requests) limit.abort(`stopped after ${LIVE_LIMITS.requests} requests`);
      if (job.isOverBudget(requests)) limit.abort('stopped at its spending limit');
    } catch (error) {
      limit.abort(`stopped, since its logs could not be read: ${messageOf(error)}`);
    }
  }, POLL_MS);
  const [program, args] = invocation(options.program, live.args(place));
  const env = { ...process.env, PREWALK_HEADLESS: undefined, PREWALK_LIVE_HOME: place.home };
  try {
    const { result, exit } = await withProcess(
      { program, args, cwd: place.project, env },
      limit.signal,
      async (running) => {
        running.removeIfOrphaned(dirname(place.home));
        const failure = await live
          .follow(running, `${host.prefix}prewalk --fast ${LIVE_TASK}`, place, heard)
          .then(() => null, messageOf);
        running.stop();
        return failure;
      },
    );
    heard.shown ||= exit.unstarted ?? exit.errors;
    return { limit: limit.signal.reason ?? null, failure: result };
  } finally {
    clearInterval(poll);
  }
}

export async function runLive(live: LiveHost, job: LiveJob, abort: AbortSignal): Promise<Sight> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'prewalk-live-')));
  const place = { project: join(root, 'project'), home: join(root, 'own') };
  const heard: Heard = { session: null, refusals: [], reroutes: [], shown: '' };
  try {
    setUp(live, place, job.settings);
    const { limit, failure } = await watched(live, job, place, heard, abort);
    const { run, requests, trouble } = recorded(live.driver, place.home, heard.session);
    const { refusals, reroutes, shown } = heard;
    const unstarted = requests.length === 0 && refusals.length === 0 ? `did not begin: ${shown || failure}` : null;
    return {
      executor: job.executor,
      run,
      requests,
      refusals,
      reroutes,
      limit,
      trouble: unstarted ?? failure ?? trouble,
    };
  } finally {
    // A session that stays in the host's list is no reason to withhold what was paid for.
    if (heard.session) await live.forget(heard.session).catch(() => {});
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}
