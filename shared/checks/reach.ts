import { isMakefile, type Recipes, recipesOf } from './manifests.ts';
import { placeAt, resolveFolder } from './place.ts';
import { stepsOf, withInner } from './steps.ts';
import { parseShell, textsOf } from './syntax.ts';
import { nameOf } from './test-files.ts';

/** A package script or a make target that a check calls. */
export interface Call {
  runner: 'npm' | 'make';
  /** `*` stands for every package of a workspace. */
  folder: string;
  name: string;
}

/** What stands behind some check commands. */
export interface Reach {
  calls: Call[];
  /** The calls whose recipe is not at hand. */
  unread: Call[];
  programs: { name: string; folder: string }[];
  /** The files that are run as programs, and whether they are given arguments. */
  files: Map<string, boolean>;
}

const LAUNCHER =
  /^(?:npx|bunx|pnpx|uvx|corepack|cross-env|c8|nyc|(?:uv|poetry|pipenv|pdm|hatch|coverage) run|(?:npm|pnpm|yarn|bundle) (?:exec|dlx)|python[\d.]* -m)(?= )/;
const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh)$/;
const PACKAGE_RUNNER = /^(?:npm|pnpm|yarn|bun|turbo|lerna|run-[sp]|npm-run-all)$/;
const FOLDER_FLAG = /^(?:--prefix|--cwd|--dir|--directory|-C)$/;
const WORKSPACE_FLAG = /^(?:-w|--workspace|workspace|--filter|-F)$/;
const MOST_CALLS = 200;

export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

export function runnerOf(path: string): Call['runner'] | null {
  return nameOf(path) === 'package.json' ? 'npm' : isMakefile(nameOf(path)) ? 'make' : null;
}

/** Paths are relative to the project, so an absolute folder can only be matched by its end. */
export function isServedBy({ runner, folder }: Call, path: string): boolean {
  if (runner !== runnerOf(path)) return false;
  const home = folderOf(path);
  return folder === home || folder === '*' || (/^(?:[/?]|\w:)/.test(folder) && (!home || folder.endsWith(`/${home}`)));
}

function withoutLaunchers(all: string[]): string[] {
  let words = all;
  for (let round = 0; round < 3; round++) {
    const launcher = LAUNCHER.exec(words.slice(0, 3).join(' '))?.[0];
    if (!launcher) break;
    const length = launcher.split(' ').length;
    const start = words.findIndex((word, at) => at >= length && !/^-|=/.test(word));
    words = start < 0 ? [] : words.slice(start);
  }
  return words;
}

function callsOf(program: string, args: string[], start: string): Call[] {
  const runner = /^(?:g?make|just)$/.test(program) ? 'make' : 'npm';
  if (runner === 'npm' && !PACKAGE_RUNNER.test(program) && !(program === 'node' && args[0] === '--run')) return [];
  const words = args.flatMap((arg) => (arg.startsWith('--') ? arg.split('=') : arg));
  const names: string[] = [];
  let folder = /^(?:turbo|lerna)$/.test(program) ? '*' : start;
  for (let at = 0; at < words.length && words[at] !== '--'; at++) {
    const word = words[at] ?? '';
    if (FOLDER_FLAG.test(word)) folder = resolveFolder(folder, words[++at] ?? '');
    else if (runner === 'npm' && WORKSPACE_FLAG.test(word) && ++at) folder = '*';
    else if (runner === 'npm' && /^(?:-r|--recursive|-ws|-{0,2}workspaces)$/.test(word)) folder = '*';
    else if (!/^-|=|^(?:run|run-script|\d+)$/.test(word)) names.push(runner === 'npm' && word === 't' ? 'test' : word);
  }
  const called = runner === 'make' || /^(?:run-|npm-run|turbo)/.test(program) ? names : names.slice(0, 1);
  return (runner === 'make' && called.length === 0 ? [''] : called).map((name) => ({ runner, folder, name }));
}

/** Follows the commands through the package.json files and Makefiles given, by path. */
export function reachOf(commands: string[], manifests = new Map<string, string>()): Reach {
  const reach: Reach = { calls: [], unread: [], programs: [], files: new Map() };
  const recipes = [...manifests].map(([path, text]): [string, Recipes] => [path, recipesOf(nameOf(path), text)]);
  const seen = new Set<string>();

  function follow(call: Call): void {
    const key = JSON.stringify([call.runner, call.folder, call.name]);
    if (seen.has(key) || seen.size >= MOST_CALLS) return;
    seen.add(key);
    reach.calls.push(call);
    const serving = recipes.filter(([path]) => isServedBy(call, path));
    if (serving.length === 0) reach.unread.push(call);
    for (const [path, all] of serving) {
      const prefix = call.name.includes('*') ? call.name.split('*')[0] : undefined;
      const matching = prefix === undefined ? [] : [...all.keys()].filter((name) => name.startsWith(prefix));
      const { lines = [], needs = matching } = all.get(call.name) ?? {};
      for (const name of needs) follow({ ...call, name });
      for (const line of lines) read(line, folderOf(path));
    }
  }

  function read(line: string, start: string): void {
    for (const step of withInner(stepsOf(parseShell(line), placeAt(start), { decisive: false, alone: false }))) {
      const { folder } = step.place;
      for (const stage of step.pipeline.stages) {
        const [path = '', ...args] = withoutLaunchers(textsOf(stage));
        const name = nameOf(path).replace(/\.(?:cmd|exe)$/, '');
        const calls = callsOf(name, args, folder);
        const script = INTERPRETER.test(name)
          ? args.find((arg) => /^[^-].*[./]/.test(arg))
          : path.includes('/') && path;
        const isOnlyParsed = INTERPRETER.test(name) && /^(?:--check|-[cnl])$/.test(args[0] ?? '');
        if (script && !isOnlyParsed) reach.files.set(resolveFolder(folder, script), (args.at(-1) ?? script) !== script);
        reach.programs.push({ name, folder });
        // yarn, pnpm and bun run an installed program where there is no such script.
        if (calls[0] && /^(?:yarn|pnpm|bun)$/.test(name)) reach.programs.push({ name: calls[0].name, folder });
        for (const call of calls) follow(call);
      }
    }
  }

  for (const command of commands) read(command, '');
  return reach;
}
