// Small pieces of text that the report and the estimate share.
import { homedir } from 'node:os';
import { sep } from 'node:path';
import { dollars } from '../text/display.ts';

const BAR_WIDTH = 10;
const FOLDER_WIDTH = 32;
const HOST_TITLES: Record<string, string> = { claude: 'Claude Code', codex: 'Codex' };

export const hostTitle = (host: string): string => HOST_TITLES[host] ?? host;

export const percent = (part: number, whole: number): string => `${Math.round((Math.abs(part) / (whole || 1)) * 100)}%`;

export function bar(amount: number, whole: number): string {
  return '█'.repeat(Math.round((Math.abs(amount) / (whole || 1)) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
}

export const savingOrLoss = (saving: number): string => (saving < 0 ? `loss ${dollars(-saving)}` : dollars(saving));

/** Shortens a folder's path. A long one keeps its end, which tells projects apart. */
export function shortFolder(folder: string): string {
  const path = `${folder}${sep}`.startsWith(`${homedir()}${sep}`) ? `~${folder.slice(homedir().length)}` : folder;
  const letters = [...path.replace(/\s/g, ' ')];
  return letters.length > FOLDER_WIDTH ? `…${letters.slice(1 - FOLDER_WIDTH).join('')}` : letters.join('');
}
