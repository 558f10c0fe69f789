import type { Options } from '../commands/options.ts';
import { loadPrices } from '../cost/prices.ts';
import { sumOrNull, totalsOf } from '../cost/receipt.ts';
import { UserError } from '../errors.ts';
import { checkSettings, ScriptRun } from '../headless/run.ts';
import { type Launcher, runSession } from '../headless/session.ts';
import { armingObstacle } from '../machine/arming.ts';
import type { Settings } from '../machine/settings.ts';
import { wordNotice } from '../messages/notices.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import { armingFacts } from '../runtime/arming.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import { reported } from '../runtime/receipts.ts';
import { statusOf } from '../runtime/status.ts';
import { lastEntry } from '../store/history.ts';
import { passes } from './judge.ts';
import type { Mode, Row } from './rows.ts';
import { inWorktree } from './worktree.ts';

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

/** Finds what would stop prewalk's own run, since the other two kinds are paid for first. Returns its settings. */
export async function checkComparison(
  launcher: Launcher,
  options: Options,
  task: string,
  say: (text: string) => void,
): Promise<Settings> {
  const { host } = launcher;
  if (!task.trim()) throw new UserError('--task must say what is to be done.');
  const settings = await checkSettings(launcher, options, say);
  const obstacle = armingObstacle(await armingFacts(host, launcher.options.project, { ...options, fast: true }, true));
  if (!obstacle) return settings;
  throw new UserError(wordNotice({ kind: 'not_armed', obstacle }, null, { prefix: host.prefix, headless: true }));
}

/** One model does the task with no plugin. */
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
  const log = conversation && launcher.findLog(conversation);
  const requests = launcher.host.requestsIn(log ? [log] : [], { from: 0, to: Infinity });
  // A model that never answered says nothing about the task, and must not count as a failed run.
  if (requests.length === 0 && !signal.aborted)
    throw new UserError(`The ${mode} run could not start: ${failure ?? 'no request was logged'}`);
  return { requests, note: failure ?? '' };
}

async function runWithPrewalk(launcher: Launcher, { options, task, signal }: Comparison): Promise<Work> {
  const { host } = launcher;
  const { session, unfinished } = await new ScriptRun(launcher, signal, () => {}).start(options, task);
  if (!session) return { requests: [], note: '' };
  // The worktree is about to go, so the run could never be resumed.
  if (unfinished)
    await new Dispatcher({ host, id: session, project: launcher.options.project }).dispatch({ type: 'off' });
  const entry = lastEntry(host.home, session);
  return {
    requests: (entry && reported(host, entry).requests) ?? [],
    note: unfinished ? (statusOf(host, session, unfinished).last_error ?? 'no plan') : (entry?.outcome ?? ''),
  };
}

/** One run in a worktree of its own. Null when the user interrupted it. */
export function measure(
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
