import { readSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { MAX_PAYLOAD_BYTES } from '../limits.ts';
import { inputDescriptors } from './hook-arguments.ts';
import { readWithShortResult } from './long-result.ts';

/** A start file and the bundle that it loads share no module, and the input can be read only once. */
const ofProcess = globalThis as { prewalkInput?: { json: Buffer; bytes: number }; prewalkPayload?: unknown };

function readInput(): { json: Buffer; bytes: number } {
  let bytes = 0;
  const open = inputDescriptors();
  const json = readWithShortResult((room) => {
    for (; open[0] !== undefined; open.shift()) {
      const added = readSync(open[0], room);
      bytes += added;
      if (added > 0) return added;
    }
    return 0;
  });
  return { json, bytes };
}

/** As when a host that started this process early has gone. */
export function isInputEmpty(): boolean {
  ofProcess.prewalkInput ??= readInput();
  return ofProcess.prewalkInput.bytes === 0;
}

export function readPayload(): unknown {
  ofProcess.prewalkInput ??= readInput();
  if (ofProcess.prewalkInput.bytes > MAX_PAYLOAD_BYTES)
    throw new UserError(`Ignored a hook payload over ${MAX_PAYLOAD_BYTES >> 20} MiB.`);
  ofProcess.prewalkPayload ??= JSON.parse(ofProcess.prewalkInput.json.toString());
  return ofProcess.prewalkPayload;
}
