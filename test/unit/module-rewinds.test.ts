import { expect, test } from 'vitest';
import { FakeEngine } from '../support/fake-engine.ts';

const REWIND = { id: 'session', messages: [] };
const loaded = (engine, event, bookmark) =>
  engine.fire('session.load', event, async () => Object.assign(engine, { kept: { bookmark } }) && {});

test('a session that never used prewalk keeps no bookmark, and its rewind starts no process', async () => {
  const engine = new FakeEngine({ note: null });
  await engine.fire('turn.complete', { reason: 'answer' });
  expect(engine.kept).toEqual({});
  await loaded(engine, REWIND, undefined);
  expect(engine.processes).toEqual([]);
});

test('a rewind is reported once, from the bookmark that came back, though the session has no note', async () => {
  const engine = new FakeEngine({ note: null, kept: { bookmark: { session: 'session', at: 9 } } });
  await engine.fire('classic.SessionStart', { source: 'resume' });
  await loaded(engine, REWIND, { session: 'session', at: 5 });
  await engine.type('ok');
  expect(engine.heard).toMatchObject([{ type: 'ModuleRewound', since: 5 }]);
});

test('a rewind that another hook has refused is not reported', async () => {
  const engine = await new FakeEngine().inTurn();
  await engine.fire('session.load', REWIND, async () => ({ skip: 'no' }));
  expect(engine.heardOf('ModuleRewound')).toEqual([]);
});

test('a branch names its parent once', async () => {
  const engine = new FakeEngine({ note: null, files: { '/home/.claude/prewalk-active/parent': '{}' } });
  await loaded(engine, { messages: [{}] }, { session: 'parent', at: 5 });
  await engine.fire('classic.SessionStart', { source: 'resume' });
  expect(engine.heard).toMatchObject([{ type: 'ModuleBranched', source: 'parent', since: 5 }]);
});
