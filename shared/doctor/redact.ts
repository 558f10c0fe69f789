// Hides secrets, addresses and paths in what `doctor --live` prints, since users paste that into bug reports.

import { clip } from '../text/display.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL|HEADER|COOKIE/i;
const SHORTEST_SECRET = 6;

const PATTERNS: [RegExp, string][] = [
  [/\b[a-z][\w+.-]*:\/\/[^\s"'<>]+/gi, '<url>'],
  [/\barn:[^\s"']+/g, '<arn>'],
  [/[\w.+-]+@[a-z][\w-]*\.[\w.-]+/gi, '<email>'],
  [/(?<![\w.>])(?:~|<path>|\b[a-z]:|\\)?(?:[\\/]+[^\s\\/"'`,:]+){2,}|<path>[^\s"'`,:]+/gi, '<path>'],
  [/\b(Bearer|Basic) +[^\s"']+/g, '$1 <secret>'],
  [/((?:key|token|secret|password)(?: provided)?\\?["']? *[=:] *\\?["']?)[^\s"'\\,]+/gi, '$1<secret>'],
  [/\b(?:sk|org|proj|acct)[-_][\w*.-]+/g, '<secret>'],
  // Keys, and the ids of accounts. A model's name has no part this long.
  [/[\w+=.-]*(?:(?=[a-z]*\d)[a-z\d]{12}|[a-z]{24})[\w+/=.-]*/gi, '<secret>'],
];

/** Returns each word of the variables that may hold a secret. A variable for headers can hold several secrets. */
export function secretsIn(variables: Record<string, unknown>): string[] {
  return Object.entries(variables)
    .flatMap(([name, value]) => (SECRET_NAME.test(name) ? String(value).split(/\s+/) : []))
    .filter((word) => word.length >= SHORTEST_SECRET);
}

/** Turns a host's or a server's message into one line that is safe to publish. It would rather hide too much than too little. */
export function redact(text: string, { secrets, folders }: { secrets: string[]; folders: string[] }): string {
  const hide = (from: string, words: string[], mask: string): string =>
    words.toSorted((a, b) => b.length - a.length).reduce((rest, word) => rest.replaceAll(word, mask), from);
  const longFolders = folders.filter((folder) => folder.length > 3);
  let hidden = hide(hide(text, secrets, '<secret>'), longFolders, '<path>').slice(0, 2000);
  for (const [pattern, mask] of PATTERNS) hidden = hidden.replace(pattern, mask);
  return clip(hidden, 400);
}
