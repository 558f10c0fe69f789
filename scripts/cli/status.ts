import { sep } from 'node:path';
import type { Run } from '../../shared/machine/run.ts';
import { transition } from '../../shared/machine/transition.ts';
import { projectOf } from '../../shared/session/project.ts';
import { proofOfEnd } from '../../shared/session/proof.ts';
import { renderStatus, statusOf } from '../../shared/status.ts';
import { stateFile } from '../../shared/store/paths.ts';
import { openOwnRecord, openRecord } from '../../shared/store/record.ts';
import { type Records, readState } from '../../shared/store/state-file.ts';
import { currentProject, HOSTS, type HostName } from './hosts.ts';
import { EXIT, print, printJson, progress } from './terminal.ts';

/** The most recently active run, of this project if it has one. */
function latestSession(records: Records): string | null {
  const cwd = currentProject();
  const runs = [...records].flatMap(([session, record]) => {
    const opened = openRecord(record, session);
    return 'run' in opened && opened.run ? { session, run: opened.run } : [];
  });
  const isHere = (run: Run): number => Number(`${cwd}${sep}`.startsWith(`${projectOf(run, cwd)}${sep}`));
  return (
    runs.sort((a, b) => isHere(b.run) - isHere(a.run) || b.run.last_event_at - a.run.last_event_at)[0]?.session ?? null
  );
}

/** Reads only: what the host's records prove is shown, and left for the next hook to store. */
export function status(args: { host: HostName; session?: string; json?: boolean }): number {
  const host = HOSTS[args.host].host(currentProject());
  const { records, damaged } = readState(host.home);
  if (damaged)
    progress(`${stateFile(host.home)} is damaged. The next prewalk command in a session keeps a copy and repairs it.`);
  const session = args.session ?? latestSession(records);
  const { run: stored = null, unusable } = session === null ? {} : openOwnRecord(records.get(session), session);
  if (unusable) progress(`The session's stored run ${unusable}. The next prewalk command sets it aside.`);
  const proof = proofOfEnd(host, stored);
  const run = proof ? transition(stored, { ...proof, at: Date.now(), prefix: host.prefix }).run : stored;
  const result = statusOf(host, session, run);
  if (args.json) printJson(result);
  else
    print(
      `${session ? `Session ${session}${run?.project ? `, in ${run.project}` : ''}\n` : ''}${renderStatus(result)}`,
    );
  return EXIT.ok;
}
