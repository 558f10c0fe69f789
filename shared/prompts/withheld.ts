// Keeps the contents of ignored, outside and denied files out of the commands, reports and output that a model is shown.

const SHORTEST_LINE = 8;
const SHORTEST_VALUE = 6;
const TAKES_SUBCOMMAND = /^(?:git|npm|npx|pnpm|yarn|pip3?|cargo|go)$/;

/** The pieces by which a file's text is recognised elsewhere: its lines, and the value of each `key = value`. */
export function piecesOf(text: string): string[] {
  return text.split('\n').flatMap((row) => {
    const line = row.trim();
    const value = /[=:]\s*["']?([^\s"',;]+)["',;]*$/.exec(line.slice(-500))?.[1] ?? '';
    return [...(line.length >= SHORTEST_LINE ? [line] : []), ...(value.length >= SHORTEST_VALUE ? [value] : [])];
  });
}

export function hideContents(text: string, pieces: string[]): string {
  const longestFirst = pieces.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((hidden, piece) => hidden.replaceAll(piece, '[withheld]'), text);
}

/**
 * A command that names one of these files may spell out what it wrote there, as `echo KEY=... >> .env` does. Only its
 * outline is then kept: the programs, their flags, the operators and those files.
 */
export function outlineIfNaming(command: string, paths: string[]): string {
  const names = paths.map((path) => path.replace(/^(?:\.\.\/)+/, ''));
  const namedIn = (text: string): string | undefined => names.find((name) => text.includes(name));
  if (!namedIn(command)) return command;
  const withoutDocuments = command.replace(/<<-?\s*['"]?(\w+)['"]?([^\n]*)\n[\s\S]*?(?:\n\s*\1(?=\n|$)|$)/g, '<< _$2');
  const words = withoutDocuments.match(/&&|\|\||[<>]+|[|;\n]|(?:'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s'"&|;<>])+/g) ?? [];
  const startsCommand = (at: number): boolean => at === 0 || /^(?:&&|\|\|?|;|\n)$/.test(words[at - 1] ?? '');
  const outline = words.map((word, at) => {
    const isProgram = startsCommand(at) || (startsCommand(at - 1) && TAKES_SUBCOMMAND.test(words[at - 1] ?? ''));
    const isKept = /^(?:[&|;<>\n]+|-[a-zA-Z]{1,3}|--[a-z-]+)$/.test(word) || (isProgram && /^[\w./-]+$/.test(word));
    return isKept ? word : (namedIn(word) ?? '…');
  });
  return `${outline.join(' ').replace(/…(?: …)+/g, '…')}  # its other words are withheld`;
}
