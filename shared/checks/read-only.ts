import type { Redirection } from './lexer.ts';
import { parseShell, type Stage, textsOf } from './syntax.ts';

const READERS = new Set(
  `cat ls dir head tail wc grep egrep fgrep echo printf true false : sleep pwd cd pushd popd which type whoami uname stat
  du df cut tr nl tac rev column paste comm cmp diff jq basename dirname realpath readlink test [ [[ od hexdump seq ps
  printenv md5sum sha1sum sha256sum shasum get-content get-childitem get-location set-location select-string
  select-object test-path write-output write-host`.split(/\s+/),
);
const GIT_READS =
  /^(?:status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|cat-file|describe|shortlog|merge-base|check-ignore)$/;
const GIT_LISTS = /^(?:(?:branch|remote|tag)(?: (?:-[alrv]+|--list|--all|--show-current))*|(?:stash|worktree) list)$/;
const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/(?:[^/\\]|\\.)*/)`;
const SED_PRINTS = new RegExp(
  String.raw`^(?:(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?(?:[pdq=]|s(?:/(?:[^/\\]|\\.)*){2}/[gip]*)(?:; ?|$))+$`,
);
const HARMLESS_VARIABLE = /^(?:LC_\w+|LANG|TZ|NO_COLOR|FORCE_COLOR)=|^(?:GIT_)?PAGER=(?:cat)?$/;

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
  ['fd', without(/^--exec|^-[a-z]*x/i)],
  ['rg', without(/^--(?:pre|hostname-bin)(?:=|$)/)],
  ['sort', without(/^-[a-zA-Z]*o|^--(?:o|compress)/)],
  ['tree', without(/^-[a-zA-Z]*[oR]/)],
  ['file', without(/^-[a-z]*C|^--compile/)],
  ['date', without(/^-s|^--set/)],
  ['awk', without(/[>|@]|system|^-[^Fv]/)],
  ['uniq', (args) => operands(args).length <= 1],
  ['command', (args) => args[0] === '-v'],
  ['sed', (args) => without(/^-(?![nEr]+$)/)(args) && SED_PRINTS.test(operands(args)[0] ?? '')],
]);

function writes({ operator, target }: Redirection): boolean {
  if (!operator.includes('>') || /^(?:\/dev\/(?:null|stdout|stderr)|\$null)$/.test(target)) return false;
  return !(operator.endsWith('&') && /^[\d-]$/.test(target));
}

const substitutes = (text: string, expands: boolean): boolean => expands && /[$<>]\(|`/.test(text);

/** Whether a stage certainly changes no file, leaving aside the commands in its body. */
export function hasNoEffect({ words, variables, redirections }: Stage): boolean {
  if (redirections.some((one) => writes(one) || substitutes(one.target, one.expands))) return false;
  return ![...words, ...variables].some(({ text, expands }) => substitutes(text, expands));
}

export function onlyReads(stage: Stage): boolean {
  if (!hasNoEffect(stage) || stage.kind === 'branches') return false;
  if (!stage.variables.every(({ text }) => HARMLESS_VARIABLE.test(text))) return false;
  if (stage.kind !== 'simple') return stage.body.every(({ stages }) => stages.every(onlyReads));
  const [path = '', ...args] = textsOf(stage);
  const program = path.replace(/^(?:\/usr)?\/bin\//, '').toLowerCase();
  if (READERS.has(program)) return true;
  return !stage.words.some(({ expands }) => expands) && (READS_WITH.get(program)?.(args) ?? false);
}

/** PowerShell runs code in `@{…}`, ends a line at a lone return, and takes curly quotes for quotes. */
const POWERSHELL_ONLY = /@\{\s*\w+\s*=|\r(?!\n)|[‘-„]/;

/** Whether a shell line certainly changes no file, in a POSIX shell or in PowerShell, where `\` escapes nothing. */
export function isReadOnly(command: string): boolean {
  const readings = new Set([command, command.replace(/\\(?=[;|&>"\n])/g, '/')]);
  const reads = (line: string): boolean => parseShell(line).every(({ stages }) => stages.every(onlyReads));
  return !POWERSHELL_ONLY.test(command) && [...readings].every(reads);
}

/** Whether a line may leave a shell that outlives it in another folder. */
export const mayChangeFolder = (command: string): boolean => /\b(?:cd|pushd|Set-Location)\b/.test(command);
