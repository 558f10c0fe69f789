import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changesSince, headOf } from '../../shared/evidence/workspace.ts';
import { sleep } from '../../shared/wait.ts';
import { folderWith } from '../support/folder.ts';

const COMMIT = 'git add -A && git -c user.name=t -c user.email= commit -qm t';
const IN_GIT = `git init -q && ${COMMIT}`;

async function changesAfter(setUp, action, subfolder = '') {
  const root = folderWith({ 'src/a.js': 'a', 'src/b.js': 'b', '.gitignore': 'out/\n' });
  const sh = (script) => execFileSync('sh', ['-c', script], { cwd: root, env: { PATH: process.env.PATH, HOME: root } });
  sh(setUp);
  const project = join(root, subfolder);
  const head = headOf(project);
  await sleep(20);
  const since = Date.now();
  await sleep(20);
  sh(action);
  return { root, ...changesSince(project, head, since, join(root, '.host')) };
}

test.each([
  ['an edit', IN_GIT, 'echo x >> src/a.js', ['src/a.js']],
  ['a new file with an odd name', IN_GIT, 'mkdir n && echo x > "n/é b.js"', ['n/é b.js']],
  ['a deletion', IN_GIT, 'rm src/a.js', ['src/a.js']],
  ['a rename', IN_GIT, 'git mv src/a.js src/c.js', ['src/a.js', 'src/c.js']],
  ['a committed edit', IN_GIT, `echo x >> src/a.js && ${COMMIT}`, ['src/a.js']],
  ['a repository with no commit', 'git init -q', 'echo x >> src/a.js', ['src/a.js']],
  ['no repository', 'true', 'echo x >> src/a.js; mkdir -p node_modules; echo > node_modules/x', ['src/a.js']],
])('%s is a change', async (_, setUp, action, files) => {
  const changes = await changesAfter(setUp, action);
  expect(changes.files.sort()).toEqual(files);
  expect(changes.lastAt).toBeLessThanOrEqual(Date.now());
});

test.each([
  ['work from before the run', `${IN_GIT} && echo x >> src/a.js && touch -d tomorrow src/a.js`, 'true'],
  ['an ignored file', IN_GIT, 'mkdir out && echo x > out/log'],
  ['a touch', IN_GIT, 'touch src/a.js'],
  ["the host's own folder", IN_GIT, 'mkdir .host && echo x > .host/log'],
])('%s is not', async (_, setUp, action) => {
  expect((await changesAfter(setUp, action)).lastAt).toBeNull();
});

test('a project inside a repository that ignores it is walked', async () => {
  expect((await changesAfter(`${IN_GIT} && mkdir out`, 'echo x > out/a', 'out')).files).toEqual(['a']);
});

test("commands in the repository's configuration are never run", async () => {
  const trap =
    'git config filter.x.clean "touch ran; cat"; git config core.fsmonitor "touch ran"; echo "* filter=x" > .gitattributes; echo z > src/a.js; echo -n c > src/b.js';
  const { root, files } = await changesAfter(IN_GIT, trap);
  expect(files).toContain('src/b.js');
  expect(existsSync(join(root, 'ran'))).toBe(false);
});
