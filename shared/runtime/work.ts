// A run's recorded changes, as the workspace reads them.
import { counter } from '../machine/files.ts';
import type { Files } from '../machine/run.ts';
import type { Change } from '../workspace/differences.ts';
import type { Span } from '../workspace/work.ts';

export type Recorded = Pick<Files, 'spans' | 'authored' | 'by_products'>;

/**
 * Of a repository's files outside the project, only those that a call named are the run's: the rest may be another
 * session's. A span of 0.6.0 holds the user's new files too, and only the gate's by-products tell them apart.
 */
export function spansOf(files: Recorded, isWanted: (span: Files['spans'][number]) => boolean): Span[] {
  const [authored, counts] = [new Set(files.authored), counter(files)];
  return files.spans.filter(isWanted).map(({ from, to, own }) => {
    const paths = own && new Set(own);
    const isOwn = ({ path, outside }: Change): boolean =>
      (paths?.has(path) ?? true) && (!outside || authored.has(path));
    return { from, to, isOwn: own === undefined ? counts : isOwn };
  });
}
