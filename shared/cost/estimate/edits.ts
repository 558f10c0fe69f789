// Counts the edits in a logged tool call. A log does not hold the files, so an edit is known only by the call's text.
import { lexShell } from '../../checks/lexer.ts';

const ELSEWHERE = /^(?:[$~]|\/(?:dev|tmp|var\/tmp|var\/folders|private)\/)|[/\\]\.(?:claude|codex)[/\\]/;
const PATCHED_FILE = /\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)/g;
const MAY_WRITE = /[^2]>|\b(?:tee|g?sed|perl|patch|git|mv|cp|rm|python3?|node)\s/;
const SCRIPT_WRITES = /\.write_text\(|\bwriteFileSync\(|\bopen\([^()\n]{1,200},\s?['"][wa]b?['"]/;
const SAVED_OUTPUT = /\.(?:log|out)$/;
/** Reading a command takes many times its size in memory, and its start shows whether it edits. */
const MOST_COMMAND_CHARS = 200_000;
/** Stands in a command's words for a redirection of its standard output. */
const WRITES_TO = '\0';

/** Says whether a path is the project's. Scratch files are not, nor are the hosts' own, such as a plan-mode plan. */
export function isProjectFile(path: string, project: string | null): boolean {
  return (project !== null && path.startsWith(`${project}/`)) || !ELSEWHERE.test(path);
}

export function editsByPatch(text: string, project: string | null): number {
  if (!text.includes('*** ')) return 0;
  let edits = 0;
  for (const [, path = ''] of text.matchAll(PATCHED_FILE)) if (isProjectFile(path, project)) edits++;
  return edits;
}

function filesWritten(words: string[]): string[] {
  const redirected = words.filter((_, at) => words[at - 1] === WRITES_TO);
  const [program = '', ...rest] = words.filter((word, at) => word !== WRITES_TO && words[at - 1] !== WRITES_TO);
  const hasFlag = (flag: RegExp): boolean => rest.some((word) => flag.test(word));
  const changesItsFiles =
    /^(?:tee|mv|cp|patch)$/.test(program) ||
    (program === 'rm' && !hasFlag(/^-\w{0,3}r/i)) ||
    (/^(?:g?sed|perl)$/.test(program) && hasFlag(/^-(?:[0Enpr]{0,4}i|-in-place)/)) ||
    (program === 'git' && /^(?:apply|mv|rm)$/.test(rest[0] ?? '') && !hasFlag(/^--(?:check|stat|cached)$/));
  // A patch is named by where it is kept, not by the files that it changes.
  const target = program === 'patch' || program === 'git' ? '.' : rest.at(-1);
  return changesItsFiles && target ? [...redirected, target] : redirected;
}

/** How many of a shell line's commands change a project file. Nothing is run. */
export function editsByShell(command: string, project: string | null): number {
  const line = command.slice(0, MOST_COMMAND_CHARS);
  const patched = editsByPatch(line, project);
  if (patched > 0 || !MAY_WRITE.test(line)) return patched;
  const commands: string[][] = [[]];
  for (const token of lexShell(line.replace(/(?<![2>])>>?(?![&(>])/g, ` ${WRITES_TO} `))) {
    if (token.kind === 'word') commands.at(-1)?.push(token.text);
    else if (token.kind === 'operator') commands.push([]);
  }
  const isEdit = (path: string): boolean => isProjectFile(path, project) && !SAVED_OUTPUT.test(path);
  const runsScript = commands.some(([program = '']) => /^(?:python3?|node)$/.test(program));
  return (
    commands.filter((words) => filesWritten(words).some(isEdit)).length ||
    Number(runsScript && SCRIPT_WRITES.test(line))
  );
}
