// What is read from real snapshots for a reviewer, and for a run with no review.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changesForReview, roomForReview, workSoFar } from '../../shared/runtime/inspection.ts';
import { ACCEPT, DONE } from '../support/machine.ts';
import { COMMIT, IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const CHECK = 'sh -n src/b.js';
const PLAN = { items: ['Change src/b.js', 'Do the rest', 'Tidy up'].map((text) => ({ text, check: CHECK })) };

/** A run in which the planner has changed src/b.js, and the executor has run `script`. */
async function after(setUp, script, { options = '', model = 'strong' } = {}) {
  const session = new Session(projectWith(`mkdir test secrets; ${setUp}\n${IN_GIT}`));
  session.model = { model, effort: null };
  await session.type(`/prewalk --fast ${options} Do the job`);
  await session.plan(PLAN);
  await session.write('src/b.js', 'planner\n');
  await session.nextRequest();
  await session.shell(script);
  return session;
}

const hostOf = ({ project }) => ({
  home: project.home,
  deniedToModels: async (paths) => paths.filter((path) => path.includes('/secrets/')),
  executorRuleFiles: () => ['secrets/RULES.md'],
});
const changesIn = (session) => changesForReview(hostOf(session), session.run);
const pathsIn = (patch) => [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);

test("the request holds the executor's work, committed or not, and no terminal escape", async () => {
  const session = await after(':', `echo 2 > src/a.js; ${COMMIT}; printf '\\033[2J\\n' > test/new.test.js`);
  await session.stop(DONE);
  expect(pathsIn(session.reviewRequest)).toEqual(['src/a.js', 'test/new.test.js']);
  expect(session.reviewRequest).toContain('--- a/src/a.js\n+++ b/src/a.js\n@@ -1 +1 @@\n-a\n+2\n');
  expect(session.reviewRequest).not.toContain('\x1b');
});

test('no header or path makes a file count as generated, and a stray byte hides no code', async () => {
  const session = await after(
    "echo '// DO NOT EDIT' > old.go",
    "mkdir dist; echo 1 | tee -a old.go yarn.lock dist/a.js a.min.js a.pb.go; printf '\\0' | tee a.png src/a.js",
  );
  const { patches, named, unread } = await changesIn(session);
  expect(pathsIn(patches.run)).toEqual(['a.min.js', 'a.pb.go', 'dist/a.js', 'old.go']);
  expect(named.map(({ path, why }) => `${path} ${why}`)).toEqual(['a.png binary', 'yarn.lock lock']);
  expect(unread).toEqual(['src/a.js']);
});

test('source and tests share the room, and each may use what the other leaves', async () => {
  const fill = (name, amount) => `for i in $(seq ${amount}); do seq 7000 > ${name}; done`;
  const shown = async (source, tests) => {
    const session = await after(':', `${fill('src/m$i.js', source)}; ${fill('test/$i.test.js', tests)}`);
    const { patches, unread } = await changesIn(session);
    const paths = pathsIn(patches.run);
    expect(patches.run.length).toBeLessThanOrEqual(400_000);
    expect(paths.length + unread.length).toBe(source + tests);
    expect(await workSoFar(hostOf(session), session.run)).toContain(`(${source + tests} changed files not shown)`);
    return ['src/', 'test/'].map((folder) => paths.filter((path) => path.startsWith(folder)).length);
  };
  expect([await shown(10, 10), await shown(1, 10), await shown(10, 1)]).toEqual([
    [5, 4],
    [1, 8],
    [8, 1],
  ]);
});

test.each([
  ['claude-opus-4-5', 20_000, 400_000],
  ['claude-opus-4-5', 120_000, 120_000],
  ['claude-opus-4-5', 170_000, 20_000],
  ['claude-sonnet-4-5[1m]', 170_000, 400_000],
  ['an-unknown-model', 300_000, 400_000],
  ['gpt-5.5', 200_000, 52_800],
])('%s with %i tokens in its context has room for %i characters', (model, context_tokens, room) => {
  expect(roomForReview({ planner: { model, effort: null }, context_tokens })).toBeCloseTo(room);
});

test('a denied file reaches no reviewer and no later executor, also under a new name or as a rule file', async () => {
  const session = await after(
    'echo first-secret > secrets/a; echo second-secret > secrets/b; echo third-secret > secrets/RULES.md',
    'echo more >> secrets/a; mv secrets/b src/moved; echo 2 > src/a.js',
  );
  const { withheld, ...shown } = await changesIn(session);
  const brief = await workSoFar(hostOf(session), session.run);
  expect(shown.named.map(({ path }) => path)).toEqual(['secrets/a', 'secrets/b', 'src/moved']);
  expect(brief).toContain('+2');
  expect(JSON.stringify([shown, brief])).not.toContain('-secret');
});

test('a denied file that git ignores is blanked in what a check printed, once a command has changed it', async () => {
  const session = await after(
    'echo secrets >> .gitignore; echo KEY=old-secret > secrets/a',
    'echo 2 | tee -a secrets/a src/a.js',
  );
  session.isDenied = (path) => path.includes('/secrets/');
  await session.shell(CHECK, () => ({ status: 'passed', output: 'Using old-secret\n' }));
  await session.stop(DONE);
  expect(session.reviewRequest).toContain('Using [withheld]');
  expect(session.reviewRequest).toContain('- secrets/a (denied to the models)');
});

test('a file that the user saves during a check is shown apart, and one saved between calls is only named', async () => {
  const session = await after('echo old > README.md', 'echo 2 > src/a.js');
  await session.shell(CHECK, () => void session.project.sh('echo during > README.md'));
  session.project.sh('echo between > NOTES.md');
  await session.shell('touch src/a.js');
  const { patches, others } = await changesIn(session);
  expect([pathsIn(patches.run), pathsIn(patches.check), others]).toEqual([['src/a.js'], ['README.md'], ['NOTES.md']]);
});

test('a file that is too large to save is told of at once, and the run is not verified', async () => {
  const session = await after(':', 'echo 2 > src/a.js');
  expect(await session.shell('truncate -s 300M data.csv')).toContain('data.csv');
  expect(await session.stop(DONE)).toMatch(/^Complete, unverified: .*data.csv changed, and is too large to save/);
});

test('a review whose snapshots are lost does not verify', async () => {
  const session = await after(':', 'echo 2 > src/a.js');
  rmSync(join(session.project.home, 'prewalk-snapshots'), { recursive: true });
  expect(await session.stop(DONE)).toMatch(/^Complete, unverified: .*a snapshot of the files was lost/);
});

test.each([
  ['claude-opus-4-5', 'verified'],
  ['claude-haiku-4-5', 'unverified'],
])("a review of Sonnet's plan by %s leaves the run %s", async (model, evidence) => {
  const session = await after(':', 'echo 2 > src/a.js', { model: 'claude-sonnet-4-5' });
  await session.stopOnce(DONE);
  await session.act((dispatcher) =>
    dispatcher.dispatch({ type: 'request_finished', agent: null, request: 'r', model, contextTokens: 9, usd: 0 }),
  );
  expect(await session.stopOnce(ACCEPT)).toMatch(new RegExp(`^Complete, ${evidence}`));
});

test.each([
  ['adds to a test', 'echo "b()" >> test/a.test.js', 'verified.'],
  ['removes a line of a test', 'sed -i 1d test/a.test.js', 'unverified: test/a.test.js has a line altered or removed'],
  ['skips a test', 'echo "it.skip(a)" >> test/a.test.js', 'unverified: test/a.test.js has a test newly skipped'],
  ['changes an image of a test', "printf '\\0b' > testdata/a.png", 'unverified: testdata/a.png has a line altered'],
  ["changes a runner's settings", 'echo b > jest.config.js', 'unverified: jest.config.js changes what a check runs'],
])('with no review, an executor that %s', async (_, script, result) => {
  const setUp = "mkdir testdata; printf '\\0a' > testdata/a.png; seq 3 > test/a.test.js; echo a > jest.config.js";
  const session = await after(setUp, script, { options: '--no-review' });
  const told = await session.stop(DONE);
  expect(session.run ? await session.stop(DONE) : told).toContain(`Complete, ${result}`);
});
