import type { Run } from '../machine/run.ts';
import type { HostRecords } from './host.ts';

export function followRewind(_host: HostRecords, _session: string, _run: Run | null, _since: number): string {
  return '';
}
