// `prewalk diff` and `prewalk undo`: show or take back a run's changes from outside its session.
import { dispatcherForRun, showDiff, undoChanges } from '../../shared/commands/changes.ts';
import type { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { allRuns } from '../../shared/runtime/stored-runs.ts';
import { UserError } from '../../shared/system/errors.ts';
import { currentProject, HOSTS, type HostName, hostsInUse } from './hosts.ts';
import { EXIT, print } from './terminal.ts';

const MOST_PATCH_CHARS = 500_000;

interface ChangeArgs {
  host?: HostName;
  session?: string;
  all?: boolean;
  redo?: boolean;
  'dry-run'?: boolean;
}

/** Opens the named session, or else the one with this project's latest run. Another project's run must be named. */
function dispatcherFor({ host: name, session: wanted }: ChangeArgs): Dispatcher {
  const cwd = currentProject();
  const found = hostsInUse(name).flatMap((each) => {
    const host = HOSTS[each].host(cwd);
    return allRuns(host.home, cwd).flatMap((run) =>
      (wanted === undefined ? run.isHere : run.session === wanted) ? { ...run, host } : [],
    );
  });
  const [latest] = found.sort((a, b) => b.at - a.at);
  if (!latest)
    throw new UserError(
      wanted === undefined ? `No run is recorded for ${cwd}.` : 'No run is recorded for that session.',
    );
  return dispatcherForRun(latest.host, latest.session, cwd, true);
}

export function diff(args: ChangeArgs): number {
  print(showDiff(dispatcherFor(args), args, MOST_PATCH_CHARS));
  return EXIT.ok;
}

export async function undo(args: ChangeArgs): Promise<number> {
  print(await undoChanges(dispatcherFor(args), { ...args, dryRun: args['dry-run'] }));
  return EXIT.ok;
}
