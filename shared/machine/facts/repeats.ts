// Recognises an executor that makes the same call again and again. Claude Code's module loads this file too.

import { digest } from '../../checks/digest.ts';

/** Durations and clock times, which differ between two runs of a command that is otherwise the same. */
const TIMINGS =
  /\b\d+(?:\.\d+)? ?(?:[mµn]?s|sec(?:onds?)?)\b|\b(?:duration|elapsed|time)\w*\W+[\d.]+|\b\d\d:\d\d:\d\d(?:\.\d+)?/gi;
const MOST_CALLS_REMEMBERED = 50;

/** A short text that is the same for two calls of one tool with the same input and the same result. */
export function fingerprintCall(tool: string, input: unknown, result: string): string {
  // A model words the description of a command anew each time.
  const given = JSON.stringify(input ?? null, (key, value) => (key === 'description' ? undefined : value));
  return digest(`${tool}\n${given}\n${result.replace(TIMINGS, '')}`);
}

/** Counts one more call, and forgets the calls that were seen longest ago. */
export function countRepeat(repeats: Record<string, number>, fingerprint: string): Record<string, number> {
  const others = Object.entries(repeats).filter(([known]) => known !== fingerprint);
  return Object.fromEntries([...others.slice(-MOST_CALLS_REMEMBERED), [fingerprint, (repeats[fingerprint] ?? 0) + 1]]);
}
