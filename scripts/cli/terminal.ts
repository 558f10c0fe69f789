import { createInterface } from 'node:readline';
import { printable } from '../../shared/text/display.ts';

export const EXIT = { ok: 0, incomplete: 1, failedCheck: 1, setUp: 2, interrupted: 130 } as const;

export const print = (text: string): void => console.log(printable(text));
export const progress = (text: string): void => console.error(printable(text));
export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));

/** Aborts on Ctrl-C, a polite kill or the loss of whoever reads the progress, and leaves the exit to the caller. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort());
  process.stderr.on('error', () => controller.abort());
  return controller.signal;
}

export async function userAgrees(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const input = createInterface({ input: process.stdin });
  const { value: answer = '' } = await input[Symbol.asyncIterator]().next();
  input.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
