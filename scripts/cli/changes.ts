import { showDiff, takeBack } from '../../shared/commands/changes.ts';
import { UserError } from '../../shared/errors.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { isRunOf } from '../../shared/runtime/project.ts';
import { proofOfEnd } from '../../shared/runtime/proof.ts';
import { storedRuns } from '../../shared/runtime/stored-runs.ts';
import { readHistory } from '../../shared/store/history.ts';
import { readSession } from '../../shared/store/store.ts';
import { isWithin } from '../../shared/workspace/names.ts';
import { currentProject, HOSTS, type HostName, hostsInUse } from './hosts.ts';
import { EXIT, print } from './terminal.ts';

const MOST_PATCH_LINES = 5000;

interface ChangeArgs {
  host?: HostName;
  session?: string;
  all?: boolean;
  redo?: boolean;
}

/** The session that is named, or else the one with this project's latest run. Another project's is never guessed. */
function dispatcherFor({ host: name, session: wanted }: ChangeArgs): Dispatcher {
  const cwd = currentProject();
  const found = hostsInUse(name).flatMap((each) => {
    const host = HOSTS[each].host(cwd);
    const waiting = storedRuns(host.home).map(({ session, run }) => ({
      host,
      session,
      at: run.last_event_at,
      isHere: isRunOf(run, cwd),
    }));
    const ended = readHistory(host.home).map(({ session_id, ended_at, project }) => ({
      host,
      session: session_id,
      at: Date.parse(ended_at),
      isHere: project !== null && isWithin(project, cwd),
    }));
    return [...waiting, ...ended].filter(({ session, isHere }) => (wanted === undefined ? isHere : session === wanted));
  });
  const [latest] = found.sort((a, b) => b.at - a.at);
  if (!latest)
    throw new UserError(
      wanted === undefined ? `No run is recorded for ${cwd}.` : 'No run is recorded for that session.',
    );
  const { host, session: id } = latest;
  const root = readSession(host.home, id).run?.files.root ?? cwd;
  // The session's own hooks give its model back and show its notices.
  const dispatcher = new Dispatcher({
    host,
    id,
    project: cwd,
    cwd: root,
    headless: true,
    restores: false,
    audible: false,
  });
  dispatcher.peek();
  return dispatcher;
}

export function diff(args: ChangeArgs): number {
  print(showDiff(dispatcherFor(args), args, MOST_PATCH_LINES));
  return EXIT.ok;
}

export async function undo(args: ChangeArgs): Promise<number> {
  const dispatcher = dispatcherFor(args);
  const proof = proofOfEnd(dispatcher.host, dispatcher.run);
  if (proof) await dispatcher.dispatch(proof);
  print(await takeBack(dispatcher, args));
  return EXIT.ok;
}
