// Undo never takes the user's work with it. The process tests hold the rest.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statId, statOf } from '../../shared/workspace/disk.ts';
import { carryOut } from '../../shared/workspace/restore.ts';
import { takeSnapshot } from '../../shared/workspace/snapshot.ts';
import { undo } from '../../shared/workspace/undo.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { folderWith } from '../support/folder.ts';

const isOwn = () => true;
const read = (project, name) => readFileSync(join(project, name), 'utf8');

test('a file that the user edited afterwards is left alone, and named', () => {
  const [home, project] = [folderWith(), folderWith({ a: 'before', b: 'before' })];
  const from = takeSnapshot(home, project, [], null).id;
  writeFiles(project, { a: 'the executor', b: 'the executor' });
  const to = takeSnapshot(home, project, [], from).id;
  writeFiles(project, { a: 'mine' });
  const { left } = undo(home, { run: 'run', project, spans: [{ from, to, isOwn }] });
  expect([read(project, 'a'), read(project, 'b')]).toEqual(['mine', 'before']);
  expect(left).toEqual([{ path: 'a', why: 'changed_since' }]);
});

test("the user's edit between two attempts is as far back as a file goes", () => {
  const [home, project] = [folderWith(), folderWith()];
  const [start, first, mine, second] = ['before', 'the first attempt', 'mine', 'the second one'].map((a) => {
    writeFiles(project, { a });
    return takeSnapshot(home, project, [], null).id;
  });
  const spans = [
    { from: start, to: first, isOwn },
    { from: mine, to: second, isOwn },
  ];
  const { partly } = undo(home, { run: 'run', project, spans });
  expect([read(project, 'a'), partly]).toEqual(['mine', ['a']]);
});

test('a file that changes between the plan and the write is left alone', () => {
  const top = folderWith({ a: 'the executor', b: 'the executor' });
  const moves = ['a', 'b'].map((path) => {
    const file = join(top, path);
    return { top, file, path, from: null, to: null, seen: statId(statOf(file, '')), partly: false };
  });
  writeFiles(top, { a: 'mine' });
  expect([...carryOut(folderWith(), moves, 'temporary')]).toEqual([moves[1]]);
  expect([read(top, 'a'), statOf(join(top, 'b'), '')]).toEqual(['mine', null]);
});
