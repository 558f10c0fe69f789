import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { expireSnapshots, storeFolder } from '../../shared/git/store.ts';
import { redo, undo } from '../../shared/git/undo.ts';
import { UserError } from '../../shared/system/errors.ts';
import { COMMIT, copiedBytes, diffOf, IN_GIT, projectWith, RUN } from '../support/repository.ts';
import { treeOf } from '../support/tree.ts';

const WHOLE = { folders: true };
const GIT_FOLDER = 'find .git -printf "%p %s\\n"';
const NOTHING = {
  restored: [],
  partly: [],
  left: [],
  others: [],
  unstaged: [],
  lostIgnored: [],
  hasGap: false,
  commit: null,
  moved: null,
};
const since = (...paths) => paths.map((path) => ({ path, why: 'changed_since', copy: expect.any(String) }));

function withEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test('an overwritten file, a deleted one and junk go back, around staged and unstaged changes', () => {
  const { span, work, home, project, root, sh } = projectWith(
    `${IN_GIT}; echo staged >> src/a.js; git add src; echo unstaged >> src/a.js; echo n > notes; echo k > keep; mkdir empty`,
  );
  const [before, times] = [treeOf(root, WHOLE), treeOf(root, { times: true })];
  const run = work(span('echo z > src/a.js; rm src/b.js notes; mkdir -p junk/deep; echo | tee junk/deep/j empty/j'));
  const [after, git] = [treeOf(root, WHOLE), sh(GIT_FOLDER)];
  const restored = ['empty/j', 'junk/deep/j', 'notes', 'src/a.js', 'src/b.js'];
  expect(undo(home, run)).toEqual({ ...NOTHING, restored });
  expect(treeOf(root, WHOLE)).toEqual(before);
  expect(treeOf(root, { times: true })).toMatchObject({ keep: times.keep, '.gitignore': times['.gitignore'] });
  expect(undo(home, run)).toEqual(NOTHING);
  expect(redo(home, project, [RUN])).toEqual({ ...NOTHING, restored, run: RUN });
  expect([treeOf(root, WHOLE), sh(GIT_FOLDER)]).toEqual([after, git]);
  expect(() => redo(home, project, [RUN])).toThrow(/nothing to redo/);
});

test.each([
  ['edited a file and made one', 'echo mine | tee src/a.js new/mine', since('src/a.js'), ['new/mine']],
  ['deleted a file', 'rm src/a.js', since('src/a.js')],
  ['changed a mode', 'chmod +x src/a.js', since('src/a.js')],
  ['told git to ignore a file', 'echo new/n >> .git/info/exclude', [{ path: 'new/n', why: 'now_ignored' }]],
  ['filled a folder where a file was', 'mkdir src/b.js; echo > src/b.js/.env', since('src/b.js')],
  ['put a link for a folder', 'mv new ../new; ln -s ../new new', [{ path: 'new/n', why: 'behind_link' }], ['new']],
])('the user %s afterwards: it is left alone, and named', (_, edit, left, others = []) => {
  const { span, work, home, outer, sh } = projectWith();
  const run = work(span('echo z > src/a.js; rm src/b.js; mkdir new; echo n > new/n'));
  sh(edit);
  const named = [...left.map(({ path }) => path), ...others];
  const isTheirs = ([path]) => path.startsWith('new/') || named.some((each) => path.startsWith(`repo/${each}`));
  const theirs = () => Object.entries(treeOf(outer, { times: true })).filter(isTheirs);
  const before = theirs();
  const restored = ['new/n', 'src/a.js', 'src/b.js'].filter((path) => !left.some((each) => each.path === path));
  expect(undo(home, run)).toEqual({ ...NOTHING, restored, left, others });
  expect(theirs()).toEqual(before);
});

test.each([
  ['shows .env', IN_GIT, ['echo > .gitignore']],
  ['shows .env and commits it', IN_GIT, [`echo > .gitignore; ${COMMIT}`]],
  ['shows .env, and works on', IN_GIT, ['rm .gitignore', 'echo z > src/a.js']],
  ['drops a rule that was never committed', `${IN_GIT}; echo data >> .gitignore`, ['git checkout .gitignore']],
  ['hides its own junk', IN_GIT, ['echo > junk', 'echo junk > .gitignore']],
])('the executor %s: ignored files survive', (_, setUp, scripts) => {
  const { span, work, home, root } = projectWith(`${setUp}; mkdir data out; echo secret | tee .env data/d out/o`);
  const [before, times] = [treeOf(root), treeOf(root, { times: true })];
  expect(undo(home, work(...scripts.map((script) => span(script)))).left).toEqual([]);
  expect(treeOf(root)).toEqual(before);
  expect(treeOf(root, { times: true })).toMatchObject({ '.env': times['.env'], 'data/d': times['data/d'] });
});

test('a file that was moved in from an ignored place stays; an ordinary rename goes back', () => {
  const { span, work, home, sh } = projectWith(`${IN_GIT}; echo secret > .env; sleep 0.02`);
  const run = work(span('mv .env env.bak; mv src/a.js c; mv src/b.js d; echo more >> d'));
  const left = [{ path: 'env.bak', why: 'only_copy' }];
  expect(undo(home, run)).toEqual({
    ...NOTHING,
    restored: ['c', 'd', 'src/a.js', 'src/b.js'],
    left,
    lostIgnored: ['.env'],
  });
  expect(sh('cat env.bak')).toBe('secret\n');
});

test('junk that was ignored from the moment it was made stays', () => {
  const { span, work, home, sh } = projectWith(`${IN_GIT}; echo secret > .env`);
  expect(undo(home, work(span('echo junk > .gitignore; echo j > junk'))).restored).toEqual(['.gitignore']);
  expect(sh('cat .env junk')).toBe('secret\nj\n');
});

test("in a subfolder, a sibling session's files are left alone", () => {
  const { span, work, home, sh } = projectWith(`mkdir web; echo w > web/w; ${IN_GIT}`, 'src');
  const run = work(span('echo z | tee src/a.js web/w web/new'));
  expect(undo(home, run)).toEqual({ ...NOTHING, restored: ['a.js'] });
  expect(sh('cat src/a.js web/w web/new')).toBe('a\nz\nz\n');
});

test("the executor's commit stays, and a redo outlives it", () => {
  const { span, work, home, project, root, sh } = projectWith();
  const before = treeOf(root);
  const run = work(span(`echo z | tee src/a.js n; ${COMMIT}`));
  const [after, git] = [treeOf(root), sh(GIT_FOLDER)];
  const commit = { id: sh('git rev-parse HEAD').slice(0, 7), subject: 't' };
  expect(undo(home, run)).toEqual({ ...NOTHING, restored: ['n', 'src/a.js'], commit });
  expect([treeOf(root), sh(GIT_FOLDER)]).toEqual([before, git]);
  sh('git update-ref HEAD HEAD~; git read-tree HEAD; git reflog expire --expire=now --all; git gc -q --prune=now');
  redo(home, project, [RUN]);
  expect(treeOf(root)).toEqual(after);
});

test('2 GB files are not copied, and are named; a large committed file comes back', () => {
  const project = projectWith(`truncate -s 17M held; ${IN_GIT}; truncate -s 2G grown gone still`);
  const { span, work, home, root } = project;
  const run = work(span('echo >> grown; rm gone held; truncate -s 2G made'));
  const left = ['gone', 'grown', 'made'].map((path) => ({ path, why: 'not_saved' }));
  expect(undo(home, run)).toEqual({ ...NOTHING, restored: ['held'], left });
  expect(undo(home, run)).toEqual({ ...NOTHING, left });
  expect(['held', 'made'].map((path) => statSync(join(root, path)).size)).toEqual([17 << 20, 2 ** 31]);
  expect(copiedBytes(project)).toBeLessThan(1 << 20);
});

test('in the home folder, a hidden file that an editing tool named goes back', () => {
  const { span, work, home, root, sh } = projectWith('mkdir .ssh; echo key > .ssh/key; echo rc > .rc');
  withEnv('HOME', root);
  const run = work(span('echo x | tee -a .rc .ssh/key src/a.js', { named: [join(root, '.rc')] }));
  expect(undo(home, run)).toEqual({ ...NOTHING, restored: ['.rc', 'src/a.js'] });
  expect(sh('cat .rc .ssh/key src/a.js')).toBe('rc\nkey\nx\na\n');
});

test('with no repository, diff and undo work', () => {
  const { span, work, home, root } = projectWith('true');
  const before = treeOf(root);
  const run = work(span('rm -r src'));
  expect(diffOf(home, run).patch).toContain('-a\n');
  undo(home, run);
  expect(treeOf(root)).toEqual(before);
});

test('a filtered file comes back if an editing tool named it, is never replaced by its blob, and no filter runs', () => {
  const filter = (kind, command) => `git config filter.f.${kind} 'touch ../ran; ${command}'`;
  const { span, work, home, root, sh } = projectWith(
    `git init -q; echo '*.js filter=f' > .gitattributes; ${filter('clean', 'tr a-z A-Z')}; ${filter('smudge', 'cat')}; ${COMMIT}; rm ../ran`,
  );
  const run = work(span('echo z | tee src/a.js src/b.js', { named: [join(root, 'src/a.js')] }));
  expect(undo(home, run)).toEqual({
    ...NOTHING,
    restored: ['src/a.js'],
    left: [{ path: 'src/b.js', why: 'filtered' }],
  });
  expect([sh('cat src/*'), sh('ls ..')]).toEqual(['a\nz\n', 'host\nrepo\n']);
});

test.each([
  ['line ends that git converts', `git init -q; git config core.autocrlf true; printf 'a\\r\\n' > src/a.js; ${COMMIT}`],
  ['private permissions', `chmod 600 src/a.js; ${IN_GIT}`],
  ['only a staged version in git', `${IN_GIT}; echo staged > src/a.js; git add src`],
  ['a submodule around it', `cd src; ${IN_GIT}; cd ..; ${IN_GIT}`],
])('a deleted file with %s comes back as it was', (_, setUp) => {
  const { span, work, home, root } = projectWith(setUp);
  const before = treeOf(root);
  const run = work(span('git reset -q; git gc -q; rm src/a.js'));
  expect([undo(home, run).restored, treeOf(root)]).toEqual([['src/a.js'], before]);
});

test.each([
  ['a link that became a folder', 'ln -s ../far d', 'rm d; mkdir d; echo z > d/f'],
  ['a folder that became a link', 'mkdir d; echo d > d/f', 'rm -r d; ln -s ../far d'],
  ['a file that became a link', 'echo d > d', 'ln -sf ../far/f d'],
  ['a file that became a hard link', 'echo d > d', 'ln -f ../far/f d'],
])('%s goes back, and what it points to is not touched', (_, setUp, script) => {
  const { span, work, home, project, root, outer } = projectWith(
    `mkdir ../far; echo far > ../far/f; ${setUp}; ${IN_GIT}`,
  );
  const [before, far] = [treeOf(root, WHOLE), treeOf(join(outer, 'far'))];
  const run = work(span(script));
  const after = treeOf(root, WHOLE);
  expect([undo(home, run).left, undo(home, run), treeOf(root, WHOLE)]).toEqual([[], NOTHING, before]);
  redo(home, project, [RUN]);
  expect([treeOf(root, WHOLE), treeOf(join(outer, 'far'))]).toEqual([after, far]);
});

test('in a worktree, what the user had changed before the session came is not put back to HEAD', () => {
  const { span, work, home, outer, sh } = projectWith(
    `${IN_GIT}; git worktree add -q ../wt; echo mine > ../wt/src/b.js; sleep 0.02`,
  );
  const run = work(span('echo z > ../wt/src/a.js', { places: [join(outer, 'wt')] }));
  expect(undo(home, run).restored).toEqual(['../wt/src/a.js']);
  expect(sh('cat ../wt/src/*')).toBe('a\nmine\n');
});

test.each([
  ['rm -rf lib', ['lib/notes', 'src/a.js'], ['lib/l.js']],
  ['rm -rf lib/.git', ['src/a.js'], []],
])('after `%s`, what only the nested repository held is named, and the rest goes back', (script, restored, gone) => {
  const { span, work, home, sh } = projectWith(
    `${IN_GIT}; mkdir lib; cd lib; echo l > l.js; ${IN_GIT}; echo n > notes`,
  );
  const run = work(span(`${script}; echo z > src/a.js`));
  expect(diffOf(home, run).files.map(({ path }) => path)).toEqual([...gone, ...restored]);
  expect(undo(home, run)).toEqual({ ...NOTHING, restored, left: gone.map((path) => ({ path, why: 'copy_gone' })) });
  expect(sh('cat lib/notes')).toBe('n\n');
});

test('a clone that the executor made and removed is no change', () => {
  const { span, work, home } = projectWith();
  const run = work(span('git clone -q . tmp'), span('rm -rf tmp'));
  expect([diffOf(home, run).files, undo(home, run)]).toEqual([[], NOTHING]);
});

test('an undo of the whole run after a plain one, and two redos', () => {
  const { span, work, home, project, root } = projectWith();
  const trees = [treeOf(root)];
  const spans = ['echo 1 > src/a.js; rm src/b.js', 'echo 2 | tee src/a.js n'].map((script) => {
    const made = span(script);
    trees.push(treeOf(root));
    return made;
  });
  const [plain, all] = [work(spans[1]), work(...spans)];
  expect([undo(home, plain).restored, treeOf(root)]).toEqual([['n', 'src/a.js'], trees[1]]);
  expect([undo(home, all).restored, treeOf(root)]).toEqual([['src/a.js', 'src/b.js'], trees[0]]);
  expect(undo(home, plain)).toEqual(NOTHING);
  expect([redo(home, project, [RUN]).left, treeOf(root)]).toEqual([[], trees[1]]);
  expect([redo(home, project, [RUN]).left, treeOf(root)]).toEqual([[], trees[2]]);
});

test("the user's edits between two spans stay, and the diff leaves them out", () => {
  const { span, work, home, sh } = projectWith();
  const first = span('echo planner | tee -a src/a.js src/b.js');
  sh('echo user | tee -a src/a.js src/b.js own');
  const run = work(first, span('echo executor >> src/a.js'));
  expect(diffOf(home, run).patch.match(/^\+\w+/gm)).toEqual(['+planner', '+executor', '+planner']);
  expect(undo(home, run)).toEqual({
    ...NOTHING,
    restored: ['src/a.js'],
    partly: ['src/a.js'],
    left: since('src/b.js'),
    others: ['own'],
  });
  expect(sh('cat src/a.js own')).toBe('a\nplanner\nuser\nuser\n');
});

test('after a clean retry, the diff and the undo are of the second attempt', () => {
  const { span, work, home, root } = projectWith();
  const before = treeOf(root);
  const first = span('echo 1 | tee src/a.js n');
  undo(home, work(first));
  const run = work(first, span('echo 2 > src/a.js'));
  expect(diffOf(home, run).files).toEqual([{ path: 'src/a.js', added: 1, removed: 1 }]);
  expect([undo(home, run), treeOf(root)]).toEqual([{ ...NOTHING, restored: ['src/a.js'] }, before]);
});

test('redo leaves a file that changed after the undo, and brings it once the way is clear', () => {
  const { span, work, home, project, sh } = projectWith();
  const run = work(span('echo z | tee src/a.js src/b.js'));
  undo(home, run);
  sh('echo mine > src/a.js');
  const left = [{ path: 'src/a.js', why: 'changed_since', copy: expect.stringMatching(/-a\.js$/) }];
  expect(redo(home, project, [RUN])).toEqual({ ...NOTHING, restored: ['src/b.js'], left, run: RUN });
  sh('echo a > src/a.js');
  expect([redo(home, project, [RUN]).restored, sh('cat src/a.js')]).toEqual([['src/a.js'], 'z\n']);
});

const spoil = (pattern) => (home, sh) =>
  sh(`find ${home} -type f -path '${pattern}' -exec sh -c 'rm -f "$0"; echo {} > "$0"' {} ';'`);

test.each([
  ['an expired snapshot', (home) => expireSnapshots(home, Date.now() + 8 * 86_400_000, []), /has expired/],
  ['a damaged snapshot', spoil('*.json'), /is damaged/],
  ['a lost tree', (home, sh) => sh(`rm -r ${home}/*/*/*/objects/??`), /is damaged/],
])('%s is named, and changes nothing', (_, harm, cause) => {
  const { span, work, home, root, sh } = projectWith(`${IN_GIT}; echo mine > src/b.js`);
  const run = work(span('echo z | tee n src/a.js src/b.js'));
  const after = treeOf(root, { times: true });
  harm(home, sh);
  for (const command of [diffOf, undo]) {
    expect(() => command(home, run)).toThrow(cause);
    expect(() => command(home, run)).toThrow(UserError);
  }
  expect(treeOf(root, { times: true })).toEqual(after);
});

test('a file whose copy is damaged is saved again before undo replaces it', () => {
  const { span, work, home, project, sh } = projectWith();
  const run = work(span('echo z > src/a.js; sleep 0.04'));
  spoil(`*/${sh('git hash-object src/a.js').trim().slice(2)}`)(home, sh);
  undo(home, run);
  redo(home, project, [RUN]);
  expect(sh('cat src/a.js')).toBe('z\n');
});

test('a damaged record of an undo stops its redo, and no later undo', () => {
  const { span, work, home, project, sh } = projectWith();
  const spans = [span('echo 1 > src/a.js'), span('echo 2 > src/a.js')];
  undo(home, work(spans[1]));
  spoil('*/journal.json')(home, sh);
  expect(() => redo(home, project, [RUN])).toThrow(/the record of the last undo, is not as it was written/);
  expect([undo(home, work(...spans)).restored, sh('cat src/a.js')]).toEqual([['src/a.js'], 'a\n']);
});

test('a redo outlives the snapshots that its undo came from', () => {
  const { span, work, home, project, sh } = projectWith();
  const run = work(span('echo z > src/a.js'));
  undo(home, run);
  sh(`touch -d '8 days ago' ${storeFolder(home)}/run-*`);
  expireSnapshots(home, Date.now(), []);
  expect(() => diffOf(home, run)).toThrow(/has expired/);
  expect([redo(home, project, [RUN]).restored, sh('cat src/a.js')]).toEqual([['src/a.js'], 'z\n']);
});

test('the snapshots of an unfinished run stay past their time, and the folder goes with the last of them', () => {
  const { span, work, home } = projectWith();
  const run = work(span('echo z > src/a.js'));
  const later = Date.now() + 8 * 86_400_000;
  expireSnapshots(home, later, [run.spans[0].to]);
  expect(diffOf(home, run).files).toHaveLength(1);
  expireSnapshots(home, later, []);
  expect(existsSync(storeFolder(home))).toBe(false);
});

test('where the store is nearly full, the oldest run loses its snapshots early', () => {
  const { span, work, home, sh } = projectWith();
  const run = work(span('echo z > src/a.js'));
  sh(`cd ${storeFolder(home)}; mkdir run-old; truncate -s 800M run-old/big; touch -d yesterday run-old`);
  expireSnapshots(home, Date.now() + 2 * 3_600_000, []);
  expect([existsSync(join(storeFolder(home), 'run-old')), diffOf(home, run).files.length]).toEqual([false, 1]);
});

test('a file that undo leaves has a copy of its earlier version', () => {
  const { span, work, home, sh } = projectWith();
  const run = work(span('echo z > src/a.js'));
  sh('echo mine > src/a.js');
  expect(readFileSync(undo(home, run).left[0].copy, 'utf8')).toBe('a\n');
});
