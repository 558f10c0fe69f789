// The plan and its failures, as a model reads them.
import type { Failure } from '../machine/causes.ts';
import { isLeft, itemsLeft, itemsOf } from '../machine/items.ts';
import type { Item, Run } from '../machine/run.ts';
import { fenceFor } from '../plan/markdown.ts';
import { bullets, lines } from '../text/display.ts';

export const itemLine = ({ number, text, check }: Item, box = ''): string =>
  `${number}. ${box}${text}${check ? ` - verify: ${check}` : ''}`;

export const itemsInPlay = (run: Run): Item[] => itemsOf(run).filter(({ state }) => state !== 'skipped');

export const wholeList = (run: Run): string =>
  lines(...itemsInPlay(run).map((item) => itemLine(item, isLeft(item) ? '[ ] ' : '[x] ')));

export function remainingList(run: Run): string {
  const left = itemsLeft(run).map(
    (item) => `${itemLine(item)}${item.state === 'failed' ? ' (this check failed)' : ''}`,
  );
  return left.length > 0 ? lines('Remaining:', ...left) : 'No item is open.';
}

export function section(title: string, items: string[]): string | false {
  return items.length > 0 && `\n${title}:\n${bullets(items)}`;
}

export function fenced(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}\n${text}\n${fence}`;
}

export function failureReport(failures: Failure[]): string {
  const report = ({ command, item, output }: Failure): string =>
    lines(
      `${item === null ? "The user's check" : `Item ${item}'s check`} failed: ${command}`,
      output.trim() && fenced(output.trim()),
    );
  return failures.map(report).join('\n');
}
