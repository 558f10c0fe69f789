import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';

/** Each folder of shared/ may use the code of those before it, and the loose files beside them. */
const ORDER =
  'text checks plan machine store workspace config cost providers estimate messages runtime hooks doctor commands headless benchmark'.split(
    ' ',
  );
/** The shapes that stored records are read into. They hold no logic, and count as the store's. */
const STORED_SHAPES = ['config/defaults.ts'];
const PURE_LEAVES = ['limits.ts', 'model-request.ts', 'models.ts', 'once.ts', 'text/display.ts', 'zod/mini'];

const sourceOf = (file) => readFileSync(join(ROOT, 'shared', file), 'utf8');
const files = readdirSync(join(ROOT, 'shared'), { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));

const imports = files.flatMap((file) =>
  [...sourceOf(file).matchAll(/^(?:import|export)( type)? [^;=]*?from '([^']+)'|\bimport\('([^']+)'\)/gm)].map(
    ([, typeOnly, named, loaded]) => {
      const name = named ?? loaded;
      return { file, typeOnly, target: name.startsWith('.') ? posix.join(posix.dirname(file), name) : name };
    },
  ),
);
const folderOf = (file) => (STORED_SHAPES.includes(file) ? 'store' : file.split('/')[0]);
const shown = (list) => list.map(({ file, target }) => `${file} imports ${target}`);

test('the machine, plans and checks import only each other and the pure leaves, and read no clock or dice', () => {
  const isPure = (file) => ['machine', 'plan', 'checks'].includes(folderOf(file)) || PURE_LEAVES.includes(file);
  const theirs = imports.filter(({ file }) => isPure(file));
  expect(theirs).toContainEqual(expect.objectContaining({ file: 'machine/files.ts', target: 'checks/digest.ts' }));
  expect(shown(theirs.filter(({ target }) => !isPure(target)))).toEqual([]);
  expect(
    files.filter((file) => isPure(file) && /Date\.now|new Date|Math\.random|\bprocess\.\w/.test(sourceOf(file))),
  ).toEqual([]);
});

test("the folders' code is imported one way, and none of it imports a host", () => {
  expect([...new Set(files.filter((file) => file.includes('/')).map(folderOf))].sort()).toEqual([...ORDER].sort());
  const rank = (file) => ORDER.indexOf(folderOf(file));
  const upwards = imports.filter(
    ({ file, target, typeOnly }) => !typeOnly && rank(file) >= 0 && rank(target) > rank(file),
  );
  expect(shown([...upwards, ...imports.filter(({ target }) => target.startsWith('..'))])).toEqual([]);
});
