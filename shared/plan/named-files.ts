// Finds the files that an item names, and tells documents and lock files from the rest.

import { once, oncePerText } from '../system/once.ts';
import { alternativesOf, matches, sameSegment } from './globs.ts';
import { trimEndOf } from './markdown.ts';

const EXTENSION =
  /[^./]\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|ini|cfg|conf|xml|html?|s?css|less|vue|svelte|astro|mdx?|rst|txt|csv|pyi?|ipynb|go|mod|rs|java|kts?|gradle|scala|rb|erb|php|cs|csproj|swift|dart|exs?|lua|c|h|cc|cpp|hpp|sh|bash|bats|ps1|sql|prisma|proto|graphql|tf|svg|png|lock|snap)$/;
const WELL_KNOWN =
  /^(?:Makefile|Dockerfile|Gemfile|Rakefile|Procfile|[Jj]ustfile|\.(?:env(?:\.\w+)?|(?:git|docker|npm|eslint|prettier)ignore|gitattributes|editorconfig|rspec|[a-z]+rc))$/;
const PRODUCT =
  /^(?:(?:node|next|nuxt|vue|react|express|nest|three|d3|chart|angular|ember|backbone|alpine|solid|moment|day|p5|pdf|highlight|socket|discord|video|anime|fabric|auth|transformers)\.js|llama\.cpp)$/i;
/** As in `res.json` or `this.lock`. */
const MEMBER =
  /^(?:res|req|resp|response|request|this|self|ctx|console|process|os|window|document|props|err|r|e)\.\w+$/;
const USUAL_FOLDER = /^(?:src|lib|tests?|spec|__tests__|docs|scripts|packages|apps|cmd|internal|pkg|\.github)\/[\w.-]/;
const TWO_CHOICES =
  /^(?:src|lib|tests?|spec|docs|scripts)\/(?:src|tests?|specs?|docs|lint|build|dist|examples|types|ci|config)$/i;
const tokenPattern = once(
  () =>
    /(?:[\p{Script=Latin}\p{Script=Cyrillic}\d_@$~+*?./\\:#=[\]-]|\{[\w.,-]{1,80}\}|(?<=\/)\(\w{1,40}\)(?=\/))+\(?/gu,
);
const REFERENCE =
  /\b(?:like|as in|same as|similar to|based on|modell?ed (?:on|after)|mirroring|(?:follow(?:ing)?|matching) the (?:\w+ )?(?:patterns?|style|conventions?) (?:of|in|from)|(?:do not|don['’]t|never|without) (?:touch|chang|edit|modify)\w{0,3}) (?:the )?\S+/gi;
const LONGEST_PATH = 300;

function cleaned(token: string): string {
  const unwrapped = token
    .replace(/^(\*\*?|__?)(?![/.*_])(.*[^/*])\1[.:]?$/, '$2')
    .replace(/^\[(?![^\]]*\][./])|^@(?=.*\.)/, '');
  return trimEndOf(unwrapped, '.:?]')
    .replace(/(?::\d+(?:[-:]\d+)?|#L?[\w-]+|::[\w:]+)$/, '')
    .replaceAll('\\', '/')
    .replace(/^\.\//, '');
}

function isPath(name: string): boolean {
  if (/:\/\/|^\/\/|^www\.|^[\w.-]+\.(?:com|org|net|io|dev)\/|[=#(]$|=|^[-@]|..:/.test(name)) return false;
  const segments = name.split('/');
  const last = segments.at(-1) ?? '';
  const isFile = EXTENSION.test(last.replace(/\{(\w+)[^}]*\}$/, '$1')) || WELL_KNOWN.test(last);
  if (segments.length === 1) return isFile && !PRODUCT.test(name) && !MEMBER.test(name);
  // A path from the root is a route, unless it leads through folders to a file.
  if (name.startsWith('/'))
    return isFile && segments.length > 2 && !/^\/(?:api|v\d|static|assets|\.well-known)\//.test(name);
  if (isFile) return !segments.every((segment) => PRODUCT.test(segment) || /^[A-Z][a-z]+$/.test(segment));
  if (/^\**$/.test(last)) return /^[\w.-]*[a-z][\w.-]/i.test(name);
  return USUAL_FOLDER.test(name) && !TWO_CHOICES.test(name);
}

function tokensIn(text: string): string[] {
  // In code, a name may hold spaces or be in any script.
  const spanned = [...text.matchAll(/`([\p{L}\p{N}_.-]+\/[\p{L}\p{N}_./ -]+|[\p{L}\p{N}_.-]+)`/gu)]
    .map(([, code = '']) => code)
    .filter(
      (code) => /[^!-~]/.test(code) && code.length <= LONGEST_PATH && !/^\.| -|\.\w+ /.test(code) && isPath(code),
    );
  const whole = new Set(spanned);
  const rest = text.replace(/`([^`]*)`/g, (span, code) => (whole.has(code) ? ' ' : span)).replaceAll('](', '] ');
  return [
    ...spanned,
    ...(rest.match(tokenPattern()) ?? []).filter(({ length }) => length <= LONGEST_PATH).map(cleaned),
  ];
}

const pathsIn = oncePerText((text) => [...new Set(tokensIn(text).filter(isPath))]);

/** Lists the paths, folders and globs that an item is to change. A file that it names only as an example is left out. */
export const filesNamedIn: (text: string) => string[] = oncePerText((text) => pathsIn(text.replace(REFERENCE, ' ')));

/** Lists every word of an item that could be a path, which is any with a slash or a dot. */
export const possiblePathsIn = (text: string): string[] =>
  tokensIn(text.normalize().replace(REFERENCE, ' '))
    .filter((token) => /[./]/.test(token))
    .flatMap(alternativesOf);

/** Whether the text names this project-relative path: by its end, by a folder above it, by a glob or in full. */
export function isNamedIn(text: string, path: string): boolean {
  const file = path.replaceAll('\\', '/').normalize();
  const segments = file.split('/');
  return pathsIn(text.normalize())
    .flatMap(alternativesOf)
    .some((name) => {
      if (/^(?:[/~]|[a-z]:|\.\.\/)/i.test(name) && name.endsWith(`/${file}`)) return true;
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

const DOCUMENT =
  /\.(?:md|mdx|markdown|txt|text|rst|adoc|asciidoc|org)$|(?:^|[\\/])(?:README|CHANGELOG|LICEN[CS]E|NOTICE|AUTHORS|TODO)$/i;
const TEXT_FOR_A_TOOL =
  /(?:^|[\\/])(?:CMakeLists|robots|(?:[\w-]*(?:requirements|constraints)(?:[\\/][\w.-]*|[\w.-]*)))\.txt$/i;

/** Whether a file is prose, such as a saved plan. Writing one is not a first edit unless an item names it. */
export const isDocument = (path: string): boolean => DOCUMENT.test(path) && !TEXT_FOR_A_TOOL.test(path);
