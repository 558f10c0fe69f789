// The plan and its failures, as a model reads them.

import { isLeft, itemsOf } from '../machine/facts/items.ts';
import { userChecks } from '../machine/facts/results.ts';
import type { Failure } from '../machine/state/reasons.ts';
import type { Item, Run } from '../machine/state/run.ts';
import { fenceFor } from '../plan/markdown.ts';
import { bullets, lines } from '../text/display.ts';

export function itemLine({ number, text, check, manual, waived }: Item, box = ''): string {
  const line = `${number}. ${box}${text}`;
  if (waived) return `${line} (the user has waived its check, so do not run it)`;
  return `${line}${check ? ` - verify: ${check}` : ''}${manual ? ' (only a person can do this; leave it)' : ''}`;
}

export const itemsInPlay = (run: Run): Item[] => itemsOf(run).filter(({ state }) => state !== 'skipped');

export const wholeList = (run: Run): string =>
  lines(...itemsInPlay(run).map((item) => itemLine(item, isLeft(item) ? '[ ] ' : '[x] ')));

const NOTES: Partial<Record<Item['state'], string>> = {
  passed: ' (this check has passed)',
  failed: ' (this check failed)',
};

/** The items that were handed off, with what has been seen of them since. */
export function remainingList(run: Run): string {
  const items = itemsInPlay(run).filter((item) => isLeft(item) || !item.ticked);
  return items.length > 0
    ? lines('Remaining:', ...items.map((item) => `${itemLine(item)}${NOTES[item.state] ?? ''}`))
    : 'No item is open.';
}

export function section(title: string, items: string[]): string | false {
  return items.length > 0 && `\n${title}:\n${bullets(items)}`;
}

export function fenced(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}\n${text}\n${fence}`;
}

/** The user's own checks, as they have to be run. */
export const userCommands = (run: Run): string[] => userChecks(run).map(({ command }) => command);

export function failureReport(failures: Failure[]): string {
  const report = ({ command, item, output, output_file, failed_before, cannot_start }: Failure): string =>
    lines(
      `${item === null ? "The user's check" : `Item ${item}'s check`} ${cannot_start ? 'could not start' : 'failed'}: ${command}`,
      output.trim() && fenced(output.trim()),
      output_file && `The whole output, as far as the host kept it, is in ${output_file}`,
      failed_before && 'It failed before the first edit too, so the cause may be older than this job.',
    );
  return failures.map(report).join('\n');
}
