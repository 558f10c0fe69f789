// Whose change it is. Times are in milliseconds.
import { expect, test } from 'vitest';
import { NO_FILES } from '../../shared/machine/ledger.ts';
import { NOTHING_DONE, othersChanges, ownChanges, timeOfCommand, withOwners } from '../../shared/machine/ownership.ts';
import { Machine, STUCK } from '../support/machine.ts';

const STARTED = { ...NO_FILES, base: 'start', last: 'start' };
const ran = (from, to) => ({ ran: [{ from, to }] });
const wrote = (...written) => ({ written });

/** Each look has the changes' times, or stretches of time, and what the run did just before it. */
function after(...looks) {
  let files = STARTED;
  for (const [at, [times, doings = {}, facts = {}]] of looks.entries()) {
    const sinceLast = Object.entries(times).map(([path, time]) => {
      const [from, to = from] = [time].flat();
      return { path, from, to };
    });
    const look = { snapshot: `look ${at}`, sinceLast, lost: false, ...facts };
    const start = look.lost ? { ...files, base: look.snapshot } : files;
    files = { ...withOwners(start, look, { ...NOTHING_DONE, ...doings }).files, last: look.snapshot };
  }
  return files;
}

const owners = (...looks) => after(...looks).spans.map(({ own }) => own);

test("a change is the run's while its command runs, with a tick of grace for the file system's clock", () => {
  const times = { before: 980, tick: 995, during: 1500, end: 2000, later: 2001, gone: [0, 1500], goneEarly: [0, 900] };
  expect(owners([times, ran(1000, 2000)])).toEqual([['tick', 'during', 'end', 'gone']]);
});

test('an editing tool owns the files that it named, and no other', () => {
  expect(owners([{ named: 1, beside: 1 }, wrote('named')])).toEqual([['named']]);
});

test('a command runs from its start, from the last snapshot if that is unknown, and not at all if it was refused', () => {
  const times = [700, undefined, null].map((startedAt) =>
    timeOfCommand({ ...STARTED, last_at: 300 }, { startedAt }, 900),
  );
  expect(times).toEqual([[{ from: 700, to: 900 }], [{ from: 300, to: 900 }], []]);
});

test('a call that is reported late claims what an earlier look saw of it', () => {
  const files = after([{ edited: 100, built: 500, theirs: 50 }], [{}, wrote('edited')], [{}, ran(400, 600)]);
  expect([files.spans[0].own, files.own]).toEqual([
    ['edited', 'built'],
    ['edited', 'built'],
  ]);
  expect(files.unclaimed.map(({ path }) => path)).toEqual(['theirs']);
});

test("edits of a file never claim the user's change before them, even where one look saw two of them", () => {
  expect(owners([{ a: 100 }], [{ a: 900 }, wrote('a')], [{}, wrote('a')])).toEqual([[], null]);
});

test('what changed in a turn about something else cannot be claimed later', () => {
  expect(owners([{ a: 100 }, { aside: true }], [{}, { ...ran(0, 900), ...wrote('a') }])).toEqual([[]]);
});

test("spans of the run's alone are joined, but not across another's change or a move to another commit", () => {
  const own = [{ a: 1 }, wrote('a')];
  expect(after(own, own, own).spans).toEqual([{ from: 'start', to: 'look 2', after_handoff: false, own: null }]);
  expect(owners(own, [{ b: 1 }], own)).toEqual([null, [], null]);
  expect(owners(own, [...own, { rebased: true }], own)).toEqual([null, ['a'], null]);
});

test("across a lost snapshot a command's changes have a span to themselves, and without a command none", () => {
  const own = [{ a: 1 }, wrote('a')];
  expect(owners(own, [{}, ran(0, 9), { lost: true }], own)).toEqual([null, null, null]);
  expect(owners([{}, {}, { lost: true }])).toEqual([]);
});

test("a run of 0.6.0 takes every change for its own; earlier edits are the job's", () => {
  const files = { ...STARTED, changed: ['a', 'b'], earlier: ['early'] };
  expect([ownChanges({ ...files, own: ['a'] }), othersChanges({ ...files, own: ['a'] })]).toEqual([
    ['early', 'a'],
    ['b'],
  ]);
  expect(ownChanges({ ...files, own: null })).toEqual(['early', 'a', 'b']);
});

const sinceHandoff = ({ run }) => run.files.spans.flatMap(({ after_handoff, own }) => (after_handoff ? [own] : []));

test('in a run, what changed at a permission prompt, in the background or before Esc is not its own', () => {
  const machine = new Machine().handedOff();
  const startedAt = machine.at;
  machine.project.times = { 'waited.js': startedAt - 100 };
  machine.shell('npm run dev', { job: 'server', startedAt, changes: { 'waited.js': '1', 'made.js': '1' } });
  machine.byHand({ 'served.js': '1' }).breakOff();
  expect(sinceHandoff(machine)).toEqual([['made.js'], []]);
});

test('a call that the host never reported counts until its timeout', () => {
  const machine = new Machine().handedOff();
  const { at, project } = machine;
  Object.assign(project, { unreported: [{ from: at - 900, to: at - 500 }], times: { 'junk.js': at - 700 } });
  machine.byHand({ 'junk.js': '1', 'mine.js': '1' });
  machine.send({ type: 'worker_gone', shiftToken: machine.run.shift.token, reason: { kind: 'gone', text: 'killed' } });
  expect(sinceHandoff(machine)).toEqual([['junk.js']]);
});

test("an undo's own writes are not taken for those of a call that may still be running", () => {
  const machine = new Machine().handedOff().edit('src/page.js').stop(STUCK);
  machine.project.unreported = [{ from: 0, to: Infinity }];
  machine.byHand({ 'src/page.js': null }).send({ type: 'undone', all: false }, { type: 'glance' });
  expect(sinceHandoff(machine)).toEqual([null, []]);
});

test('a call after which the files could not be looked at has its changes at the next look', () => {
  const machine = new Machine().handedOff();
  const { at, project } = machine;
  project.fault = 'the disk is full';
  machine.shell('sh work', { startedAt: at - 100, changes: { 'made.js': '1' } });
  Object.assign(project, { fault: null, times: { 'made.js': at - 50, 'mine.js': at - 500 } });
  machine.byHand({ 'mine.js': '1' }).breakOff();
  expect([sinceHandoff(machine), machine.run.files.unlooked]).toEqual([[['made.js']], []]);
});
