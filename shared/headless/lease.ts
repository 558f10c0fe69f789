// Keeps two `prewalk run` processes from working on one session at the same time.
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { dirname } from 'node:path';
import { isAlive } from '../runtime/proof.ts';
import { withLock } from '../store/lock.ts';
import { leaseFile } from '../store/paths.ts';
import { UserError } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import { waitUntil } from '../system/wait.ts';
import { GRACE_MS } from './keeper.ts';
import type { KeptProcess } from './kept-process.ts';

/** A file with the ids of this process and of the host's keeper. The session is taken while any of them lives. */
export class Lease {
  private readonly file: string;

  private constructor(file: string) {
    this.file = file;
  }

  /**
   * Takes the session, or throws if another process holds it. It waits a little, in case a killed run's host is still
   * stopping.
   */
  static async take(home: string, session: string): Promise<Lease> {
    const lease = new Lease(leaseFile(home, session));
    const tryToTake = (): boolean =>
      withLock(home, () => {
        if (lease.holders().length > 0) return false;
        lease.write();
        return true;
      });
    if (await waitUntil(tryToTake, GRACE_MS + 1000, 100)) return lease;
    throw new UserError(
      `This run is still going, in process ${lease.holders()[0]}. Let it end, or stop it. If that process is not prewalk's, delete ${lease.file}`,
    );
  }

  private holders(): number[] {
    const writtenAt = statSync(this.file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    // A file from before the last boot counts for nothing, since its process ids may have been reused.
    if (writtenAt < Date.now() - uptime() * 1000) return [];
    const pids = (readText(this.file) ?? '').split(' ').map(Number);
    return pids.filter((pid) => pid !== process.pid && (pid > 0 || pid < -1) && isAlive(pid));
  }

  private write(...others: number[]): void {
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(this.file, [process.pid, ...others].join(' '));
  }

  /** Adds the host to the lease, so that the session stays taken for as long as the host lives. */
  addHost(host: KeptProcess): void {
    // A negative id stands for the keeper's group, where the host is found even if the keeper was killed too.
    if (host.pid) this.write(host.pid, ...(process.platform === 'win32' ? [] : [-host.pid]));
    host.removeIfOrphaned(this.file);
  }

  release(): void {
    rmSync(this.file, { force: true });
  }
}
