import { expect, test } from 'vitest';
import { Machine } from '../support/machine.ts';

const working = () => new Machine().checkpoint().swapIn().work();

test.each([
  'PREWALK_COMPLETE',
  '**PREWALK_COMPLETE**',
  '`PREWALK_COMPLETE`',
  '```\nPREWALK_COMPLETE\n```',
  'All done.\r\nPREWALK_COMPLETE.\r\n',
  'PREWALK_COMPLETE\nThanks!',
])('%j completes', (message) =>
  expect(working().stop(message)).toMatchObject({ run: null, ending: { outcome: 'complete' } }),
);

test.each(['I will print PREWALK_COMPLETE later.', 'PREWALK_COMPLETE is what I print at the end.'])(
  '%j is no marker',
  (message) => {
    const machine = working();
    expect([1, 2, 3].map(() => machine.stop(message).run.phase)).toEqual([
      'executor_running',
      'executor_running',
      'incomplete',
    ]);
  },
);

test.each([
  'PREWALK_INCOMPLETE: no database\nPREWALK_COMPLETE',
  'PREWALK_COMPLETE\n**PREWALK_INCOMPLETE:** no database',
  'PREWALK_INCOMPLETE\nno database',
])('%j is incomplete, with its reason', (message) =>
  expect(working().stop(message).run).toMatchObject({
    phase: 'incomplete',
    last_error: 'the executor gave up: no database',
  }),
);

test.each([
  ['launch_succeeded', 'executor_started'],
  ['executor_started', 'launch_succeeded'],
])('with %s before %s, only the bound subagent can complete', (...order) => {
  const machine = new Machine()
    .checkpoint({ handoff_mode: 'spawn' })
    .go()
    .send({ type: 'launch_requested', token: 'token', call: 'c', agent: null });
  for (const type of order) machine.send({ type, call: 'c', agent: 'ours', token: null, turn: null, log: null });
  machine.send({ type: 'executor_started', agent: 'theirs', token: null, turn: null, log: null }).work('ours');
  for (const agent of [null, 'theirs', 'compaction']) {
    expect(machine.stop('PREWALK_COMPLETE', agent)).toMatchObject({ run: { phase: 'executor_running' }, effects: [] });
  }
  machine.at += 2 * 3600_000;
  expect(machine.send({ type: 'tick' }).run.phase).toBe('stale');
  expect(machine.stop('PREWALK_COMPLETE', 'ours').ending.outcome).toBe('complete');
});
