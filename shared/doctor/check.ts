// One line of the doctor's output, and how the lines are printed.

import { isAtLeast } from '../system/versions.ts';
import { count, lines } from '../text/display.ts';

export interface Check {
  name: string;
  /** `unchecked` means that it could not be examined, which never counts as a pass. */
  result: 'ok' | 'warn' | 'fail' | 'unchecked';
  detail: string;
  fix: string | null;
}

export const ok = (name: string, detail: string): Check => ({ name, result: 'ok', detail, fix: null });
export const unchecked = (name: string, detail: string): Check => ({ name, result: 'unchecked', detail, fix: null });
export const warn = (name: string, detail: string, fix: string): Check => ({ name, result: 'warn', detail, fix });
export const fail = (name: string, detail: string, fix: string): Check => ({ name, result: 'fail', detail, fix });

export function versionCheck(name: string, version: string, oldest: string): Check {
  return isAtLeast(version, oldest)
    ? ok(name, version)
    : fail(name, `${version} is too old`, `Upgrade to ${oldest} or later.`);
}

/** Checks a host's version, and warns of one newer than any tested. A handoff uses host APIs that still change. */
export function hostVersionCheck(name: string, version: string, oldest: string, newestTested: string): Check {
  if (isAtLeast(newestTested, version)) return versionCheck(name, version, oldest);
  const fix = `None needed while runs work. If a handoff fails, upgrade prewalk, or go back to ${newestTested}.`;
  return warn(name, `${version} is newer than any that prewalk was tested on (${newestTested})`, fix);
}

export function renderChecks(checks: Check[]): string {
  const total = (result: Check['result']): number => checks.filter((check) => check.result === result).length;
  return lines(
    `${count(total('fail'), 'failure')}, ${count(total('warn'), 'warning')}, ${total('unchecked')} not checked.`,
    ...checks.map(({ name, result, detail, fix }) =>
      lines(`${result.padEnd(10)}${name}: ${detail}`, fix && `Fix: ${fix}`).replaceAll('\n', `\n${' '.repeat(10)}`),
    ),
  );
}
