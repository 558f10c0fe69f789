// What the check commands run: package scripts, make targets, script files, and tools with their settings.
import { placeAt, resolveFolder } from './place.ts';
import { stepsOf, withInner } from './steps.ts';
import { parseShell, textsOf } from './syntax.ts';
import { folderOf, isTestCode, nameOf } from './test-files.ts';

export type Command = { words: string[]; folder: string };

const isPackage = (path: string): boolean => nameOf(path) === 'package.json';
export const isManifest = (path: string): boolean =>
  isPackage(path) || /^(?:(?:gnu)?makefile|\.?justfile)$/i.test(nameOf(path));

function fieldOf(json: string, name: string): object | undefined {
  try {
    return JSON.parse(json.trim())[name] ?? undefined;
  } catch {
    return undefined;
  }
}

/** The lines of each script, target or make variable. What it depends on is written as a line that calls it. */
export function recipesOf(path: string, text: string): Map<string, string[]> {
  if (isPackage(path)) {
    const scripts = new Map(Object.entries(fieldOf(text, 'scripts') ?? {}));
    const hooks = (name: string) =>
      [`pre${name}`, `post${name}`].flatMap((hook) => (scripts.has(hook) ? `npm run ${hook}` : []));
    return new Map([...scripts].map(([name, line]) => [name, [String(line), ...hooks(name)]]));
  }
  const recipes = new Map<string, string[]>();
  const rules = text
    .replace(/\\\r?\n|^#.*|\r/gm, '')
    .replaceAll('$(MAKE)', 'make')
    .split(/\n(?=\S)/);
  for (const rule of rules) {
    const [, names = '', sign, head = '', body = ''] =
      /^(?:export )?([^.:=\n][^:=\n]*?)([:?+]{0,2}=|:+)([^;\n]*);?(.*)/s.exec(rule) ?? [];
    const needs = [...((!sign?.includes('=') && head.match(/\S+/g)) || []), ...(rule.match(/(?<=\$[({])\w+/g) ?? [])];
    const own = `${sign?.includes('=') ? head : ''}\n${body}`.match(/[^\s@].*/g) ?? [];
    for (const name of names.match(/\S+/g)?.slice(0, 20) ?? []) {
      if (!recipes.has('') && !sign?.includes('=')) recipes.set('', [`make ${name}`]);
      const lines = recipes.get(name) ?? [];
      for (const line of [...needs.map((need) => `make ${need}`), ...own]) lines.push(line);
      recipes.set(name, lines);
    }
  }
  return recipes;
}

const commandsIn = (line: string, start: string): Command[] =>
  withInner(stepsOf(parseShell(line), placeAt(start), { decisive: false, alone: false })).flatMap(
    ({ pipeline, place }) => pipeline.stages.map((stage) => ({ words: textsOf(stage), folder: place.folder })),
  );

const PACKAGE_RUNNER = /^(?:npm|pnpm|yarn|bun|turbo|lerna|run-[sp]|npm-run-all|--run)$/;
const MAKE = /^(?:g?make|just)$/;
const ANY_PACKAGE = /^(?:turbo|lerna|-[rwF]|-ws|--recursive|--filter|-{0,2}workspaces?)$/;
const ABSOLUTE = /^(?:[/?]|\w:)/;

/** The words of a command that may name a recipe of this manifest. */
export function namesCalled({ words, folder }: Command, path: string): string[] {
  const at = words.findIndex((word) => (isPackage(path) ? PACKAGE_RUNNER : MAKE).test(word));
  const parts = at < 0 ? [] : words.slice(at).flatMap((word) => word.split('='));
  const isHome = (place: string): boolean => place === folderOf(path) || ABSOLUTE.test(place);
  if (!parts.some((word) => isHome(folder) || ANY_PACKAGE.test(word) || isHome(resolveFolder(folder, word)))) return [];
  const names = parts.slice(1).filter((word) => !/^-|^\d+$/.test(word) && word !== folderOf(path));
  return names.length === 0 ? [''] : names.map((name) => (name === 't' && isPackage(path) ? 'test' : name));
}

const MOST_COMMANDS = 500;

/** The commands, and all that they call in the manifests given by path. */
export function reachOf(lines: string[], manifests = new Map<string, string>()): Command[] {
  const reach = lines.flatMap((line) => commandsIn(line, ''));
  const unread = [...manifests].map(([path, text]) => ({ path, recipes: recipesOf(path, text) }));
  for (let at = 0; at < Math.min(reach.length, MOST_COMMANDS); at++) {
    for (const { path, recipes } of unread) {
      for (const name of calledAmong(recipes, namesCalled(reach[at] as Command, path))) {
        for (const command of recipes.get(name)?.flatMap((line) => commandsIn(line, folderOf(path))) ?? [])
          reach.push(command);
        recipes.delete(name);
      }
    }
  }
  return reach.slice(0, MOST_COMMANDS);
}

/** `run-s test:*` calls each script that begins so. */
export const calledAmong = (recipes: Map<string, string[]>, names: string[]): string[] =>
  [...new Set(names)].flatMap((name) =>
    name.endsWith('*') ? [...recipes.keys()].filter((one) => one.startsWith(name.replace(/\*.*/, ''))) : name,
  );

const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh)$/;
export const CHECKING_NAME =
  /(?:^|[._-])(?:check|verify|validate|lint|smoke|ci|e2e|sanity|t|(?:run_?|self)?tests?)(?:[._-]|$)/;
const PROGRAM = /(?:^|\/)(?:bin\/|(?:main|cli|index|app|server|demo|example|manage)\b[^/]*$)/;

/** Whether a check runs the file, and it is not, by its place, name or arguments, the program being worked on. */
export function isCheckScript(path: string, reach: Command[]): boolean {
  if (!isTestCode(path) && /(?:^|\/)(?:src|lib|app|cmd|examples?)\//.test(path)) return false;
  return reach.some(({ words, folder }) => {
    const runner = words.findIndex((word) => INTERPRETER.test(nameOf(word)));
    const at = runner < 0 ? 0 : words.findIndex((word, index) => index > runner && /^[^-].*[./]/.test(word));
    if (resolveFolder(folder, words[at] ?? '') !== path || /^(?:--check|-[cnlm])$/.test(words[runner + 1] ?? ''))
      return false;
    return CHECKING_NAME.test(nameOf(path)) || (at === words.length - 1 && !PROGRAM.test(path));
  });
}

/** The files that hold each tool's settings. */
const SETTINGS = Object.entries({
  jest: /^jest\.config\.|^package\.json$/,
  vitest: /^vite(?:st)?\.(?:config|workspace)\./,
  mocha: /^\.mocharc|^package\.json$/,
  playwright: /^playwright\.config\./,
  tsc: /^tsconfig\b.*json$/,
  eslint: /^eslint\.config\.|^\.eslint(?:rc|ignore)|^package\.json$/,
  biome: /^biome\.jsonc?$/,
  pytest: /^\.?pytest\.(?:ini|toml)$|^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/,
  tox: /^\.?pytest\.(?:ini|toml)$|^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/,
  ruff: /^\.?ruff\.toml$|^pyproject\.toml$/,
  mypy: /^\.?mypy\.ini$|^(?:pyproject\.toml|setup\.cfg)$/,
  rspec: /^\.rspec$/,
  phpunit: /^phpunit\.xml/,
});

export const toolsSetBy = (path: string): string[] =>
  SETTINGS.flatMap(([tool, files]) => (files.test(nameOf(path)) ? tool : []));

export function usesTool({ words, folder }: Command, tool: string, settings: string): boolean {
  const [here, there] = [folder, folderOf(settings)].map((place) => place && `${place}/`) as [string, string];
  const isNear = ABSOLUTE.test(here) || here.startsWith(there) || there.startsWith(here);
  return isNear && words.some((word) => nameOf(word).replace(/^vue-|\.(?:cmd|exe|js)$/, '') === tool);
}

const VITE_TEST_BLOCK = /^([ \t]{0,40}).*\btest ?:.*(?:[\r\n]+\1[ \t].*)*/m;

/** Of a file that several tools share, only this tool's part. */
export function settingsIn(path: string, text: string, tool: string): string {
  if (isPackage(path)) return JSON.stringify(fieldOf(text, tool === 'eslint' ? 'eslintConfig' : tool)) ?? '';
  if (nameOf(path).startsWith('vite.')) return VITE_TEST_BLOCK.exec(text)?.[0] ?? '';
  if (!/^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/.test(nameOf(path))) return text;
  const heading = new RegExp(`^\\[.*(?:${tool === 'tox' ? 'tox|testenv|pytest' : tool})`);
  return text
    .split(/^(?=\[)/m)
    .filter((section) => heading.test(section))
    .join('');
}
