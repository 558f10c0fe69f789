// Recognises the shell lines that only read, which need no snapshot. Any line that is not recognised may write.

import { lexShell, splitCommands, type Token, wordsOf } from './lexer.ts';

const READERS = new Set(
  `cat ls dir head tail wc grep egrep fgrep echo printf true false : sleep pwd cd pushd popd which type whoami uname stat
  du df cut tr nl tac rev column paste comm cmp diff jq basename dirname realpath readlink test [ [[ od hexdump seq ps
  printenv md5sum sha1sum sha256sum shasum get-content get-childitem get-location set-location select-string
  select-object test-path write-output write-host`.split(/\s+/),
);
const GIT_READS =
  /^(?:status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|cat-file|describe|shortlog|merge-base|check-ignore)$/;
const GIT_LISTS = /^(?:(?:branch|remote|tag)(?: (?:-[alrv]+|--list|--all|--show-current))*|(?:stash|worktree) list)$/;
/** As in `sed -n 10,20p`, which is how Codex reads a part of a file. */
const SED_PRINTS = /^(?:\d+(?:,(?:\+?\d+|\$))?p;? ?)+$/;

const without = (pattern: RegExp) => (args: string[]) => !args.some((arg) => pattern.test(arg));
const operands = (args: string[]): string[] => args.filter((arg) => !/^-./.test(arg));

function gitReads(args: string[]): boolean {
  let at = 0;
  while (args[at] === '--no-pager' || args[at] === '-C') at += args[at] === '-C' ? 2 : 1;
  if (GIT_LISTS.test(args.slice(at).join(' '))) return true;
  return GIT_READS.test(args[at] ?? '') && without(/^--(?:output|ext-diff|open)|^-O/)(args);
}

/** Programs that write only when their arguments say so. */
const READS_WITH = new Map<string, (args: string[]) => boolean>([
  ['git', gitReads],
  ['find', without(/^-(?:delete|exec|ok|fprint|fls)/)],
  ['rg', without(/^--(?:pre|hostname-bin)(?:=|$)/)],
  ['sort', without(/^-[a-zA-Z]*o|^--(?:o|compress)/)],
  ['uniq', (args) => operands(args).length <= 1],
  ['command', (args) => args[0] === '-v'],
  ['sed', (args) => without(/^-(?![nEr]+$)/)(args) && SED_PRINTS.test(operands(args)[0] ?? '')],
]);

function mayWrite(token: Token): boolean {
  if (token.kind === 'operator') return false;
  if (token.expands && /[$<>]\(|`/.test(token.kind === 'word' ? token.text : token.target)) return true;
  if (token.kind === 'word' || !token.operator.includes('>')) return false;
  const joinsStreams = token.operator.endsWith('&') && /^[\d-]$/.test(token.target);
  return !joinsStreams && !/^(?:\/dev\/(?:null|stdout|stderr)|\$null)$/.test(token.target);
}

function onlyReads(command: Token[]): boolean {
  if (command.some(mayWrite)) return false;
  const [program = '', ...args] = wordsOf(command);
  if (READERS.has(program.toLowerCase())) return true;
  const hasVariable = command.some((token) => token.kind === 'word' && token.expands);
  return !hasVariable && (READS_WITH.get(program)?.(args) ?? false);
}

/** PowerShell runs code in `@{…}`, ends a line at a lone return, and takes curly quotes for quotes. */
const POWERSHELL_ONLY = /@\{\s*\w+\s*=|\r(?!\n)|[‘-„]/;

/** Whether a line certainly changes no file, both in a POSIX shell and in PowerShell, where `\` escapes nothing. */
export function isReadOnly(line: string): boolean {
  const readings = [line, line.replace(/\\(?=[;|&>"\n])/g, '/')];
  return !POWERSHELL_ONLY.test(line) && readings.every((text) => splitCommands(lexShell(text)).every(onlyReads));
}
