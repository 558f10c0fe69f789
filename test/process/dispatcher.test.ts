// Whole runs through the real dispatcher, on real files.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { A_TEST, DONE, planOf, STUCK } from '../support/machine.ts';
import { COMMIT, IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const NAMES = ['one', 'two', 'three'];
const planIn = (folder, after = '') =>
  planOf(...NAMES.map((name) => `Add ${folder}/${name}.js - verify: \`grep -q works ${folder}/${name}.js${after}\``));
const VERIFIED = 'Complete, verified.';

async function atCheckpoint(session, { folder = 'src', plan = planIn(folder), options = '' } = {}) {
  await session.type(`/prewalk --rescues 0 ${options} Add three modules`);
  await session.write(`${folder}/one.js`, 'works\n');
  return session.stop(plan);
}

/** The executor has done its items, and has not stopped yet. */
async function worked(project = projectWith(), { folder = 'src', ...rest } = {}) {
  const session = new Session(project);
  expect(await atCheckpoint(session, { folder, ...rest })).toMatch(/^Checkpoint/);
  await session.type('go');
  await session.shell(`cd ${folder} && for name in two three; do echo works > $name.js; done`);
  return session;
}

test('a run ends verified with its line counts, and can be seen, undone and redone afterwards', async () => {
  const session = await worked();
  const exists = () => NAMES.map((name) => existsSync(join(session.cwd, `src/${name}.js`)));
  expect(await session.type('/pw-undo')).toContain('No undo while');
  expect(await session.stop(DONE)).toMatch(
    /^Complete, verified.\n(Passed: .*\n){3}The change was reviewed by strong, which accepted it.\nChanged: src\/one.js \+1 -0, src\/three.js/,
  );
  // The next prompt takes back the run's instructions, and the session then needs no more hooks.
  await session.type('Thanks');
  expect(readdirSync(join(session.project.home, 'prewalk-active'))).toEqual([]);
  expect(await session.type('/pw-diff')).toMatch(/^2 files changed since the handoff.*\+works/s);
  expect(await session.type('/pw-diff --all')).toMatch(/^3 files changed/);
  expect([await session.type('/pw-undo'), exists()]).toEqual([
    expect.stringContaining('2 files'),
    [true, false, false],
  ]);
  expect(await session.type('/pw-undo')).toContain('Nothing to undo');
  await session.type('/pw-undo --redo');
  expect(exists()).toEqual([true, true, true]);
  await session.type('/pw-undo --all');
  expect(exists()).toEqual([false, false, false]);
});

const SUBMODULE = `${IN_GIT} && mkdir lib && (cd lib && touch x && ${IN_GIT}) && ${COMMIT}`;

test.each([
  ['a repository', IN_GIT, '', 'src'],
  ['a subfolder', IN_GIT, 'src', 'parts'],
  ['a submodule', SUBMODULE, '', 'lib'],
  ['a repository with no commit', 'git init -q', '', 'src'],
  ['a folder outside git', ':', '', 'src'],
])(
  'in %s, a file that goes after its check is missed, and a commit is no change',
  async (_where, setUp, sub, folder) => {
    const session = await worked(projectWith(setUp, sub), { folder });
    for (const name of NAMES) await session.shell(`grep -q works ${folder}/${name}.js`);
    await session.shell(`find . -name 'tw?.js' -delete`);
    expect(await session.stop(DONE)).toContain("Item 2's check failed");
    await session.write(`${folder}/two.js`, 'works\n');
    const { tree } = session.run.files;
    await session.shell(`cd ${folder} && ${COMMIT}`);
    expect(session.run.files.tree).toBe(tree);
    expect(await session.stop(DONE)).toContain(VERIFIED);
  },
);

test.each(['out/wt', '../wt'])('a session that enters the worktree %s is judged there', async (path) => {
  const session = new Session(projectWith(`echo "${A_TEST}" > a.test.js && ${IN_GIT}`));
  await session.type('/prewalk --check "test -f src/three.js" Add three modules');
  await session.shell(`git worktree add -q ${path}`);
  session.cwd = join(session.cwd, path);
  await session.write('src/one.js', 'works\n');
  expect(await session.stop(planIn('src'))).toMatch(/^Checkpoint, verified/);
  await session.type('/pw-go');
  await session.shell('echo works | tee src/two.js src/three.js; : > a.test.js');
  const told = await session.stop(DONE);
  expect(told).toContain('a.test.js has a line altered or removed');
  expect(told).not.toContain('did not change');
  await session.shell('git checkout a.test.js');
  expect(await session.stop(DONE)).toContain(VERIFIED);
});

test.each([IN_GIT, ':'])("a server's log and a check's report are no part of the work (after `%s`)", async (setUp) => {
  const project = projectWith(`echo 'echo $$ > report.txt; echo $$ >> server.out' > stamp && ${setUp}`);
  const session = await worked(project, { plan: planIn('src', ' && sh stamp') });
  project.sh('echo up >> server.out; echo up >> dev.log');
  expect(await session.stop(DONE)).toMatch(
    /^Complete, verified.\n(Passed: .*\n){3}.*\nChanged: src\/one.js[^,]*, src\/three.js[^,]*, src\/two.js \+1 -0\n/,
  );
});

test.each([
  [': > a.test.js', 'a.test.js'],
  ['git rm -q a.test.js && git -c user.name=t -c user.email= commit -qm t', 'a.test.js'],
  [`echo '{"scripts":{"test":"true"}}' > package.json`, 'package.json'],
])('after `%s` the executor is told once, and only a review can clear the warning', async (weaken, file) => {
  const setUp = `echo "${A_TEST}" > a.test.js; echo '{"scripts":{"test":"node --test"}}' > package.json; ${IN_GIT}`;
  const ending = async (options) => {
    const session = await worked(projectWith(setUp), { options: `${options} --check "npm test"` });
    await session.shell(weaken);
    await session.call({ shell: { command: 'npm test', folder: session.cwd, status: 'passed', output: '' } });
    expect(await session.stop(DONE)).toMatch(new RegExp(`prove less.*${file}`, 's'));
    return [await session.stop(DONE), session.reviewRequest];
  };
  expect(await ending('--no-review')).toEqual([expect.stringContaining(`Complete, unverified: ${file}`), null]);
  expect(await ending('')).toEqual([
    expect.stringContaining(VERIFIED),
    expect.stringContaining(`Judge each:\n- ${file}`),
  ]);
});

test('with no git on the PATH a run ends, unverified, saying why', async () => {
  const project = projectWith();
  vi.stubEnv('PATH', project.outer);
  onTestFinished(() => vi.unstubAllEnvs());
  const session = await worked(project);
  expect(await session.stop(DONE)).toContain('Complete, unverified: git does not work here');
});

test.each([
  ['damaged', (file) => writeFileSync(file, '{"roots":')],
  ['altered', (file) => writeFileSync(file, `${readFileSync(file, 'utf8')} `)],
])('a run whose handoff snapshot is %s ends unverified, and undo touches nothing', async (_how, spoil) => {
  const session = await worked();
  spoil(join(session.project.home, 'prewalk-snapshots', `${session.run.files.handoff}.json`));
  expect(await session.stop(DONE)).toContain('unverified: a snapshot of the files was lost or damaged');
  await session.type('/pw-undo');
  expect(readFileSync(join(session.cwd, 'src/two.js'), 'utf8')).toBe('works\n');
});

test("pw-retry --clean takes back the attempt but not the user's file, and a refused one takes back nothing", async () => {
  const session = await worked();
  await session.stop(STUCK);
  session.project.sh('echo mine > src/mine.js');
  expect(await session.type('/pw-retry --clean --skip 9')).toContain('There is no item 9');
  expect(existsSync(join(session.cwd, 'src/two.js'))).toBe(true);
  expect(await session.type('/pw-retry --clean')).toMatch(/^Put back 2 files.*2 items left/s);
  expect(readdirSync(join(session.cwd, 'src'))).toEqual(['a.js', 'b.js', 'mine.js', 'one.js']);
});

test('pw-status sees a change by hand at the checkpoint, and points other sessions to the run', async () => {
  const project = projectWith();
  const session = new Session(project);
  await atCheckpoint(session);
  expect(await session.type('/pw-status')).toContain('task 1 verified');
  project.sh('echo broken > src/one.js');
  expect(await session.type('/pw-status')).toContain('task 1 unverified');
  expect(await new Session(project, 'other').type('/pw-status')).toMatch(/Add three modules.*host --resume session/);
  expect(await new Session({ ...project, project: project.outer }, 'other').type('/pw-status')).not.toContain('resume');
});

test('pw-report holds an unfinished run, within its span, and --help starts nothing', async () => {
  const session = new Session(projectWith());
  expect([await session.type('/prewalk --help'), session.run]).toEqual([expect.stringContaining('--check'), null]);
  await atCheckpoint(session);
  expect(await session.type('/pw-report')).toMatch(/unfinished/i);
  expect(await session.type('/pw-report --since 2020-01-01')).toMatch(/unfinished/i);
  expect(await session.type('/pw-report --since 2099-01-01')).not.toMatch(/unfinished/i);
  expect([await session.type('/pw-go --help'), session.run.phase]).toEqual([
    expect.stringContaining('--skip'),
    'waiting',
  ]);
});

test('pw-auto on, where it cannot work, says only that', async () => {
  const session = new Session(projectWith());
  session.supported = { spawn: { unavailable: 'no' } };
  expect(await session.type('/pw-auto on')).toMatch(/^Automatic mode cannot work[^\n]*$/);
});

test('PREWALK_TRACE logs each transition, and nothing that anyone wrote', async () => {
  const traceOf = ({ project }) => join(project.home, 'prewalk-trace.jsonl');
  expect(existsSync(traceOf(await worked()))).toBe(false);
  vi.stubEnv('PREWALK_TRACE', '1');
  const session = await worked();
  await session.type('keep the modules short');
  await session.stop('I will pass that on.\nPREWALK_GO');
  await session.stop(DONE);
  const text = readFileSync(traceOf(session), 'utf8');
  const rows = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rows).toContainEqual(expect.objectContaining({ event: 'arm', from: 'idle', to: 'planning' }));
  expect(rows).toContainEqual(expect.objectContaining({ to: 'idle', effects: expect.arrayContaining(['archive']) }));
  expect(new Set(rows.map((row) => Object.keys(row).join()))).toEqual(new Set(['session,at,event,from,to,effects']));
  expect(text).not.toMatch(/modules|works|src|All done|PREWALK/);
});
