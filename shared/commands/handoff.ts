// The commands that start a run or a shift.
import { UserError } from '../errors.ts';
import { isReplaceable } from '../machine/arming.ts';
import { mayHandOff, whyNoHandoff } from '../machine/blocked.ts';
import type { Notice } from '../machine/effects.ts';
import { isActive } from '../machine/run.ts';
import { wordNotice } from '../messages/notices.ts';
import { armingFacts, tidyUp } from '../runtime/arming.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { prepared } from '../runtime/perform.ts';
import { takeBack } from './changes.ts';
import type { Options } from './options.ts';

const refusal = ({ run, voice }: Dispatcher, notice: Notice): UserError =>
  new UserError(wordNotice(notice, run, voice));

export async function arm(dispatcher: Dispatcher, options: Options, task: string): Promise<void> {
  const { host, project } = dispatcher;
  if (!isReplaceable(dispatcher.run)) throw refusal(dispatcher, { kind: 'already_active' });
  const { now = false, packet = false } = options;
  const facts = await armingFacts(host, project, now ? { ...options, fast: true } : options);
  await dispatcher.dispatch({ type: 'arm', ...facts, task, now, packet, hasConversation: host.hasConversation() });
  if (dispatcher.run?.id === facts.id) tidyUp(dispatcher);
}

export async function handOff(
  dispatcher: Dispatcher,
  type: 'go' | 'retry',
  options: Options,
  words: string,
): Promise<void> {
  const { run, host, reply } = dispatcher;
  const { now = false, packet = false, skip = [] } = options;
  if (!run && now) {
    if (skip.length > 0)
      throw refusal(dispatcher, {
        kind: 'no_handoff',
        obstacle: { kind: 'no_such_item', item: skip[0] ?? 0, numbers: [] },
      });
    return arm(dispatcher, options, words);
  }
  if (!mayHandOff(run, type, now)) throw refusal(dispatcher, { kind: 'not_now', command: `pw-${type}` });
  if (options.preset !== undefined || options.checks) {
    throw new UserError(
      `--preset and --check belong to the start of a run, and this one has begun. To start afresh: ${host.prefix}pw-off`,
    );
  }
  const facts = await prepared(dispatcher, {
    model: options.into ?? run.executor.model,
    effort: options.effort ?? run.executor.effort,
  });
  if (!facts) return;
  const command = { type, ...facts, now, packet, skip, words };
  // A retry that is going to be refused must not undo anything first.
  if (options.clean && run.handed_off_at !== null && !whyNoHandoff(run, command))
    reply.notices.push(await takeBack(dispatcher, {}, true));
  await dispatcher.dispatch(...(host.log ? [{ type: 'log_opened' as const, log: host.log }] : []), command);
}

export async function resumeByHand(dispatcher: Dispatcher): Promise<void> {
  const { run, host } = dispatcher;
  const facts = run && (await prepared(dispatcher, (isActive(run) && run.shift.executor) || run.executor));
  if (!facts) throw refusal(dispatcher, { kind: 'not_now', command: 'pw-resume' });
  const opened = host.log ? [{ type: 'log_opened' as const, log: host.log }] : [];
  await dispatcher.dispatch(...opened, { type: 'resume', ...facts, currentModel: (await host.currentModel()).model });
}
