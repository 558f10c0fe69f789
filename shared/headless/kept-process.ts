// Starts a program under a keeper (see keeper.ts), and gives access to its input, its output and its exit.
import { type ChildProcess, fork } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { type Job, KEEPER_ARGUMENT, type KeeperMessage, sendSignal } from './keeper.ts';

const KEPT_ERROR_CHARS = 600;

export interface Exit {
  /** Null when the keeper itself was killed. */
  code: number | null;
  /** Why it could not be started at all. */
  unstarted: string | null;
  /** The end of its standard error. */
  errors: string;
}

/** A program that cannot outlive this process: it runs under a keeper, which is this command line started again. */
export class KeptProcess {
  readonly exit: Promise<Exit>;
  /** Its standard output. The caller has to read it, or the program may block. */
  readonly lines: AsyncIterableIterator<string>;
  private readonly keeper: ChildProcess;

  constructor(job: Job) {
    // The keeper is detached so that Ctrl-C reaches only prewalk, which then stops the program cleanly.
    const keeper = fork(process.argv[1] ?? '', [KEEPER_ARGUMENT], { silent: true, detached: true });
    const failure: Omit<Exit, 'code'> = { unstarted: null, errors: '' };
    this.keeper = keeper;
    this.lines = createInterface({ input: keeper.stdout as Readable })[Symbol.asyncIterator]();
    // A program that exits early is reported by its status, not by the broken pipe.
    keeper.stdin?.on('error', () => {});
    keeper.stderr?.setEncoding('utf8').on('data', (text: string) => {
      failure.errors = (failure.errors + text).slice(-KEPT_ERROR_CHARS);
    });
    keeper.on('message', (reason) => Object.assign(failure, { unstarted: String(reason) }));
    keeper.on('error', ({ message }) => Object.assign(failure, { unstarted: message }));
    // Any process left in the keeper's group is killed, since it would hold the output open.
    keeper.on('exit', () => keeper.pid && sendSignal(-keeper.pid, 'SIGKILL'));
    this.exit = new Promise((resolve) => keeper.on('close', (code) => resolve({ ...failure, code })));
    this.send({ start: job });
  }

  get pid(): number | undefined {
    return this.keeper.pid;
  }

  private send(message: KeeperMessage): void {
    if (this.keeper.connected) this.keeper.send(message, () => {});
  }

  write(text: string): void {
    this.keeper.stdin?.write(text);
  }

  endInput(): void {
    this.keeper.stdin?.end();
  }

  /** Interrupts the program, and then ends it and all that it started. */
  stop(): void {
    this.send({ stop: true });
  }

  /** Has the keeper delete `path` if this process dies before the program has ended. */
  removeIfOrphaned(path: string): void {
    this.send({ removeIfOrphaned: path });
  }
}

/** Runs `work` on a new process, which has ended by the time this settles. */
export async function withProcess<T>(
  job: Job,
  abort: AbortSignal,
  work: (running: KeptProcess) => Promise<T>,
): Promise<{ result: T; exit: Exit }> {
  const running = new KeptProcess(job);
  const stop = (): void => running.stop();
  abort.addEventListener('abort', stop);
  if (abort.aborted) stop();
  try {
    return { result: await work(running), exit: await running.exit };
  } finally {
    abort.removeEventListener('abort', stop);
    stop();
    await running.exit;
  }
}
