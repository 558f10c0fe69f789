import { priceOf } from '../cost/prices.ts';
import { todaysModels } from '../cost/today.ts';
import { UserError } from '../errors.ts';
import { clip } from '../text/display.ts';
import { nearest } from '../text/nearest.ts';
import type { LogFormat, LogListener } from './log-format.ts';
import { Replay } from './replay.ts';
import { type LogFile, type Skipped, scan } from './scan.ts';
import { SeenIds } from './seen-ids.ts';
import { Tally } from './tally.ts';
import type { Executor, Setup } from './task.ts';

export interface HostLogs extends Setup {
  host: string;
  format: LogFormat;
  files: LogFile[];
  executor: string;
  /** Other executors that this host could use. Those with no price are left out. */
  rivals: string[];
}

export interface Scanning {
  since: number;
  skipped: Skipped;
  onBytes(bytes: number): void;
}

/** The chosen one first, and each price once. */
export function executorsOf({
  executor,
  rivals,
  prices,
}: Pick<HostLogs, 'executor' | 'rivals' | 'prices'>): Executor[] {
  if (!priceOf(prices, executor)) {
    const aliases = rivals.flatMap((model) => /^claude-([a-z]+)/.exec(model)?.[1] ?? []);
    const meant = nearest(executor, [...aliases, ...rivals, ...prices.keys()])[0];
    const fix = `Did you mean "${meant}"? Otherwise give it a price in prewalk-prices.json, or name another with --into.`;
    throw new UserError(`The executor "${clip(executor, 60)}" has no price. ${fix}`);
  }
  const priced = [executor, ...rivals].flatMap((model) => {
    const price = priceOf(prices, model);
    return price ? { model, price } : [];
  });
  return priced.filter(({ price }, at) => priced.findIndex((other) => other.price === price) === at);
}

export const changedSince = (files: LogFile[], since: number): LogFile[] =>
  files.filter(({ changedAt }) => changedAt >= since);

/** Each request since then, once, to the listener that `listen` gives for its log. */
export function readLogs(
  { format, files }: Pick<HostLogs, 'format' | 'files'>,
  { since, skipped, onBytes }: Scanning,
  listen: () => LogListener & { end?(): void },
): void {
  const seen = new SeenIds();
  const paths = files.map(({ path }) => path);
  for (const file of changedSince(files, since)) {
    const listener = listen();
    const request: LogListener['request'] = (logged, project) => {
      if (logged.request.at >= since && seen.add(logged.id)) listener.request(logged, project);
    };
    const reader = format.reader(file.path, { ...listener, request }, paths);
    const fault = scan(file, reader, onBytes);
    listener.end?.();
    skipped.rows += reader.skippedRows;
    if (fault) skipped[fault]++;
  }
}

/** The logs as they were, and with each model as the newest of its family. */
export function talliesOf(logs: HostLogs, scanning: Scanning): { logged: Tally; today: Tally } {
  const [logged, today] = [new Tally(executorsOf(logs)), new Tally(executorsOf(logs))];
  const newest = todaysModels(logs.prices);
  readLogs(logs, scanning, () => {
    const [then, now] = [new Replay({ ...logs, tally: logged }), new Replay({ ...logs, tally: today })];
    return {
      prompt() {
        then.prompt();
        now.prompt();
      },
      request(one, project) {
        then.request(one, project);
        now.request({ ...one, request: { ...one.request, model: newest(one.request.model) } }, project);
      },
      end() {
        then.endTask();
        now.endTask();
      },
    };
  });
  return { logged, today };
}
