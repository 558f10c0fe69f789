import type { Options } from '../commands/options.ts';
import { loadPrices } from '../cost/prices.ts';
import { sumOrNull, totalsOf } from '../cost/receipt.ts';
import { UserError } from '../errors.ts';
import type { Driver } from '../headless/driver.ts';
import { invoke } from '../headless/invoke.ts';
import { checkServer } from '../headless/rehearsal.ts';
import { HeadlessRun } from '../headless/run.ts';
import type { Settings } from '../machine/settings.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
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
  driverIn(folder: string): Driver;
  signal: AbortSignal;
}

interface Work {
  requests: ModelRequest[];
  note: string;
}

async function alone(driver: Driver, mode: Mode, { task, settings, signal }: Comparison): Promise<Work> {
  const { planner } = driver.options;
  const who =
    mode === 'executor'
      ? { model: settings.executor, provider: settings.executor_provider }
      : { model: planner ? { model: planner, effort: null } : null, provider: null };
  const from = Date.now();
  const logs: string[] = [];
  await checkServer(driver, who.provider, [settings.executor.model], () => {});
  let hasStopped = false;
  const turn = {
    prompt: `The task:\n${task}`,
    logs: [],
    allowWebSearch: true,
    offersPlanTool: false,
    hidden: null,
    ...who,
  };
  const ending = await invoke(driver, turn, signal, {
    opened: async () => {},
    activity: () => {},
    heard: async (reports) =>
      void logs.push(...reports.flatMap((each) => (each.type === 'log_opened' ? each.log : []))),
    asked: async () => ({ denial: null, text: '' }),
    stopped: async () => {
      hasStopped = true;
    },
    wish: () => ({ kind: hasStopped ? 'stop' : 'go_on' }),
  });
  const failure = hasStopped ? null : ending.failure;
  const requests = driver.host.requestsIn(logs, { from, to: Date.now() });
  // A model that never answered says nothing about the task, and must not count as a failed run.
  if (requests.length === 0 && !signal.aborted)
    throw new UserError(`The ${mode} run could not start: ${failure ?? 'no request was logged'}`);
  return { requests, note: failure ?? '' };
}

async function withPrewalk(driver: Driver, { options, task, signal }: Comparison): Promise<Work> {
  const { dispatcher } = await new HeadlessRun(driver, signal, () => {}).start(options, task);
  if (!dispatcher) return { requests: [], note: '' };
  const unfinished = dispatcher.run;
  if (unfinished) await dispatcher.dispatch({ type: 'off' });
  const entry = lastEntry(driver.host.home, dispatcher.id);
  return {
    requests: entry?.requests ?? [],
    note: unfinished
      ? (statusOf(driver.host, dispatcher.id, unfinished).last_error ?? 'no plan')
      : (entry?.outcome ?? ''),
  };
}

/** One run in a worktree of its own. Null when the user interrupted it. */
export function measure(
  mode: Mode,
  comparison: Comparison,
): Promise<Omit<Row, 'schema_version' | 'recorded_at'> | null> {
  const { project, commit, task, check, signal } = comparison;
  return inWorktree(project, commit, async (folder) => {
    const driver = comparison.driverIn(folder);
    const startedAt = Date.now();
    const { requests, note } = await (mode === 'prewalk'
      ? withPrewalk(driver, comparison)
      : alone(driver, mode, comparison));
    const duration_seconds = (Date.now() - startedAt) / 1000;
    const passed = !signal.aborted && (await passes(check, folder, signal));
    if (signal.aborted) return null;
    const totals = totalsOf(requests, loadPrices(driver.host.home));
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
