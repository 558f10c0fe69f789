// Reads and writes dates in the user's own time zone, for `--since` and for reports.

import * as z from 'zod/mini';
import { UserError } from '../system/errors.ts';
import { clip } from '../text/display.ts';

/** Reads the value of `--since`. A bare date is the start of that day where the user is. */
export function parseSince(text: string): number {
  if (z.iso.date().safeParse(text).success) return Date.parse(`${text}T00:00`);
  if (z.iso.datetime({ local: true, offset: true }).safeParse(text).success) return Date.parse(text);
  throw new UserError(`--since takes a date as YYYY-MM-DD, or an ISO time, not "${clip(text, 40)}".`);
}

/** Gives the day as YYYY-MM-DD where the user is, so that a day means what it means to `--since`. */
export function localDay(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
