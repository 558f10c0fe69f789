import { expect, test } from 'vitest';
import { filesNamedIn, isDocument, isLockFile, isNamedIn } from '../../shared/plan/named-files.ts';

test.each([
  ['Add the store in src/store.js.', ['src/store.js']],
  [
    'Edit `package.json`, **README.md** and the Makefile (see ./a/b.py:12)',
    ['package.json', 'README.md', 'Makefile', 'a/b.py'],
  ],
  ['Move test/ and src/util, then `src/**/*.ts`', ['test/', 'src/util', 'src/**/*.ts']],
  ['Fix app/(shop)/[id]/page.tsx and pkg/__init__.py', ['app/(shop)/[id]/page.tsx', 'pkg/__init__.py']],
  ['修改src\\store.js文件 and `docs/my notes.md`', ['docs/my notes.md', 'src/store.js']],
  ['Add a page like `src/home.js`, following the pattern in src/a.js (don’t touch b.js)', []],
  ['Add src/page.js, based on src/home.js', ['src/page.js']],
  ['Use Node.js, e.g. `res.json()` and/or React/Next.js 14.2.1', []],
  ['Serve /settings, /api/users.json and /robots.txt as on https://example.com/a/b.js', []],
  ['Handle .ts files, client/server, I/O, application/json, @scope/pkg and tests/docs', []],
])('%j names %j', (text, files) => expect(filesNamedIn(text)).toEqual(files));

test.each([
  ['store.js', 'src/store.js', true],
  ['store.js', 'src/restore.js', false],
  ['src/store.js', 'lib/store.js', false],
  ['src/store.js', 'packages/a/src/store.js', true],
  ['src/store', 'src/store.js', true],
  ['test/', 'test/a/b.js', true],
  ['test/', 'latest/b.js', false],
  ['test/*.test.js', 'test/a.test.js', true],
  ['test/*.test.js', 'test/a.js', false],
  ['src/**/*.{ts,tsx}', 'src/a/b/c.tsx', true],
  ['/home/me/app/src/a.js', 'src/a.js', true],
  ['C:\\app\\src\\a.js', 'src/a.js', true],
  ['the tests', 'tests/a.js', false],
])('whether %j names %j: %j', (name, path, named) => expect(isNamedIn(`Change ${name} now`, path)).toBe(named));

test('lock files are known by their whole name', () => {
  const paths = ['package-lock.json', 'api/Cargo.lock', 'web\\yarn.lock', 'package.json', 'src/lock.ts', 'my.lock'];
  expect(paths.filter(isLockFile)).toEqual(paths.slice(0, 3));
});

test('prose is a document, but a text file that a tool reads is not', () => {
  const documents = ['docs/plan.md', 'PLAN.MD', 'notes.txt', 'a/guide.rst', 'README'];
  const others = ['src/plan.ts', 'docs/conf.py', 'CMakeLists.txt', 'requirements-dev.txt', 'requirements/base.txt'];
  expect([...documents, ...others].filter(isDocument)).toEqual(documents);
});
