// The keeper is a small process between prewalk and a program that prewalk starts. It ends that program when prewalk
// exits, even if prewalk was killed, so that no host goes on spending money unwatched.
import { spawn, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { findExecutable, outputOf } from '../system/programs.ts';

export const KEEPER_ARGUMENT = '--keep-a-program';
/** How long an interrupted program has to save its work. */
export const GRACE_MS = 3000;

export interface Job {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Set for a shell line. It has nothing to save, so it is ended at once. */
  shell?: boolean;
}

export type KeeperMessage = { start: Job } | { stop: true } | { removeIfOrphaned: string };

/** Lists a process's descendants, since hosts start their commands in other process groups and do not always end them. */
function descendantsOf(root: number): number[] {
  const listing = outputOf('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']) ?? '';
  const rows = Array.from(
    listing.matchAll(/(\d+) +(\d+)/g),
    ([, pid, parent]) => [Number(pid), Number(parent)] as const,
  );
  const listBelow = (ancestor: number): number[] =>
    rows.flatMap(([pid, parent]) => (parent === ancestor ? [pid, ...listBelow(pid)] : []));
  return listBelow(root);
}

export function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended already.
  }
}

/** Runs as the keeper: starts the program that it is sent, and ends it on request or when prewalk has gone. */
export function runKeeper(): void {
  const pathsToRemove: string[] = [];
  let pid: number | undefined;
  let toKill: number[] | null = null;
  let grace = GRACE_MS;

  function exitKeeper(code: number): void {
    for (const each of toKill ?? []) sendSignal(each, 'SIGKILL');
    if (!process.connected) for (const path of pathsToRemove) rmSync(path, { recursive: true, force: true });
    // Killing the keeper's own process group also ends any descendant that `ps` did not list.
    if (!process.connected && process.platform !== 'win32') sendSignal(-process.pid, 'SIGKILL');
    process.exit(code);
  }

  function stop(): void {
    if (pid === undefined) exitKeeper(1);
    if (pid === undefined || toKill) return;
    setTimeout(() => exitKeeper(1), grace);
    toKill = process.platform === 'win32' ? [] : descendantsOf(pid);
    if (process.platform === 'win32')
      spawnSync(findExecutable('taskkill'), ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
    else sendSignal(pid, 'SIGINT');
  }

  function start({ program, args, ...options }: Job): void {
    const child = spawn(program, args, { ...options, stdio: 'inherit', windowsHide: true });
    pid = child.pid;
    if (options.shell) grace = 0;
    child.on('error', ({ message }) => process.send?.(message, () => exitKeeper(1)));
    child.on('exit', (code) => exitKeeper(code ?? 1));
    if (!process.connected) stop();
  }

  process.on('message', (message: KeeperMessage) => {
    if ('start' in message) start(message.start);
    else if ('stop' in message) stop();
    else pathsToRemove.push(message.removeIfOrphaned);
  });
  for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, stop);
}
