// Recognises the shell lines that only read, so that no snapshot has to be taken for them. Any line that is not
// recognised is assumed to write.

import { lexShell, splitCommands, type Token, wordsOf } from './lexer.ts';

/** The programs that write no file, whatever their arguments are. */
const READERS = new Set(
  `cat ls dir head tail wc grep egrep fgrep echo printf true false : sleep pwd cd pushd popd which type whoami uname stat
  du df cut tr nl tac rev column paste comm cmp diff jq basename dirname realpath readlink test [ [[ od hexdump seq ps
  printenv md5sum sha1sum sha256sum shasum get-content get-childitem get-location set-location select-string
  select-object test-path write-output write-host`.split(/\s+/),
);
const GIT_READS =
  /^(?:status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|cat-file|describe|shortlog|merge-base|check-ignore)$/;
/** Matches the forms that only list, such as `branch -a` and `stash list`. `branch new` writes. */
const GIT_LISTS = /^(?:(?:branch|remote|tag)(?: (?:-[alrv]+|--list|--all|--show-current))*|(?:stash|worktree) list)$/;
/** Matches the script in `sed -n 10,20p`, which is how Codex reads a part of a file. */
const SED_PRINTS = /^(?:\d+(?:,(?:\+?\d+|\$))?p;? ?)+$/;

const hasNoArgument = (pattern: RegExp) => (args: string[]) => !args.some((arg) => pattern.test(arg));
const operands = (args: string[]): string[] => args.filter((arg) => !/^-./.test(arg));

/** Matches the flags with which git writes a file or runs another program, such as `--output=a.diff`. */
const GIT_WRITING_FLAG = /^--(?:output|ext-diff|open)|^-O/;

function gitReads(args: string[]): boolean {
  let at = 0;
  while (args[at] === '--no-pager' || args[at] === '-C') at += args[at] === '-C' ? 2 : 1;
  if (GIT_LISTS.test(args.slice(at).join(' '))) return true;
  return GIT_READS.test(args[at] ?? '') && hasNoArgument(GIT_WRITING_FLAG)(args);
}

/** Matches the actions with which find writes or runs a program, such as `-delete` and `-execdir`. */
const FIND_ACTION = /^-(?:delete|exec|ok|fprint|fls)/;
/** Matches the flags with which ripgrep runs another program, such as `--pre=unzip`. */
const RG_PROGRAM_FLAG = /^--(?:pre|hostname-bin)(?:=|$)/;
/** Matches `-o`, `-uo`, `--output` and `--compress-program`. */
const SORT_WRITING_FLAG = /^-[a-zA-Z]*o|^--(?:o|compress)/;
/** Matches any flag but `-n`, `-E` and `-r`, such as `-i`. */
const SED_OTHER_FLAG = /^-(?![nEr]+$)/;

/** The programs that write only with certain arguments, each with a test of whether its arguments only read. */
const READS_WITH_ARGUMENTS = new Map<string, (args: string[]) => boolean>([
  ['git', gitReads],
  ['find', hasNoArgument(FIND_ACTION)],
  ['rg', hasNoArgument(RG_PROGRAM_FLAG)],
  ['sort', hasNoArgument(SORT_WRITING_FLAG)],
  ['uniq', (args) => operands(args).length <= 1],
  ['command', (args) => args[0] === '-v'],
  ['sed', (args) => hasNoArgument(SED_OTHER_FLAG)(args) && SED_PRINTS.test(operands(args)[0] ?? '')],
]);

/** Matches the start of a command inside a word: `$(`, `<(`, `>(` or a backtick. */
const SUBSTITUTION = /[$<>]\(|`/;
/** Matches `/dev/null`, `/dev/stdout`, `/dev/stderr` and PowerShell's `$null`. */
const NOT_A_FILE = /^(?:\/dev\/(?:null|stdout|stderr)|\$null)$/;

function mayWrite(token: Token): boolean {
  if (token.kind === 'operator') return false;
  if (token.expands && SUBSTITUTION.test(token.kind === 'word' ? token.text : token.target)) return true;
  if (token.kind === 'word' || !token.operator.includes('>')) return false;
  const joinsStreams = token.operator.endsWith('&') && /^[\d-]$/.test(token.target);
  return !joinsStreams && !NOT_A_FILE.test(token.target);
}

function onlyReads(command: Token[]): boolean {
  if (command.some(mayWrite)) return false;
  const [program = '', ...args] = wordsOf(command);
  if (READERS.has(program.toLowerCase())) return true;
  const hasVariable = command.some((token) => token.kind === 'word' && token.expands);
  return !hasVariable && (READS_WITH_ARGUMENTS.get(program)?.(args) ?? false);
}

/**
 * Matches syntax that PowerShell reads differently from the lexer: `@{a = …}`, in which it runs code, a lone carriage
 * return, which ends a line, and curly quotes, which count as quotes.
 */
const POWERSHELL_ONLY = /@\{\s*\w+\s*=|\r(?!\n)|[‘-„]/;
/** Matches the backslash in `\;` or `\"`. It escapes the next character in a POSIX shell, but not in PowerShell. */
const BACKSLASH_BEFORE_SYNTAX = /\\(?=[;|&>"\n])/g;

/** Whether a line is certain to change no file, both in a POSIX shell and in PowerShell. */
export function isReadOnly(line: string): boolean {
  const readings = [line, line.replace(BACKSLASH_BEFORE_SYNTAX, '/')];
  return !POWERSHELL_ONLY.test(line) && readings.every((text) => splitCommands(lexShell(text)).every(onlyReads));
}
