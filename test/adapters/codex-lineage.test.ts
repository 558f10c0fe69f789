// Tests how a rewind or a fork is recognised from the rollouts that Codex leaves.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findNewLineage } from '../../codex/src/logs/lineage.ts';
import { folderWith } from '../support/folder.ts';

/** Each row's time, in seconds, is its ordinal. */
function rollout(first, facts, ...kinds) {
  const timestamp = (ordinal) => new Date(ordinal * 1000).toISOString();
  const row = (ordinal, type, payload) => JSON.stringify({ timestamp: timestamp(ordinal), ordinal, type, payload });
  const meta = row(first, 'session_meta', { timestamp: timestamp(first), cwd: '/a', thread_source: 'user', ...facts });
  return [meta, ...kinds.map((type, index) => row(first + index + 1, 'event_msg', { type }))].join('\n');
}

const TURN = ['task_started', 'task_complete'];
const base = (thread_id, end_ordinal_exclusive) => ({ history_base: { thread_id, end_ordinal_exclusive } });
const FORKED = { forked_from_id: 'T1', ...base('T1', 5) };
const FORK = { from: 'T1', at: 5000, isInSameFolder: true };

function lineage(name, text, others = {}) {
  const home = folderWith({
    'sessions/1/rollout-T1.jsonl': rollout(0, {}, ...TURN, ...TURN),
    [`sessions/2/rollout-${name}.jsonl`]: text,
    ...others,
  });
  return findNewLineage(home, name.split('_')[0], join(home, `sessions/2/rollout-${name}.jsonl`));
}

test.each([
  ['a new thread', 'T2', rollout(0, {}, 'task_started'), null, null],
  ['a rewind', 'T1_R1', rollout(3, base('T1', 3), 'task_started'), 2000, null],
  ['a rewind of everything', 'T1_R1', rollout(0, {}, 'task_started'), 0, null],
  ['a rewind whose kept rows are gone', 'T1_R1', rollout(3, base('R0', 3), 'task_started'), 3000, null],
  ['a resume after a rewind', 'T1_R1', rollout(3, base('T1', 3), ...TURN, 'task_started'), null, null],
  ['a fork', 'T2', rollout(5, FORKED, 'task_started'), null, FORK],
  ['a fork into a worktree', 'T2', rollout(5, { ...FORKED, cwd: '/b' }), null, { ...FORK, isInSameFolder: false }],
  ['a resume of a fork that was killed', 'T2', rollout(5, FORKED, 'task_started', 'task_started'), null, null],
  ['a side conversation', 'T2', rollout(5, { ...FORKED, thread_source: 'tui_side_chat' }), null, null],
  ['a subagent', 'T2', rollout(5, { ...FORKED, thread_source: 'subagent' }), null, null],
])('the lineage of %s is read from its rollout', (_, name, text, rewoundTo, fork) => {
  expect(lineage(name, text)).toEqual({ rewoundTo, fork });
});

test('a rewound fork is new only if it has had no turn', () => {
  const rewound = rollout(9, { ...FORKED, ...base('T1', 3) });
  const after = (...kinds) =>
    lineage('T2_R1', rewound, { 'sessions/1/rollout-T2.jsonl': rollout(5, FORKED, ...kinds) });
  expect(after()).toEqual({ rewoundTo: 2000, fork: FORK });
  expect(after(...TURN)).toEqual({ rewoundTo: 2000, fork: null });
});
