// Gives the machine all that a check printed, and saves a long failure in a file that a model can read.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { saveForReading } from '../git/store.ts';
import { LONG_OUTPUT_CHARS, OUTPUT_END_BYTES } from '../limits.ts';
import type { CommandOutcome, Input, ShellCall } from '../machine/events.ts';
import { allChecks, runsAnyOf } from '../machine/facts/results.ts';
import type { Run } from '../machine/state/run.ts';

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

const involvesFile = ({ status, output, outputFile }: CommandOutcome): boolean =>
  outputFile !== undefined || (status === 'failed' && output.length > LONG_OUTPUT_CHARS);

/** A file that cannot be read or written is not named, and the result stands without it. */
function withWholeOutput<O extends CommandOutcome>(home: string, outcome: O): O {
  const { output, outputFile } = outcome;
  try {
    return outputFile
      ? { ...outcome, output: readBothEnds(outputFile) }
      : { ...outcome, outputFile: saveForReading(home, 'output.log', output) };
  } catch {
    return { ...outcome, outputFile: undefined };
  }
}

/** Before there is a plan, any command that fails may turn out to be a check. */
const matters = (run: Run | null, call: ShellCall): boolean =>
  run !== null && ((!run.plan && call.status === 'failed') || runsAnyOf(call, allChecks(run)));

export function withOutput(home: string, currentRun: () => Run | null, input: Input): Input {
  if (input.type !== 'tool_finished' || !input.shell || !involvesFile(input.shell)) return input;
  return matters(currentRun(), input.shell) ? { ...input, shell: withWholeOutput(home, input.shell) } : input;
}
