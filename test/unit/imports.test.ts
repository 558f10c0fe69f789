import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';

const PURE_FOLDERS = ['shared/machine/', 'shared/plan/', 'shared/checks/'];
const PURE_LEAVES = [
  ...['limits.ts', 'model-request.ts', 'models.ts', 'system/once.ts', 'text/display.ts'].map((f) => `shared/${f}`),
  'zod/mini',
];

const sourceOf = (file) => readFileSync(join(ROOT, file), 'utf8');
const files = ['shared', 'claude-code/src', 'codex/src'].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .map((file) => `${folder}/${file.replaceAll('\\', '/')}`)
    .filter((file) => file.endsWith('.ts')),
);

const imports = files.flatMap((file) =>
  [...sourceOf(file).matchAll(/^(?:import|export) [^;=]*?from '([^']+)'|\bimport\('([^']+)'\)/gm)].map(
    ([, named, loaded]) => {
      const name = named ?? loaded;
      return { file, target: name.startsWith('.') ? posix.join(posix.dirname(file), name) : name };
    },
  ),
);
const shown = (list) => list.map(({ file, target }) => `${file} imports ${target}`);

test('the machine, plans and checks import only each other and the pure leaves, and read no clock or dice', () => {
  const isPure = (file) => PURE_FOLDERS.some((folder) => file.startsWith(folder)) || PURE_LEAVES.includes(file);
  const theirs = imports.filter(({ file }) => isPure(file));
  expect(theirs).toContainEqual({ file: 'shared/machine/facts/files.ts', target: 'shared/plan/named-files.ts' });
  expect(shown(theirs.filter(({ target }) => !isPure(target)))).toEqual([]);
  expect(
    files.filter((file) => isPure(file) && /Date\.now|new Date|Math\.random|\bprocess\.\w/.test(sourceOf(file))),
  ).toEqual([]);
});

test('the shared code imports neither host, and neither host imports the other', () => {
  const topOf = (file) => file.split('/')[0];
  const intoAHost = imports.filter(({ target }) => ['claude-code', 'codex'].includes(topOf(target)));
  expect(shown(intoAHost.filter(({ file, target }) => topOf(file) !== topOf(target)))).toEqual([]);
});

test('no files import each other in a circle, even for types', () => {
  const circles = [];
  const finished = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return circles.push([...path.slice(path.indexOf(file)), file].join(' -> '));
    if (finished.has(file)) return;
    for (const { target } of imports.filter((each) => each.file === file)) visit(target, [...path, file]);
    finished.add(file);
  };
  for (const file of files) visit(file, []);
  expect(circles).toEqual([]);
});
