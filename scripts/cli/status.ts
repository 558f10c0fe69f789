// `prewalk status`: shows where a run stands, from outside its session.
import { renderStatus } from '../../shared/messages/status.ts';
import { isRunOf } from '../../shared/runtime/project.ts';
import { refreshRun, statusOf } from '../../shared/runtime/status.ts';
import { storedRuns } from '../../shared/runtime/stored-runs.ts';
import { stateFile } from '../../shared/store/paths.ts';
import { openOwnRecord } from '../../shared/store/record.ts';
import { readState } from '../../shared/store/state-file.ts';
import { currentProject, HOSTS, type HostName } from './hosts.ts';
import { EXIT, print, printJson, progress } from './terminal.ts';

/** Returns the session of this project's latest run, or else of the latest run in any project. */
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
  const place = run?.project ? `, in ${run.project}` : '';
  const heading = session ? `Session ${session}${place}\n` : '';
  if (args.json) printJson(result);
  else print(`${heading}${renderStatus(result)}`);
  return EXIT.ok;
}
