// What releases 0.6.0 and 0.7.0 stored. This file works out snapshot ids itself, so that a change to the source cannot
// change the old format with it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.ts';
import { writeFiles } from '../rig/sandbox.ts';

const FIXTURES = join(ROOT, 'test/fixtures');
/** The name of every fixture, such as `schema-7/claude-checkpoint`. */
export const RELEASED = ['schema-6', 'schema-7'].flatMap((schema) =>
  readdirSync(join(FIXTURES, schema)).flatMap((name) => (name.includes('.') ? [] : `${schema}/${name}`)),
);
const NO_SUCH_PID = 2 ** 22 + 1;

const read = (...path) => readFileSync(join(FIXTURES, ...path), 'utf8');
const idOf = (text) =>
  createHash('sha1')
    .update(`blob ${Buffer.byteLength(text)}\0${text}`)
    .digest('hex');

function rebuildProject(project, uncommitted) {
  const { commit, date, files } = JSON.parse(read('schema-6/project.json'));
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const git = (...args) => execFileSync('git', args, { cwd: project, env, encoding: 'utf8' }).trim();
  const write = (some) => {
    writeFiles(project, some);
    for (const name of Object.keys(some)) chmodSync(join(project, name), 0o644);
  };
  for (const name of readdirSync(project)) rmSync(join(project, name), { recursive: true });
  write(files);
  git('init', '--quiet');
  git('add', '--all');
  git('-c', 'user.name=prewalk', '-c', 'user.email=', 'commit', '--quiet', '--message=Start');
  if (git('rev-parse', 'HEAD') !== commit) throw new Error('The commit is not the one that the snapshots name.');
  write(uncommitted);
}

/**
 * Stores a fixture in `home` as if `session` had just written it, and replaces all that is in the folder `project`.
 * The host of a running attempt has exited, unless `hostPid` says otherwise.
 */
export function layOut(name, { home, project, session, hostPid = NO_SUCH_PID }) {
  const recorded = JSON.parse(read(name, 'recorded.json'));
  const snapshots = Object.entries(JSON.parse(read(name, 'prewalk-snapshots.json')));
  const placed = (text) =>
    text
      .replaceAll(`${recorded.root}/home/project`, () => project)
      .replace(new RegExp(`${recorded.root}/home/\\.(?:claude|codex)`, 'g'), () => home)
      .replaceAll(recorded.session, session);
  // A snapshot's id is the hash of a text that holds the project's path.
  const ids = new Map(
    snapshots.filter(([file]) => file.startsWith('snapshots/')).map(([, text]) => [idOf(text), idOf(placed(text))]),
  );
  const moved = (text) => placed(text).replace(/\b[0-9a-f]{40}\b/g, (id) => ids.get(id) ?? id);
  const sealed = ({ journal }) => JSON.stringify({ id: idOf(JSON.stringify(journal)), journal });
  const aMinuteAgo = new Date(Date.now() - 60_000);
  const later = Date.now() - recorded.at;

  rebuildProject(project, recorded.uncommitted);
  for (const [file, text] of snapshots) {
    const content = file.startsWith('undo/') ? sealed(JSON.parse(moved(text))) : moved(text);
    const path = `prewalk-snapshots/${moved(file)}`;
    writeFiles(home, { [path]: content });
    // Undo leaves a file that is older than the snapshot which lacks it.
    utimesSync(join(home, path), aMinuteAgo, aMinuteAgo);
  }
  const note = `prewalk-active/${recorded.session}`;
  for (const file of ['prewalk-state.json', 'prewalk-runs.jsonl', 'prewalk-undone.jsonl', note]) {
    if (!existsSync(join(FIXTURES, name, file))) continue;
    const text = moved(read(name, file))
      .replace(/(?<=":)\d{13}\b/g, (time) => Number(time) + later)
      .replace(/(?<=[_"]at":")[^"]+/g, (time) => new Date(Date.parse(time) + later).toISOString())
      .replace(/(?<="host_pid":)\d+/g, hostPid);
    writeFiles(home, { [placed(file)]: text });
  }
}
