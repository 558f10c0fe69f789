// Runs the hook bundle. Most of its time is start-up, which can pass while the call that it will report is running.
import type { Child, Engine } from './api.ts';

export const HOOK_LIMIT_MS = 120_000;
export const REPORTS = 'reports';

/** A process that waits for its input. Null where the host cannot hold one open. */
let waiting: Promise<Child | null> | null = null;

function commandFor($: Engine, kind: string): string[] {
  return ['node', `${$.plugin.root}/dist/start.cjs`, '', kind];
}

async function opened($: Engine): Promise<Child | null> {
  try {
    return { token: (await $.process.open({ argv: commandFor($, REPORTS) })).token };
  } catch {
    return null;
  }
}

/** The next report then finds its process ready. */
export function startEarly($: Engine): void {
  waiting ??= opened($);
}

async function outputOf($: Engine, child: Child): Promise<string> {
  let output = '';
  for (let piece = await $.process.read(child); !piece.exit; piece = await $.process.read(child))
    if (piece.stream === 'stdout') output += piece.text;
  return output;
}

/** False for a process that has ended while it waited, and so has heard nothing. */
async function takesInput($: Engine, child: Child, text: string): Promise<boolean> {
  try {
    await $.process.send({ ...child, text });
    await $.process.end(child);
    return true;
  } catch {
    await $.process.close(child).catch(() => {});
    return false;
  }
}

export async function runNode($: Engine, kind: string, stdin: string): Promise<string> {
  const early = kind === REPORTS ? waiting : null;
  if (early) waiting = null;
  const child = await early;
  if (!child || !(await takesInput($, child, stdin)))
    return (await $.process.run(commandFor($, kind), { stdin, timeoutMs: HOOK_LIMIT_MS })).stdout;
  const limit = $.clock.after(HOOK_LIMIT_MS, () => void $.process.close(child).catch(() => {}));
  return outputOf($, child).finally(() => limit.cancel());
}
