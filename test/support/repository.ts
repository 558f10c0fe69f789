import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { changesBetween } from '../../shared/workspace/compare.ts';
import { takeSnapshot } from '../../shared/workspace/snapshot.ts';
import { folderWith } from './folder.ts';

export const COMMIT = 'git add -A && git -c user.name=t -c user.email= commit -qm t';
export const IN_GIT = `git init -q -b main && ${COMMIT}`;
export const RUN = 'run-1';
const FILES = { 'repo/src/a.js': 'a\n', 'repo/src/b.js': 'b\n', 'repo/.gitignore': 'out/\n.env\n' };

/** A small project, set up by a shell script, whose snapshots follow each other as a run's do. */
export function projectWith(setUp = IN_GIT, subfolder = '') {
  const outer = folderWith(FILES);
  const [root, home] = [join(outer, 'repo'), join(outer, 'host')];
  const env = { PATH: process.env.PATH, HOME: outer };
  const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' });
  sh(setUp);
  const project = join(root, subfolder);
  let last = null;
  const take = (places = []) => {
    last = takeSnapshot(home, project, places, last?.id ?? null);
    return last;
  };
  const span = (script, places = []) => {
    const from = take().id;
    sh(script);
    return { from, to: take(places).id };
  };
  const changes = (script, places = []) => {
    const { from, to } = span(script, places);
    return changesBetween(home, from, to);
  };
  const work = (...spans) => ({
    run: RUN,
    project,
    spans: spans.map((each) => ({ isOwn: (change) => !change.outside, ...each })),
  });
  return { outer, root, home, project, env, sh, take, span, changes, work };
}
