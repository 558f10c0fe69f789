// Whose a change is, judged from the snapshots before and after each call.
import { expect, test } from 'vitest';
import { USUAL_TIMEOUT_MS } from '../../shared/limits.ts';
import { NO_FILES } from '../../shared/machine/facts/files.ts';
import { othersChanges, ownChanges } from '../../shared/machine/facts/ownership.ts';
import { changedDuringCall, withSnapshot } from '../../shared/machine/facts/snapshots.ts';
import { Machine } from '../support/machine.ts';
import { ALL } from '../support/memory-project.ts';

const request = (call, command, wrote = []) => ({ type: 'tool_requested', call, command, wrote });
const finish = (call, command, more = {}) => ({
  type: 'tool_finished',
  call,
  wrote: [],
  shell: command && { command, folder: '/project', status: 'passed', ...more },
});
const edit = (call, path) => ({ ...finish(call, null), wrote: [path] });
const STOP = { type: 'stopped' };
const ESC = { type: 'broke_off' };

/** Each step is an event, then the files that its snapshot finds changed, then any other facts of that snapshot. */
function play(steps, { files: startFiles, ...start } = {}) {
  const { run: handedOff } = new Machine().handedOff();
  let run = { ...handedOff, ...start, files: { ...handedOff.files, spans: [], ...startFiles } };
  const all = new Map();
  for (const [index, [event, changed = [], facts = {}]] of steps.entries()) {
    const sinceLast = changed.map((each) => ({
      content: `${index}`,
      added: false,
      outside: false,
      ...(each.path ? each : { path: each }),
    }));
    for (const change of sinceLast) all.set(change.path, change);
    const sinceStart = [...all.values()];
    const seen = { id: `${index}`, sinceLast, sinceStart, sinceHandoff: sinceStart, named: event.wrote ?? [] };
    const snapshot = facts.fault
      ? facts
      : { ...seen, root: '/project', exact: true, gitFault: null, staged: false, ...facts };
    run = withSnapshot(run, { agent: null, at: 1000 * index, ...event, snapshot }).run;
  }
  return run.files;
}

/** For each span, the run's changes, or 'all', with the other lists if there are any. */
const ownersIn = (...args) =>
  play(...args).spans.map(({ from, to, after_handoff, own, ...rest }) => ({ own: own ?? 'all', ...rest }));

test("what changes during a command is the run's, and what changes before or after it is not", () => {
  const steps = [
    [request('1', 'make'), ['before']],
    [finish('1', 'make'), ['during']],
    [STOP, ['after']],
  ];
  expect(ownersIn(steps)).toEqual([{ own: [] }, { own: 'all' }, { own: [] }]);
});

test('an editing tool owns the files that it named, and no other', () => {
  expect(ownersIn([[request('1', null, ['named'])], [edit('1', 'named'), ['named', 'beside']]])).toEqual([
    { own: ['named'] },
  ]);
});

test('where calls overlap, a change belongs to the call that is still running', () => {
  const steps = [
    [request('1', 'make')],
    [request('2', null, ['a']), ['built']],
    [finish('1', 'make'), ['a']],
    [edit('2', 'a'), ['theirs']],
  ];
  expect(ownersIn(steps)).toEqual([{ own: 'all' }, { own: 'all' }, { own: [] }]);
});

test.each([
  ['ends', finish('2', ALL)],
  ['is cut off', ESC],
])("during a check that %s, only files that the run had changed are the run's", (_, end) => {
  const steps = [[edit('1', 'ours'), ['ours']], [request('2', ALL)], [end, ['ours', 'README.md']]];
  expect(ownersIn(steps).at(-1)).toEqual({ own: ['ours'], during_check: ['README.md'] });
});

test('a command that Esc or a crash cut off owns what changed within its time, and nothing after that snapshot', () => {
  const changed = [
    { path: 'soon', changedAt: 500 },
    { path: 'next day', changedAt: USUAL_TIMEOUT_MS + 1 },
  ];
  const steps = [[request('1', 'make')], [{ type: 'worker_gone' }, changed], [STOP, ['later']]];
  expect(ownersIn(steps)).toEqual([{ own: ['soon'], unsure: ['next day'] }, { own: [] }]);
});

test("neither what the user saves at a permission prompt nor the rule that they add there is the run's", () => {
  const rules = '.claude/settings.local.json';
  const steps = [[request('1', 'make')], [request('1', 'make'), ['mine']], [finish('1', 'make'), ['built', rules]]];
  expect(ownersIn(steps)).toEqual([{ own: [] }, { own: ['built'], unsure: [rules] }]);
});

test('a command that was refused owns nothing', () => {
  expect(ownersIn([[request('1', 'make')], [finish('1', 'make', { status: 'refused' }), ['mine']]])).toEqual([
    { own: [] },
  ]);
});

test("what a pull brought is not the run's, and a file outside the project is only if the command names it", () => {
  const command = 'git pull; sed -i x ../lib/named';
  const outside = ['../lib/named', '../lib/other'].map((path) => ({ path, outside: true }));
  const changed = [{ path: 'pulled', pulled: 'all' }, { path: 'mixed', pulled: 'part' }, ...outside];
  expect(ownersIn([[finish('1', command), changed]])).toEqual([
    { own: ['../lib/named'], unsure: ['mixed', '../lib/other'] },
  ]);
});

test("once a job is in the background, a change between calls may be the run's", () => {
  expect(ownersIn([[STOP, ['served']]], { files: { had_job: true } })).toEqual([{ own: [], unsure: ['served'] }]);
});

test("staging is the run's only during one of its commands", () => {
  const steps = [
    [request('1', 'git add -A'), [], { staged: true }],
    [finish('1', 'git add -A'), [], { staged: true }],
  ];
  expect(ownersIn(steps)).toEqual([{ own: 'all', staged: true }]);
});

test("while the run waits, a call is the run's only if it changes a file of the plan", () => {
  const steps = [
    [finish('1', 'make'), ['notes']],
    [finish('2', 'make'), ['src/page.js', 'more']],
  ];
  expect(ownersIn(steps, { phase: 'waiting' })).toEqual([{ own: [] }, { own: 'all' }]);
});

test("an undo's own writes belong to no call", () => {
  expect(ownersIn([[request('1', 'make')], [{ type: 'undone' }, ['restored']]])).toEqual([{ own: [] }]);
});

test('a command after which the snapshot failed gets its changes from the next one', () => {
  const changed = [
    { path: 'made', changedAt: 500 },
    { path: 'mine', changedAt: 1500 },
  ];
  const steps = [[request('1', 'make')], [finish('1', 'make'), [], { fault: 'the disk is full' }], [STOP, changed]];
  expect([ownersIn(steps), play(steps).calls]).toEqual([[{ own: ['made'] }], []]);
});

test("only the run's own changes that were not saved are recorded as such", () => {
  const [theirs, ours] = ['theirs', 'ours'].map((path) => [{ path, unsaved: true }]);
  expect(
    play([
      [request('1', 'make'), theirs],
      [finish('1', 'make'), ours],
    ]).unsaved,
  ).toEqual(['ours']);
});

test("a check's new files void no pass, but another call's edit while it runs does", () => {
  const [before, after] = [[], [{ path: 'cover.out', added: true }]].map((changed) =>
    play([[request('1', ALL)], [finish('1', ALL), changed]]),
  );
  expect(after.tree).toBe(before.tree);
  const start = [[request('1', ALL)]];
  const edited = play([...start, [edit('2', 'a'), ['a']]]);
  expect([changedDuringCall(play(start), play(start), '1'), changedDuringCall(edited, edited, '1')]).toEqual([
    false,
    true,
  ]);
});

test("a run of 0.6.0 takes every change for its own, and earlier edits are the job's", () => {
  const files = { ...NO_FILES, changed: ['a', 'b'], earlier: ['early'] };
  expect([ownChanges({ ...files, own: ['a'] }), othersChanges({ ...files, own: ['a'] })]).toEqual([
    ['early', 'a'],
    ['b'],
  ]);
  expect(ownChanges({ ...files, own: null })).toEqual(['early', 'a', 'b']);
});

test('new code that appears between calls counts, and so does the removal of code that a check generated', () => {
  const added = [{ path: 'helper.js', added: true }];
  expect(play([[STOP, added]]).changed).toEqual(['helper.js']);
  const generated = [[finish('1', ALL), added]];
  const removed = play([...generated, [finish('2', 'git clean -f'), [{ path: 'helper.js', content: null }]]]);
  expect([play(generated).changed, play(generated).unseen, removed.unseen]).toEqual([[], 0, 1]);
});
