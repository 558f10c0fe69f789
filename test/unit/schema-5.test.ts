import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKET, TASK } from '../../scripts/rig/example.ts';
import { ROOT } from '../../scripts/root.ts';
import { readHistory } from '../../shared/store/history.ts';
import { readSlot } from '../../shared/store/store.ts';

const homeOf = (name) => join(ROOT, 'test/fixtures/schema-5', name);

function open(name) {
  const notes = join(homeOf(name), 'prewalk-active');
  const [session] = readdirSync(notes);
  const slot = readSlot(homeOf(name), session);
  expect(slot.note).toEqual(JSON.parse(readFileSync(join(notes, session), 'utf8')));
  return slot;
}

test.each([
  ['claude-planning', 'planning', undefined],
  ['claude-checkpoint-ready', 'checkpoint_ready', undefined],
  ['claude-handoff-requested', 'handoff_requested', 'manual-model'],
  ['claude-running-swap', 'executor_running', 'swap'],
  ['claude-running-spawn', 'executor_running', 'spawn'],
  ['claude-stale', 'stale', 'spawn'],
  ['claude-incomplete', 'incomplete', undefined],
  ['codex-planning', 'planning', undefined],
  ['codex-checkpoint-ready', 'checkpoint_ready', undefined],
  ['codex-running-swap', 'executor_running', 'swap'],
])('%s opens in %s', (name, phase, route) => {
  const { run } = open(name);
  expect(run).toMatchObject({ phase, task: TASK, project: '/sandbox/home/project' });
  expect(run.observations).toContainEqual(
    expect.objectContaining({ command: 'node --test test/store.test.js', status: 'passed' }),
  );
  expect(run.checkpoint?.packet).toBe(phase === 'planning' ? undefined : PACKET);
  expect(run.attempt?.route).toBe(route);
});

test.each([
  ['claude-comeback', { comeback: { own: expect.stringContaining('opus') } }],
  ['claude-held-review', { held: [expect.stringContaining('Complete')], review: expect.stringContaining('reviewer') }],
  ['claude-open-receipt', { open_receipt: { id: expect.any(String) } }],
])('%s opens with a note and no run', (name, note) => {
  expect(open(name)).toMatchObject({ run: null, note });
});

test('the history opens with every outcome', () => {
  const outcomes = readHistory(homeOf('claude-history')).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['complete', 'finished_by_planner', 'abandoned']);
});
