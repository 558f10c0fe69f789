// Calls an app server over its standard input and output.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { commandLineFor } from '../../../shared/system/programs.ts';
import { Rpc } from './rpc.ts';

/** Returns a client for a running `codex app-server` process, which takes one message per line. */
export function rpcOverStdio({ stdin, stdout }: { stdin: Writable; stdout: Readable }): Rpc {
  const rpc = new Rpc((message) => stdin.write(`${message}\n`));
  createInterface({ input: stdout }).on('line', (line) => rpc.receive(line));
  return rpc;
}

/** Starts an app server, runs `work` against it, and ends it again. */
export async function withAppServer<T>(program: string, work: (rpc: Rpc) => Promise<T>): Promise<T> {
  const server = spawn(...commandLineFor(program, ['app-server']), {
    windowsHide: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const rpc = rpcOverStdio(server);
  for (const source of [server, server.stdin]) source.on('error', (error: Error) => rpc.failAll(error));
  try {
    await rpc.initialize();
    return await work(rpc);
  } finally {
    server.stdin.end();
    server.kill();
  }
}
