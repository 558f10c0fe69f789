import { renderStatus } from '../../shared/messages/status.ts';
import { isRunOf } from '../../shared/runtime/project.ts';
import { refreshRun, statusOf } from '../../shared/runtime/status.ts';
import { storedRuns } from '../../shared/runtime/stored-runs.ts';
import { stateFile } from '../../shared/store/paths.ts';
import { openOwnRecord } from '../../shared/store/record.ts';
import { readState } from '../../shared/store/state-file.ts';
import { currentProject, HOSTS, type HostName } from './hosts.ts';
import { EXIT, print, printJson, progress } from './terminal.ts';

/** The most recently active run, of this project if it has one. */
function latestSession(home: string): string | null {
  const runs = storedRuns(home);
  return (runs.find(({ run }) => isRunOf(run, currentProject())) ?? runs[0])?.session ?? null;
}

export function status(args: { host: HostName; session?: string; json?: boolean }): number {
  const host = HOSTS[args.host].host(currentProject());
  const { records, damaged } = readState(host.home);
  if (damaged)
    progress(`${stateFile(host.home)} is damaged. The next prewalk command in a session keeps a copy and repairs it.`);
  const session = args.session ?? latestSession(host.home);
  const { run: stored = null, unusable } = session === null ? {} : openOwnRecord(records.get(session), session);
  if (unusable) progress(`The session's stored run ${unusable}. The next prewalk command sets it aside.`);
  const run = refreshRun(host, stored);
  const result = statusOf(host, session, run);
  if (args.json) printJson(result);
  else
    print(
      `${session ? `Session ${session}${run?.project ? `, in ${run.project}` : ''}\n` : ''}${renderStatus(result)}`,
    );
  return EXIT.ok;
}
