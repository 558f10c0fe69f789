import { readFileSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { MAX_PAYLOAD_BYTES } from '../limits.ts';

/** A start file and the bundle that it loads share no module, and the input can be read only once. */
const ofProcess = globalThis as { prewalkInput?: Buffer; prewalkPayload?: unknown };

export function readPayload(): unknown {
  ofProcess.prewalkInput ??= readFileSync(0);
  if (ofProcess.prewalkInput.length > MAX_PAYLOAD_BYTES)
    throw new UserError(`Ignored a hook payload over ${MAX_PAYLOAD_BYTES >> 20} MiB.`);
  ofProcess.prewalkPayload ??= JSON.parse(ofProcess.prewalkInput.toString());
  return ofProcess.prewalkPayload;
}
