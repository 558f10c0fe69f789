import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { changesBetween, lineCounts, textAt, uncommittedIn } from '../../shared/workspace/compare.ts';
import { takeSnapshot } from '../../shared/workspace/snapshot.ts';
import { COMMIT, IN_GIT, projectWith } from '../support/repository.ts';

const DIRTY = `${IN_GIT}; echo x >> src/a.js`;
const CRLF = `git init -q; git config core.autocrlf true; printf 'a\\r\\n' > src/a.js; ${COMMIT}`;
const NESTED = `${IN_GIT}; mkdir lib; cd lib; echo l > l.js; ${IN_GIT}`;
const marks = (changes) => changes.map(({ path, added, content }) => `${added ? '+' : content ? '' : '-'}${path}`);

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
  ['no commit', 'git init -q', 'echo x >> src/a.js', ['src/a.js']],
  ['SHA-256', `git init -q --object-format=sha256; ${COMMIT}; echo > n`, `echo > src/a.js; ${COMMIT}`, ['src/a.js']],
  ['no repository', 'true', 'rm src/b.js; echo > n; mkdir node_modules; echo > node_modules/x', ['+n', '-src/b.js']],
  ['a nested repository', NESTED, 'echo > lib/l.js', ['lib/l.js']],
  ['a submodule', `${NESTED}; cd ..; ${COMMIT}`, 'echo > lib/l.js', ['lib/l.js']],
  ['a rule that shows .env', `${IN_GIT}; echo s > .env`, 'echo > .gitignore', ['.gitignore']],
  ['a rule that hides a file', `${IN_GIT}; echo > notes`, 'echo notes >> .gitignore', ['.gitignore']],
  ['a touch', DIRTY, 'touch src/*', []],
  ['staging and a commit', `${DIRTY}; echo > n; chmod 600 n`, COMMIT, []],
  ['a first commit', 'echo > .env', IN_GIT, []],
  ['a commit of converted line ends', `${CRLF}; printf 'b\\r\\n' > src/a.js`, COMMIT, []],
  ['a repository made around old files', `${IN_GIT}; mkdir lib; echo > lib/l`, `cd lib; ${IN_GIT}`, []],
  ['a worktree that nobody entered', IN_GIT, 'git worktree add -q wt', []],
])('changes after %s', (_, setUp, action, expected) => {
  expect(marks(projectWith(setUp).changes(action))).toEqual(expected);
});

test('the id stays through a touch, an ignored file and an edit that is taken back', () => {
  const { take, sh, home, project } = projectWith(DIRTY);
  const { id } = take();
  sh('touch src/*; echo > .env; echo z > src/b.js');
  expect(take().id).not.toBe(id);
  sh('echo b > src/b.js');
  expect(take()).toEqual({ id, exact: true, gitMissing: false, checkouts: [] });
  expect(takeSnapshot(home, project, [], null).id).toBe(id);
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
    { path: '../n', outside: true, tracked: false },
    { path: 'a.js', outside: false, tracked: true },
  ]);
  expect(marks(projectWith(`${IN_GIT}; mkdir out`, 'out').changes('echo > n; echo > out/m'))).toEqual(['+m']);
});

test.each(['out/wt', '../wt'])('a place brings in the worktree %s, from its HEAD', (path) => {
  const { changes, root, take, outer } = projectWith();
  const places = [join(root, path, 'src/a.js'), outer];
  expect(changes(`git worktree add -q ${path}; echo > ${path}/src/a.js`, places)).toMatchObject([
    { path: `${path}/src/a.js`, added: false, outside: false },
  ]);
  expect(take(places).checkouts).toEqual([join(root, path)]);
});

test("the host's folder is left out, even inside the project", () => {
  const { root, sh } = projectWith();
  const home = join(root, '.host');
  const { id } = takeSnapshot(home, root, [], null);
  sh('echo > .host/log');
  expect(takeSnapshot(home, root, [], id).id).toBe(id);
});

test("no command of the repository's runs, and its .git is not written", () => {
  const hostile = ['filter.f.clean', 'filter.f.process', 'core.fsmonitor', 'diff.external'];
  const { changes, sh, root, outer } = projectWith(
    `echo '* filter=f' > .gitattributes; ${IN_GIT}; ${hostile.map((key) => `git config ${key} 'touch ../ran'`).join(';')}`,
  );
  const state = () => sh('find .git -printf "%p %T@ %s\\n"');
  const before = state();
  withEnv('GIT_DIR', outer);
  withEnv('GIT_INDEX_FILE', join(root, 'index'));
  expect(marks(changes('echo z > src/a.js; touch src/b.js'))).toEqual(['src/a.js']);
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

const BEFORE_2_31 = 'unset GIT_CONFIG_COUNT; case "$*" in *--config-env*) exit 129 ;; esac';

test.each([
  ['f', 'old', true],
  ['a=b', 'old', false],
  ['a=b', 'new', true],
  ['\\377', 'new', false],
])('the filter %s does not run on %s git', (name, age, usesGit) => {
  const define = `printf '* filter=${name}' > .gitattributes; printf '[filter "${name}"]\\n clean = touch ../ran\\n' >> .git/config`;
  const project = projectWith(`${IN_GIT}; ${define}; git config core.fsmonitor 'touch ../ran'`);
  if (age === 'old') wrapGit(project, BEFORE_2_31);
  const changed = marks(project.changes('echo z > src/a.js; echo > .env'));
  expect(changed).toEqual(usesGit ? ['src/a.js'] : ['+.env', 'src/a.js']);
  expect(existsSync(join(project.outer, 'ran'))).toBe(false);
});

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

test('without git the project is walked', () => {
  const { take, root, home } = projectWith();
  withEnv('PATH', root);
  const first = take();
  writeFileSync(join(root, 'src/a.js'), '');
  expect([first.gitMissing, marks(changesBetween(home, first.id, take().id))]).toEqual([true, ['src/a.js']]);
});

test('in the home folder, hidden files are looked at only when the session names them', () => {
  const { changes, take, root } = projectWith('mkdir .ssh; echo > .ssh/key; echo > .rc');
  withEnv('HOME', root);
  expect(marks(changes('echo x | tee .rc .ssh/key n', [join(root, '.rc')]))).toEqual(['.rc', '+n']);
  expect(take().exact).toBe(false);
});

test('past the limit of files the snapshot is inexact, and still sees a place', () => {
  const { changes, take, root } = projectWith('mkdir big; cd big; seq 10001 | xargs touch');
  expect(marks(changes('echo x | tee big/1 big/2 src/a.js', [join(root, 'big/1')]))).toEqual(['big/1', 'src/a.js']);
  expect(take().exact).toBe(false);
});

test('text, line counts and uncommitted paths', () => {
  const { span, home } = projectWith(`${CRLF}; echo n > n`);
  const { from, to } = span("printf 'a\\r\\nb\\r\\nc\\r\\n' > src/a.js; printf '\\0' > bin; rm n; truncate -s 2G big");
  const texts = ['src/a.js', 'src/b.js', 'n', 'bin', 'src'].map((path) => textAt(home, from, path));
  expect(texts).toEqual(['a\r\n', 'b\n', 'n\n', null, null]);
  expect(['bin', 'big', 'n'].map((path) => textAt(home, to, path))).toEqual([null, null, null]);
  expect(lineCounts(home, from, to, ['src/a.js', 'n', 'bin', 'big'])).toEqual({
    'src/a.js': { added: 2, removed: 0 },
    n: { added: 0, removed: 1 },
    bin: null,
    big: null,
  });
  expect([uncommittedIn(home, from), uncommittedIn(home, to)]).toEqual([['n'], ['big', 'bin', 'src/a.js']]);
});
