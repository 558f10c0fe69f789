import { ok } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ACCEPT, ALL, BY_PLANNER, DIRECT, DONE, Machine, PAGE, STORE } from '../support/machine.ts';

const REWORK = 'PREWALK_REWORK: not like that';
const VERSIONS = ['works', 'works too', 'works as well', 'broken'];
const one = (list, pick) => list[pick % list.length];

/** Makes random moves, and keeps its own account of the verdicts and of the files that each check passed on. */
function walk({ runner, direct }, moves, reached) {
  const m = new Machine({ runner, supported: { spawn: direct ? DIRECT : BY_PLANNER } });
  const filesNow = () => JSON.stringify(Object.entries(m.project.files).sort());
  const passed = new Set();
  for (const [line, check] of Object.entries(m.project.checks))
    m.project.checks[line] = (files) => check(files) && Boolean(passed.add(`${line} ${filesNow()}`));
  let accepted = null;
  const answer = (message) => {
    if (m.role === 'reviewer' && [ACCEPT, REWORK].includes(message)) accepted = message === ACCEPT ? filesNow() : null;
    return m.stop(message);
  };
  const actions = [
    () => answer(m.role === 'reviewer' ? ACCEPT : DONE),
    () => answer(m.role === 'reviewer' ? REWORK : DONE),
    (pick) => answer(one([DONE, ACCEPT, REWORK, 'Not done.'], pick)),
    () => [STORE, PAGE, ALL].map((line) => m.run && m.shell(line)),
    (pick) => m.edit('src/page.js', one(VERSIONS, pick)),
    (pick) => m.byHand({ 'src/page.js': one(VERSIONS, pick) }),
    (pick) => m.breakOff(one(['error', 'interrupt'], pick)),
  ];
  m.handedOff({ review: true, max_rescues: 0 }).work();
  for (const [action, pick] of moves) {
    if (m.run?.phase === 'waiting') m.go();
    if (!m.run) break;
    one(actions, action)(pick);
  }
  const { summary } = m.ending ?? {};
  reached.add(`${m.result.split(':')[0]}${summary?.reworks.length ? ' after a rework' : ''}`);
  if (summary?.evidence !== 'verified') return;
  ok(accepted === filesNow(), 'verified on files that the latest verdict did not accept');
  for (const line of [STORE, PAGE, ALL])
    ok(passed.has(`${line} ${filesNow()}`), `verified, and ${line} never passed on these files`);
}

test('a run is verified only on files that the planner accepted and that every check passed on', () => {
  const host = fc.record({ runner: fc.boolean(), direct: fc.boolean() });
  const moves = fc.array(fc.tuple(fc.noBias(fc.nat(6)), fc.noBias(fc.nat(3))), { minLength: 20, maxLength: 40 });
  const reached = new Set();
  fc.assert(
    fc.property(host, moves, (chosen, steps) => walk(chosen, steps, reached)),
    { seed: 20261229, numRuns: 150 },
  );
  expect([...reached]).toEqual(expect.arrayContaining(['verified', 'verified after a rework', 'unverified']));
});
