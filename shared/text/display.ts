// Formats text, numbers and lists for people to read.

/** Makes text safe to print, by replacing control characters and direction overrides with a visible mark. */
export function printable(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');
}

/** A word longer than this, such as a path, is cut rather than left out. */
const LONGEST_WORD_KEPT_WHOLE = 30;

/** Shortens text to one line of at most `limit` characters, cut between words. */
export function clip(text: string, limit = 200): string {
  const line = text
    .slice(0, limit * 4)
    .replace(/\s+/g, ' ')
    .trim();
  if (line.length <= limit) return line;
  const gap = line.lastIndexOf(' ', limit - 1);
  const end = gap > Math.max(0, limit - 1 - LONGEST_WORD_KEPT_WHOLE) ? gap : limit - 1;
  return `${line.slice(0, end).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Writes an amount with its noun, as in "1 file" or "1,200 files". */
export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Writes a whole number with commas between the thousands. */
export function grouped(amount: number): string {
  return String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Writes an amount to the cent. One that would round to nothing is shown as "<$0.01". */
export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? '<$0.01' : `$${amount.toFixed(2)}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : count(Math.floor(hours / 24), 'day');
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Joins the parts that are there, one per line. */
export function lines(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}

/** Pads the columns so that they line up. The first is aligned to the left, and the others to the right. */
export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number): string => (column ? cell.padStart(width(column)) : cell.padEnd(width(0)));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
