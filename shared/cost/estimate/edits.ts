// Counts the edits in a logged tool call. A log does not hold the files, so an edit is known only by the call's text.
import { lexShell } from '../../checks/lexer.ts';

/**
 * Matches scratch files and the hosts' own, such as `/tmp/a.txt`, `$OUT`, `~/notes.md` and `.claude/plans/a.md` under
 * any folder.
 */
const OUTSIDE_PROJECT = /^(?:[$~]|\/(?:dev|tmp|var\/tmp|var\/folders|private)\/)|[/\\]\.(?:claude|codex)[/\\]/;
/** Captures the path in a line of Codex's patch format, such as `*** Update File: src/a.js`. */
const PATCHED_FILE = /\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)/g;
/** A quick test that spares most lines the lexer. It matches `echo a > b` and `sed -i …`, but not `ls 2>&1`. */
const MAY_WRITE = /[^2]>|\b(?:tee|g?sed|perl|patch|git|mv|cp|rm|python3?|node)\s/;
/** Matches Python or JavaScript that writes a file, such as `open(path, 'w')` or `writeFileSync(`. */
const SCRIPT_WRITES = /\.write_text\(|\bwriteFileSync\(|\bopen\([^()\n]{1,200},\s?['"][wa]b?['"]/;
const SAVED_OUTPUT = /\.(?:log|out)$/;
/** Only the start of a longer command is read, because lexing takes many times the command's size in memory. */
const MOST_COMMAND_CHARS = 200_000;
/** Stands in a command's words for a redirection of its standard output. */
const WRITES_TO = '\0';

/** Whether a path belongs to the project. Scratch files do not, nor do the hosts' own files, such as a saved plan. */
export function isProjectFile(path: string, project: string | null): boolean {
  return (project !== null && path.startsWith(`${project}/`)) || !OUTSIDE_PROJECT.test(path);
}

/** Counts the project files that a patch in Codex's format adds, changes or deletes. */
export function editsByPatch(text: string, project: string | null): number {
  if (!text.includes('*** ')) return 0;
  let edits = 0;
  for (const [, path = ''] of text.matchAll(PATCHED_FILE)) if (isProjectFile(path, project)) edits++;
  return edits;
}

/** Matches `-r` and `-fR`. Removing a whole folder is usually cleaning up, so it is not counted as an edit. */
const RECURSIVE_FLAG = /^-\w{0,3}r/i;
/** Matches the flags with which sed and perl edit a file, such as `-i`, `-pi` and `--in-place`. */
const IN_PLACE_FLAG = /^-(?:[0Enpr]{0,4}i|-in-place)/;

/** Lists the files that one command writes, by a redirection or as its last argument. */
function filesWritten(words: string[]): string[] {
  const redirected = words.filter((_, at) => words[at - 1] === WRITES_TO);
  const [program = '', ...rest] = words.filter((word, at) => word !== WRITES_TO && words[at - 1] !== WRITES_TO);
  const hasFlag = (flag: RegExp): boolean => rest.some((word) => flag.test(word));
  const changesItsFiles =
    /^(?:tee|mv|cp|patch)$/.test(program) ||
    (program === 'rm' && !hasFlag(RECURSIVE_FLAG)) ||
    (/^(?:g?sed|perl)$/.test(program) && hasFlag(IN_PLACE_FLAG)) ||
    (program === 'git' && /^(?:apply|mv|rm)$/.test(rest[0] ?? '') && !hasFlag(/^--(?:check|stat|cached)$/));
  // The arguments of `patch` and `git apply` name the patch and not the files that it changes, so count the project.
  const target = program === 'patch' || program === 'git' ? '.' : rest.at(-1);
  return changesItsFiles && target ? [...redirected, target] : redirected;
}

/** Matches the `>` or `>>` in `echo a > b`, but not in `2>log`, `>&2` or `>(tee)`. */
const OUTPUT_REDIRECTION = /(?<![2>])>>?(?![&(>])/g;

/** Counts the commands in a shell line that change a project file. It only reads the line, and runs nothing. */
export function editsByShell(command: string, project: string | null): number {
  const line = command.slice(0, MOST_COMMAND_CHARS);
  const patched = editsByPatch(line, project);
  if (patched > 0 || !MAY_WRITE.test(line)) return patched;
  const commands: string[][] = [[]];
  for (const token of lexShell(line.replace(OUTPUT_REDIRECTION, ` ${WRITES_TO} `))) {
    if (token.kind === 'word') commands.at(-1)?.push(token.text);
    else if (token.kind === 'operator') commands.push([]);
  }
  const isEdit = (path: string): boolean => isProjectFile(path, project) && !SAVED_OUTPUT.test(path);
  const runsScript = commands.some(([program = '']) => /^(?:python3?|node)$/.test(program));
  const edits = commands.filter((words) => filesWritten(words).some(isEdit)).length;
  if (edits > 0) return edits;
  return runsScript && SCRIPT_WRITES.test(line) ? 1 : 0;
}
