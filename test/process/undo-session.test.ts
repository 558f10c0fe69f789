// Whose change it is, and what undo says, in whole runs on real files.
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { storeFolder } from '../../shared/git/store.ts';
import { listChanges, listIgnoredWrites } from '../../shared/runtime/changes.ts';
import { reportSessionStart } from '../../shared/runtime/turns.ts';
import { DONE, planOf, STUCK } from '../support/machine.ts';
import { COMMIT, GIT, IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';
import { treeOf } from '../support/tree.ts';

const CHECK = 'test -f src/one.js';
/** Unlike `CHECK`, this is not known to write nothing, so a snapshot follows it. */
const SCRIPT = 'sh /dev/null';
const DAY = 86_400_000;

const ITEMS = ['Add src/one.js', 'Use it', 'Tidy up'];

/** The executor has the job, and has done nothing yet. */
async function handedOff(project, options = {}) {
  const { session = new Session(project), check = CHECK, first = 'planner\n', flags = '--no-review' } = options;
  await session.type(`/prewalk --rescues 0 ${flags} Add a module and use it`);
  await session.write('src/one.js', first);
  await session.stop(planOf(...ITEMS.map((text) => `${text} - verify: \`${check}\``)));
  await session.type('/pw-go');
  expect(session.run.attempt.role).toBe('executor');
  return session;
}

async function finished(project, script, options) {
  const session = await handedOff(project, options);
  await session.shell(script);
  expect(await session.stop(DONE)).toMatch(/^Complete/m);
  return session;
}

function age({ home }, days) {
  const then = new Date(Date.now() - days * DAY);
  for (const name of readdirSync(storeFolder(home), { recursive: true }))
    utimesSync(join(storeFolder(home), name), then, then);
}

const headOf = ({ sh }, name = 'HEAD') => sh(`git rev-parse ${name}`).slice(0, 7);

test("the user's draft comes back from `rm *.md`, and so does an overwritten log", async () => {
  const project = projectWith(`${IN_GIT}; echo old > notes.log`);
  const session = await handedOff(project, { check: `${CHECK} && touch src/a.js` });
  project.sh('echo draft > draft.md; echo mine > new.log');
  await session.shell('rm *.md; echo junk | tee *.log src/b.js');
  await session.stop(DONE);
  expect(await session.type('/pw-undo')).toMatch(/^Put back .*draft\.md/);
  expect(project.sh('cat draft.md new.log notes.log src/a.js')).toBe('draft\nmine\nold\na\n');
});

test("what the user saves while a check runs is left and named, and a formatter's change to the run's file goes back", async () => {
  const project = projectWith(`echo old > README.md; ${IN_GIT}`);
  const session = await handedOff(project, { check: SCRIPT });
  await session.write('src/a.js', 'executor\n');
  await session.shell(SCRIPT, () => project.sh('echo mine | tee README.md new.md; echo formatted > src/a.js'));
  const authors = listChanges(project.home, session.run.files, 'handoff').files.map(({ path, author }) => [
    path,
    author,
  ]);
  expect(Object.fromEntries(authors)).toEqual({ 'README.md': 'check', 'new.md': 'check', 'src/a.js': 'run' });
  await session.stop(DONE);
  const told = await session.type('/pw-undo');
  expect(project.sh('cat README.md new.md src/a.js')).toBe('mine\nmine\na\n');
  expect(told).toContain('changed during a check, perhaps by you: README.md, new.md');
  expect(readFileSync(told.match(/^ {2}README\.md: (.*)/m)[1], 'utf8')).toBe('old\n');
});

test('a file that the user saved just before `git checkout -- .` comes back, and the reviewer is told', async () => {
  const project = projectWith(`${IN_GIT}; echo older >> src/b.js`);
  const session = await handedOff(project);
  project.sh('echo mine >> src/a.js');
  await session.shell('git checkout -- .; echo more >> .gitignore');
  const { files } = listChanges(project.home, session.run.files, 'handoff');
  expect(files.map(({ path, removedUsersWork }) => [path, removedUsersWork])).toEqual([
    ['.gitignore', false],
    ['src/a.js', true],
    ['src/b.js', true],
  ]);
  await session.stop(DONE);
  await session.type('/pw-undo');
  expect(project.sh('cat src/a.js src/b.js')).toBe('a\nmine\nb\nolder\n');
});

test("an editing tool's change to .env, to a sibling repository or to .git goes back, and is not printed", async () => {
  const project = projectWith(`${IN_GIT}; echo KEY=1 > .env; mkdir ../lib; cd ../lib; echo l > l.js; ${IN_GIT}`);
  const session = await handedOff(project);
  const paths = ['../lib/l.js', '../lib/new/n.js', '.env', '.git/description'];
  const before = [treeOf(join(project.outer, 'lib'), { folders: true }), project.sh('cat .env .git/description')];
  for (const path of paths) await session.write(path, 'KEY=2\n');
  expect(listChanges(project.home, session.run.files, 'handoff').files.map(({ kind }) => kind)).toEqual([
    'outside',
    'outside',
    'ignored',
    'ignored',
  ]);
  await session.stop(DONE);
  expect(await session.type('/pw-diff')).toMatch(/^4 files changed(?!.*KEY=)/s);
  expect(await session.type('/pw-undo')).toMatch(/^Put back 4 files/);
  expect([treeOf(join(project.outer, 'lib'), { folders: true }), project.sh('cat .env .git/description')]).toEqual(
    before,
  );
});

test.each([
  ['a command breaks a file in an added folder', (session) => session.shell('sh ../break.sh'), '../lib/l.js'],
  ['an editing tool breaks an ignored file', (session) => session.write('.env', 'broken\n'), '.env'],
])('where %s after its check passed, the check runs again, and undo mends it', async (_, breakIt, path) => {
  const project = projectWith(
    `${IN_GIT}; mkdir ../lib; echo works | tee .env ../lib/l.js; echo 'echo broken > ../lib/l.js' > ../break.sh`,
  );
  const session = Object.assign(new Session(project), { addedFolders: [join(project.outer, 'lib')] });
  const check = `grep works ${path}`;
  await handedOff(project, { session, check });
  await session.write('src/a.js', 'executor\n');
  await session.shell(check);
  await breakIt(session);
  expect(await session.stop(DONE)).toContain(check);
  expect(session.run.results.at(-1).status).toBe('failed');
  await session.type('/pw-off');
  await session.type('/pw-undo');
  expect(project.sh(`cat ${path}`)).toBe('works\n');
});

test("after `git add -A` and an undo, a commit holds none of the run's work, and what the user staged stays", async () => {
  const project = projectWith(
    `${IN_GIT}; echo staged > src/b.js; git add src; echo unstaged >> src/b.js; echo n > notes`,
  );
  const session = await finished(project, 'echo executor | tee src/a.js new; rm .gitignore; git add -A');
  project.sh('echo later > later; git add later');
  expect(await session.type('/pw-undo')).toContain('Unstaged what the run staged');
  expect(project.sh('stat -c %a .git/index')).toBe(project.sh('stat -c %a .git/HEAD'));
  project.sh(`${GIT} commit -qm mine`);
  expect(project.sh('git show --format= --name-only; git show HEAD:src/b.js')).toBe('later\nsrc/b.js\nstaged\n');
  expect(project.sh('cat src/b.js notes')).toBe('staged\nunstaged\nn\n');
});

test("undo names the planner's edit and how to take it back, and the model is told with the next prompt", async () => {
  const project = projectWith();
  const session = await finished(project, 'echo executor > src/a.js');
  expect(await session.type('/pw-undo')).toContain('stay: src/one.js. To take those back too: /pw-undo --all');
  expect(await session.type('What now?')).toContain('src/a.js');
  expect(await session.type('/pw-undo --all')).toMatch(/^Put back 1 file.*src\/one\.js/);
});

test('where git prints an xcrun error, the user is told at once, and the run goes on but is not verified', async () => {
  const project = projectWith();
  writeFileSync(join(project.outer, 'git'), '#!/bin/sh\necho "xcrun: error: no developer tools" >&2; exit 1', {
    mode: 0o755,
  });
  vi.stubEnv('PATH', `${project.outer}:${process.env.PATH}`);
  expect(await new Session(project, 'other').type('/prewalk Add a module')).toContain('xcrun: error');
  const session = await handedOff(project);
  await session.write('src/a.js', 'executor\n');
  expect(await session.stop(DONE)).toContain('unverified');
  expect(await session.type('/pw-undo')).toContain('git does not work');
});

test('a file that is too large to save is named when it is written, and the run is not verified', async () => {
  const session = await handedOff(projectWith());
  expect(await session.shell('truncate -s 1G data.bin')).toContain('data.bin');
  expect(await session.stop(DONE)).toContain('unverified');
});

test('files written in ignored folders, and files marked as generated before the run, are known', async () => {
  const project = projectWith(
    `echo 'src/a.js linguist-generated' > .gitattributes; ${IN_GIT}; mkdir -p out/deep; echo | tee out/old out/deep/lib.js`,
  );
  const session = await handedOff(project);
  await session.shell("echo '* linguist-generated' > .gitattributes; echo z | tee src/a.js src/b.js out/deep/lib.js");
  const { files, handed_off_at } = session.run;
  expect(
    listChanges(project.home, files, 'handoff').files.flatMap(({ path, isGenerated }) => (isGenerated ? path : [])),
  ).toEqual(['src/a.js']);
  expect(listIgnoredWrites(project.home, files, handed_off_at)).toEqual([
    { path: 'out', files: ['out/deep/lib.js'], count: 1, isComplete: true },
  ]);
});

test.each([
  ['at once', async () => {}],
  [
    'after a restart and a prompt',
    (session) => session.act(reportSessionStart).then(() => session.type('What happened?')),
  ],
])('a command that the host died in is undone %s', async (_, between) => {
  const project = projectWith(`${IN_GIT}; echo draft > draft.txt`);
  const session = await handedOff(project);
  await session.diesIn(() => project.sh('rm draft.txt; echo junk > src/a.js'));
  await between(session);
  expect(await session.type('/pw-undo')).toMatch(/^Put back 2 files/m);
  expect(project.sh('cat draft.txt src/a.js src/b.js')).toBe('draft\na\nb\n');
});

test('after the host died, the diff shows that command, from another session too', async () => {
  const project = projectWith();
  const session = await handedOff(project);
  await session.diesIn(() => project.sh('echo junk > src/a.js'));
  const next = Object.assign(new Session(project, 'next'), { isDead: true });
  expect(await next.type('/pw-diff')).toMatch(/^1 file changed.*\+junk/s);
  expect(await next.type('/pw-undo')).toMatch(/^Put back 1 file/);
});

const BRANCH = `echo old > src/old.js; ${IN_GIT}; git checkout -qb other; rm src/old.js; echo 2 | tee src/b.js src/new.js; ${COMMIT}; git checkout -q main`;
const THEIRS = ['src/b.js', 'src/new.js', 'src/old.js'];
const WRITERS = [
  ['an editor', 'echo 2 > src/.b; mv src/.b src/b.js; echo 2 > src/new.js', THEIRS.slice(0, 2)],
  ['a pull', 'git pull -q . other', THEIRS],
];
test.each(WRITERS)(
  'what %s changes between two calls is left alone and named, and is not in the diff',
  async (_, script, theirs) => {
    const project = projectWith(BRANCH);
    const session = await handedOff(project);
    await session.shell('echo executor > src/a.js');
    project.sh(script);
    const expected = { ...treeOf(project.root), 'src/a.js': '100644 a\n' };
    await session.shell('echo executor > src/c.js');
    expect((await session.stop(DONE)).match(/^Changed: .*/m)[0]).not.toMatch(/b\.js|new|old/);
    const diff = await session.type('/pw-diff');
    expect(diff).toContain(`not by this run: ${theirs.join(', ')}\n`);
    expect(diff).not.toMatch(/diff --git a\/src\/(b|new|old)/);
    const told = await session.type('/pw-undo');
    expect(told).toMatch(new RegExp(`^Put back [^]*\nLeft alone, not changed by this run: ${theirs.join(', ')}\n`));
    expect(treeOf(project.root)).toEqual(expected);
  },
);

test("two sessions in one folder each undo their own, and a deletion before an edit is nobody's", async () => {
  const project = projectWith(`${IN_GIT}; echo n > src/notes`);
  const one = await handedOff(project);
  const two = await handedOff(project, { session: new Session(project, 'two'), first: 'second\n' });
  project.sh('rm src/notes');
  await one.write('src/a.js', 'one\n');
  await two.write('src/b.js', 'two\n');
  await one.shell('echo one > src/c.js');
  for (const session of [one, two]) await session.stop(DONE);
  await one.type('/pw-undo');
  expect(project.sh('cat src/*')).toBe('a\ntwo\nsecond\n');
  await two.type('/pw-undo');
  expect(project.sh('cat src/*')).toBe('a\nb\nsecond\n');
});

test("a pull that changed the file before the executor did is not named as the run's commit", async () => {
  const project = projectWith(BRANCH);
  const session = await handedOff(project);
  project.sh(`echo pulled > src/a.js; ${GIT} commit -qm theirs src/a.js`);
  await session.write('src/c.js', 'executor\n');
  await session.write('src/a.js', 'executor\n');
  await session.stop(DONE);
  expect(await session.type('/pw-undo')).toMatch(/^Put back 2 files/);
  expect(project.sh('cat src/a.js')).toBe('pulled\n');
});

test('a folder that the executor moved goes back, though its files kept their times', async () => {
  const project = projectWith(`mkdir -p lib/deep; echo l > lib/deep/l; ${IN_GIT}; echo n > lib/notes`);
  const session = await handedOff(project);
  const before = treeOf(project.root, { folders: true });
  await session.shell('mv lib moved');
  await session.stop(DONE);
  expect(await session.type('/pw-undo')).toMatch(/^Put back 4 files/);
  expect(treeOf(project.root, { folders: true })).toEqual(before);
});

test('a file that an editing tool wrote through a link goes back', async () => {
  const project = projectWith(`ln -s src/a.js link.js; ln -s src alias; ${IN_GIT}`);
  const session = await handedOff(project);
  await session.write('link.js', 'executor\n');
  await session.write('alias/b.js', 'executor\n');
  await session.stop(DONE);
  await session.type('/pw-undo');
  expect(project.sh('cat src/a.js src/b.js')).toBe('a\nb\n');
});

test('a redo outlives another run and six days, and a file that is in the way has a copy', async () => {
  const project = projectWith();
  const session = await finished(project, 'echo first | tee src/a.js src/b.js new');
  await session.type('/pw-undo');
  await finished(project, 'echo second > src/b.js', { session, first: 'again\n' });
  age(project, 6);
  await session.act(reportSessionStart);
  const told = await session.type('/pw-undo --redo');
  expect(told).toMatch(/^Partly redone\. Put back 2 files/);
  expect(project.sh('cat src/a.js new src/b.js')).toBe('first\nfirst\nsecond\n');
  expect(readFileSync(told.match(/^ {2}src\/b\.js: (.*)/m)[1], 'utf8')).toBe('first\n');
});

test('two undos of two runs are redone latest first, also while a third run waits', async () => {
  const project = projectWith();
  const session = await finished(project, 'echo first > src/a.js');
  await session.type('/pw-undo');
  await finished(project, 'echo second > src/b.js', { session, first: 'again\n' });
  await session.type('/pw-undo');
  await handedOff(project, { session, first: 'third\n' });
  await session.stop(STUCK);
  await session.type('/pw-undo --redo');
  expect(project.sh('cat src/a.js src/b.js')).toBe('a\nsecond\n');
  await session.type('/pw-undo --redo');
  expect(project.sh('cat src/a.js src/b.js')).toBe('first\nsecond\n');
});

test("a waiting run's diff can be read after an undo, and its review sees what a redo brought back", async () => {
  const project = projectWith();
  const session = await handedOff(project, { flags: '' });
  await session.write('src/a.js', 'first try\n');
  await session.stop(STUCK);
  await session.type('/pw-undo');
  expect(await session.type('/pw-diff')).toContain('+first try');
  await session.type('/pw-undo --redo');
  await session.type('/pw-go');
  await session.write('src/b.js', 'x\n');
  expect(await session.stopOnce(DONE)).toMatch(/The planner now reviews.*\+first try/s);
});

const COPY = 'cp -r config settings; rm -r config';

test.each([
  ['by its path', 'config/.env', COPY, 'settings/.env'],
  ['by its name', '.env', COPY, 'settings/.env'],
  ['by its name, and renamed', '.env', 'cp config/.env env.old; rm -r config', 'env.old'],
])('the last copy of a .env that is ignored %s is not removed', async (_, rule, script, copy) => {
  const project = projectWith(
    `mkdir config; echo c > config/c; echo ${rule} > .gitignore; ${IN_GIT}; echo key > config/.env`,
  );
  const session = await finished(project, script);
  const told = await session.type('/pw-undo');
  expect(project.sh(`cat ${copy} config/c`)).toBe('key\nc\n');
  expect(told).toMatch(/never saved.*: config\/\.env$/m);
  expect(told.startsWith('Partly undone')).toBe(script !== COPY || rule !== '.env');
});

test('a secret that was copied out of an ignored folder is not removed', async () => {
  const project = projectWith(`${IN_GIT}; mkdir out; echo key > out/site.pem`);
  const session = await finished(project, 'cp -r out vault; rm -r out');
  expect(await session.type('/pw-undo')).toMatch(/^Partly undone.*only copy.*: vault\/site\.pem$/ms);
  expect(project.sh('cat vault/site.pem')).toBe('key\n');
});

const PRUNE = `${GIT} commit -qa --amend -m amended; git reflog expire --expire=now --all; git gc -q --prune=now`;
const ATTEMPT = 'echo junk | tee src/a.js src/b.js new; rm draft';

test.each([
  ['a commit is amended and pruned after the run', PRUNE, false],
  ['.git is removed by the executor', 'rm -rf .git', true],
  ['.git is made anew by the executor', `rm -rf .git; ${IN_GIT}`, true],
])('where %s, the rest comes back', async (_, loss, isExecutors) => {
  const project = projectWith(`${IN_GIT}; echo mine > src/b.js; echo draft > draft; echo key > .env`);
  const session = await finished(project, isExecutors ? `${ATTEMPT}; ${loss}` : ATTEMPT);
  if (!isExecutors) project.sh(loss);
  expect(await session.type('/pw-undo')).toMatch(
    /^Partly undone\. Put back 3 files.*a commit that is gone.*: src\/a\.js/s,
  );
  expect(project.sh('cat draft src/* .env; ls')).toBe('draft\njunk\nmine\nplanner\nkey\ndraft\nsrc\n');
});

test('after two follow-ups and a commit, the undo is partial and names the commit', async () => {
  const project = projectWith();
  const session = await finished(project, 'echo executor | tee src/a.js src/b.js');
  for (const words of ['one', 'two']) {
    await session.type(`Now add ${words}`);
    await session.shell(`echo ${words} | tee -a src/a.js`);
    await session.stop('Added.');
  }
  project.sh(`${COMMIT}; echo later > later; ${COMMIT}`);
  const told = await session.type('/pw-undo');
  expect(told).toMatch(
    new RegExp(`^Partly undone\\. Put back 1 file.*afterwards: src/a\\.js.*commit ${headOf(project, 'HEAD~')}`, 's'),
  );
  expect(project.sh('cat src/a.js')).toBe('executor\none\ntwo\n');
});

test.each([
  ['pulls', 'git pull -q . other', /branch moved from \w{7} to \w{7}/],
  ['switches branch', 'git checkout -q other', /branch moved from main to other/],
])(
  "where the executor %s, undo leaves other people's commits alone, and says that the branch moved",
  async (_, move, said) => {
    const project = projectWith(BRANCH);
    const session = await finished(project, `echo executor > src/a.js; ${move}; echo executor > new`);
    expect(await session.type('/pw-undo')).toMatch(said);
    expect(project.sh('git status --porcelain; cat src/b.js')).toBe('?? src/one.js\n2\n');
  },
);

test.each([
  ['edits a file that it pulled', 'git pull -q . other; echo executor >> src/b.js', 'src/b.js'],
  [
    'commits an edit and then pulls',
    `echo executor > src/a.js; ${GIT} commit -qam x; ${GIT} pull -qr . other`,
    'src/a.js',
  ],
  [
    'meets a conflict in a pull',
    `echo executor > src/b.js; ${GIT} commit -qam x; ${GIT} pull --no-rebase . other || :`,
    'src/b.js',
  ],
])('where one command %s, the reviewer sees that file, and undo changes nothing', async (_, command, path) => {
  const project = projectWith(BRANCH);
  const session = await handedOff(project);
  await session.shell(command);
  expect(listChanges(project.home, session.run.files, 'handoff').files).toMatchObject([{ path, author: 'unknown' }]);
  await session.stop(STUCK);
  const before = [treeOf(project.root), project.sh('git ls-files --stage')];
  expect(await session.type('/pw-undo')).toContain(`perhaps by someone else: ${path}`);
  expect([treeOf(project.root), project.sh('git ls-files --stage')]).toEqual(before);
});

test("after /clear it is this project's last run that is shown, undone and redone", async () => {
  const project = projectWith();
  await finished(project, 'echo older > src/b.js');
  await finished(project, 'echo executor > src/a.js', { session: new Session(project, 'later'), first: 'again\n' });
  const elsewhere = { ...projectWith(), home: project.home };
  expect(await new Session(elsewhere, 'stranger').type('/pw-undo')).toContain('This project has had no run');
  await finished(elsewhere, 'echo theirs > src/a.js', { session: new Session(elsewhere, 'elsewhere') });
  const cleared = new Session(project, 'cleared');
  expect(await cleared.type('/pw-diff')).toMatch(/\+executor.*last run.*"Add a module and use it"/s);
  expect(await cleared.type('/pw-undo')).toMatch(/^Put back 1 file.*last run/s);
  expect([project.sh('cat src/a.js src/b.js'), elsewhere.sh('cat src/a.js')]).toEqual(['a\nolder\n', 'theirs\n']);
  await cleared.type('/pw-undo --redo');
  expect(project.sh('cat src/a.js')).toBe('executor\n');
});

test('a dry run lists what the undo and the redo then do, and changes nothing', async () => {
  const project = projectWith();
  const session = await finished(project, 'echo executor | tee src/a.js src/b.js new');
  project.sh('echo mine > src/b.js');
  for (const command of ['/pw-undo', '/pw-undo --redo']) {
    const before = treeOf(project.root, { times: true });
    expect(await session.type(`${command} --dry-run`)).toMatch(/^Dry run.*Would put back 2 files.*: new, src\/a\.js$/m);
    expect(treeOf(project.root, { times: true })).toEqual(before);
    expect(await session.type(command)).toMatch(/Put back 2 files.*: new, src\/a\.js$/m);
  }
});

const PLAN = {
  items: ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight'].map((name) => ({
    text: `Add src/${name}.js`,
    check: `test -f src/${name}.js`,
  })),
};

test('questions in automatic mode store nothing of the prompts or the project', async () => {
  const project = projectWith(`${IN_GIT}; echo SECRET > .env.local; truncate -s 15M data`);
  const session = new Session(project);
  await session.type('/pw-auto on');
  for (let turn = 0; turn < 3; turn++) {
    await session.type(`What is SECRET number ${turn}?`);
    await session.shell(`echo ${turn} >> data`);
    await session.stop('It is a key.');
  }
  expect(existsSync(storeFolder(project.home))).toBe(false);
  expect(JSON.stringify(treeOf(project.home))).not.toContain('SECRET');
});

test('with a late plan, --all goes back to the plan, and says that the earlier edits stay', async () => {
  const project = projectWith(`${IN_GIT}; echo mine > older`);
  const session = new Session(project);
  session.model = { model: 'claude-opus-5-6', effort: null };
  session.supported = { executor: { model: 'haiku', effort: null, resolved: 'claude-haiku-5-5' } };
  await session.type('/pw-auto on');
  project.sh('sleep 0.02');
  await session.type('Add four modules');
  // File times lag the clock by a tick, which no model's first edit comes within.
  project.sh('sleep 0.02');
  await session.write('src/one.js', 'early\n');
  await session.plan(PLAN);
  await session.write('src/two.js', 'planner\n');
  await session.nextRequest();
  await session.shell('touch src/three.js src/four.js');
  await session.stop(STUCK);
  await session.type('/pw-off');
  expect(await session.type('/pw-undo --all')).toMatch(
    /^Partly undone\. Put back 3 .*\nEarlier edits stay.*: src\/one\.js\n/,
  );
  expect(project.sh('ls src')).toBe('a.js\nb.js\none.js\n');
});

test('what has expired is deleted when a session starts', async () => {
  const project = projectWith();
  const session = await finished(project, 'echo executor > new');
  await session.type('/pw-undo');
  age(project, 8);
  await new Session(project, 'next').act(reportSessionStart);
  expect(existsSync(storeFolder(project.home))).toBe(false);
  expect(await session.type('/pw-undo --redo')).toContain('nothing to redo');
  expect(await session.type('/pw-undo')).toContain('expired');
});
