import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PACKET } from '../../scripts/rig/example.ts';
import { readCommand, readOptions } from '../../shared/commands/options.ts';
import { nextCommand, nextFallback } from '../../shared/machine/next.ts';
import { isActive, runSchema } from '../../shared/machine/run.ts';
import { transition } from '../../shared/machine/transition.ts';
import { armEvent, Machine, OFFER, OWN, offer, shellEvent } from '../support/machine.ts';

const ALL_CHECKS = 'node --test test/store.test.js && node --test test/page.test.js && node --test';
const COMPLETE = 'PREWALK_COMPLETE';

const settings = fc.record({
  handoff_mode: fc.constantFrom('auto', 'spawn', 'spawn', 'manual-model'),
  fast: fc.boolean(),
  review: fc.boolean(),
  require_model_routing: fc.boolean(),
  fallback_executors: fc.constantFrom([], ['second', 'third']),
});

/** Each choice is made to fit the current run or to miss it, so that deep states and near misses are both common. */
const choices = fc.record({
  type: fc.constantFrom(
    ...[
      'arm',
      'go',
      'go',
      'retry',
      'retry',
      'resume',
      'revise',
      'reconcile',
      'off',
      'advance',
      'advance',
      'tick',
      'sleep',
      'repeat',
      'repeat',
    ],
    ...[
      'user_prompt',
      'swap_refused',
      'launch_failed',
      'model_seen',
      'tool_requested',
      'broke_off',
      'executor_gone',
      'compacted',
    ],
    ...Array(3)
      .fill(['launch_requested', 'launch_succeeded', 'executor_started', 'tool_finished', 'stopped', 'stopped'])
      .flat(),
  ),
  fits: fc.constantFrom(true, true, true, false),
  agent: fc.constantFrom(null, 'a', 'b', 'c'),
  message: fc.constantFrom(PACKET, PACKET.replace('[x]', '[ ]'), COMPLETE, COMPLETE, 'PREWALK_INCOMPLETE: no', 'Hmm.'),
  flag: fc.boolean(),
  pick: fc.nat(50),
});

function eventFor({ type, fits, agent, message, flag, pick }, run, history, runSettings) {
  if (type === 'repeat') return history[pick % history.length] ?? { type: 'tick' };
  if (type === 'arm') return armEvent(runSettings);
  const attempt = fits && isActive(run) ? run.attempt : null;
  const starts = ['go', 'retry', 'resume', 'advance'].includes(type);
  const from =
    type === 'executor_started' || type === 'launch_succeeded'
      ? attempt?.route === 'swap'
        ? null
        : agent
      : fits
        ? (attempt?.agent_id ?? null)
        : agent;
  const model = (run && type === 'advance' && run.phase === 'incomplete' && nextFallback(run)) || 'cheap';
  return {
    ...shellEvent(ALL_CHECKS, fits ? 'passed' : 'failed'),
    type: type === 'sleep' ? 'tick' : type,
    agent: from,
    token: starts ? `token${history.length}` : (attempt?.token ?? `token${pick}`),
    call: attempt?.call_id ?? `call${pick % 3}`,
    offer: offer(model, { swap: flag ? OFFER : { ...OFFER, sameTurn: true } }),
    changes: type === 'revise' ? 'again' : { files: [], lastAt: 1 },
    ...{
      project: '/project',
      packetOnly: false,
      currentModel: fits ? 'cheap' : 'strong',
      confirmation: flag ? 'sure' : null,
    },
    ...{
      model: fits ? 'cheap' : 'strong',
      answered: true,
      message,
      text: 'why?',
      reason: 'broke',
      byUser: flag,
      searchesWeb: flag,
      turn: null,
      log: null,
    },
  };
}

function eventForNextCommand(run) {
  const command = readCommand(`/${nextCommand(run)}`, '/');
  const { options, text } = readOptions(command);
  const model = options.into ?? run?.settings.executor.model;
  if (command.name === 'prewalk') return armEvent();
  const type = command.name === 'pw-status' ? 'tick' : command.name.slice('pw-'.length);
  return {
    type,
    offer: offer(model),
    token: 'next',
    project: '/project',
    currentModel: model,
    changes: text,
    confirmation: text,
  };
}

function walk(runSettings, steps, reached) {
  let { run, at } = new Machine().checkpoint(runSettings);
  const history = [];
  const world = { model: OWN.model, launches: new Map(), prods: 0 };
  for (const choice of steps) {
    const event = eventFor(choice, run, history, runSettings);
    // A repeated command is typed anew, so it gets a new token; repeated host events keep theirs.
    history.push(['go', 'retry', 'resume', 'advance'].includes(event.type) ? { type: 'tick' } : event);
    at += choice.type === 'sleep' ? 2 * 3600_000 : 10;
    const before = run;
    const snapshot = JSON.stringify(before);
    const step = transition(before, { ...event, at, prefix: '/' });
    const has = (type) => step.effects.find((effect) => effect.type === type);
    ({ run } = step);
    reached.add(has('archive')?.ending.outcome ?? `${run?.phase} ${run?.attempt?.route ?? ''}`.trim());

    expect(JSON.stringify(before), 'the input is never changed').toBe(snapshot);
    if (run) expect(runSchema.parse(run), 'what is stored can be read back').toEqual(run);

    // Never two live executors.
    if (isActive(before) && isActive(run)) {
      const wasUnstartedManual = before.attempt.route === 'manual-model' && before.attempt.started_at === null;
      if (!wasUnstartedManual) expect(run.attempt.token).toBe(before.attempt.token);
      if (before.attempt.started_at !== null) expect(run.attempt.agent_id).toBe(before.attempt.agent_id);
    }
    if (has('launch')) {
      expect(world.launches.get(event.token) ?? event.call).toBe(event.call);
      world.launches.set(event.token, event.call);
    }

    // Never complete without the bound executor's marker.
    if (has('archive')?.ending.outcome === 'complete') {
      expect(event).toMatchObject({ type: 'stopped', message: COMPLETE, agent: before.attempt.agent_id });
      expect(before.attempt.started_at).not.toBeNull();
    }

    // The packet survives until completion, revision or pw-off.
    if (
      before?.checkpoint &&
      !['off', 'revise'].includes(event.type) &&
      has('archive')?.ending.outcome !== 'complete'
    ) {
      expect(run.checkpoint.packet).toBe(before.checkpoint.packet);
    }

    // The session always gets its model back.
    for (const effect of step.effects) {
      if (effect.type === 'swap') world.model = effect.executor.model;
      if (effect.type === 'restore') world.model = effect.own.model;
    }
    expect(world.model === OWN.model).toBe(run?.attempt?.route !== 'swap');

    // Prodding is bounded until the user speaks or a new attempt begins.
    const isFresh =
      ['arm', 'revise'].includes(event.type) || (event.type === 'user_prompt' && run?.phase === 'planning');
    if ((isFresh && !has('answer')) || run?.attempt?.token !== before?.attempt?.token) world.prods = 0;
    if (event.type === 'stopped' && (has('instruct') || has('request_launch'))) world.prods++;
    expect(world.prods).toBeLessThanOrEqual(isActive(run) ? 2 : 3);

    // The command that status names is accepted.
    const next = transition(run, { ...eventForNextCommand(run), at, prefix: '/' });
    expect(
      next.effects.filter((effect) => effect.refused),
      nextCommand(run),
    ).toEqual([]);
  }
}

test('the invariants hold under random, repeated, foreign and reordered events', () => {
  const reached = new Set();
  const walks = fc.property(settings, fc.array(choices, { minLength: 40, maxLength: 120 }), (chosen, steps) =>
    walk(chosen, steps, reached),
  );
  fc.assert(walks, { seed: 20261225, numRuns: 600 });
  const routed = ['swap', 'spawn', 'manual-model'].flatMap((route) =>
    ['handoff_requested', 'executor_running', 'stale'].map((phase) => `${phase} ${route}`),
  );
  expect([...reached]).toEqual(
    expect.arrayContaining([
      ...routed,
      'planning',
      'checkpoint_ready',
      'incomplete',
      'complete',
      'abandoned',
      'finished_by_planner',
    ]),
  );
});
