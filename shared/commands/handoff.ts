// The commands that start a run or a shift.

import { realPath } from '../git/paths.ts';
import { isReplaceable } from '../machine/arming.ts';
import type { Notice } from '../machine/effects.ts';
import { awaitsManualSwitch } from '../machine/facts/view.ts';
import { isExecutor } from '../machine/state/attempt.ts';
import { isActive } from '../machine/state/run.ts';
import { mayGo, whyNoHandoff } from '../machine/waiting.ts';
import { wordNotice } from '../messages/notices.ts';
import { gatherArmingFacts, pruneOldRuns } from '../runtime/arming.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { prepareHandoff } from '../runtime/project.ts';
import { runsElsewhere } from '../runtime/status.ts';
import { lastEntry } from '../store/history.ts';
import { UserError } from '../system/errors.ts';
import { lines } from '../text/display.ts';
import { undoChanges } from './changes.ts';
import type { Options } from './options.ts';

const refusal = ({ run, voice }: Dispatcher, notice: Notice): UserError =>
  new UserError(wordNotice(notice, run, voice));

export async function startRun(dispatcher: Dispatcher, options: Options, task: string): Promise<void> {
  const { host, project } = dispatcher;
  if (!isReplaceable(dispatcher.run)) throw refusal(dispatcher, { kind: 'already_active' });
  const { now = false, packet = false } = options;
  const facts = await gatherArmingFacts(
    host,
    project,
    now ? { ...options, fast: true } : options,
    dispatcher.voice.headless,
  );
  await dispatcher.dispatch({ type: 'arm', ...facts, task, now, packet, hasConversation: host.hasConversation() });
  if (dispatcher.run?.id === facts.id) dispatcher.reply.notices.push(...pruneOldRuns(host.home));
}

/** What a follow-up must not break. Dropping a run drops its checks, which is the way out of one that cannot pass. */
function lastChecks({ host, id, project }: Dispatcher): string[] {
  const last = lastEntry(host.home, id);
  return last && last.outcome !== 'abandoned' && last.project === realPath(project) ? last.checks : [];
}

/** `pw-go`, and `pw-retry`, which is another name for it. */
export async function handOff(dispatcher: Dispatcher, options: Options, words: string): Promise<void> {
  const { run, host, reply } = dispatcher;
  const { now = false, packet = false, skip = [] } = options;
  if (!run && now) {
    if (skip.length > 0)
      throw refusal(dispatcher, {
        kind: 'no_handoff',
        obstacle: { kind: 'no_such_item', item: skip[0] ?? 0, numbers: [] },
      });
    return startRun(dispatcher, { ...options, checks: [...lastChecks(dispatcher), ...(options.checks ?? [])] }, words);
  }
  if (awaitsManualSwitch(run)) return resumeByHand(dispatcher);
  if (!mayGo(run, now)) {
    const elsewhere = run ? [] : runsElsewhere(host, dispatcher.id, dispatcher.project);
    throw new UserError(lines(refusal(dispatcher, { kind: 'not_now', command: 'pw-go' }).message, ...elsewhere));
  }
  if (options.preset !== undefined || options.checks || options.maxCost !== undefined) {
    throw new UserError(
      `--preset, --check and --max-cost belong to the start of a run, and this one has begun. To start afresh: ${host.prefix}pw-off`,
    );
  }
  const facts = await prepareHandoff(dispatcher, run, {
    model: options.into ?? run.executor.model,
    effort: options.effort ?? run.executor.effort,
  });
  const command = { type: 'go' as const, ...facts, now, packet, skip, words };
  // A retry that is going to be refused must not undo anything first.
  if (options.clean && run.handed_off_at !== null && !whyNoHandoff(run, command))
    reply.notices.push(await undoChanges(dispatcher, {}, true));
  await dispatcher.dispatch(...(host.log ? [{ type: 'log_opened' as const, log: host.log }] : []), command);
}

export async function resumeByHand(dispatcher: Dispatcher): Promise<void> {
  const { run, host } = dispatcher;
  const facts =
    run &&
    (await prepareHandoff(
      dispatcher,
      run,
      isActive(run) && isExecutor(run.attempt) ? run.attempt.executor : run.executor,
    ));
  if (!facts) throw refusal(dispatcher, { kind: 'not_now', command: 'pw-resume' });
  const opened = host.log ? [{ type: 'log_opened' as const, log: host.log }] : [];
  await dispatcher.dispatch(...opened, { type: 'resume', ...facts, currentModel: (await host.currentModel()).model });
}
