import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { whyGitFails } from '../../shared/git/command.ts';
import { changesBetween, compareWithEach } from '../../shared/git/compare.ts';
import { isPartial, takeSnapshot } from '../../shared/git/snapshot.ts';
import { COMMIT, copiedBytes, GIT, IN_GIT, projectWith } from '../support/repository.ts';

const DIRTY = `${IN_GIT}; echo x >> src/a.js`;
const CRLF = `git init -q; git config core.autocrlf true; printf 'a\\r\\n' > src/a.js; ${COMMIT}`;
const NESTED = `${IN_GIT}; mkdir lib; cd lib; echo l > l.js; ${IN_GIT}`;
const marks = (changes) => changes.map(({ path, before, after }) => `${before ? (after ? '' : '-') : '+'}${path}`);

function withEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test.each([
  ['an edit of the same size', IN_GIT, 'echo z > src/a.js', ['src/a.js']],
  [
    'odd names',
    IN_GIT,
    'echo > "é b"; echo > __proto__; echo > "$(printf "\\377")"',
    ['+__proto__', '+é b', '+\udcff'],
  ],
  ['a rename', IN_GIT, 'git mv src/a.js src/c.js', ['-src/a.js', '+src/c.js']],
  ['a committed edit', IN_GIT, `echo x >> src/a.js; ${COMMIT}`, ['src/a.js']],
  ['a revert', DIRTY, 'git checkout src/a.js', ['src/a.js']],
  ['a stash', DIRTY, 'git -c user.name=t -c user.email=t stash', ['src/a.js']],
  ['a mode change', IN_GIT, 'chmod +x src/a.js', ['src/a.js']],
  ['another branch', `${IN_GIT}; git checkout -qb b; rm src/b.js; ${COMMIT}`, 'git checkout main', ['+src/b.js']],
  ['a folder turned loop', IN_GIT, 'rm -r src; ln -s src src', ['+src', '-src/a.js', '-src/b.js']],
  ['a folder turned link', IN_GIT, 'mv src ../s; ln -s ../s src', ['+src', '-src/a.js', '-src/b.js']],
  [
    'a file that git assumes unchanged',
    `${IN_GIT}; git update-index --assume-unchanged src/a.js`,
    'echo > src/a.js',
    ['src/a.js'],
  ],
  ['line ends that git converts', CRLF, 'echo a > src/a.js', ['src/a.js']],
  [
    'a merge with a conflict',
    `${IN_GIT}; git checkout -qb b; echo 1 > src/a.js; ${COMMIT}; git checkout -q main; echo 2 > src/a.js; ${COMMIT}; ${GIT} merge b || true`,
    'echo 3 > src/a.js',
    ['src/a.js'],
  ],
  ['no commit', 'git init -q', 'echo x >> src/a.js', ['src/a.js']],
  ['SHA-256', `git init -q --object-format=sha256; ${COMMIT}; echo > n`, `echo > src/a.js; ${COMMIT}`, ['src/a.js']],
  ['no repository', 'true', 'rm src/b.js; echo > n; mkdir node_modules; echo > node_modules/x', ['+n', '-src/b.js']],
  ['a nested repository', NESTED, 'echo > lib/l.js', ['lib/l.js']],
  ['a submodule', `${NESTED}; cd ..; ${COMMIT}`, 'echo > lib/l.js', ['lib/l.js']],
  ['a rule that shows .env', `${IN_GIT}; echo s > .env`, 'echo > .gitignore', ['.gitignore']],
  ['a rule that hides a file', `${IN_GIT}; echo > notes`, 'echo notes >> .gitignore', ['.gitignore']],
  ['a change of permissions alone', `${IN_GIT}; sleep 1`, 'chmod 600 src/a.js', ['src/a.js']],
  [
    'a tracked file that is also ignored',
    `echo s > .env; git init -q; git add -f .env; ${COMMIT}`,
    'echo > .env',
    ['.env'],
  ],
  ['a rule in info/exclude', `${IN_GIT}; echo n > .git/info/exclude`, 'echo | tee n m', ['+m']],
  ['a new file beside ignored ones', `${IN_GIT}; mkdir d; echo > d/.env`, 'echo > d/n', ['+d/n']],
  ['a split index', `${IN_GIT}; git update-index --split-index`, 'echo > src/a.js', ['src/a.js']],
  [
    'a sparse checkout',
    `mkdir d; echo > d/f; ${IN_GIT}; git sparse-checkout set --sparse-index src`,
    'echo > src/a.js',
    ['src/a.js'],
  ],
  ['a touch of converted line ends', CRLF, 'touch src/a.js', []],
  ['a touch', DIRTY, 'touch src/*', []],
  ['staging and a commit', `${DIRTY}; echo > n; chmod 600 n`, COMMIT, []],
  ['a first commit', 'echo > .env', IN_GIT, []],
  ['a commit of converted line ends', `${CRLF}; printf 'b\\r\\n' > src/a.js`, COMMIT, []],
  ['a repository made around old files', `${IN_GIT}; mkdir lib; echo > lib/l`, `cd lib; ${IN_GIT}`, []],
  ['a worktree that nobody entered', IN_GIT, 'git worktree add -q wt', []],
])('changes after %s', (_, setUp, action, expected) => {
  expect(marks(projectWith(setUp).changes(action))).toEqual(expected);
});

test('a snapshot of unchanged files stores nothing new', () => {
  const { take, sh, home } = projectWith(`${DIRTY}; sleep 0.04`);
  const { id } = take();
  const stored = sh(`find ${home} -type f`);
  expect([take().id, sh(`find ${home} -type f`)]).toEqual([id, stored]);
});

test.each([
  ['no filter', 'true'],
  ['a filter like LFS', `git config filter.f.clean 'cat > /dev/null; echo pointer'`],
  ['a filter that encrypts', `git config filter.f.clean 'tr a-z b-za'`],
])('committed files behind %s are not copied', (_, filter) => {
  const project = projectWith(
    `git init -q; ${filter}; echo '*.bin filter=f' > .gitattributes; for n in 1 2 3; do head -c 2M /dev/urandom > $n.bin; done; ${COMMIT}`,
  );
  expect(marks(project.changes(`echo z > src/a.js; ${GIT} commit -qm t src/a.js`))).toEqual(['src/a.js']);
  expect(copiedBytes(project)).toBeLessThan(1000);
});

test('what is stored is private, even under a lax umask', () => {
  const { changes, sh, home } = projectWith(DIRTY);
  changes('echo > n');
  expect(sh(`find ${home}/* -perm /077`)).toBe('');
});

test('a folder that was added to the session counts as the project', () => {
  const { changes, outer } = projectWith(`${IN_GIT}; mkdir ../lib ../plain; cd ../lib; echo l > l.js; ${IN_GIT}`);
  const added = ['lib', 'plain'].map((name) => join(outer, name));
  expect(changes('echo | tee ../lib/l.js ../plain/n ../elsewhere', { added })).toMatchObject([
    { path: '../lib/l.js', outside: false },
    { path: '../plain/n', outside: false },
  ]);
});

test('a file that an editing tool names is followed, though it is ignored or outside', () => {
  const { changes, root } = projectWith(`${IN_GIT}; echo s > .env; echo f > ../far`);
  const named = ['.env', '../far', 'out/new', 'n'].map((path) => join(root, path));
  expect(changes('mkdir out; echo z | tee .env ../far out/new out/other n', { named })).toMatchObject([
    { path: '../far', outside: true, before: { mode: 0o644 } },
    { path: '.env', ignored: true, before: { mode: 0o644 } },
    { path: 'n', ignored: false, before: null },
    { path: 'out/new', ignored: true, before: null },
  ]);
});

test('edits of one size in quick succession are all seen', () => {
  const { take, root } = projectWith('true');
  const ids = Array.from({ length: 10 }, (_, digit) => {
    writeFileSync(join(root, 'n'), String(digit));
    return take().id;
  });
  expect(new Set(ids).size).toBe(10);
});

test('a project in a subfolder sees the rest of the repository as outside, unless that ignores it', () => {
  expect(projectWith(IN_GIT, 'src').changes('echo > n; echo > src/a.js')).toMatchObject([
    { path: '../n', outside: true },
    { path: 'a.js', outside: false },
  ]);
  expect(marks(projectWith(`${IN_GIT}; mkdir out`, 'out').changes('echo > n; echo > out/m'))).toEqual(['+m']);
});

test.each(['out/wt', '../wt'])('a place brings in the worktree %s, from its HEAD', (path) => {
  const { changes, root, outer } = projectWith();
  const places = [join(root, path, 'src'), outer];
  expect(changes(`git worktree add -q ${path}; echo > ${path}/src/a.js`, { places })).toMatchObject([
    { path: `${path}/src/a.js`, before: { mode: 0o644 }, outside: false },
  ]);
  expect(changes(`echo > ${path}/new`)).toMatchObject([{ path: `${path}/new`, before: null, ignored: false }]);
});

test("the host's folder is left out, even inside the project", () => {
  const { root, sh } = projectWith();
  const home = join(root, '.host');
  const { id } = takeSnapshot(home, { project: root, previous: null });
  sh('echo > .host/log');
  expect(changesBetween(home, id, takeSnapshot(home, { project: root, previous: id }).id)).toEqual([]);
});

test("no command of the repository's runs, and nothing is added to its .git", () => {
  const hostile = ['filter.f.clean', 'filter.f.process', 'core.fsmonitor', 'diff.external'];
  const { changes, sh, root, outer } = projectWith(
    `echo '* filter=f' > .gitattributes; ${IN_GIT}; ${hostile.map((key) => `git config ${key} 'touch ../ran'`).join(';')}`,
  );
  const state = () => sh('find .git -printf "%p %s\\n"');
  const before = state();
  withEnv('GIT_DIR', outer);
  withEnv('GIT_INDEX_FILE', join(root, 'index'));
  expect(marks(changes('echo z > src/a.js'))).toEqual(['src/a.js']);
  expect([existsSync(join(outer, 'ran')), state()]).toEqual([false, before]);
});

const DEFINE = `printf '[filter "f"]\\n clean = touch ../ran\\n' >>`;

test.each([
  ["the repository's file", ':', `${DEFINE} .git/config`],
  ["a new file of the user's", ':', `${DEFINE} ../.gitconfig`],
  ['an included file', 'git config include.path ../../included', `${DEFINE} ../included`],
])('a filter that is added to %s between two snapshots does not run', (_, prepare, define) => {
  const { take, sh, outer } = projectWith(`echo '* filter=f' > .gitattributes; ${IN_GIT}; ${prepare}; sleep 0.04`);
  withEnv('HOME', outer);
  take();
  sh(`${define}; echo z > src/a.js; sleep 0.04`);
  take();
  expect(existsSync(join(outer, 'ran'))).toBe(false);
  sh('git --work-tree=. status');
  expect(existsSync(join(outer, 'ran'))).toBe(true);
});

/** Puts a script before the real git. */
function wrapGit({ outer, sh }, lines) {
  writeFileSync(join(outer, 'git'), `#!/bin/sh\n${lines}\nexec ${sh('command -v git').trim()} "$@"`, { mode: 0o755 });
  withEnv('PATH', `${outer}:${process.env.PATH}`);
}

const bothWaysToSet = (key, value) => [
  { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: key, GIT_CONFIG_VALUE_0: value },
  { GIT_CONFIG_PARAMETERS: `'${key}=${value}'` },
];

test.each(bothWaysToSet('safe.directory', '*'))("another owner's repository is in git under %j", (variables) => {
  const project = projectWith();
  wrapGit(project, 'export GIT_TEST_ASSUME_DIFFERENT_OWNER=1');
  for (const [name, value] of Object.entries(variables)) withEnv(name, value);
  expect(marks(project.changes('echo z > src/a.js; echo > .env'))).toEqual(['src/a.js']);
});

test.each(bothWaysToSet('filter.f.clean', 'touch ../ran'))('a filter that %j adds later does not run', (variables) => {
  const { take, changes, outer } = projectWith(`echo '* filter=f' > .gitattributes; ${IN_GIT}; sleep 0.04`);
  withEnv('HOME', outer);
  take();
  for (const [name, value] of Object.entries(variables)) withEnv(name, value);
  expect(marks(changes('echo z > src/a.js'))).toEqual(['src/a.js']);
  expect(existsSync(join(outer, 'ran'))).toBe(false);
});

test('where git does not work, the snapshot says why', () => {
  const project = projectWith();
  expect(whyGitFails()).toBeNull();
  wrapGit(project, 'echo "xcrun: error: invalid active developer path" >&2; exit 1');
  expect(() => project.changes('echo z > src/a.js')).toThrow(/git does not work: xcrun/);
  expect([project.take().gitFault, whyGitFails()]).toEqual(
    Array(2).fill('xcrun: error: invalid active developer path'),
  );
});

test('in the home folder, hidden files are saved only when an editing tool names them', () => {
  const { changes, take, root } = projectWith('mkdir .ssh; echo > .ssh/key; echo > .rc');
  withEnv('HOME', root);
  expect(marks(changes('echo x | tee .rc .ssh/key n', { named: [join(root, '.rc')] }))).toEqual(['.rc', '+n']);
  expect(isPartial(take())).toBe(true);
});

test('past the limit of new files the snapshot is partial, and still sees a file that is named', () => {
  const { changes, take, root } = projectWith('mkdir big; cd big; seq 1100 | xargs touch');
  withEnv('HOME', root);
  const named = [join(root, 'big/999')];
  expect(marks(changes('echo x | tee big/998 big/999 .gitignore', { named }))).toEqual(['big/999']);
  expect(take().roots[0].unseen).toContain(join(root, 'big'));
});

test('a snapshot is compared with several earlier ones at once, and a lost tree is never taken for no change', () => {
  const { take, sh, home } = projectWith();
  const first = take();
  sh('echo z > src/a.js; echo > "$(printf "1 2\\n:3")"');
  const second = take();
  sh('rm src/b.js');
  const now = take();
  const all = ['+1 2\n:3', 'src/a.js', '-src/b.js'];
  expect(compareWithEach(home, [first, now, second, first], now).map(marks)).toEqual([all, [], ['-src/b.js'], all]);
  const { tree } = second.roots[0];
  sh(`rm -f ${home}/*/*/*/objects/${tree.slice(0, 2)}/${tree.slice(2)}`);
  expect(() => compareWithEach(home, [second, first], now)).toThrow(/cannot read one of its trees/);
});
