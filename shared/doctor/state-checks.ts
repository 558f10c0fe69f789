// The doctor's checks on the files that prewalk stores.

import { rmSync, statSync } from 'node:fs';
import { recentErrors } from '../store/error-log.ts';
import { withLock } from '../store/lock.ts';
import { errorFile, heartbeatFile, stateFile } from '../store/paths.ts';
import { openRecord } from '../store/record.ts';
import { readState } from '../store/state-file.ts';
import { cannotWrite, replaceFile } from '../store/write.ts';
import { messageOf } from '../system/errors.ts';
import { count, duration } from '../text/display.ts';
import { type Check, fail, ok, warn } from './check.ts';

const RECENT_MS = 7 * 24 * 3600_000;

export function stateReadable(home: string): Check {
  const name = 'state readable';
  try {
    const { records, damaged } = readState(home);
    if (damaged)
      return fail(name, `${stateFile(home)} is damaged`, 'Type pw-status: it keeps a copy and recovers what it can.');
    const unopened = [...records].filter(([session, record]) => !('run' in openRecord(record, session))).length;
    if (unopened === 0) return ok(name, `${count(records.size, 'run')} in ${stateFile(home)}`);
    const fix = 'Upgrade prewalk if a newer one wrote them; older and damaged ones are set aside by the next run.';
    return warn(name, `${count(unopened, 'record')} cannot be opened`, fix);
  } catch (error) {
    return fail(name, messageOf(error), 'Make it a file that you can read.');
  }
}

/** Writes a file as large as the state file, to find out whether there is room to replace that. */
export function stateWritable(home: string): Check {
  const probe = `${stateFile(home)}.probe`;
  try {
    withLock(home, () => {
      replaceFile(probe, ' '.repeat(statSync(stateFile(home), { throwIfNoEntry: false })?.size || 4096));
      rmSync(probe);
    });
    return ok('state writable', home);
  } catch (error) {
    return fail('state writable', cannotWrite(home, error).message, `Free some space, or make ${home} writable.`);
  }
}

export function hooksSeen(home: string): Check {
  const name = 'hooks seen';
  const fix = 'Start a new session and send a prompt. If this stays, the hooks are not running.';
  const seen = statSync(heartbeatFile(home), { throwIfNoEntry: false })?.mtimeMs;
  if (seen === undefined) return warn(name, 'never', fix);
  const detail = `${duration(Math.max(0, Date.now() - seen))} ago`;
  return Date.now() - seen > RECENT_MS ? warn(name, detail, fix) : ok(name, detail);
}

export function hookErrors(home: string): Check {
  const errors = recentErrors(home);
  if (!errors[0]) return ok('hook errors', 'none in the last day');
  const detail = `${errors.length} in the last day; the latest: ${errors[0].message}`;
  return fail('hook errors', detail, `Deal with the cause, then delete ${errorFile(home)}.`);
}
