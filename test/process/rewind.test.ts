import { expect, test } from 'vitest';
import { projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const PLAN = `1. [x] Change src/a.js - verify: \`grep planner src/a.js\`
2. [ ] Change src/b.js - verify: \`grep executor src/b.js\`
3. [ ] Add src/c.js - verify: \`grep executor src/c.js\``;

async function finishedRun() {
  const project = projectWith();
  const session = new Session(project);
  await session.type('/prewalk Change the files');
  await session.write('src/a.js', 'planner\n');
  await session.shell('grep planner src/a.js');
  await session.stop(PLAN);
  const checkpoint = Date.now();
  await session.type('/pw-go');
  await session.write('src/b.js', 'executor\n');
  await session.write('src/c.js', 'executor\n');
  expect(await session.stop('PREWALK_COMPLETE')).toContain('Complete');
  const rewind = (since) => session.act((dispatcher) => dispatcher.dispatch({ type: 'rewound', since }));
  return { ...project, session, checkpoint, rewind };
}

test("where the planner's edit went back, the executor's follow, except what the user changed since", async () => {
  const { sh, session, rewind } = await finishedRun();
  sh('git checkout src/a.js; echo mine > src/c.js');
  expect(await rewind(0)).toMatch(/Put back 1 file.*src\/b\.js\nLeft alone.*src\/c\.js/);
  expect(sh('cat src/*')).toBe('a\nb\nmine\n');
  await session.type('/pw-undo --redo');
  expect(sh('cat src/*')).toBe('a\nexecutor\nmine\n');
});

test('otherwise the files of the turns that were taken back are named, and stay', async () => {
  const { sh, checkpoint, rewind } = await finishedRun();
  expect(await rewind(Date.now())).not.toContain('The rewind');
  expect(await rewind(checkpoint)).toMatch(/left 2 files changed: src\/b\.js.*src\/c\.js\n.*\/pw-undo$/m);
  expect(await rewind(0)).toMatch(/left 3 files changed.*\n.*\/pw-undo --all/);
  expect(sh('cat src/*')).toBe('planner\nexecutor\nexecutor\n');
});

test.each([
  ["the planner's edit", 'git checkout src/a.js', 1],
  ['every edit', 'git checkout src/a.js src/b.js; rm src/c.js', 1],
  ['no edit', 'true', 0],
])('where the host has put back %s, the report counts the run as it stands', async (_, restoring, undone) => {
  const { sh, session, rewind } = await finishedRun();
  sh(restoring);
  await rewind(0);
  expect(await session.type('/pw-report')).toMatch(new RegExp(`undone\\n.* ${undone}\\n`));
});
