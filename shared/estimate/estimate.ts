import { type PriceList, priceOf } from '../cost/prices.ts';
import { UserError } from '../errors.ts';
import { clip } from '../text/display.ts';
import { nearest } from '../text/nearest.ts';
import type { LogFormat } from './log-format.ts';
import { Replay } from './replay.ts';
import { type LogFile, type Skipped, scan } from './scan.ts';
import { SeenIds } from './seen-ids.ts';
import { Tally } from './tally.ts';
import type { Executor } from './task.ts';

export interface HostLogs {
  host: string;
  format: LogFormat;
  files: LogFile[];
  prices: PriceList;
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

export function tallyOf(logs: HostLogs, { since, skipped, onBytes }: Scanning): Tally {
  const shared = { ...logs, since, seen: new SeenIds(), tally: new Tally(executorsOf(logs)) };
  const paths = logs.files.map(({ path }) => path);
  for (const file of changedSince(logs.files, since)) {
    const replay = new Replay(shared);
    const reader = logs.format.reader(file.path, replay, paths);
    const fault = scan(file, reader, onBytes);
    skipped.rows += reader.skippedRows;
    replay.endTask();
    if (fault) skipped[fault]++;
  }
  return shared.tally;
}
