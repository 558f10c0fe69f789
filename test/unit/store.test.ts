import { lutimesSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pruneState } from '../../shared/runtime/stored-runs.ts';
import { readHistory } from '../../shared/store/history.ts';
import { withLock } from '../../shared/store/lock.ts';
import { lockFolder } from '../../shared/store/paths.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { folderWith } from '../support/folder.ts';
import { Machine } from '../support/machine.ts';
import { updateRun } from '../support/stored.ts';

const waiting = new Machine().checkpoint().run;
const homeWith = (state) => folderWith({ 'prewalk-state.json': state });
const read = (home, name = 'prewalk-state.json') => readFileSync(join(home, name), 'utf8');
const save = (home, session, run = waiting) => updateRun(home, session, () => run);

test('state is private, and keyed by session', () => {
  const home = folderWith();
  save(home, 'a');
  expect(JSON.parse(read(home))).toEqual({ a: { ...waiting, schema_version: 8 } });
  expect(statSync(join(home, 'prewalk-state.json')).mode & 0o777).toBe(0o600);
  expect(() => save(home, '../a')).toThrow('A session id');
});

test('a file that does not parse is kept, never over an earlier copy', () => {
  const home = homeWith('');
  expect(save(home, 'a').repairs).toEqual([expect.stringContaining('kept as')]);
  writeFileSync(join(home, 'prewalk-state.json'), 'second');
  save(home, 'a');
  expect([read(home, 'prewalk-state.json.corrupt'), read(home, 'prewalk-state.json.corrupt-2')]).toEqual([
    '',
    'second',
  ]);
});

test("a write changes one session's record wherever it stands, and keeps a damaged neighbour until it is copied", () => {
  const home = folderWith();
  const expected = {};
  for (const [turn, session] of ['a', 'ab', 'b', 'a', 'ab', 'b'].entries()) {
    expected[session] = { ...waiting, task: `页面 ${turn}\n"a": {},` };
    save(home, session, expected[session]);
    expect(JSON.parse(read(home))).toEqual(expected);
  }
  writeFileSync(join(home, 'prewalk-state.json'), read(home).replace('"ab": {', '"ab": oops{'));
  expect(save(home, 'b', null).repairs).toEqual([expect.stringContaining('kept as')]);
  expect(read(home, 'prewalk-state.json.corrupt')).toContain('"ab": oops{');
  expect(JSON.parse(read(home))).toEqual({ a: expected.a });
});

test('a newer record is left untouched, and a bad or old one is set aside without costing the others', () => {
  const records = {
    newer: { schema_version: 9, x: 1 },
    bad: { schema_version: 5 },
    old: { phase: 'armed' },
    good: waiting,
  };
  const home = homeWith(records);
  expect(() => save(home, 'newer')).toThrow('newer prewalk');
  expect(save(home, 'bad', null).repairs).toEqual([expect.stringMatching(/is damaged.*set aside/)]);
  expect(save(home, 'old', null).repairs).toEqual([expect.stringMatching(/older than.*set aside/)]);
  expect(JSON.parse(read(home))).toEqual({ newer: records.newer, good: waiting });
  expect(read(home, 'prewalk-state.set-aside.jsonl')).toContain('"phase":"armed"');
});

test('old waiting runs move to the history with their packet; one whose executor may be alive never does', () => {
  const now = 40 * 24 * 3600_000;
  const home = homeWith({
    old: waiting,
    fresh: { ...waiting, last_event_at: now },
    live: new Machine().handedOff().run,
  });
  mkdirSync(join(home, 'prewalk-active'));
  pruneState(home, now);
  expect(Object.keys(JSON.parse(read(home)))).toEqual(['fresh', 'live']);
  expect(readHistory(home)).toMatchObject([{ session_id: 'old', outcome: 'abandoned', packet: waiting.plan.packet }]);
});

const minuteAgo = new Date(Date.now() - 60_000);
const STALE_LOCKS = {
  'a file': (lock) => writeFileSync(lock, '4242'),
  'a folder with a file in it': (lock) => writeFiles(lock, { '.DS_Store': '', 'deep/pid': '4242' }),
  'a link that leads nowhere': (lock) => symlinkSync('nowhere', lock),
  'a link to a folder, which is left alone': (lock) => symlinkSync('kept', lock),
};

test.each(Object.entries(STALE_LOCKS))('a stale lock is taken over when it is %s', (_shape, make) => {
  const home = folderWith({ 'kept/file': '' });
  for (const lock of [lockFolder(home), `${lockFolder(home)}-takeover`]) {
    make(lock);
    lutimesSync(lock, minuteAgo, minuteAgo);
  }
  save(home, 'a');
  expect(JSON.parse(read(home))).toEqual({ a: waiting });
  expect(readdirSync(home)).toEqual(['kept', 'prewalk-active', 'prewalk-state.json']);
  expect(readdirSync(join(home, 'kept'))).toEqual(['file']);
});

test('a lock is let go of even when a file has been dropped into it', () => {
  const home = folderWith();
  withLock(home, () => writeFiles(lockFolder(home), { '.DS_Store': '' }));
  expect(readdirSync(home)).toEqual([]);
});
