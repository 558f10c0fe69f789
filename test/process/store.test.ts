import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { readSession } from '../../shared/store/store.ts';
import { sleep } from '../../shared/wait.ts';
import { folderWith } from '../support/folder.ts';
import { Machine } from '../support/machine.ts';
import { updateRun } from '../support/stored.ts';

function setUp(task = 'count') {
  const home = folderWith({ 'prewalk-state.json': { shared: { ...new Machine().arm().run, task } } });
  const outfile = join(folderWith(), 'writer.cjs');
  buildSync({ entryPoints: [join(import.meta.dirname, 'writer.ts')], bundle: true, platform: 'node', outfile });
  const writer = async (times) => {
    const child = spawn(process.execPath, [outfile, home, String(times)]);
    await once(child.stdout, 'data');
    return child;
  };
  return {
    home,
    outfile,
    writer,
    lock: join(home, 'prewalk-state.mutex'),
    count: () => readSession(home, 'shared').run.requests,
  };
}

const backdate = (folder) => utimesSync(folder, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));

test.each([false, true])('32 writers at once lose no update (dead lock first: %s)', async (meetsDeadLock) => {
  const { writer, lock, count } = setUp();
  for (const round of [1, 2]) {
    const writers = await Promise.all(Array.from({ length: 32 }, () => writer(3)));
    if (meetsDeadLock) {
      mkdirSync(lock);
      backdate(lock);
    }
    const exits = writers.map((child) => once(child, 'exit'));
    for (const child of writers) child.stdin.end('go');
    expect((await Promise.all(exits)).map(([code]) => code)).toEqual(Array(32).fill(0));
    expect(count()).toBe(round * 96);
  }
});

test('30 kills in mid-write leave readable state and no litter', async () => {
  const { home, writer, lock, count } = setUp('x'.repeat(500_000));
  let previous = 0;
  for (let kill = 0; kill < 30; kill++) {
    const child = await writer(Infinity);
    child.stdin.end('go');
    await once(child.stdout, 'data');
    await sleep(kill % 20);
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect(count()).toBeGreaterThanOrEqual(previous);
    previous = count();
    // The last dead lock is left to expire by itself; waiting for each would take minutes.
    for (const folder of [lock, `${lock}-takeover`]) if (kill < 29 && existsSync(folder)) backdate(folder);
  }
  // Few kills land inside a write, so the file that one would leave is put there.
  writeFileSync(join(home, 'prewalk-state.json.12345'), '{');
  updateRun(home, 'shared', (run) => ({ ...run, requests: 0 }));
  expect(readdirSync(home)).toEqual(['prewalk-active', 'prewalk-state.json']);
});

test('a short write keeps the old file', () => {
  const { home, outfile } = setUp('x'.repeat(50_000));
  const before = readFileSync(join(home, 'prewalk-state.json'), 'utf8');
  const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, outfile, home, '1'], {
    input: 'go',
    encoding: 'utf8',
  });
  expect(stderr).toContain('What was stored is unchanged');
  expect([readFileSync(join(home, 'prewalk-state.json'), 'utf8'), readdirSync(home)]).toEqual([
    before,
    ['prewalk-state.json'],
  ]);
});
