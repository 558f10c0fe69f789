// Carries out the machine's effects. Those that few events cause load their code on demand, so that hooks start quickly.
import { messageOf } from '../errors.ts';
import type { Effect, EffectOf } from '../machine/effects.ts';
import { isBorrowed } from '../machine/home.ts';
import type { Offer } from '../machine/offer.ts';
import { isActive } from '../machine/run.ts';
import { wordNotice } from '../messages/notices.ts';
import { STOP_NOW } from '../messages/planner-prompts.ts';
import { launchPrompt } from '../messages/plumbing.ts';
import { wordPrompt } from '../messages/prompts.ts';
import type { ModelChoice } from '../models.ts';
import type { Dispatcher } from './dispatcher.ts';
import { projectOf } from './project.ts';

export async function prepared(
  dispatcher: Dispatcher,
  executor: ModelChoice,
): Promise<{ offer: Offer; project: string | null } | null> {
  const { run, host } = dispatcher;
  return run && { offer: await host.offer(executor, run.config), project: projectOf(run, dispatcher.project) };
}

async function restore(dispatcher: Dispatcher, { own, lent }: EffectOf<'restore'>): Promise<void> {
  const { home, run } = dispatcher.session;
  if (!home?.owed || isBorrowed(run) || dispatcher.hostIsBusy || dispatcher.restoreFailed) return;
  const result = await dispatcher.host.restore(own, lent).catch((error: unknown) => {
    dispatcher.restoreFailed = true;
    dispatcher.reply.notices.push(
      `The session is still on ${lent.at(-1)}: ${messageOf(error)}. Use /model ${own.model}`,
    );
  });
  if (result) await dispatcher.dispatch({ type: 'restored', ...result });
}

/** The host would not start the shift. An executor's goes on by the next route. */
export async function startRefused(dispatcher: Dispatcher, shiftToken: string, reason: string): Promise<void> {
  const { run } = dispatcher.peek();
  const facts = isActive(run) && run.shift.executor && (await prepared(dispatcher, run.shift.executor));
  await dispatcher.dispatch(
    facts
      ? { type: 'route_refused', shiftToken, reason, ...facts }
      : { type: 'worker_gone', shiftToken, reason: { kind: 'gone', text: reason } },
  );
}

async function begin(dispatcher: Dispatcher, effect: EffectOf<'begin'>): Promise<'refused' | undefined> {
  const { token: shiftToken, model } = effect;
  let start: 'now' | 'queued';
  try {
    if (!model && dispatcher.session.home?.owed)
      throw new Error("the session could not be put back on the planner's model");
    start = await dispatcher.host.begin(effect);
  } catch (error) {
    await startRefused(dispatcher, shiftToken, messageOf(error));
    return 'refused';
  }
  dispatcher.reply.begins = true;
  if (start === 'now')
    await dispatcher.dispatch({ type: 'shift_started', shiftToken, agent: null, turn: null, log: null });
  return undefined;
}

export async function perform(dispatcher: Dispatcher, effect: Effect): Promise<'refused' | undefined> {
  const { reply, host, run, voice } = dispatcher;
  const keep = (texts: string[], text: string): void => void (text && texts.push(text));
  switch (effect.type) {
    case 'notify':
      keep(reply.notices, wordNotice(effect.notice, run, voice));
      break;
    case 'answer':
      reply.answer = wordNotice(effect.notice, run, voice);
      break;
    case 'instruct':
      keep(reply.instructions, wordPrompt(effect.prompt, run, host));
      break;
    case 'deny':
      reply.denial = wordPrompt(effect.prompt, run, host);
      break;
    case 'halt':
      reply.halts = true;
      break;
    case 'stop_planner':
      if (host.endsTurns) reply.endsTurn = true;
      else reply.instructions.push(STOP_NOW);
      break;
    case 'announce_checkpoint':
      keep(reply.notices, await (await import('./checkpoint-notice.ts')).checkpointNotice(dispatcher));
      break;
    case 'prepare': {
      const facts = await prepared(dispatcher, effect.executor);
      if (facts) await dispatcher.dispatch({ type: 'prepared', ...facts });
      break;
    }
    case 'begin':
      return begin(dispatcher, effect);
    case 'start_agent':
      reply.agent = (await import('./agent-order.ts')).agentOrder(host, run);
      break;
    case 'request_launch':
      reply.instructions.push(launchPrompt(await host.launchCall(effect.attempt, effect.token)));
      break;
    case 'launch': {
      const { model, effort, inherits } = effect;
      reply.launch = { model, effort, inherits, brief: wordPrompt({ kind: 'brief' }, run, host) };
      break;
    }
    case 'run_check':
      reply.check = { line: effect.line, timeoutMs: effect.timeoutMs };
      break;
    case 'wake':
      reply.wakeAt = effect.at;
      break;
    case 'inspect':
      if (run) await dispatcher.dispatch((await import('./inspection.ts')).inspect(host.home, run, effect.commands));
      break;
    case 'restore':
      await restore(dispatcher, effect);
      break;
    case 'consider_auto':
      await dispatcher.dispatch(await (await import('./arming.ts')).considerAuto(dispatcher));
      break;
    case 'settle_receipt':
      await (await import('./receipts.ts')).settleReceipt(dispatcher, effect.userHasSpoken);
      break;
    case 'follow_rewind':
      keep(reply.notices, (await import('./rewind.ts')).followRewind(host, dispatcher.id, run, effect.since));
      break;
    case 'archive':
      // Written under the lock, with the transition.
      break;
  }
  return undefined;
}
