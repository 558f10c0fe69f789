// Moves a run and automatic mode to a new session id, when the host continues a conversation under one.

import { isActive } from '../machine/state/run.ts';
import { gatherArmingFacts } from './arming.ts';
import { Dispatcher } from './dispatcher.ts';
import { reportUserPrompt } from './turns.ts';

export interface Branch {
  from: string;
  at: number;
  isInSameFolder: boolean;
}

/** Shows the reply's answer as a notice. An answer would replace the model's request, and the user typed no command. */
function turnAnswerIntoNotice({ reply }: Dispatcher): void {
  if (reply.answer !== null) reply.notices.push(reply.answer);
  reply.answer = null;
}

/** Copies the mode that the user typed with `pw-auto` in the session `from`. To them, it is still the same session. */
export async function carryAutoOver(dispatcher: Dispatcher, from: string): Promise<void> {
  const { auto } = new Dispatcher({ host: dispatcher.host, id: from, project: dispatcher.project }).peek();
  if (!auto?.typed || dispatcher.peek().auto?.typed) return;
  await dispatcher.dispatch({ type: 'set_auto', mode: auto.mode });
  turnAnswerIntoNotice(dispatcher);
}

/**
 * Follows a host's "clear context and implement", which opens a new session with the accepted plan as its first prompt.
 * Automatic mode moves to the new session, and so does a run that was still planning.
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
  turnAnswerIntoNotice(dispatcher);
}

/**
 * Moves the run of the session `from` to a branch whose last turn was at `at`, and copies automatic mode. The run stays
 * behind if a model is working on it, or if the branch is in another folder. One that began after that turn stays too,
 * and is not mentioned, since the branch knows nothing of it.
 */
export async function followBranch(dispatcher: Dispatcher, { from, at, isInSameFolder }: Branch): Promise<void> {
  const { host, project, reply } = dispatcher;
  const old = new Dispatcher({ host, id: from, project, audible: false });
  const { run } = old.peek();
  await carryAutoOver(dispatcher, from);
  if (!run || run.created_at > at || dispatcher.peek().run) return;
  if (isActive(run) || !isInSameFolder) {
    reply.notices.push(`The run stays in the session that this one was forked from: ${host.resumeCommand} ${from}`);
    return;
  }
  await dispatcher.dispatch({ type: 'run_arrived', run });
  await old.dispatch({ type: 'run_left', to: dispatcher.id });
}
