// Writes the figures that receipts, reports and the estimate share. Amounts that are shown together are rounded
// together, so that a reader who adds them up gets the total that is shown.

import { homedir } from 'node:os';
import { sep } from 'node:path';
import { dollars } from '../text/display.ts';

const BAR_WIDTH = 10;
const FOLDER_WIDTH = 32;
const HOST_TITLES: Record<string, string> = { claude: 'Claude Code', codex: 'Codex' };

export const A_CENT = 0.01;
/** A saving is an estimate, and one below this share of the cost is within the estimate's error. */
const SMALLEST_SHARE_REPORTED = 0.035;

export const sum = <T>(all: T[], amount: (one: T) => number): number =>
  all.reduce((total, one) => total + amount(one), 0);

export const hostTitle = (host: string): string => HOST_TITLES[host] ?? host;

export const percent = (part: number, whole: number): string => `${Math.round((Math.abs(part) / (whole || 1)) * 100)}%`;

/** Draws an amount's share of the whole, as in `███░░░░░░░`. */
export function bar(amount: number, whole: number): string {
  return '█'.repeat(Math.round((Math.abs(amount) / (whole || 1)) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
}

/** Rounds an amount to whole cents, exactly as `dollars` does when it shows it. */
const centsIn = (usd: number): number => Math.round(Number(usd.toFixed(2)) * 100);

/** Rounds an amount of dollars to the cent. */
export const roundToCent = (usd: number): number => centsIn(usd) / 100;

/**
 * Writes the parts of a total so that they add up to the total as it is shown. Each part is rounded down, and the cents
 * that are then missing go to the parts that lost most. A part that is unknown stays null.
 */
export function formatParts(parts: (number | null)[]): (string | null)[] {
  const known = parts.flatMap((usd, at) => (usd === null ? [] : { at, usd, cents: Math.floor(usd * 100) }));
  const missingCents = centsIn(sum(known, ({ usd }) => usd)) - sum(known, ({ cents }) => cents);
  const lostBy = ({ usd, cents }: (typeof known)[number]): number => usd * 100 - cents;
  for (const part of known.toSorted((a, b) => lostBy(b) - lostBy(a)).slice(0, missingCents)) part.cents++;
  const texts: (string | null)[] = parts.map(() => null);
  for (const { at, usd, cents } of known) texts[at] = cents === 0 && usd > 0 ? '<$0.01' : dollars(cents / 100);
  return texts;
}

/** Whether a saving or a loss is too small to report: it is under a cent, or a few percent of the cost without prewalk. */
export const isAboutTheSame = (savingUsd: number, withoutPrewalkUsd: number): boolean =>
  Math.abs(savingUsd) < Math.max(A_CENT, withoutPrewalkUsd * SMALLEST_SHARE_REPORTED);

/** Writes a saving for a cell of a table. */
export function formatSaving(savingUsd: number, withoutPrewalkUsd: number): string {
  if (savingUsd !== 0 && isAboutTheSame(savingUsd, withoutPrewalkUsd)) return 'about the same';
  return savingUsd < 0 ? `loss ${dollars(-savingUsd)}` : dollars(savingUsd);
}

/** Shortens a folder's path for a table. A long path keeps its end, because that is what tells projects apart. */
export function shortFolder(folder: string): string {
  const path = `${folder}${sep}`.startsWith(`${homedir()}${sep}`) ? `~${folder.slice(homedir().length)}` : folder;
  const letters = [...path.replace(/\s/g, ' ')];
  return letters.length > FOLDER_WIDTH ? `…${letters.slice(1 - FOLDER_WIDTH).join('')}` : letters.join('');
}
