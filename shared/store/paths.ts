// The names of everything that prewalk stores in the host's home folder.
import { join } from 'node:path';
import { UserError } from '../system/errors.ts';

export const NOTES_FOLDER = 'prewalk-active';
export const SNAPSHOTS_FOLDER = 'prewalk-snapshots';
export const HEARTBEAT_FILE = 'prewalk-hooks-seen';

export const stateFile = (home: string): string => join(home, 'prewalk-state.json');
export const setAsideFile = (home: string): string => join(home, 'prewalk-state.set-aside.jsonl');
export const historyFile = (home: string): string => join(home, 'prewalk-runs.jsonl');
export const stayedFile = (home: string): string => join(home, 'prewalk-stayed.jsonl');
export const undoneFile = (home: string): string => join(home, 'prewalk-undone.jsonl');
export const errorFile = (home: string): string => join(home, 'prewalk-errors.jsonl');
export const traceFile = (home: string): string => join(home, 'prewalk-trace.jsonl');
export const priceFile = (home: string): string => join(home, 'prewalk-prices.json');
export const codeCacheFolder = (home: string): string => join(home, 'prewalk-cache');
export const heartbeatFile = (home: string): string => join(home, HEARTBEAT_FILE);

/** The name is not `.lock`, because the Python plugin leaves a plain file of that name and the lock needs a folder. */
export const lockFolder = (home: string): string => join(home, 'prewalk-state.mutex');

const isSessionId = (id: string): boolean => /^[A-Za-z0-9][\w-]{0,127}$/.test(id);

function checkedSession(session: string): string {
  if (!isSessionId(session)) throw new UserError('A session id has only letters, digits, "-" and "_".');
  return session;
}

export const noteFile = (home: string, session: string): string => join(home, NOTES_FOLDER, checkedSession(session));
export const leaseFile = (home: string, session: string): string =>
  join(home, 'prewalk-running', checkedSession(session));
