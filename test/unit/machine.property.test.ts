import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCommand, readOptions } from '../../shared/commands/options.ts';
import { runSchema } from '../../shared/machine/run.ts';
import { agentOf, launchOf } from '../../shared/machine/shift.ts';
import { nextCommand } from '../../shared/messages/next.ts';
import {
  A_TEST,
  ACCEPT,
  ALL,
  DIRECT,
  DONE,
  Machine,
  OWN,
  PACKET,
  PAGE,
  PLAN,
  STORE,
  STUCK,
} from '../support/machine.ts';

const LINT = 'make lint';
const FILES = ['src/store.js', 'src/page.js', 'src/routes.js', 'src/home.js'];
const CHECKS = [STORE, PAGE, ALL, LINT];
const WORDS = ['ok', 'why?', 'leave out item 3', 'I want opus to finish it'];
const MESSAGES = [PLAN, PACKET, STUCK, 'Hmm.', 'PREWALK_QUESTION: why?', 'PREWALK_GO', `PREWALK_SKIPPED: 3\n${DONE}`];
/** Asks, failures, reminders and the one word of doubt, together. */
const MOST_PRODS = 6 + 2 + 2 + 1;

const one = (list, pick) => list[pick % list.length];

/** Types the command that status names, which must be accepted. */
function typeNext(m, settings) {
  const command = readCommand(`/${nextCommand(m.run)}`, '/');
  const { options, text } = readOptions(command);
  const typings = {
    prewalk: () => m.arm(settings),
    'pw-go': () => m.go({ now: Boolean(options.now), into: options.into, words: text }),
    'pw-resume': () => m.switchTo(m.run.shift.executor.model),
    'pw-revise': () => m.command({ type: 'revise', changes: text }),
    'pw-status': () => m.send({ type: 'tick' }),
  };
  typings[command.name]();
  ok(!m.effects.some(({ notice }) => ['not_now', 'no_handoff', 'still_on'].includes(notice?.kind)), m.toUser);
}

// biome-ignore format: one row per move, with its weight
const MOVES = [
  [5, (m) => m.edit('src/store.js').work().edit('src/home.js')],
  [2, (m, pick) => m.edit(one(FILES, pick), one(['works', 'works too', 'broken'], pick))],
  [1, (m, pick) => m.shell('git checkout .', { changes: { [one(FILES, pick)]: one([null, 'broken', 'works'], pick) } })],
  [1, (m, pick) => m.byHand({ [one(FILES, pick)]: one([null, 'broken', 'works'], pick) })],
  [1, (m, pick) => m.edit('test/page.test.js', one(['', A_TEST, A_TEST], pick))],
  [2, (m, pick) => m.shell(one(CHECKS, pick) + one(['', '', ' | tail'], pick))],
  [3, (m) => CHECKS.map((check) => m.shell(check))],
  [1, (m, pick) => m.shell(one(CHECKS, pick), { status: one(['refused', 'unreported', 'running'], pick) })],
  [6, (m) => m.stop(m.phase === 'planning' && m.at % 70 ? PLAN : m.role === 'reviewer' ? one([ACCEPT, ACCEPT, 'PREWALK_REWORK: more'], m.at / 10) : DONE)],
  [2, (m, pick) => m.stop(one(MESSAGES, pick))],
  [1, (m, pick) => (pick % 4 ? m.say(one(MESSAGES, pick)) : m.plan())],
  [1, (m, pick) => m.stop(DONE, { agent: one(['stranger', ...(m.run?.shifts ?? []).map(agentOf)], pick) })],
  [1, (m, pick) => m.breakOff(one(['error', 'interrupt'], pick))],
  [1, (m, pick) => m.request(one([m.model, m.model, 'strong'], pick))],
  [2, (m, pick) => m.type(one(WORDS, pick))],
  [1, (m, pick) => m.breakOff().type(one(WORDS, pick)).stop(one(['Hmm.', 'Shall I?', 'PREWALK_GO'], pick)).type('ok')],
  [1, (m, pick) => Object.assign(m, { failsToRestore: pick % 3 === 0, outcomes: pick % 4 ? {} : { [ALL]: one(['refused', 'running', null], pick) } })],
  [1, (m, pick) => m.send(one(m.reports, pick))],
  [1, (m, pick) => one([
    () => m.go({ now: true }),
    () => m.go({ skip: [2] }),
    () => m.retry({ packet: true }),
    () => m.command({ type: 'revise', changes: 'again' }),
    () => m.command({ type: 'reconcile', confirmation: 'I looked' }),
    () => m.command({ type: 'off' }),
    () => m.send({ type: 'rewound', since: 0 }).type('ok'),
    () => m.send({ type: 'rewound', since: m.at }),
    () => m.command({ type: 'set_auto', mode: 'on' }),
    () => m.send({ type: 'compacted', agent: m.agent }),
    () => Object.assign(m, { at: m.at + 2 * 3600_000 }).send({ type: 'tick' }),
  ], pick)()],
  [5, (m) => typeNext(m, m.presets)],
].flatMap(([weight, move]) => Array(weight).fill(move));

const REPEATABLE = ['shift_started', 'launch_requested', 'stopped', 'root_free', 'broke_off'];

function frozen(value) {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const part of Object.values(value)) frozen(part);
  return Object.freeze(value);
}

/** Checks the invariants at each transition, and keeps the host's reports so that they can arrive again. */
class WatchedMachine extends Machine {
  reports = [{ type: 'tick' }];
  launches = new Map();
  prods = 0;

  /** The report that the loop is working through, and the event of its latest transition. */
  input = null;
  event = null;
  trace = ({ event }) => {
    this.event = event;
  };
  /** Whether the user's own model has had the floor since prewalk last said that the run waits. */
  hasSpoken = false;

  dispatch(input) {
    if (REPEATABLE.includes(input.type)) this.reports.push(input);
    this.input = input;
    const { run: before, hasSpoken } = this;
    super.dispatch(input);
    if (before?.phase !== 'waiting' || before.id !== this.run?.id) return;
    if (this.run.phase === 'waiting') {
      if (input.type === 'user_prompt') strictEqual(this.replies.at(-1).begins, false);
      return;
    }
    if (this.run.phase === 'planning') return;
    const reason = this.reasonToGoOn(before, input, hasSpoken);
    ok(reason, `a waiting run went on at ${JSON.stringify(input)}`);
    this.reached.add(reason);
  }

  reasonToGoOn({ why }, { type, text, message }, hasSpoken) {
    if (type === 'go' || type === 'resume') return 'a command';
    if (type === 'stopped') return hasSpoken && message === 'PREWALK_GO' && 'passed on';
    if (type !== 'user_prompt') return false;
    return why.kind === 'question' ? 'an answer' : text === 'ok' && !hasSpoken && 'an approval';
  }

  stored(step) {
    const before = this.run;
    super.stored({ ...step, session: frozen(step.session) });
    const { run } = this;
    const { effects } = step;
    const input = { ...this.input, type: this.event };
    if (run?.phase !== 'waiting' || effects.some(({ type }) => type === 'announce_checkpoint')) this.hasSpoken = false;
    else if (input.type === 'user_prompt') this.hasSpoken = true;
    if (effects.some(({ prompt }) => prompt?.kind === 'brief')) ok(run.shift, 'a brief with nobody on a shift');
    if (input.type === 'rewound' && input.since === 0) strictEqual(run, null);
    if (input.type === 'rewound' && before && !run) this.reached.add('rewound');
    this.reached.add(this.phase).add(`${this.phase} ${this.route}`).add(this.role);
    if (run?.phase === 'working' && launchOf(run.shift)?.kind === 'direct') this.reached.add('fork');
    if (run?.phase !== before?.phase && run) deepStrictEqual(runSchema.parse(JSON.parse(JSON.stringify(run))), run);
    else if (run && run !== before) runSchema.parse(run);
    if (run && run.id === before?.id) strictEqual(run.config, before.config, 'the configuration is frozen');
    if (before?.phase === 'working' && run?.shift) {
      deepStrictEqual([run.shift.token, agentOf(run.shift)], [before.shift.token, agentOf(before.shift)], 'one worker');
    }
    if (input.type === 'user_prompt' || input.type === 'revise' || run?.id !== before?.id) this.prods = 0;
    if (run?.shift?.token !== before?.shift?.token) this.prods = 0;
    for (const effect of effects) this.check(effect, input, before);
  }

  check({ type, ending, prompt }, input, before) {
    if (type === 'launch') {
      strictEqual(this.launches.get(input.launchToken) ?? input.call, input.call, 'one subagent for a token');
      this.launches.set(input.launchToken, input.call);
    }
    const isProd = type === 'instruct' && ['stopped', 'check_finished', 'inspected'].includes(input.type);
    if (isProd) ok(++this.prods <= MOST_PRODS, `too many prods, the last of them ${prompt.kind}`);
    if (type !== 'archive') return;
    const { run, summary } = ending;
    this.reached.add(`${summary.outcome} ${summary.evidence}`);
    if (summary.outcome === 'complete') deepStrictEqual([before.phase, before.gave_up], ['checking', null]);
    if (summary.outcome === 'abandoned' || summary.evidence !== 'verified') return;
    const inPlay = (run.plan?.items ?? []).filter(({ state }) => state !== 'skipped');
    const commands = [...inPlay.flatMap((item) => item.commands), ...run.config.checks];
    ok(commands.length > 0, 'verified with no check');
    for (const command of commands) ok(this.project.passes(command), `verified, though ${command} fails`);
    if (run.handed_off_at === null) return;
    const [then, now] = [JSON.parse(run.files.handoff), this.project.files];
    ok(
      Object.keys({ ...then, ...now }).some((path) => then[path] !== now[path]),
      'verified with no change',
    );
    const isWhole = now['test/page.test.js'] || !then['test/page.test.js'];
    ok(isWhole || summary.review.by, 'verified with an emptied test that nobody accepted');
  }
}

function walk({ runner, direct, ...presets }, moves, reached) {
  // Status reads the real clock, by which a run of the future is never stale.
  const machine = new WatchedMachine({ runner, offered: direct ? { spawn: DIRECT } : {}, presets, reached, at: 4e12 });
  machine.project.checks[LINT] = (files) => !Object.values(files).includes('broken');
  machine.arm().say(PLAN);
  let wasManual = false;
  for (const [move, pick] of moves) {
    MOVES[move](machine, pick);
    const { run, route, failsToRestore } = machine;
    const isLent = run?.shift?.role === 'executor' && route !== 'spawn';
    // Only the user can undo a switch by hand.
    if (wasManual && !isLent) machine.model = OWN.model;
    wasManual = isLent && route === 'manual-model';
    if (!isLent && !failsToRestore) strictEqual(machine.send({ type: 'tick' }).model, OWN.model);
  }
  Object.assign(machine, { failsToRestore: false }).command({ type: 'off' });
  if (!wasManual) strictEqual(machine.model, OWN.model);
  strictEqual(machine.session.loan, null);
}

test('the invariants hold under random edits, reverts, checks, claims, errors and commands', () => {
  const settings = fc.record({
    runner: fc.boolean(),
    direct: fc.boolean(),
    handoff_mode: fc.constantFrom('auto', 'auto', 'spawn', 'manual-model'),
    fast: fc.boolean(),
    review: fc.boolean(),
    require_model_routing: fc.boolean(),
    fallback_executors: fc.constantFrom([], [], ['second', 'third']),
    checks: fc.constantFrom([], [LINT]),
  });
  const index = (size) => fc.noBias(fc.nat(size - 1));
  const moves = fc.array(fc.tuple(index(MOVES.length), index(252)), { minLength: 40, maxLength: 60 });
  const reached = new Set();
  fc.assert(
    fc.property(settings, moves, (chosen, steps) => walk(chosen, steps, reached)),
    { seed: 20261225, numRuns: 70 },
  );
  expect([...reached]).toEqual(
    expect.arrayContaining([
      ...['swap', 'spawn', 'manual-model'].flatMap((route) => [
        `handoff_requested ${route}`,
        `executor_running ${route}`,
      ]),
      ...['planning', 'checkpoint_ready', 'incomplete', 'stale', 'rescuer', 'reviewer', 'finisher', 'fork'],
      ...['complete verified', 'complete unverified', 'finished_by_planner verified', 'abandoned null'],
      ...['a command', 'an approval', 'an answer', 'passed on', 'rewound'],
    ]),
  );
});
