import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { messageOf, UserError } from '../errors.ts';
import { parseJson } from '../files.ts';
import { invocation } from '../programs.ts';
import { clip } from '../text/display.ts';
import type { Driver, Progress, Turn } from './driver.ts';

const GRACE_MS = 5000;

export interface TurnResult {
  conversation: string | null;
  message: string;
  failure: string | null;
}

export type Listener = (progress: Progress, at: number) => Promise<void>;

export function checkHostArgs({ options, reservedFlags }: Driver): void {
  const clash = options.hostArgs.find((arg) => reservedFlags.includes(arg.split('=')[0] ?? ''));
  if (clash) throw new UserError(`prewalk sets ${clip(clash, 40)} itself. Choose models with --planner and --into.`);
}

/** Runs the host for one turn. The prompt goes in on standard input, so it is never an argument. */
export async function invoke(driver: Driver, turn: Turn, signal: AbortSignal, listen: Listener): Promise<TurnResult> {
  const { program, project } = driver.options;
  const { args, env, cleanUp } = driver.prepare(turn);
  const startedAt = Date.now();
  const result: TurnResult = { conversation: null, message: '', failure: null };
  const child = spawn(...invocation(program, args), { cwd: project, env: { ...env, PREWALK_HEADLESS: '1' } });
  const stop = (): void => {
    child.kill('SIGINT');
    setTimeout(() => child.kill('SIGKILL'), GRACE_MS).unref();
  };
  let stderr = '';
  let heard: Promise<void> = Promise.resolve();
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-600);
  });
  // A host that exits early is reported by its status, not by the broken pipe.
  child.stdin.on('error', () => {}).end(turn.prompt);
  createInterface({ input: child.stdout }).on('line', (line) => {
    const at = Date.now();
    for (const progress of driver.read(parseJson(line))) {
      if (progress.kind === 'conversation') result.conversation = progress.id;
      if (progress.kind === 'message') result.message = progress.text;
      if (progress.kind === 'failure') result.failure = progress.reason;
      heard = heard.then(() => listen(progress, at));
      heard.catch(stop);
    }
  });
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  try {
    const [code] = await once(child, 'close').catch((error: unknown) => {
      throw new UserError(`Cannot run ${program}: ${messageOf(error)}. Name the executable with --bin.`);
    });
    await heard;
    if (code !== 0) result.failure ??= `${driver.host.name} exited with ${code ?? 'a signal'}: ${clip(stderr, 600)}`;
    const events = result.conversation ? driver.afterwards(result.conversation, startedAt) : [];
    for (const event of events) await listen({ kind: 'event', event }, Date.now());
    return result;
  } finally {
    signal.removeEventListener('abort', stop);
    cleanUp?.();
  }
}
