import { rmSync } from 'node:fs';
import { UserError } from '../errors.ts';
import { invocation } from '../programs.ts';
import { clip } from '../text/display.ts';
import type { Driver, Ending, Listener, Turn } from './driver.ts';
import { type KeptProcess, withProcess } from './kept-process.ts';

export function checkHostArgs({ options, reservedFlags }: Driver): void {
  const clash = options.hostArgs.find((arg) => reservedFlags.includes(arg.split('=')[0] ?? ''));
  if (clash) throw new UserError(`prewalk sets ${clip(clash, 40)} itself. Choose models with --planner and --into.`);
}

/** Runs the host once, until it has exited. */
export async function invoke(
  driver: Driver,
  turn: Turn,
  abort: AbortSignal,
  listener: Listener & { started?(host: KeptProcess): void },
): Promise<Ending> {
  const { program, project } = driver.options;
  const { args, env, scratch, follow } = driver.prepare(turn);
  const [file, words] = invocation(program, args);
  const job = { program: file, args: words, cwd: project, env: { ...env, PREWALK_HEADLESS: '1' } };
  try {
    const { result, exit } = await withProcess(job, abort, (host) => {
      if (scratch) host.removeIfOrphaned(scratch);
      listener.started?.(host);
      return follow(host, listener);
    });
    if (exit.unstarted)
      throw new UserError(`Cannot run ${program}: ${exit.unstarted}. Name the executable with --bin.`);
    if (result.failure || result.cut || exit.code === 0) return result;
    const how = exit.code === null ? 'was stopped' : `exited with ${exit.code}`;
    return { ...result, failure: [`${driver.host.name} ${how}`, clip(exit.errors, 600)].filter(Boolean).join(': ') };
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}
