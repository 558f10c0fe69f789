import { joinsNext, parseShell } from '../checks/syntax.ts';
import { codeSpans, type Line, replaceSpans } from './markdown.ts';

const PROGRAMS = new Set(
  `npm npx pnpm yarn bun bunx deno node tsx tsc vitest jest mocha eslint biome prettier playwright corepack turbo python
  python3 py pytest uv uvx poetry tox ruff mypy pyright flake8 cargo rustc go gofmt golangci-lint mvn gradle java javac
  dotnet ruby bundle rake rspec rails php composer phpunit mix swift xcodebuild flutter dart zig make just cmake ctest
  bazel gcc clang bash sh bats shellcheck pwsh docker kubectl helm terraform git grep rg curl jq test diff cmp ls cat
  find cd env timeout`.split(/\s+/),
);
const RUNS_ALONE = /^(?:make|just|pytest|tsc|vitest|jest|mocha|tox|mypy|rspec|rake|ctest|phpunit|flake8|pyright)$/;
const ALSO_ENGLISH = /^(?:test|find|diff|go|make|just|mix|bundle)\b(?! (?:test|build|vet|run|exec|lint|check)\b)/;
const PROSE =
  /(?:^| )(?:a|an|the|is|are|it|its|and|or|then|to|in|on|of|with|without|that|for|should|must|still|no|not|sure|by|shows?|prints?|returns?|outputs?|reports?|finds|works|runs|starts|lists|gives|pass(?:es)?|fails?|succeeds|exits|has|[-–—→])(?=[ ,]|$)|[^ -~]|, | \(/;
const SUCCEEDS = / (?:passes|succeeds|is (?:clean|green)|exits (?:with )?0|(?:should|must) pass)$/;
const NEVER_ENDS =
  /^(?:npm|pnpm|yarn|bun) (?:run )?(?:dev|start|serve|watch|preview)$|\brunserver\b| --watch(?:All)?(?: |$)/;
const PLACEHOLDER = /(?:^|[ =/])<[a-z][\w -]{0,30}>(?=[ /]|$)| (?:\.\.\.|…)(?: |$)/;

const DENIED_FAILURE =
  /\b(?:no|not|never|without|0|zero|nothing|none)\b(?: \w+){0,2} (?:fail|error|crash|throw)\w*|n't (?:fail|error|crash|throw)\w*|\b(?:previously|currently) fail\w+|\bfail\w* (?:before|now|first|today)\b[^.]{0,60}\bpass\w*/gi;
const EXPECTS_FAILURE =
  /\b(?:fails|(?:should|must|to|will|still|expected:?) (?:fail|error)|errors out|is (?:rejected|refused|red)|non-?zero|(?:exits?|exit code|exit status|returns)(?: with| is)?(?: code| status)? (?:[1-9]\d?\b(?! [a-z]+s\b)|an error)|nothing|empty(?! \w)|empty (?:output|result)|not found|(?:no|0|zero) (?:\w+ )?(?:match|hit|result|output|occurrence|reference|line))|失败|失敗|报错|无(?:输出|结果|匹配)|没有(?:输出|结果|匹配)|为空|schlägt fehl|échoue|\bfalla\b/i;
const SEARCHES = /(?:^|\| ?|&& )(?:git )?(?:[ef]?grep|rg|ag|find|ls)\b/;
const FINDS_NONE =
  /\b(?:no|not|none|only|zero|gone|empty|clean|nichts|keine?|nada|ning[uú]n\w*|rien|aucune?)\b|[无没不未]|ない|なし|없|нет|ничего/i;

const wordsIn = (text: string): number => text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;

function callOf(code: string): string[] {
  const words = code.replace(/^[!({\s]+/, '').replace(/^(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"']*) +)+/, '');
  return words.split(/\s+/, 2);
}

/** Whether the text starts with a program that checks are known to use, or with a script. */
export function isKnownCommand(code: string): boolean {
  const [program = '', argument] = callOf(code);
  if (/^\.{1,2}[\\/][\w./\\-]+$/.test(program))
    return Boolean(argument) || /\/[\w-]+$|\.(?:sh|ps1|bat|py)$/.test(program);
  return PROGRAMS.has(program) && (Boolean(argument) || RUNS_ALONE.test(program));
}

function looksLikeCommand(code: string, otherWords: number): boolean {
  const [program = '', argument = ''] = callOf(code);
  if (!/^(?:[a-z./~][\w./\\+:-]*|\[\[?|[A-Z][a-z]+-[A-Z]\w+|"?\$[\w{}/."-]+)$/.test(program) || /^[=:]/.test(argument))
    return false;
  const isFileName = /\.\w{1,5}$|\/$|^\/[^/]*$/.test(program) && !/^\.{1,2}\/.*[^/]$|\.sh$/.test(program);
  return Boolean(argument) || (otherWords <= 1 && !isFileName);
}

function bareCommand(check: string): string[] {
  const command = check
    .replace(/^(?:[Rr]un|\$) /, '')
    .replace(/(?<=\w)[.。]$/, '')
    .replace(SUCCEEDS, '');
  const unquoted = command.replace(/"[^"]*"|'[^']*'/g, 'Q');
  const isEnglish = ALSO_ENGLISH.test(command) && !/ -|[/.]|^(?:make|just)(?: \S+)?$/.test(unquoted);
  return isKnownCommand(command) && !PROSE.test(unquoted) && !isEnglish && !/["'`]/.test(unquoted) ? [command] : [];
}

/** The code spans that lead a check, or follow such a one as a next step. Any other only names something. */
function spannedCommands(check: string, words: string): string[] {
  const otherWords = wordsIn(words);
  const commands: string[] = [];
  let position = 0;
  let followsCommand = false;
  for (const span of codeSpans(check)) {
    const gap = check.slice(position, span.start).trim();
    const code = span.code.replace(/^\$ /, '');
    // The folder is part of the check, and here only the words hold it.
    if (/^\W*(?:run )?(?:in|from|inside)$/i.test(gap) && /^[\w./-]+$/.test(code) && !/\.\w+$/.test(code)) return [];
    const isNext =
      /(?:^|[,;:+&，；、]|\b(?:and|then|also|plus|run|running|with|via|using|und|et|puis|y)|然后|和)\W{0,3}$/i.test(
        gap,
      );
    const leads = position === 0 && wordsIn(gap) <= 2;
    const isPlain: boolean = leads
      ? !/\b(?:the|an?|open|see|shows)$/i.test(gap)
      : followsCommand && wordsIn(gap.replace(/\b(?:and|then)\b/g, '')) === 0 && !/[→=>(]/.test(gap);
    followsCommand = ((leads || isNext) && isKnownCommand(code)) || (isPlain && looksLikeCommand(code, otherWords));
    if (followsCommand) commands.push(code);
    position = span.end;
  }
  return commands;
}

/** The commands of a check. There are none unless exit 0 is what the check asks for. */
export function commandsIn(check: string): string[] {
  const words = check.includes('`') ? replaceSpans(check, () => ' ') : '';
  const commands = check.includes('`') ? spannedCommands(check, words) : bareCommand(check);
  if (commands.some((command) => NEVER_ENDS.test(command) || PLACEHOLDER.test(command.replace(/"[^"]*"|'[^']*'/g, ''))))
    return [];
  const expectation = words.replace(/\s+/g, ' ').replace(DENIED_FAILURE, '');
  const searches = commands.some((command) => !command.startsWith('!') && SEARCHES.test(command));
  const expectsFailure = EXPECTS_FAILURE.test(expectation) || (searches && FINDS_NONE.test(expectation));
  const saysSoItself = commands.some((command) => command.startsWith('!')) && !searches;
  return expectsFailure && !saysSoItself ? [] : [...new Set(commands)];
}

/** A block of shell lines as one command that fails when any of them does; empty for any other block. */
export function commandOfBlock({ text: language, code = [] }: Line): string {
  if (!/^(?:|(?:ba|z)?sh|shell(?:-session)?|console|terminal|powershell|pwsh|ps1|cmd|te?xt)$/i.test(language))
    return '';
  const typed = code.filter((row, at) => row.startsWith('$ ') || code[at - 1]?.endsWith('\\'));
  const source = (code.some((row) => row.startsWith('$ ')) ? typed.map((row) => row.replace(/^\$ /, '')) : code).join(
    '\n',
  );
  const list = parseShell(source);
  const statements: { text: string; closing: string }[] = [];
  let first = 0;
  for (const [at, { after, end, next }] of list.entries()) {
    if (after !== '\n' && at < list.length - 1 && !(after === '&' && source[next] === '\n')) continue;
    const chain = list.slice(first, at + 1);
    const hasHeredoc = after === '\n' && source.slice(end, next - 1).includes('\n');
    const text = source.slice(chain[0]?.start, hasHeredoc || after === '&' ? next : end).trimEnd();
    const isOneChain = chain.slice(0, -1).every((one) => one.after === '&&') && !joinsNext(after);
    statements.push({ text, closing: hasHeredoc ? '\n}' : after === '&' ? ' }' : isOneChain ? '' : '; }' });
    first = at + 1;
  }
  return statements
    .map(({ text, closing }) => (closing && statements.length > 1 ? `{ ${text}${closing}` : text))
    .join(' && ');
}
