// Carries out one of the machine's effects.

import { messageOf } from '../errors.ts';
import type { Effect, EffectOf, Prompt } from '../machine/effects.ts';
import type { Input } from '../machine/events.ts';
import { isOwed } from '../machine/loan.ts';
import type { Run } from '../machine/run.ts';
import { isActive } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import { isExecutor } from '../machine/shift.ts';
import { fenced } from '../messages/lists.ts';
import { wordNotice } from '../messages/notices.ts';
import { STOP_NOW } from '../messages/planner-prompts.ts';
import { launchPrompt } from '../messages/plumbing.ts';
import { wordPrompt } from '../messages/prompts.ts';
import { NO_VERDICT } from '../messages/review-request.ts';
import { lines } from '../text/display.ts';
import type { Outcome, Task, World } from './world.ts';
import { settled } from './world.ts';

const notice = (text: string): Outcome => ({ notices: [text] });
const answered = (...answers: Input[]): Outcome => ({ answers });

function* restore({ host }: World, session: Session): Task<Outcome> {
  if (!session.loan || !isOwed(session)) return {};
  const { own, lent } = session.loan;
  try {
    const result = yield* settled(host.restore(own, lent));
    return result ? answered({ type: 'restored', ...result }) : {};
  } catch (error) {
    return notice(`The session is still on ${lent.at(-1)}: ${messageOf(error)}. Use /model ${own.model}`);
  }
}

/** The host would not start the shift. An executor's goes on by the next route. */
export function* refusal({ host }: World, run: Run | null, shiftToken: string, reason: string): Task<Input> {
  if (!isActive(run) || !isExecutor(run.shift))
    return { type: 'worker_gone', shiftToken, reason: { kind: 'error', text: reason } };
  return { type: 'route_refused', shiftToken, reason, ...(yield* settled(host.prepared(run, run.shift.executor))) };
}

function* begin(world: World, { run, loan }: Session, effect: EffectOf<'begin'>): Task<Outcome> {
  const { token: shiftToken, model } = effect;
  try {
    if (!model && loan?.owed) throw new Error("the session could not be put back on the planner's model");
    const isNow = (yield* settled(world.host.begin(effect))) === 'now';
    return {
      begins: true,
      answers: isNow ? [{ type: 'shift_started', shiftToken, agent: null, turn: null, log: null }] : [],
    };
  } catch (error) {
    return answered(yield* refusal(world, run, shiftToken, messageOf(error)));
  }
}

function* told({ host, snapshots }: World, run: Run | null, prompt: Prompt): Task<string> {
  const isReview = prompt.kind === 'brief' && isActive(run) && run.shift.role === 'reviewer';
  return wordPrompt(prompt, run, host, isReview ? yield* settled(snapshots.changesForReview(run)) : null);
}

function* askAlone(world: World, run: Run | null, earlier: string | null): Task<Outcome> {
  if (!isActive(run)) return {};
  const request = yield* told(world, run, { kind: 'brief' });
  const prompt = earlier === null ? request : lines(request, `\nYou replied:\n${fenced(earlier)}`, NO_VERDICT);
  return { question: { token: run.shift.token, model: run.planner.model ?? '', prompt } };
}

export function* perform(world: World, session: Session, effect: Effect): Task<Outcome> {
  const { host, snapshots, books, voice } = world;
  const { run } = session;
  const worded = (prompt: Prompt): string => wordPrompt(prompt, run, host);
  switch (effect.type) {
    case 'notify':
      return notice(wordNotice(effect.notice, run, voice));
    case 'answer':
      return { answer: wordNotice(effect.notice, run, voice) };
    case 'instruct':
      return { instructions: [yield* told(world, run, effect.prompt)] };
    case 'ask_alone':
      return yield* askAlone(world, run, effect.earlier);
    case 'repeat_last_words':
      return { lastWords: effect.text };
    case 'deny':
      return { denial: worded(effect.prompt) };
    case 'halt':
      return { halts: true };
    case 'stop_planner':
      return host.endsTurns ? { endsTurn: true } : { instructions: [STOP_NOW] };
    case 'announce_checkpoint':
      return run ? notice(yield* settled(books.checkpointNotice(run))) : {};
    case 'prepare':
      return run ? answered({ type: 'prepared', ...(yield* settled(host.prepared(run, effect.executor))) }) : {};
    case 'begin':
      return yield* begin(world, session, effect);
    case 'start_agent': {
      if (!isActive(run) || !isExecutor(run.shift)) return {};
      const { token, executor, effort, context } = run.shift;
      const brief = lines(worded({ kind: 'brief' }), yield* settled(snapshots.workSoFar(run)));
      return { agent: { token, model: executor.model, effort, inherits: context === 'full', brief } };
    }
    case 'request_launch':
      return { instructions: [launchPrompt(yield* settled(host.launchCall(effect.attempt, effect.token)))] };
    case 'launch': {
      const { model, effort, inherits } = effect;
      return { launch: { model, effort, inherits, brief: worded({ kind: 'brief' }) } };
    }
    case 'run_check':
      return { check: { line: effect.line, timeoutMs: effect.timeoutMs } };
    case 'wake':
      return { wakeAt: effect.at };
    case 'inspect':
      return run ? answered(yield* settled(snapshots.inspect(run, effect.commands))) : {};
    case 'restore':
      return yield* restore(world, session);
    case 'recall_turn':
      return answered({ type: 'turn_recalled', ...(yield* settled(host.recallTurn())) });
    case 'count_changes':
      return answered({ type: 'changes_counted', files: snapshots.countChanges(effect.since) });
    case 'count_stayed':
      yield* settled(books.countStayed(effect.reason));
      return {};
    case 'consider_auto':
      return yield* settled(books.considerAuto(session));
    case 'settle_receipt':
      return yield* settled(books.settleReceipt(session, effect.userHasSpoken));
    case 'follow_rewind':
      return notice(yield* settled(snapshots.followRewind(run, effect.since)));
    case 'archive':
      // The store has written it, under the lock.
      return {};
  }
}
