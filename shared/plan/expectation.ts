const LAUNCHED = String.raw`^(?:cd \S+ && )?(?:\w+=\S* )*(?:npx |bunx |corepack |(?:uv|poetry) run |(?:pnpm|bundle) exec |\S*python[\d.]* -m )?(?:\S*/)?`;
const SUITE = new RegExp(
  String.raw`${LAUNCHED}(?:(?:vitest|jest|mocha|pytest|unittest|tox|rspec|phpunit|ctest|bats|tsc|eslint|biome|ruff|mypy|pyright|flake8|shellcheck)(?: |$)|(?:node|tsx) --(?:test|check)\b|(?:npm|pnpm|yarn|bun|deno|make|just|go|cargo|dotnet|mvn|gradlew?|mix|swift|playwright)(?: run)? (?:test|lint|build|check|type-?check|vet|clippy|verify)\b)`,
);
const COMPARES = /^(?:!|test |\[)| --exit-code\b/;
const NEVER_ENDS = new RegExp(
  String.raw`${LAUNCHED}(?:(?:npm|pnpm|yarn|bun) (?:run )?(?:start$|(?:dev|serve|watch|preview)(?: |$))|vite(?: dev| preview|$)|next (?:dev|start)|uvicorn |http\.server|flask run|rails s(?:erver)?\b|docker[ -]compose up(?!.* -))|\brunserver\b| --watch(?:All)?(?: |$)`,
);
const PUBLISHES = /(?:^|&& )(?:git (?:commit|push)|npm publish)\b(?! --dry-run)/;
const PLACEHOLDER = /(?:^|[ =/])<[a-z][\w -]{0,30}>(?=[ /]|$)| (?:\.\.\.|…)(?: |$)/;
const ELSEWHERE =
  /^\W*(?:run |passes )?(?:in|from|inside|under) (?:both |the )?(?:`[\w/-]+`|[\w-]+\/|(?!root|project|repo|same)[\w-]+ (?:folder|directory|dir|package)\b)/i;

const ITSELF_FAILS =
  /^\W*(?:(?:it|now|still|should|must|will|is expected to|expected:?) ){0,2}(?:fails?\b(?! (?:without|until|before|today|now|if|when|unless))|errors out|is red|exits?(?: with)?(?: code| status)? (?:[1-9]|non-?zero))|^\W*(?:应该?)?(?:失败|失敗|报错|schlägt fehl|échoue|falla\b)/i;
const DENIED_FAILURE =
  /\b(?:no|not|never|without|0|zero|nothing|none)\b(?: \w+){0,2} (?:fail|error|crash|throw)\w*|n't (?:fail|error|crash|throw)\w*|\b(?:previously|currently) fail\w+|\bfail\w* (?:before|now|first|today)\b[^.]{0,60}\bpass\w*/gi;
const EXPECTS_FAILURE =
  /\b(?:fails|throws|raises|(?:should|must|to|will|still|expected:?) (?:fail|error|throw|raise)|errors out|is (?:rejected|refused|red)|non-?zero|(?:exits?|exit code|exit status|returns)(?: with| is)?(?: code| status)? (?:[1-9]\d?\b(?! [a-z]+s\b)|an error)|nothing|empty(?! \w)|empty (?:output|result)|not found|(?:no|0|zero) (?:\w+ )?(?:match|hit|result|output|occurrence|reference|line))|失败|失敗|报错|无(?:输出|结果|匹配)|没有(?:输出|结果|匹配)|为空|schlägt fehl|échoue|\bfalla\b/i;
const SEARCHES = /(?:^|\| ?|&& )(?:git )?(?:[ef]?grep|rg|ag|find|ls)\b/;
const FINDS_NONE =
  /\b(?:no|not|none|only(?= \S)|zero|(?<!exits? |code |with |returns )0|gone|empty|clean|nichts|keine?|nada|ning[uú]n\w*|rien|aucune?)\b|[无没不未]|ない|なし|없|нет|ничего/i;
/** These exit 0 whatever they show. */
const ONLY_SHOWS =
  /^(?:cat|head|tail|wc|ls|find|git (?:diff|status|log|show)|curl(?!.* (?:-[a-z]*f|--fail)))(?!.*\|)\b/i;
const READS_OUTPUT =
  /\b(?:shows?|prints?|lists?|contains?|returns?|includes?|mentions?|has|gives|responds|is)\b|→|[-=]>/i;
const LONGEST_CLAUSE = 300;

/** Whether it runs tests, a linter or a build, whose exit status is their verdict. */
export const isSuite = (command: string): boolean => SUITE.test(command);

/** Whether it cannot be run as a check, and so neither can a command that follows it. */
export const cannotRun = (command: string): boolean =>
  NEVER_ENDS.test(command) || PUBLISHES.test(command) || PLACEHOLDER.test(command.replace(/"[^"]*"|'[^']*'/g, ''));

/** The folder is part of a check, and here only the words hold it. */
export const namesFolder = (words: string): boolean => ELSEWHERE.test(words);

/** Whether the words after a command ask for no more than exit 0. */
export function asksForSuccess(command: string, clause: string): boolean {
  const words = clause
    .slice(0, LONGEST_CLAUSE)
    .replace(/`[^`]*`/g, ' ')
    .replace(/\s+/g, ' ')
    .replace(DENIED_FAILURE, '');
  if (command.startsWith('!')) return true;
  // After a suite, any later talk of failure describes its cases.
  if (isSuite(command) || COMPARES.test(command)) return !ITSELF_FAILS.test(words);
  if (SEARCHES.test(command) && FINDS_NONE.test(words)) return false;
  return !EXPECTS_FAILURE.test(words) && !(ONLY_SHOWS.test(command) && READS_OUTPUT.test(words));
}
