import { readSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { MAX_PAYLOAD_BYTES } from '../limits.ts';
import { inputDescriptors } from './hook-arguments.ts';
import { readWithShortResult } from './long-result.ts';

interface Input {
  json: Buffer;
  bytes: number;
}

/** A start file and the bundle that it loads share no module, and the input can be read only once. */
const ofProcess = globalThis as { prewalkInput?: Input; prewalkPayload?: unknown };

function readInput(): Input {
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

function input(): Input {
  ofProcess.prewalkInput ??= readInput();
  return ofProcess.prewalkInput;
}

/** As when a host that started this process early has gone. */
export const isInputEmpty = (): boolean => input().bytes === 0;

export function readPayload(): unknown {
  const { json, bytes } = input();
  if (bytes > MAX_PAYLOAD_BYTES) throw new UserError(`Ignored a hook payload over ${MAX_PAYLOAD_BYTES >> 20} MiB.`);
  ofProcess.prewalkPayload ??= JSON.parse(json.toString());
  return ofProcess.prewalkPayload;
}
