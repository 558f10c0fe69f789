// Finds the files that an item names, and tells documents and lock files from the rest.

import { once, oncePerText } from '../system/once.ts';
import { alternativesOf, matches, sameSegment } from './globs.ts';
import { trimEndOf } from './markdown.ts';

/** Matches a name that ends in a common extension, such as `page.tsx`. */
const EXTENSION =
  /[^./]\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|ini|cfg|conf|xml|html?|s?css|less|vue|svelte|astro|mdx?|rst|txt|csv|pyi?|ipynb|go|mod|rs|java|kts?|gradle|scala|rb|erb|php|cs|csproj|swift|dart|exs?|lua|c|h|cc|cpp|hpp|sh|bash|bats|ps1|sql|prisma|proto|graphql|tf|svg|png|lock|snap)$/;
/** Matches the names of files that have no usual extension, such as `Makefile`, `.env.local` and `.npmrc`. */
const WELL_KNOWN_FILE =
  /^(?:Makefile|Dockerfile|Gemfile|Rakefile|Procfile|[Jj]ustfile|\.(?:env(?:\.\w+)?|(?:git|docker|npm|eslint|prettier)ignore|gitattributes|editorconfig|rspec|[a-z]+rc))$/;
/** Matches names such as "Node.js", which only resemble files. */
const PRODUCT_NAME =
  /^(?:(?:node|next|nuxt|vue|react|express|nest|three|d3|chart|angular|ember|backbone|alpine|solid|moment|day|p5|pdf|highlight|socket|discord|video|anime|fabric|auth|transformers)\.js|llama\.cpp)$/i;
/** Matches code such as `res.json` or `this.lock`, which only resembles a file. */
const PROPERTY_ACCESS =
  /^(?:res|req|resp|response|request|this|self|ctx|console|process|os|window|document|props|err|r|e)\.\w+$/;
/** Matches a path under a common top folder, such as `src/routes`. */
const USUAL_FOLDER = /^(?:src|lib|tests?|spec|__tests__|docs|scripts|packages|apps|cmd|internal|pkg|\.github)\/[\w.-]/;
/** Matches prose such as "tests/docs", in which the slash means "and" or "or". */
const TWO_CHOICES =
  /^(?:src|lib|tests?|spec|docs|scripts)\/(?:src|tests?|specs?|docs|lint|build|dist|examples|types|ci|config)$/i;
/**
 * Matches a run of the characters that paths and globs hold, such as `src/{a,b}.js` or `app/(shop)/[id].tsx`. It takes
 * a following "(" too, so that a call such as `res.json(` can be told from a file.
 */
const tokenPattern = once(
  () =>
    /(?:[\p{Script=Latin}\p{Script=Cyrillic}\d_@$~+*?./\\:#=[\]-]|\{[\w.,-]{1,80}\}|(?<=\/)\(\w{1,40}\)(?=\/))+\(?/gu,
);
/** Matches a file that is named but is not to be changed, as in "like src/a.js" or "do not touch the schema.sql". */
const FILE_AS_EXAMPLE =
  /\b(?:like|as in|same as|similar to|based on|modell?ed (?:on|after)|mirroring|(?:follow(?:ing)?|matching) the (?:\w+ )?(?:patterns?|style|conventions?) (?:of|in|from)|(?:do not|don['’]t|never|without) (?:touch|chang|edit|modify)\w{0,3}) (?:the )?\S+/gi;
const LONGEST_PATH = 300;

/** Matches a name in bold or italics, such as `**a.js**`, and captures the name second. */
const EMPHASISED = /^(\*\*?|__?)(?![/.*_])(.*[^/*])\1[.:]?$/;
/** Matches the "[" that opens a link and the "@" in `@src/a.js`, but not the bracket in `[id].tsx`. */
const LINK_OR_MENTION_MARK = /^\[(?![^\]]*\][./])|^@(?=.*\.)/;
/** Matches a place after a file's name, such as `:12-20`, `#L12` or `::test_login`. */
const PLACE_IN_FILE = /(?::\d+(?:[-:]\d+)?|#L?[\w-]+|::[\w:]+)$/;

/** Removes the punctuation around a path, and gives it forward slashes. */
function cleanToken(token: string): string {
  const unwrapped = token.replace(EMPHASISED, '$2').replace(LINK_OR_MENTION_MARK, '');
  return trimEndOf(unwrapped, '.:?]').replace(PLACE_IN_FILE, '').replaceAll('\\', '/').replace(/^\.\//, '');
}

/**
 * Matches URLs, calls, assignments, flags, scoped packages and script names, such as `example.com/a`, `res.json(`,
 * `a=b.js`, `--out`, `@scope/name` and `test:unit`.
 */
const NEVER_A_PATH = /:\/\/|^\/\/|^www\.|^[\w.-]+\.(?:com|org|net|io|dev)\/|[=#(]$|=|^[-@]|..:/;
/** Matches the `{js,ts}` that ends a name, and captures the first choice. */
const CLOSING_CHOICES = /\{(\w+)[^}]*\}$/;
/** Matches the start of a route such as `/api/v1/users.json`. */
const URL_ROUTE = /^\/(?:api|v\d|static|assets|\.well-known)\//;
/** Matches "React" in "React/Next.js", which lists products. */
const CAPITALISED_WORD = /^[A-Z][a-z]+$/;
/** Matches a start that could be a folder's name, as in `db/`, but not in `1/` or `a/`. */
const FOLDER_NAME = /^[\w.-]*[a-z][\w.-]/i;

function isPath(name: string): boolean {
  if (NEVER_A_PATH.test(name)) return false;
  const segments = name.split('/');
  const last = segments.at(-1) ?? '';
  const isFile = EXTENSION.test(last.replace(CLOSING_CHOICES, '$1')) || WELL_KNOWN_FILE.test(last);
  if (segments.length === 1) return isFile && !PRODUCT_NAME.test(name) && !PROPERTY_ACCESS.test(name);
  // A name that starts with a slash is taken for a URL's route, unless it leads through folders to a file.
  if (name.startsWith('/')) return isFile && segments.length > 2 && !URL_ROUTE.test(name);
  if (isFile) return !segments.every((segment) => PRODUCT_NAME.test(segment) || CAPITALISED_WORD.test(segment));
  if (/^\**$/.test(last)) return FOLDER_NAME.test(name);
  return USUAL_FOLDER.test(name) && !TWO_CHOICES.test(name);
}

/** Captures a name in backticks, in any script. It may hold spaces after a slash, as in `docs/User guide.md`. */
const NAME_IN_BACKTICKS = /`([\p{L}\p{N}_.-]+\/[\p{L}\p{N}_./ -]+|[\p{L}\p{N}_.-]+)`/gu;
const SPACE_OR_NON_ASCII = /[^!-~]/;
/** Matches signs that code with spaces is a command: `./run now`, `bin/test -v` or `bin/a.sh now`. */
const COMMAND_LINE = /^\.| -|\.\w+ /;

/** Splits a text into the words that might be paths. */
function tokensIn(text: string): string[] {
  // `tokenPattern` would split or miss a name with spaces or in another script, so those are taken from code spans first.
  const spanned = [...text.matchAll(NAME_IN_BACKTICKS)]
    .map(([, code = '']) => code)
    .filter((code) => SPACE_OR_NON_ASCII.test(code) && code.length <= LONGEST_PATH)
    .filter((code) => !COMMAND_LINE.test(code) && isPath(code));
  const whole = new Set(spanned);
  const rest = text.replace(/`([^`]*)`/g, (span, code) => (whole.has(code) ? ' ' : span)).replaceAll('](', '] ');
  return [
    ...spanned,
    ...(rest.match(tokenPattern()) ?? []).filter(({ length }) => length <= LONGEST_PATH).map(cleanToken),
  ];
}

const pathsIn = oncePerText((text) => [...new Set(tokensIn(text).filter(isPath))]);

/** Lists the paths, folders and globs that an item is to change. A file that it names only as an example is left out. */
export const filesNamedIn: (text: string) => string[] = oncePerText((text) =>
  pathsIn(text.replace(FILE_AS_EXAMPLE, ' ')),
);

/** Lists every word of an item that could be a path, which is any with a slash or a dot. */
export const possiblePathsIn = (text: string): string[] =>
  tokensIn(text.normalize().replace(FILE_AS_EXAMPLE, ' '))
    .filter((token) => /[./]/.test(token))
    .flatMap(alternativesOf);

/** Matches the start of `/home/a`, `~/a`, `C:/a` and `../a`. */
const STARTS_OUTSIDE = /^(?:[/~]|[a-z]:|\.\.\/)/i;

/**
 * Whether the text names this path, which is relative to the project. It may name the whole path, its end, a folder
 * above it, or a glob that matches it.
 */
export function isNamedIn(text: string, path: string): boolean {
  const file = path.replaceAll('\\', '/').normalize();
  const segments = file.split('/');
  return pathsIn(text.normalize())
    .flatMap(alternativesOf)
    .some((name) => {
      if (STARTS_OUTSIDE.test(name) && name.endsWith(`/${file}`)) return true;
      const pattern = name.split('/').filter((segment) => segment && segment !== '..');
      if (matches(['**', ...pattern, '**'], segments, '**', sameSegment)) return true;
      // A module is often named without its extension.
      return !EXTENSION.test(name) && `/${file}`.includes(`/${name}.`);
    });
}

const LOCK_FILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock cargo.lock go.sum go.work.sum
  poetry.lock uv.lock pdm.lock pipfile.lock pylock.toml pixi.lock conda-lock.yml gemfile.lock composer.lock mix.lock
  pubspec.lock podfile.lock package.resolved cartfile.resolved packages.lock.json paket.lock gradle.lockfile flake.lock
  conan.lock renv.lock cabal.project.freeze stack.yaml.lock module.bazel.lock .terraform.lock.hcl`.split(/\s+/),
);

export function isLockFile(path: string): boolean {
  return LOCK_FILES.has(path.split(/[\\/]/).at(-1)?.toLowerCase() ?? '');
}

/** Matches `docs/plan.md`, `notes.txt` and `README`. */
const DOCUMENT =
  /\.(?:md|mdx|markdown|txt|text|rst|adoc|asciidoc|org)$|(?:^|[\\/])(?:README|CHANGELOG|LICEN[CS]E|NOTICE|AUTHORS|TODO)$/i;
/** Matches text files that programs read, such as `CMakeLists.txt` and `requirements-dev.txt`. */
const TEXT_FOR_A_TOOL =
  /(?:^|[\\/])(?:CMakeLists|robots|(?:[\w-]*(?:requirements|constraints)(?:[\\/][\w.-]*|[\w.-]*)))\.txt$/i;

/** Whether a file is prose, such as a saved plan. Writing one is not a first edit unless an item names it. */
export const isDocument = (path: string): boolean => DOCUMENT.test(path) && !TEXT_FOR_A_TOOL.test(path);
