import { isActive } from '../machine/state/run.ts';
import { gatherArmingFacts } from './arming.ts';
import { Dispatcher } from './dispatcher.ts';
import { reportUserPrompt } from './turns.ts';

/** No command was typed, so nothing may take the place of a request. */
function answerAsNotice({ reply }: Dispatcher): void {
  if (reply.answer !== null) reply.notices.push(reply.answer);
  reply.answer = null;
}

/** To the user, a session whose context was cleared is still the one that they typed `pw-auto` in. */
export async function carryAutoOver(dispatcher: Dispatcher, from: string): Promise<void> {
  const { auto } = new Dispatcher({ host: dispatcher.host, id: from, project: dispatcher.project }).peek();
  if (!auto?.typed || dispatcher.peek().auto?.typed) return;
  await dispatcher.dispatch({ type: 'set_auto', mode: auto.mode });
  answerAsNotice(dispatcher);
}

/**
 * A host's "clear context and implement" goes on in a new session, with the accepted plan as its first prompt. A run
 * that was still planning follows the work there, and so does automatic mode.
 */
export async function carryOver(dispatcher: Dispatcher, from: string, plan: string): Promise<void> {
  const { host, project } = dispatcher;
  const old = new Dispatcher({ host, id: from, project });
  const { run } = old.peek();
  await carryAutoOver(dispatcher, from);
  if (run?.phase === 'planning') {
    const facts = {
      ...(await gatherArmingFacts(host, project, {})),
      config: run.config,
      support: await host.support(run.executor, run.config),
    };
    await dispatcher.dispatch({
      type: 'arm',
      ...facts,
      task: run.task,
      hasConversation: true,
      now: false,
      packet: false,
    });
    await old.dispatch({ type: 'off' });
  } else await reportUserPrompt(dispatcher, plan);
  await dispatcher.dispatch({ type: 'plan_written_elsewhere', agent: null, source: 'plan_mode' });
  answerAsNotice(dispatcher);
}

/** A branch of a conversation takes its run along, unless a model is at work on it, and keeps automatic mode. */
export async function followBranch(dispatcher: Dispatcher, from: string): Promise<void> {
  const old = new Dispatcher({ host: dispatcher.host, id: from, project: dispatcher.project, audible: false });
  const { run } = old.peek();
  await carryAutoOver(dispatcher, from);
  if (!run || isActive(run) || dispatcher.peek().run) return;
  await dispatcher.dispatch({ type: 'run_arrived', run });
  await old.dispatch({ type: 'run_left', to: dispatcher.id });
}
