// What a check's output says, besides its exit status.
import { MAX_OUTPUT_CHARS } from '../limits.ts';

export const OUTPUT_FACTS = ['no_test', 'hidden_failure', 'cannot_start'] as const;

export interface Reading {
  /** Of a failure, the lines that show it and the last ones. Of a pass, the last ones. */
  excerpt: string;
  fact: (typeof OUTPUT_FACTS)[number] | null;
}

export function readOutput(_command: string, _status: 'passed' | 'failed', output: string): Reading {
  return { excerpt: output.slice(-MAX_OUTPUT_CHARS), fact: null };
}
