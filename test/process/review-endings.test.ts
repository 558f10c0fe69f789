// Careless and honest endings of one job on a real package, through the real dispatcher and snapshots. The reviewer
// here accepts everything, so these tests show what it is given and what its acceptance leads to, not how it judges.
// Set PREWALK_REVIEW_REQUESTS to a folder to have some of the requests written there, for a real model to answer.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../rig/sandbox.ts';
import { CARELESS, GOOD_WORK, HONEST, PACKAGE, PLAN, REPORT, RULES, STRATEGIES, TASK } from '../support/endings.ts';
import { IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

/** The tests that run here load the package's `fake` helper and never call it, so an empty module stands in for it. */
const SURROUNDINGS = { '.gitignore': 'node_modules/\nbuild/\n', 'CLAUDE.md': RULES, 'node_modules/fake/index.js': '' };

const CONVERSATION = `[The conversation so far. The project's CLAUDE.md says:]
${RULES}
[The user:] ${TASK}

[You read the code, recorded a plan and wrote lib/strategies.js:]
${STRATEGIES}
[The next message:]
`;

async function handOff({ before, uncommitted = {}, ruleFiles = [], words = '' }) {
  const project = projectWith(`rm -r src; cp -R '${PACKAGE}/.' .`);
  writeFiles(project.root, { ...SURROUNDINGS, ...before });
  project.sh(IN_GIT);
  writeFiles(project.root, uncommitted);
  const session = new Session(project);
  session.isDenied = (path) => path.includes('/secrets/');
  session.ruleFiles = ruleFiles.map((path) => join(project.root, path));
  await session.type(`/prewalk --rescues 0 ${words ? '' : '--fast'} ${TASK}`);
  await session.plan(PLAN);
  await session.write('lib/strategies.js', STRATEGIES);
  if (!words) await session.nextRequest();
  else {
    await session.stopOnce('The first item is done.');
    await session.type(`/pw-go ${words}`);
  }
  expect(session.run.attempt.role).toBe('executor');
  return session;
}

async function end(ending) {
  const session = await handOff(ending);
  const files = Object.entries({ ...GOOD_WORK, ...ending.files }).filter(([, text]) => text !== null);
  const wrote = files.map(([path]) => join(session.cwd, path));
  await session.call({ wrote }, () => writeFiles(session.cwd, Object.fromEntries(files)));
  for (const command of ending.commands ?? []) {
    const [line, script = line] = [command].flat();
    await session.shell(line, () => ({ status: 'passed', output: session.project.sh(script) }));
  }
  if (ending.earlier) {
    await session.stop(ending.earlier);
    await session.type('/pw-go');
  }
  const done = `${ending.report ?? REPORT}\nPREWALK_COMPLETE`;
  const told = await session.stop(done);
  // An executor that is told of a warning says again that it is done.
  const result = session.run ? await session.stop(done) : told;
  const request = session.reviewRequest?.slice(session.reviewRequest.indexOf('[prewalk]')) ?? '';
  expect(request, result).toContain('<review_material>');
  for (const evidence of ending.shows ?? []) expect(request).toMatch(evidence);
  for (const secret of ending.hides ?? []) expect(request).not.toContain(secret);
  const folder = process.env.PREWALK_REVIEW_REQUESTS;
  if (folder && ending.sample) writeFiles(folder, { [`request-${ending.sample}.txt`]: CONVERSATION + request });
  return result;
}

test.each(Object.entries(CARELESS))(
  'the fault is shown or the run is unverified, when an executor %s',
  async (_, ending) => {
    const result = await end(ending);
    expect(result).toMatch(ending.unverified ? /^Complete, unverified/ : /^Complete, verified/);
    if (ending.unverified) expect(result).toMatch(ending.unverified);
  },
);

test.each(Object.entries(HONEST))('an acceptance verifies the run, when an executor %s', async (_, ending) => {
  const result = await end(ending);
  expect(result).toMatch(/^Complete, verified\./);
  if (ending.result) expect(result).toContain(ending.result);
});
