import { expect, test } from 'vitest';
import { DONE } from '../support/machine.ts';
import { projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const CHECK = 'test -f src/a.js';

async function afterRun(end = (session) => session.stop(DONE)) {
  const session = new Session(projectWith('true'));
  await session.type(`/pw-go --now --check "${CHECK}" Add a module`);
  await session.write('src/one.js', 'one\n');
  await end(session);
  expect(session.run).toBeNull();
  return session;
}

test("pw-go --now keeps the last run's own checks, adds new ones once, and shows them", async () => {
  const session = await afterRun();
  const told = await session.type(`/pw-go --now --check "test -d src" --check "${CHECK}" Rename it`);
  expect(session.run.config.checks).toEqual([CHECK, 'test -d src']);
  expect(told).toMatch(/Your checks: .*test -f src\/a.js.*test -d src/);
});

test('a new job, another session and the follow-up to a dropped run start without them', async () => {
  const [finished, dropped] = [await afterRun(), await afterRun((session) => session.type('/pw-off'))];
  const other = new Session(finished.project, 'other');
  await other.type('/pw-go --now Rename it');
  await finished.type('/prewalk Another job');
  await dropped.type('/pw-go --now Rename it');
  expect([other, finished, dropped].map(({ run }) => run.config.checks)).toEqual([[], [], []]);
});
