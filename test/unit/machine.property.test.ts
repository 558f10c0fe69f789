import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCommand, readOptions } from '../../shared/commands/options.ts';
import { MAX_ROUNDS_OF_CHECKS } from '../../shared/limits.ts';
import { agentOf, launchOf } from '../../shared/machine/state/attempt.ts';
import { runSchema } from '../../shared/machine/state/run.ts';
import { nextCommand } from '../../shared/messages/next.ts';
import {
  A_TEST,
  ACCEPT,
  ALL,
  BY_PLANNER,
  DONE,
  Machine,
  OWN,
  PACKET,
  PAGE,
  PLAN,
  PLAN_CALL,
  STORE,
  STUCK,
} from '../support/machine.ts';

const LINT = 'make lint';
const FILES = ['src/store.js', 'src/page.js', 'src/routes.js', 'src/home.js'];
const CHECKS = [STORE, PAGE, ALL, LINT];
const WORDS = ['ok', 'why?', 'leave out item 3', 'I want opus to finish it'];
const MESSAGES = [
  PLAN,
  PACKET,
  STUCK,
  'Hmm.',
  'PREWALK_QUESTION: why?',
  'PREWALK_GO',
  `PREWALK_SKIPPED: 3\n${DONE}`,
  'PREWALK_WAIVED: 3\nPREWALK_GO',
];
/** Requests for checks, failures, reminders and one warning, together. */
const MOST_PRODS = MAX_ROUNDS_OF_CHECKS + 2 + 2 + 1;

const one = (list, pick) => list[pick % list.length];

/** Types the command that status names, which must be accepted. */
function typeNext(m, settings) {
  const command = readCommand(`/${nextCommand(m.run)}`, '/');
  const { options, text } = readOptions(command);
  const typings = {
    prewalk: () => m.arm(settings),
    'pw-go': () => m.go({ now: Boolean(options.now), into: options.into, words: text }),
    'pw-resume': () => m.switchTo(m.run.attempt.executor.model),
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
  [1, (m) => m.plan()],
  [2, (m, pick) => m.nextRequest(pick % 2 === 0)],
  [1, (m, pick) => m.stop(one([DONE, DONE, STUCK], pick), { provisional: true })],
  [1, (m, pick) => m.stop('PREWALK_QUESTION: A or B?').stop(one(['A.\nPREWALK_GO', 'Which do you want?'], pick))],
  [1, (m, pick) => m.type('use tabs').stop(one(['Tabs.\nPREWALK_GO', 'I have stopped it.'], pick))],
  [1, (m, pick) => Array.from({ length: one([3, 9], pick) }, () => m.request(undefined, 0.1).shell('ls'))],
  [1, (m) => m.run || m.command({ type: 'set_auto', mode: 'on' }).type('more of it').plan({ ...PLAN_CALL, start: 'now' }).nextRequest()],
  [1, (m, pick) => m.send({ type: 'check_running', command: ALL, ranMs: pick * 5000, quietMs: pick * 2000 })],
  [1, (m, pick) => m.stop(DONE, { agent: one(['stranger', ...(m.run?.attempts ?? []).map(agentOf)], pick) })],
  [1, (m, pick) => m.breakOff(one(['error', 'interrupt'], pick))],
  [1, (m, pick) => m.request(one([undefined, undefined, 'strong'], pick))],
  [2, (m, pick) => m.type(one(WORDS, pick))],
  [1, (m, pick) => m.breakOff().type(one(WORDS, pick)).stop(one(['Hmm.', 'Shall I?', 'PREWALK_GO'], pick)).type('ok')],
  [1, (m, pick) => Object.assign(m, { refusesAgents: pick % 7 ? null : 'no', outcomes: pick % 4 ? {} : { [ALL]: one(['refused', 'running', null], pick) } })],
  [1, (m, pick) => m.send(one(m.reports, pick))],
  [1, (m, pick) => one([
    () => m.go({ now: true }),
    () => m.go({ skip: [2] }),
    () => m.go({ packet: true }),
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

const REPEATABLE = ['agent_started', 'launch_requested', 'stopped', 'root_free', 'broke_off'];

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

  /** The event that the machine is deciding. */
  input = null;
  /** Whether the user's own model has had the floor since prewalk last said that the run waits. */
  hasSpoken = false;

  handle(input, ...rest) {
    if (REPEATABLE.includes(input.type)) this.reports.push(input);
    this.input = input;
    super.handle(input, ...rest);
  }

  /** Says what allows a waiting run to go on, or returns false if nothing does. */
  reasonToGoOn({ why, talk }, { type, text, message }) {
    if (type === 'go' || type === 'resume') return 'a command';
    if (type === 'stopped' && message.includes('PREWALK_GO'))
      return this.hasSpoken ? 'passed on' : why.kind === 'question' && "the planner's answer";
    if (type === 'stopped') return this.hasSpoken && talk.edited && 'done by the planner';
    if (type !== 'user_prompt') return false;
    return ['question', 'paused'].includes(why.kind) ? 'an answer' : text === 'ok' && !this.hasSpoken && 'an approval';
  }

  stored(step) {
    const before = this.run;
    super.stored({ ...step, session: frozen(step.session) });
    const { run } = this;
    const { effects } = step;
    const { input } = this;
    if (before?.phase === 'waiting' && before.id === run?.id && !['waiting', 'planning'].includes(run.phase)) {
      const reason = this.reasonToGoOn(before, input);
      ok(reason, `a waiting run went on at ${JSON.stringify(input)}`);
      this.reached.add(reason);
    }
    if (input.provisional) {
      strictEqual(run?.id, before?.id, 'a provisional stop ends no run');
      strictEqual(run?.attempts.length, before?.attempts.length, 'a provisional stop ends no attempt');
    }
    const agent = before?.attempt && agentOf(before.attempt);
    if (agent && input.type === 'user_prompt')
      ok(
        effects.some((effect) => effect.type === 'stop_agent' && effect.agent === agent),
        'the executor pauses',
      );
    if (this.role === 'executor') ok(run.used.executor_requests <= run.config.max_requests, 'the limit holds');
    if (run?.phase === 'waiting') this.reached.add(run.why.kind);
    if (run?.routine) this.reached.add('routine');
    if (run?.phase !== 'waiting' || effects.some(({ type }) => type === 'announce_checkpoint')) this.hasSpoken = false;
    else if (input.type === 'user_prompt') this.hasSpoken = true;
    if (effects.some(({ prompt }) => prompt?.kind === 'brief')) ok(run.attempt, 'a brief with nobody at work');
    if (input.type === 'rewound' && input.since === 0) strictEqual(run, null);
    if (input.type === 'rewound' && before && !run) this.reached.add('rewound');
    this.reached.add(this.phase).add(`${this.phase} ${this.route}`).add(this.role);
    if (run?.phase === 'working' && launchOf(run.attempt)?.kind === 'direct') this.reached.add('fork');
    if (run?.phase !== before?.phase && run) deepStrictEqual(runSchema.parse(JSON.parse(JSON.stringify(run))), run);
    else if (run && run !== before) runSchema.parse(run);
    if (run && run.id === before?.id) strictEqual(run.config, before.config, 'the configuration is frozen');
    if (before?.phase === 'working' && run?.attempt) {
      deepStrictEqual(
        [run.attempt.token, agentOf(run.attempt)],
        [before.attempt.token, agentOf(before.attempt)],
        'one worker',
      );
    }
    if (input.type === 'user_prompt' || input.type === 'revise' || run?.id !== before?.id) this.prods = 0;
    if (run?.attempt?.token !== before?.attempt?.token) this.prods = 0;
    for (const effect of effects) this.check(effect, input, before);
  }

  check({ type, ending, prompt }, input, before) {
    if (type === 'launch') {
      strictEqual(this.launches.get(input.launchToken) ?? input.call, input.call, 'one subagent for a token');
      this.launches.set(input.launchToken, input.call);
    }
    const isProd = type === 'instruct' && ['stopped', 'inspected'].includes(input.type);
    if (isProd) ok(++this.prods <= MOST_PRODS, `too many prods, the last of them ${prompt.kind}`);
    if (type !== 'archive') return;
    const { run, summary } = ending;
    this.reached.add(`${summary.outcome} ${summary.evidence}`);
    if (summary.outcome === 'complete' && summary.evidence) strictEqual(before.phase, 'checking');
    if (summary.outcome === 'abandoned' || summary.evidence !== 'verified') return;
    const inPlay = (run.plan?.items ?? []).filter(({ state, waived }) => state !== 'skipped' && !waived);
    const commands = [...inPlay.flatMap((item) => item.commands), ...run.config.checks];
    ok(commands.length > 0 || summary.review?.by, 'verified with no check and no review');
    for (const command of commands) ok(this.project.passes(command), `verified, though ${command} fails`);
    if (run.handed_off_at === null) return;
    const [then, now] = [JSON.parse(run.files.handoff), this.project.files];
    const hasChanged = Object.keys({ ...then, ...now }).some((path) => then[path] !== now[path]);
    // The planner may have done the whole job before the handoff, and then says so by finishing or accepting it.
    const plannerVouches = summary.outcome === 'finished_by_planner' || summary.review?.by;
    ok(hasChanged || (plannerVouches && summary.files.length > 0), 'verified with no change');
    const isWhole = now['test/page.test.js'] || !then['test/page.test.js'];
    ok(isWhole || summary.review.by, 'verified with an emptied test that nobody accepted');
  }
}

function walk({ runner, direct, ...presets }, moves, reached) {
  // Status reads the real clock, by which a run of the future is never stale.
  const machine = new WatchedMachine({
    runner,
    supported: direct ? {} : { spawn: BY_PLANNER },
    presets,
    reached,
    at: 4e12,
  });
  machine.project.checks[LINT] = (files) => !Object.values(files).includes('broken');
  machine.arm().plan();
  for (const [move, pick] of moves) {
    MOVES[move](machine, pick);
    // The user switches back once an executor that they switched to by hand has ended.
    if (machine.route !== 'manual-model') machine.model = OWN.model;
  }
  strictEqual(machine.command({ type: 'off' }).run, null);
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
    max_requests: fc.constantFrom(200, 6),
    max_cost_usd: fc.constantFrom(null, null, 1),
    checks: fc.constantFrom([], [LINT]),
  });
  const index = (size) => fc.noBias(fc.nat(size - 1));
  const moves = fc.array(fc.tuple(index(MOVES.length), index(252)), { minLength: 40, maxLength: 60 });
  const reached = new Set();
  fc.assert(
    fc.property(settings, moves, (chosen, steps) => walk(chosen, steps, reached)),
    // Shrinking a failing walk would take minutes.
    { seed: 20261225, numRuns: 70, endOnFailure: true },
  );
  expect([...reached]).toEqual(
    expect.arrayContaining([
      ...['spawn', 'manual-model'].flatMap((route) => [`handoff_requested ${route}`, `executor_running ${route}`]),
      ...['planning', 'checkpoint_ready', 'incomplete', 'stale', 'rescuer', 'reviewer', 'finisher', 'fork'],
      ...['complete verified', 'complete unverified', 'finished_by_planner verified', 'abandoned null'],
      ...['a command', 'an approval', 'an answer', 'passed on', "the planner's answer", 'rewound'],
      ...['paused', 'limit', 'routine', 'check_timeout'],
    ]),
  );
});
