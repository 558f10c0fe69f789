import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { READING } from '../rig/example.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { start } from './hosts.ts';
import { BEGIN, finishing } from './moves.ts';

export const HANG = { hang: true };

/** A rig with no plugin installed. */
export const bare = (host, options = {}) =>
  start(host, { marketplace: null, plan: [READING[0], BEGIN], work: finishing(), ...options });

export const runArgs = (rig, ...args) => [
  ...['run', '--host', rig.name, '--bin', rig.program, ...args],
  ...['--', ...rig.permissions],
];

export function startCommand(rig, args) {
  const command = rig.box.start(process.execPath, [COMMAND_LINE, ...args]);
  command.stdin.end();
  return command;
}

/** Runs the line that an unfinished run printed last, through a shell. */
export const typeResumeLine = (rig, { stderr }, more = '') =>
  rig.box.run('sh', ['-c', `${/: (\S+ .*--resume \S+)\n$/.exec(stderr)[1]} ${more}`]);

/** The command lines of the processes that have this rig's home. */
export function processesOf(rig) {
  const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0');
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return read(Number(pid), 'environ').includes(`HOME=${rig.box.home}`) ? read(pid, 'cmdline').join(' ') : [];
    } catch {
      return [];
    }
  });
}

export const expectNothingLeft = (rig) => expect.poll(() => processesOf(rig), { timeout: 10_000 }).toEqual([]);
