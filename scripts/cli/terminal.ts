// The command line's input and output. Results go to standard output, and everything else to standard error.
import { createInterface } from 'node:readline';
import { addAbortSignal } from 'node:stream';
import { text } from 'node:stream/consumers';
import { printable } from '../../shared/text/display.ts';

export { EXIT } from '../../shared/headless/exit-code.ts';

export const print = (text: string): void => console.log(printable(text));
export const progress = (text: string): void => console.error(printable(text));
export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));

/** Returns a signal that aborts on Ctrl-C, SIGTERM, SIGHUP or a closed standard error. The caller then exits itself. */
export function abortOnInterrupt(): AbortSignal {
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

const SILENT_INPUT_MS = 3000;

/** Returns what is piped in, once the pipe has closed or `abort` fires. A slow pipe is waited for, so that no input is lost. */
export async function readPipedInput(abort: AbortSignal): Promise<string> {
  const why = 'Waiting for standard input to close, since it is added to the task. If there is none, add < /dev/null.';
  const timer = setTimeout(progress, SILENT_INPUT_MS, why);
  try {
    return await text(addAbortSignal(abort, process.stdin));
  } catch (error) {
    if (abort.aborted) return '';
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
