// Whose change it is, and what undo says, in whole runs on real files.
import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { storeFolder } from '../../shared/git/store.ts';
import { sessionStarted } from '../../shared/runtime/turns.ts';
import { DONE, planOf, STUCK } from '../support/machine.ts';
import { COMMIT, IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';
import { treeOf } from '../support/tree.ts';

const GIT = 'git -c user.name=t -c user.email=t';
const CHECK = 'test -f src/one.js';
const DAY = 86_400_000;

const ITEMS = ['Add src/one.js', 'Use it', 'Tidy up'];

/** The executor has the job, and has done nothing yet. */
async function handedOff(project, options = {}) {
  const { session = new Session(project), check = CHECK, first = 'planner\n', flags = '--no-review' } = options;
  await session.type(`/prewalk --rescues 0 ${flags} Add a module and use it`);
  await session.write('src/one.js', first);
  await session.stop(planOf(...ITEMS.map((text) => `${text} - verify: \`${check}\``)));
  await session.type('/pw-go');
  expect(session.run.shift.role).toBe('executor');
  return session;
}

async function finished(project, script, options) {
  const session = await handedOff(project, options);
  await session.shell(script);
  expect(await session.stop(DONE)).toMatch(/^Complete/);
  return session;
}

function age({ home }, days) {
  const then = new Date(Date.now() - days * DAY);
  for (const name of readdirSync(storeFolder(home), { recursive: true }))
    utimesSync(join(storeFolder(home), name), then, then);
}

const headOf = ({ sh }, name = 'HEAD') => sh(`git rev-parse ${name}`).slice(0, 7);

test.each([
  ['an edit', (session) => session.write('src/a.js', 'executor\n')],
  ['a check', (session) => session.shell(CHECK)],
  ['a command', (session) => session.shell('echo executor > src/a.js')],
])("the user's draft, seen after %s, comes back from `rm *.md`, and so does an overwritten log", async (_, call) => {
  const project = projectWith(`${IN_GIT}; echo old > notes.log`);
  const session = await handedOff(project, { check: `${CHECK} && touch src/a.js` });
  await session.meanwhile(() => project.sh('echo draft > draft.md; echo mine > new.log'));
  await call(session);
  await session.shell('touch src/a.js');
  await session.shell('rm *.md; echo junk | tee *.log src/b.js');
  await session.stop(DONE);
  expect(await session.type('/pw-undo')).toMatch(/^Put back .*draft\.md/);
  expect(project.sh('cat draft.md new.log notes.log src/a.js')).toBe('draft\nmine\nold\na\n');
});

test("a check's by-products go, and an older file that it wrote over comes back", async () => {
  const project = projectWith(`${IN_GIT}; echo mine > report.txt`);
  const check = `${CHECK} && date +%N | tee report.txt cover.out`;
  const session = await handedOff(project, { check });
  const before = treeOf(project.root);
  await session.write('src/a.js', 'executor\n');
  await session.stop(DONE);
  await session.type('/pw-undo');
  expect(treeOf(project.root)).toEqual(before);
  await session.type('/pw-undo --all');
  expect(project.sh('ls; cat report.txt')).toBe('report.txt\nsrc\nmine\n');
});

test.each([
  ['at once', async () => {}],
  ['after a restart', (session) => session.act(sessionStarted)],
  ['after a restart and a prompt', (session) => session.act(sessionStarted).then(() => session.type('What happened?'))],
])('a command that the host died in is undone %s, and a later edit is not', async (_, between) => {
  const project = projectWith(`${IN_GIT}; echo draft > draft.txt`);
  const session = await handedOff(project);
  session.diesIn(() => project.sh('rm draft.txt; echo junk > src/a.js'));
  await session.meanwhile(() => project.sh('echo mine | tee src/b.js new.txt'));
  await between(session);
  expect(await session.type('/pw-undo')).toMatch(/^Put back 2 files.*\nLeft alone, not .*: new\.txt, src\/b\.js$/m);
  expect(project.sh('cat draft.txt src/a.js src/b.js')).toBe('draft\na\nmine\n');
});

test('after the host died, the diff shows that command, from another session too', async () => {
  const project = projectWith();
  const session = await handedOff(project);
  session.diesIn(() => project.sh('echo junk > src/a.js'));
  const next = Object.assign(new Session(project, 'next'), { unreported: session.unreported });
  expect(await next.type('/pw-diff')).toMatch(/^1 file changed.*\+junk/s);
  expect(await next.type('/pw-undo')).toMatch(/^Put back 1 file/);
});

test("the planner's command that the host died in is undone", async () => {
  const project = projectWith(`${IN_GIT}; echo draft > draft.txt`);
  const session = new Session(project);
  await session.type('/prewalk Tidy up');
  session.diesIn(() => project.sh('rm draft.txt'));
  await session.type('/pw-undo');
  expect(project.sh('cat draft.txt')).toBe('draft\n');
});

test("what a dead host's command writes later counts until its timeout, but an undo in that time does not", async () => {
  const project = projectWith();
  const session = await handedOff(project);
  session.diesIn(() => project.sh('echo junk > src/a.js'), 120_000);
  await session.act(sessionStarted);
  project.sh('echo late > src/b.js');
  await session.type('/pw-undo');
  expect(project.sh('cat src/a.js src/b.js')).toBe('a\nb\n');
  expect(await session.type('/pw-undo')).toMatch(/Nothing to undo/);
  expect(await session.type('/pw-diff')).toMatch(/^2 files changed/);
  session.unreported[0].to = Date.now() - 1;
  await session.meanwhile(() => {});
  await session.type('/pw-undo --redo');
  expect(await session.type('/pw-undo')).toMatch(/^Put back 2 files/);
});

test('a command after which git failed is still undone', async () => {
  const project = projectWith();
  const session = await handedOff(project);
  await session.shell('echo junk > src/a.js; cp .git/index ../index; echo broken > .git/index');
  expect(session.run.files.fault).toContain('Git cannot read');
  await session.meanwhile(() => project.sh('cp ../index .git/index; echo mine > src/b.js'));
  await session.stop(DONE);
  await session.type('/pw-undo');
  expect(project.sh('cat src/a.js src/b.js')).toBe('a\nmine\n');
});

const BRANCH = `echo old > src/old.js; ${IN_GIT}; git checkout -qb other; rm src/old.js; echo 2 | tee src/b.js src/new.js; ${COMMIT}; git checkout -q main`;
const THEIRS = ['src/b.js', 'src/new.js', 'src/old.js'];
const WRITERS = [
  ['an editor', 'echo 2 > src/.b; mv src/.b src/b.js; echo 2 > src/new.js', THEIRS.slice(0, 2)],
  ['a pull', 'git pull -q . other', THEIRS],
  ['a switch of branch', 'git checkout -q other', THEIRS],
  ['a copy that keeps old times', 'echo 2 > ../x; touch -d 2020-01-01 ../x; cp -p ../x src/b.js', THEIRS.slice(0, 1)],
];
const CALLS = [
  ['an edit', (session) => session.write('src/c.js', 'executor\n')],
  ['a command', (session) => session.shell('echo executor > src/c.js')],
  ['the stop', async () => {}],
];

test.each(WRITERS.flatMap(([who, ...rest]) => CALLS.map(([next, call]) => [who, next, ...rest, call])))(
  'what %s changes before %s is left alone and named, and is not in the diff',
  async (_who, _next, script, theirs, call) => {
    const project = projectWith(BRANCH);
    const session = await handedOff(project);
    await session.shell('echo executor > src/a.js');
    await session.meanwhile(() => project.sh(script));
    const expected = { ...treeOf(project.root), 'src/a.js': '100644 a\n' };
    await call(session);
    expect((await session.stop(DONE)).match(/^Changed: .*/m)[0]).not.toMatch(/b\.js|new|old/);
    const diff = await session.type('/pw-diff');
    expect(diff).toContain(`not by this run: ${theirs.join(', ')}\n`);
    expect(diff).not.toMatch(/diff --git a\/src\/(b|new|old)/);
    const told = await session.type('/pw-undo');
    expect(told).toMatch(new RegExp(`^Put back .*\nLeft alone, not changed by this run: ${theirs.join(', ')}\n`));
    expect(treeOf(project.root)).toEqual(expected);
  },
);

test("two sessions in one folder each undo their own, and a deletion before an edit is nobody's", async () => {
  const project = projectWith(`${IN_GIT}; echo n > src/notes`);
  const one = await handedOff(project);
  const two = await handedOff(project, { session: new Session(project, 'two'), first: 'second\n' });
  await one.meanwhile(() => project.sh('rm src/notes'));
  await one.write('src/a.js', 'one\n');
  await two.write('src/b.js', 'two\n');
  await one.meanwhile(() => {});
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
  await session.meanwhile(() => project.sh(`echo pulled > src/a.js; ${GIT} commit -qm theirs src/a.js`));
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
  await session.meanwhile(() => {});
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
  await session.act(sessionStarted);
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
  ['by its path, and moved', 'config/.env', 'mv config settings', 'settings/.env'],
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

test('an ignored folder that is gone is named, and its copy under another name comes back with a redo', async () => {
  const project = projectWith(`${IN_GIT}; mkdir out; echo key > out/key`);
  const session = await finished(project, 'cp -r out vault; rm -r out');
  expect(await session.type('/pw-undo')).toMatch(/never saved.*: out$/m);
  await session.type('/pw-undo --redo');
  expect(project.sh('cat vault/key')).toBe('key\n');
});

const PRUNE = `${GIT} commit -qa --amend -m amended; git reflog expire --expire=now --all; git gc -q --prune=now`;
const ATTEMPT = 'echo junk | tee src/a.js src/b.js new; rm draft';

test.each(
  [
    ['a commit is amended and pruned', PRUNE],
    ['.git is removed', 'rm -rf .git'],
    ['.git is made anew', `rm -rf .git; ${IN_GIT}`],
  ].flatMap((row) => ['after the run', 'while the run waits', 'by the executor'].map((when) => [row[0], when, row[1]])),
)('where %s %s, the rest comes back', async (_, when, loss) => {
  const project = projectWith(`${IN_GIT}; echo mine > src/b.js; echo draft > draft; echo key > .env`);
  const session = await handedOff(project);
  await session.shell(ATTEMPT);
  if (when === 'by the executor') await session.shell(loss);
  await session.stop(when === 'while the run waits' ? STUCK : DONE);
  if (when !== 'by the executor') project.sh(loss);
  expect(await session.type('/pw-undo')).toMatch(
    /^Partly undone\. Put back 3 files.*a commit that is gone: src\/a\.js/s,
  );
  expect(project.sh('cat draft src/* .env; ls')).toBe('draft\njunk\nmine\nplanner\nkey\ndraft\nsrc\n');
});

test('where the commit of one call is lost, the work of the calls around it still goes back', async () => {
  const project = projectWith();
  const session = await handedOff(project);
  await session.shell('echo junk > src/a.js');
  await session.shell(`echo junk > new; ${COMMIT}`);
  await session.shell('echo junk > later');
  await session.stop(DONE);
  project.sh(PRUNE);
  expect(await session.type('/pw-undo')).toMatch(/^Partly undone.*can no longer be made out/s);
  expect(project.sh('cat src/a.js; ls')).toBe('a\nnew\nsrc\n');
});

test.each([PRUNE, 'rm -rf .git'])('where one command does the work and `%s`, the rest comes back', async (loss) => {
  const project = projectWith(`${IN_GIT}; echo mine > src/b.js; echo draft > draft; echo key > .env`);
  const session = await handedOff(project);
  await session.shell(`${ATTEMPT}; ${loss}`);
  await session.stop(STUCK);
  expect(await session.type('/pw-undo')).toMatch(/^Partly undone/);
  expect(project.sh('cat draft src/b.js .env .gitignore')).toBe('draft\nmine\nkey\nout/\n.env\n');
  expect(existsSync(join(project.root, 'src/a.js'))).toBe(true);
});

test.each([
  ['one of its files', 'src/a.js', 'Put back 1 file'],
  ['all of its files', 'src/a.js src/b.js', 'No file was put back'],
])('after two follow-ups on %s and a commit, the undo is partial and names the commit', async (_, files, done) => {
  const project = projectWith();
  const session = await finished(project, 'echo executor | tee src/a.js src/b.js');
  for (const words of ['one', 'two']) {
    await session.type(`Now add ${words}`);
    await session.shell(`echo ${words} | tee -a ${files}`);
    await session.stop('Added.');
  }
  project.sh(`${COMMIT}; echo later > later; ${COMMIT}`);
  const told = await session.type('/pw-undo');
  expect(told).toMatch(
    new RegExp(`^Partly undone\\. ${done}.*afterwards: src/a\\.js.*commit ${headOf(project, 'HEAD~')}`, 's'),
  );
  expect(project.sh('cat src/a.js')).toBe('executor\none\ntwo\n');
});

test("the executor's switch to an older branch is named, since HEAD stays there", async () => {
  const project = projectWith(`export GIT_COMMITTER_DATE=2020-01-01T00:00:00; ${BRANCH}`);
  const session = await finished(project, 'git checkout -q other');
  expect(await session.type('/pw-undo')).toMatch(new RegExp(`^Partly undone.*commit ${headOf(project)}`, 's'));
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

const PLAN = planOf(
  ...['one', 'two', 'three', 'four'].map((name) => `Add src/${name}.js - verify: \`test -f src/${name}.js\``),
);

test('questions in automatic mode store nothing of the prompts or the project', async () => {
  const project = projectWith(`${IN_GIT}; echo SECRET > .env.local; truncate -s 15M data`);
  const session = new Session(project);
  await session.type('/pw-auto on');
  for (let turn = 0; turn < 70; turn++) {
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
  session.offered = { executor: { model: 'haiku', effort: null, resolved: 'claude-haiku-5-5' } };
  await session.type('/pw-auto on');
  await session.meanwhile(() => {});
  await session.type('Add four modules');
  // File times lag the clock by a tick, which no model's first edit comes within.
  await session.meanwhile(() => {});
  await session.write('src/one.js', 'early\n');
  await session.act((dispatcher) => dispatcher.dispatch({ type: 'said', agent: null, text: PLAN, cwd: session.cwd }));
  await session.act((dispatcher) =>
    dispatcher.dispatch({ type: 'tool_requested', agent: null, searchesWeb: false, mayWrite: true }),
  );
  await session.write('src/two.js', 'planner\n');
  await session.stop('');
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
  await new Session(project, 'next').act(sessionStarted);
  expect(existsSync(storeFolder(project.home))).toBe(false);
  expect(await session.type('/pw-undo --redo')).toContain('nothing to redo');
  expect(await session.type('/pw-undo')).toContain('expired');
});
