import { joinsNext, parseShell } from '../checks/syntax.ts';
import { asksForSuccess, cannotRun, isSuite, namesFolder } from './expectation.ts';
import { type CodeSpan, codeSpans, type Line, replaceSpans } from './markdown.ts';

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
const KEYWORD = /^(?:import|from|const|let|var|def|class|function|return|new|await|async|fn|func|interface)$/;
const NOT_MEANT = /\b(?:or|not|never|like|unlike|than|without|instead of|n't)(?: run(?:ning)?)?\W{0,3}$/i;
const MENTIONS = /\b(?:mentions?|documents?|says|shows?|lists?|contains?|prints?|is|to)$/i;
const QUOTED_CHECK = /^(?:[Rr]un )?(?:["“”]([^"“”]+)["“”]|['‘’]([^'‘’]+)['‘’]|<code>(.+)<\/code>|`([^`]+)$)/;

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
  if (KEYWORD.test(program)) return false;
  const isFileName = /\.\w{1,5}$|\/$|^\/[^/]*$/.test(program) && !/^\.{1,2}\/.*[^/]$|\.sh$/.test(program);
  return Boolean(argument) || (otherWords <= 1 && !isFileName);
}

function bareCommand(check: string): string[] {
  const command = check
    .replace(QUOTED_CHECK, '$1$2$3$4')
    .replace(/^(?:[Rr]un|\$) /, '')
    .replace(/(?<=\w)[.。]$/, '')
    .replace(SUCCEEDS, '');
  const unquoted = command.replace(/"[^"]*"|'[^']*'/g, 'Q');
  const isEnglish = ALSO_ENGLISH.test(command) && !/ -|[/.]|^(?:make|just)(?: \S+)?$/.test(unquoted);
  return isKnownCommand(command) && !PROSE.test(unquoted) && !isEnglish && !/["'`]/.test(unquoted) ? [command] : [];
}

/** The code spans that lead a check, follow such a one as a next step, or run a suite. Any other only names something. */
function commandSpans(check: string): CodeSpan[] {
  const otherWords = wordsIn(replaceSpans(check, () => ' '));
  let position = 0;
  let followsCommand = false;
  return codeSpans(check)
    .map((span) => ({ ...span, code: straightened(span.code.replace(/^\$ /, '')) }))
    .filter(({ code, start, end }) => {
      const gap = check.slice(position, start).trim();
      const isNext =
        /(?:^|[,;:+&，；、]|\b(?:and|then|also|plus|run|running|with|via|using|und|et|puis|y)|然后|和)\W{0,3}$/i.test(
          gap,
        );
      const leads = position === 0 && wordsIn(gap) <= 2;
      const isPlain: boolean = leads
        ? !/\b(?:the|an?|open|see|shows)$/i.test(gap)
        : followsCommand && wordsIn(gap.replace(/\b(?:and|then)\b/g, '')) === 0 && !/[→=>(]/.test(gap);
      const isMeantSuite = isSuite(code) && code.includes(' ') && !NOT_MEANT.test(gap) && !MENTIONS.test(gap);
      followsCommand =
        isMeantSuite || ((leads || isNext) && isKnownCommand(code)) || (isPlain && looksLikeCommand(code, otherWords));
      position = end;
      return followsCommand;
    });
}

/** An editor's curly quotes and long dashes, put back. Beside straight quotes they are meant. */
const straightened = (code: string): string =>
  /["']/.test(code)
    ? code
    : code
        .replace(/[“”]/g, '"')
        .replace(/[‘’](?<!\w.(?=\w))/g, "'")
        .replace(/ [–—](?=[a-z])/g, ' --');

/** The commands of a check, of which it asks no more than exit 0. */
export function commandsIn(check: string): string[] {
  if (codeSpans(check).length === 0) return bareCommand(check).filter((command) => !cannotRun(command));
  const spans = commandSpans(check);
  if (namesFolder(check)) return [];
  const blocked = spans.findIndex(({ code }) => cannotRun(code));
  const commands: string[] = [];
  let clause = '';
  for (const [at, { code, end }] of [...spans.entries()].toReversed()) {
    const own = check.slice(end, spans[at + 1]?.start);
    // In "`a` and `b` find nothing", the words are about both.
    const isShared = /^[\s,]*(?:and )?$/.test(own) && isSuite(code) === isSuite(spans[at + 1]?.code ?? '');
    if (!isShared) clause = own;
    if ((blocked < 0 || at < blocked) && !namesFolder(clause) && asksForSuccess(code, clause)) commands.push(code);
  }
  return [...new Set(commands.reverse())];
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
