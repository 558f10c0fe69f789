import { readCommand } from '../../../shared/commands/options.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { nextLine, standing } from '../../../shared/messages/next.ts';
import { REQUEST_FOLLOWS } from '../../../shared/messages/review-request.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { textForModel } from '../../../shared/runtime/reply.ts';
import {
  beginsReview,
  prompted,
  sessionStarted,
  turnEnded,
  withdrawLongReview,
} from '../../../shared/runtime/turns.ts';
import { PREFIX } from '../features.ts';
import { tagIn } from '../tool-calls.ts';
import { LONGEST_CONTEXT } from './output.ts';
import type { Payload } from './payload.ts';

export async function onSessionStart(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { source, agent_id: agent = null } = payload;
  if (source === 'compact')
    return dispatcher.dispatch({ type: 'compacted', agent }, { type: 'context_reopened', agent });
  const cleared = source === 'clear' && payload.module?.cleared;
  if (cleared) await (await import('../../../shared/runtime/carry-over.ts')).carryAutoOver(dispatcher, cleared);
  await sessionStarted(dispatcher);
  const { run, reply, session, voice } = dispatcher;
  if (run && reply.notices.length === 0) reply.notices.push(`${standing(run)} ${nextLine(run, voice)}`);
  if (session.loan) {
    reply.notices.push(
      `Claude Code may show the executor as this session's model; requests go to ${session.loan.own.model}. /model settles it.`,
    );
  }
}

/** A background job or a subagent has ended, and the root is about to make a request anyway. */
export async function onNotification(dispatcher: Dispatcher, { prompt = '' }: Payload): Promise<void> {
  const tag = (name: string): string => tagIn(prompt, name);
  const [job, status] = [tag('task-id'), tag('status')];
  const reason = { kind: status === 'failed' ? 'error' : 'interrupt', text: tag('summary') } as const;
  const broke: Report[] = ['failed', 'killed', 'stopped'].includes(status)
    ? [{ type: 'broke_off', agent: job, reason }]
    : [];
  await dispatcher.dispatch({ type: 'job_ended', job }, ...broke);
  await turnEnded(dispatcher);
}

/** A command hook is not told who sent a prompt, so the host's own are known by their wrapping. */
export async function onUntracedPrompt(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { prompt = '' } = payload;
  if ((readCommand(prompt, PREFIX) ?? readCommand(prompt, '/')) || /^<(?:agent|teammate)-message /.test(prompt)) return;
  return prompt.startsWith('<task-notification>') ? onNotification(dispatcher, payload) : prompted(dispatcher, prompt);
}

/** "Clear context and implement" opens a new session, whose first prompt holds the plan. */
export async function onPlanAccepted(dispatcher: Dispatcher, { prompt = '', cwd, module }: Payload): Promise<void> {
  const { carryOver } = await import('../../../shared/runtime/carry-over.ts');
  await carryOver(dispatcher, module?.cleared ?? dispatcher.id, prompt, cwd);
}

/** A prompt's command hook has no way to give the model a long text whole. A Stop hook has. */
export async function postponeLongReview(dispatcher: Dispatcher, { hook_event_name: event }: Payload): Promise<void> {
  const { reply } = dispatcher;
  const isCut = event.startsWith('UserPrompt') && (textForModel(reply) ?? '').length > LONGEST_CONTEXT;
  if (isCut && beginsReview(dispatcher)) await withdrawLongReview(dispatcher, [REQUEST_FOLLOWS]);
}
