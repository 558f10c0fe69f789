// Cuts the real hosts off from the network, by running them in a namespace that has only loopback.
import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

const LOOPBACK_UP = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up';

/**
 * The arguments for `unshare`. A user keeps their own id inside, since Codex and tsx name folders in /tmp after the id,
 * and root's folders may already exist.
 */
const UNSHARE =
  process.getuid?.() === 0
    ? ['-n', 'sh', '-c', `${LOOPBACK_UP} && exec "$@"`, 'sh']
    : [
        '-cn',
        '--keep-caps',
        'sh',
        '-c',
        `${LOOPBACK_UP} && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"`,
        'sh',
      ];

export function isIsolated(): boolean {
  return process.env.PREWALK_ISOLATED === '1' && Object.keys(networkInterfaces()).every((name) => name === 'lo');
}

export const canIsolate = (): boolean => spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

export const hasTmux = (): boolean => spawnSync('tmux', ['-V']).status === 0;

/** Runs a command in a network namespace that holds only loopback, and returns its exit status. */
export function runIsolated(command: string[]): number {
  return (
    spawnSync('unshare', [...UNSHARE, ...command], { stdio: 'inherit', env: { ...process.env, PREWALK_ISOLATED: '1' } })
      .status ?? 1
  );
}

/** Starts this script again without a network, where the machine allows that. */
export function isolateThisScript(): void {
  if (isIsolated()) return;
  if (canIsolate()) process.exit(runIsolated([process.execPath, ...process.execArgv, ...process.argv.slice(1)]));
  console.error('No network namespace is available here, so the host is not cut off from the network.');
}
