import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { changesBetween } from '../../shared/git/compare.ts';
import { withPatches } from '../../shared/git/diff.ts';
import { readHistory } from '../../shared/git/history.ts';
import { takeSnapshot } from '../../shared/git/snapshot.ts';
import { folderWith } from './folder.ts';

export const GIT = 'git -c user.name=t -c user.email=t';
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
  const take = (request = {}) => {
    last = takeSnapshot(home, { project, previous: last?.id ?? null, ...request });
    return last;
  };
  /** Runs a script between two snapshots. `named` are the files that an editing tool would have named. */
  const span = (script, { named = [], ...request } = {}) => {
    const from = take({ ...request, toBeWritten: named }).id;
    sh(script);
    return { from, to: take({ ...request, written: named }).id };
  };
  const between = (from, to) => changesBetween(home, from, to);
  const changes = (script, request) => {
    const { from, to } = span(script, request);
    return between(from, to);
  };
  const authorOf = ({ outside }) => (outside ? 'other' : 'run');
  const work = (...spans) => ({ run: RUN, project, spans: spans.map((each) => ({ authorOf, ...each })) });
  return { outer, root, home, project, env, sh, take, span, between, changes, work };
}

/** The files that a run changed with their line counts, and its whole patch with one character for each byte. */
export function diffOf(home, { spans }) {
  return withPatches(home, readHistory(home, spans).asLeft, (patches) => ({
    files: patches.map(({ path, lines }) => ({ path, ...lines })),
    patch: patches.map((patch) => patch.read().toString('latin1')).join(''),
  }));
}

/** The bytes that prewalk has copied from projects, as they lie packed on the disk. */
export function copiedBytes({ sh, home }) {
  const sizes = sh(`find '${home}' -path '*/objects/??/*' -printf '%s\\n'`);
  return sizes.split('\n').reduce((sum, size) => sum + Number(size), 0);
}
