import { jsonField } from './manifests.ts';
import { folderOf, type Reach } from './reach.ts';
import { codeOf, nameOf } from './test-files.ts';

interface Tool {
  program: RegExp;
  /** The names of scripts that are taken to run it when their text is not at hand. */
  scripts: RegExp;
  /** The files that hold only its settings. */
  files: RegExp;
  /** Its key in package.json. */
  field?: string;
  /** Its sections in the Python files that many tools share. */
  sections?: RegExp;
}

const TESTS = /test|spec|check$|verify|^ci$/;
const LINTS = /lint|^check$|verify|^ci$/;
const TYPES = /type|tsc|^check$|verify|^ci$/;
const TOOLS: Tool[] = [
  { program: /^jest$/, scripts: TESTS, files: /^jest\.config\./, field: 'jest' },
  { program: /^vitest$/, scripts: TESTS, files: /^vite(?:st)?\.(?:config|workspace)\./ },
  { program: /^mocha$/, scripts: TESTS, files: /^\.mocharc/, field: 'mocha' },
  { program: /^playwright$/, scripts: /e2e/, files: /^playwright\.config\./ },
  { program: /^(?:vue-)?tsc$/, scripts: TYPES, files: /^tsconfig\b.*json$/ },
  { program: /^eslint$/, scripts: LINTS, files: /^(?:eslint\.config\.|\.eslint(?:rc|ignore))/, field: 'eslintConfig' },
  { program: /^biome$/, scripts: LINTS, files: /^biome\.jsonc?$/ },
  { program: /^(?:py\.?test|tox)$/, scripts: TESTS, files: /^\.?pytest\.(?:ini|toml)$/, sections: /pytest|testenv/ },
  { program: /^ruff$/, scripts: LINTS, files: /^\.?ruff\.toml$/, sections: /ruff/ },
  { program: /^mypy$/, scripts: TYPES, files: /^\.?mypy\.ini$/, sections: /mypy/ },
  { program: /^rspec$/, scripts: TESTS, files: /^\.rspec$/ },
  { program: /^phpunit$/, scripts: TESTS, files: /^phpunit\.xml/ },
];
const SHARED_BY_PYTHON_TOOLS = /^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/;
const LEAVES_TESTS_OUT = /--ignore|--deselect|[ "']-k |testPathIgnorePatterns|exclude[^\n]{0,200}\.(?:test|spec)\./;

const isWithin = (inner: string, outer: string): boolean => !outer || `${inner}/`.startsWith(`${outer}/`);

/** The tools that the checks use, and whose settings this file may hold. */
export function toolsSetBy(path: string, { programs, unread }: Reach): Tool[] {
  const [name, home] = [nameOf(path), folderOf(path)];
  const isNear = (folder: string): boolean =>
    /^(?:[*/?]|\w:)/.test(folder) || isWithin(folder, home) || isWithin(home, folder);
  return TOOLS.filter((tool) => {
    const isShared = name === 'package.json' ? tool.field : tool.sections && SHARED_BY_PYTHON_TOOLS.test(name);
    if (!isShared && !tool.files.test(name)) return false;
    if (programs.some((one) => tool.program.test(one.name) && isNear(one.folder))) return true;
    return unread.some(
      (call) => tool.scripts.test(call.name) && isNear(call.folder) && !(tool.sections && call.runner === 'npm'),
    );
  });
}

/** The `test: { ... }` of a Vite configuration, whose rest is about the build. */
function testBlockOf(code: string): string {
  const start = code.search(/\btest ?:/);
  let depth = 0;
  for (let at = start; start >= 0 && at < code.length; at++) {
    if (code[at] === '{') depth++;
    else if (code[at] === '}' && --depth <= 0) return code.slice(start, at);
  }
  return '';
}

function settingsIn(path: string, text: string | null, { field = '', sections }: Tool): string {
  const name = nameOf(path);
  if (name === 'package.json') return JSON.stringify(jsonField(text, field)) ?? '';
  if (name.startsWith('vite.')) return testBlockOf(text ?? '');
  if (!SHARED_BY_PYTHON_TOOLS.test(name)) return text ?? '';
  const isOurs = (section: string): boolean => sections?.test(/^\[.*/.exec(section)?.[0] ?? '') ?? false;
  return (text ?? '')
    .split(/^(?=\[)/m)
    .filter(isOurs)
    .join('');
}

export const withoutLayout = (path: string, text: string): string => codeOf(path, text).replace(/[\s,;()]/g, '');

/** Settings that say where code is found or how it is compiled, and choose neither the tests nor their strictness. */
const HARMLESS =
  /["']?\b(?:paths|baseUrl|alias|resolve|moduleNameMapper|pythonpath|markers|types|lib|jsx|outDir|resolveJsonModule|esModuleInterop|(?:testE|e)nvironment)["']?[ \t]*[:=]/g;
const INCLUDED = /(?<=\binclude["']?\s{0,4}[:=]\s{0,4}\[)[^\]]*/;

function withoutHarmless(path: string, text: string): string {
  const isIni = /\.(?:ini|cfg)$/.test(path);
  let [kept, at] = ['', 0];
  for (const { index, 0: key } of text.matchAll(HARMLESS)) {
    if (index < at) continue;
    kept += text.slice(at, index);
    at = index + key.length;
    for (let depth = 0; at < text.length; at++) {
      const character = text.charAt(at);
      if (isIni ? /^\n\S/.test(text.slice(at, at + 2)) : depth === 0 && ',\n}])'.includes(character)) break;
      depth += Number('{[('.includes(character)) - Number('}])'.includes(character));
    }
  }
  return kept + text.slice(at);
}

function onlyGrew(path: string, old: string, now: string): boolean {
  const [was = [], is] = [old, now].map((text) => INCLUDED.exec(text)?.[0].match(/[^\s,"']+/g) ?? []);
  const included = new Set(is);
  const restOf = (text: string): string => withoutLayout(path, withoutHarmless(path, text.replace(INCLUDED, '')));
  return was.every((pattern) => included.has(pattern)) && restOf(old) === restOf(now);
}

/** Settings where there were none count only if they leave tests out. */
export function settingsChanged(path: string, before: string | null, after: string | null, reach: Reach): boolean {
  return toolsSetBy(path, reach).some((tool) => {
    const [old, now] = [settingsIn(path, before, tool), settingsIn(path, after, tool)];
    if (!old.trim()) return tool.scripts === TESTS && LEAVES_TESTS_OUT.test(now);
    return !onlyGrew(path, old, now);
  });
}
