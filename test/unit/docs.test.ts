import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { RUN_FLAGS } from '../../scripts/cli/run-options.ts';
import { ROOT } from '../../scripts/root.ts';
import { COMMAND_NAMES, FLAGS, spellingsOf } from '../../shared/commands/table.ts';
import { presetSchema } from '../../shared/config/schema.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const proseOf = (page) => read(page).replace(/^ *```[\s\S]*?^ *```/gm, '');
const captured = (text, pattern) => [...text.matchAll(pattern)].map(([, ...groups]) => groups.find(Boolean));

const inDocs = readdirSync(join(ROOT, 'docs'), { recursive: true }).map((name) => join('docs', name));
const PAGES = ['README.md', 'CHANGELOG.md', 'MIGRATION.md', ...inDocs].filter((name) => name.endsWith('.md'));

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  captured(proseOf(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every relative link in the docs leads to a file, and to a heading where it names one', () => {
  const links = PAGES.flatMap((page) =>
    captured(proseOf(page), /\]\(([^)]+)\)|src="([^"]+)"/g)
      .filter((link) => !link.startsWith('https://'))
      .map((link) => ({ page, link })),
  );
  const broken = links.filter(({ page, link }) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(links).toContainEqual({ page: 'README.md', link: 'docs/reference.md' });
  expect(broken).toEqual([]);
});

/** Returns the names that start no piece of code in the reference. */
function missingFromReference(names) {
  const pieces = captured(proseOf('docs/reference.md'), /`([^`]+)`/g);
  return names.filter((name) => !pieces.some((piece) => `${piece} `.startsWith(`${name} `)));
}

test("the reference names each of a session's commands and options, and each preset key", () => {
  const options = Object.keys(FLAGS).flatMap(spellingsOf);
  expect(missingFromReference([...COMMAND_NAMES, ...options, ...Object.keys(presetSchema.shape)])).toEqual([]);
});

test("the reference names each of the command line's commands and options", () => {
  const source = read('scripts/cli/main.ts');
  const commands = captured(source, /\.command\(\s*'([a-z]+)/g);
  const ownOptions = captured(source, /([a-z-]+)'?: (?:\{ (?:\.\.\.|type|choices)|text|required)/g);
  expect([...commands, ...ownOptions]).toEqual(expect.arrayContaining(['record', 'estimate', 'timeout', 'dry-run']));
  const inShell = captured(proseOf('docs/reference.md'), /`prewalk ([a-z ]+)/g).flatMap((words) => words.split(' '));
  expect(commands.filter((name) => !inShell.includes(name))).toEqual([]);
  expect(missingFromReference([...ownOptions, ...Object.keys(RUN_FLAGS)].map((name) => `--${name}`))).toEqual([]);
});
