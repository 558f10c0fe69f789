import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { Rpc } from '../daemon/rpc.ts';

/** Calls to a `codex app-server` process, one message per line. */
export function rpcOverStdio({ stdin, stdout }: { stdin: Writable; stdout: Readable }): Rpc {
  const rpc = new Rpc((message) => stdin.write(`${message}\n`));
  createInterface({ input: stdout }).on('line', (line) => rpc.receive(line));
  return rpc;
}
