import { describe, expect, test } from 'vitest';
import { judgeEnding } from '../../shared/headless/exit-code.ts';
import { inWaiting, newRun } from '../../shared/machine/state/run.ts';

const PLANNING = newRun({ id: 'run', task: 'Add a page', config: { executor: {} }, created_at: 0 });
const stalled = (kind, run = PLANNING) => ({ ...run, stage: { kind: 'stalled', reason: { kind, text: '' } } });
const waiting = (kind) => inWaiting(PLANNING, { kind, text: '' });
const EDITED = { ...PLANNING, files: { ...PLANNING.files, changed: ['a.js'], own: ['a.js'] } };

const VERIFIED = { outcome: 'complete', evidence: 'verified', warning: null, changed_files: ['a.js'] };
const SMALL = { ...VERIFIED, outcome: 'finished_by_planner' };

const judge = (facts) => {
  const { code, outcome } = judgeEnding({ unfinished: null, entry: null, stoppedBy: null, ...facts });
  return `${code} ${outcome}`;
};

describe('the exit code of a script', () => {
  test.each([
    ['is verified', VERIFIED, '0 complete'],
    ['is unverified', { ...VERIFIED, evidence: 'unverified', warning: 'no verdict' }, '3 complete'],
    ['was handed off and has no evidence', { ...VERIFIED, evidence: null }, '3 complete'],
    ['passed its checks with nothing changed', { ...VERIFIED, changed_files: [] }, '3 complete'],
    ['was small and passed its checks', SMALL, '0 finished_by_planner'],
    ['was small and had no check', { ...SMALL, evidence: null }, '0 finished_by_planner'],
    ['was small and has a warning', { ...SMALL, evidence: null, warning: 'a check' }, '3 finished_by_planner'],
    ['was small and is unverified', { ...SMALL, evidence: 'unverified' }, '3 finished_by_planner'],
    ['was small and changed nothing', { ...SMALL, evidence: null, changed_files: [] }, '3 finished_by_planner'],
    ['was abandoned', { ...VERIFIED, outcome: 'abandoned' }, '1 incomplete'],
  ])('when the run has ended and %s', (_, entry, expected) => {
    expect(judge({ entry })).toBe(expected);
  });

  test.each([
    ['the planner stopped with no plan and no edit', PLANNING, '3 no_change'],
    ['the planner gave up with nothing changed', stalled('gave_up'), '3 no_change'],
    ['the planner gave up after an edit', stalled('gave_up', EDITED), '1 incomplete'],
    ['the planner asked a question', stalled('question'), '1 incomplete'],
    ["the planner's request failed", stalled('error'), '1 incomplete'],
    ['the executor gave up', waiting('gave_up'), '1 incomplete'],
    ['the review failed', waiting('error'), '1 incomplete'],
    ['a limit was reached', waiting('limit'), '1 incomplete'],
  ])('when the run is open because %s', (_, unfinished, expected) => {
    expect(judge({ unfinished })).toBe(expected);
  });

  test('an interrupt is 130 and a timeout is 1, also before anything was changed', () => {
    for (const unfinished of [null, PLANNING, waiting('gone')]) {
      expect(judge({ unfinished, stoppedBy: 'interrupt' })).toBe('130 interrupted');
      expect(judge({ unfinished, stoppedBy: 'timeout' })).toBe('1 incomplete');
    }
  });

  test('a run that ended just before it was stopped keeps its result', () => {
    expect(judge({ entry: VERIFIED, stoppedBy: 'timeout' })).toBe('0 complete');
  });

  test('an earlier run of the same session says nothing about the open one', () => {
    expect(judge({ entry: VERIFIED, unfinished: waiting('error') })).toBe('1 incomplete');
  });
});
