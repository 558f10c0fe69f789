import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { AS_A_HOOK } from '../../scripts/build/bundles.ts';
import { readSession } from '../../shared/store/store.ts';
import { sleep } from '../../shared/system/wait.ts';
import { folderWith } from '../support/folder.ts';
import { Machine } from '../support/machine.ts';
import { updateRun } from '../support/stored.ts';

async function setUp(task = 'count') {
  const home = folderWith({ 'prewalk-state.json': { shared: { ...new Machine().arm().run, task } } });
  const outfile = join(folderWith(), 'writer.cjs');
  await build({ ...AS_A_HOOK, entryPoints: [join(import.meta.dirname, 'writer.ts')], bundle: true, outfile });
  const writer = async (times) => {
    const child = spawn(process.execPath, [outfile, home, String(times)]);
    onTestFinished(() => child.kill());
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const says = async (word) => expect((await lines.next()).value).toBe(word);
    await says('ready');
    return Object.assign(child, { says });
  };
  return {
    home,
    outfile,
    writer,
    lock: join(home, 'prewalk-state.mutex'),
    count: () => readSession(home, 'shared').run.edits,
  };
}

const backdate = (folder) => utimesSync(folder, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));

test('32 writers at once lose no update, also when they meet a dead lock', async () => {
  const { writer, lock, count } = await setUp();
  const writers = await Promise.all(Array.from({ length: 32 }, () => writer(3)));
  for (const [round, meetsDeadLock] of [true, false, true, false].entries()) {
    if (meetsDeadLock) {
      mkdirSync(lock);
      backdate(lock);
    }
    for (const child of writers) child.stdin.write('.');
    for (const child of writers) for (const word of ['writing', 'ready']) await child.says(word);
    expect(count()).toBe((round + 1) * 96);
  }
});

test('30 kills in mid-write leave readable state and no litter', async () => {
  const { home, writer, lock, count } = await setUp('x'.repeat(500_000));
  let previous = 0;
  for (let kill = 0; kill < 30; kill++) {
    const child = await writer(Infinity);
    child.stdin.end('.');
    await child.says('writing');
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
  updateRun(home, 'shared', (run) => ({ ...run, edits: 0 }));
  expect(readdirSync(home)).toEqual(['prewalk-active', 'prewalk-state.json']);
});

test('a short write keeps the old file', async () => {
  const { home, outfile } = await setUp('x'.repeat(50_000));
  const before = readFileSync(join(home, 'prewalk-state.json'), 'utf8');
  const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, outfile, home, '1'], {
    input: '.',
    encoding: 'utf8',
  });
  expect(stderr).toContain('What was stored is unchanged');
  expect([readFileSync(join(home, 'prewalk-state.json'), 'utf8'), readdirSync(home)]).toEqual([
    before,
    ['prewalk-state.json'],
  ]);
});
