// Gives the machine all that a check printed, and saves a long failure in a file that a model can read.

import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { saveForReading } from '../git/store.ts';
import { LONG_OUTPUT_CHARS, OUTPUT_END_BYTES } from '../limits.ts';
import type { Input, ShellCall } from '../machine/events.ts';
import { allChecks, runsAnyOf } from '../machine/facts/results.ts';
import type { Run } from '../machine/state/run.ts';

/** Reads a file. Of a long one it reads only the start and the end, where a test runner's errors and summary are. */
function readBothEnds(file: string): string {
  const descriptor = openSync(file, 'r');
  const textAt = (position: number, length: number): string => {
    const bytes = Buffer.alloc(length);
    return bytes.toString('utf8', 0, readSync(descriptor, bytes, 0, length, position));
  };
  try {
    const { size } = fstatSync(descriptor);
    if (size <= 2 * OUTPUT_END_BYTES) return textAt(0, size);
    const gap = `\n... ${size - 2 * OUTPUT_END_BYTES} bytes omitted ...\n`;
    return textAt(0, OUTPUT_END_BYTES) + gap + textAt(size - OUTPUT_END_BYTES, OUTPUT_END_BYTES);
  } finally {
    closeSync(descriptor);
  }
}

const involvesFile = ({ status, output, outputFile }: ShellCall): boolean =>
  outputFile !== undefined || (status === 'failed' && output.length > LONG_OUTPUT_CHARS);

/** Reads the output from the host's file, or else saves it in a file. If that fails, the outcome names no file. */
function withWholeOutput(home: string, outcome: ShellCall): ShellCall {
  const { output, outputFile } = outcome;
  try {
    return outputFile
      ? { ...outcome, output: readBothEnds(outputFile) }
      : { ...outcome, outputFile: saveForReading(home, 'output.log', output) };
  } catch {
    return { ...outcome, outputFile: undefined };
  }
}

/** Whether the call runs a check. Before there is a plan, any command that fails may turn out to be one. */
const mayBeCheck = (run: Run | null, call: ShellCall): boolean =>
  run !== null && ((!run.plan && call.status === 'failed') || runsAnyOf(call, allChecks(run)));

/** Adds a check's whole output to the input, or the file that holds it. Other inputs are returned as they are. */
export function withCheckOutput(home: string, run: Run | null, input: Input): Input {
  if (input.type !== 'tool_finished' || !input.shell || !involvesFile(input.shell)) return input;
  return mayBeCheck(run, input.shell) ? { ...input, shell: withWholeOutput(home, input.shell) } : input;
}
