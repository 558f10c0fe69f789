// The commands that start a run or hand it to the executor: prewalk, pw-go and pw-resume.

import { realPath } from '../git/paths.ts';
import { isReplaceable } from '../machine/arming.ts';
import type { Notice } from '../machine/effects.ts';
import type { Input } from '../machine/events.ts';
import { awaitsManualSwitch } from '../machine/facts/view.ts';
import { isExecutor } from '../machine/state/attempt.ts';
import { isActive } from '../machine/state/run.ts';
import { mayGo, whyNoHandoff } from '../machine/waiting.ts';
import { wordNotice } from '../messages/notices.ts';
import { gatherArmingFacts, pruneOldRuns } from '../runtime/arming.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import type { Host } from '../runtime/host.ts';
import { prepareHandoff } from '../runtime/project.ts';
import { runsElsewhere } from '../runtime/status.ts';
import { lastEntry } from '../store/history.ts';
import { UserError } from '../system/errors.ts';
import { lines } from '../text/display.ts';
import { undoChanges } from './changes.ts';
import type { Options } from './options.ts';

const refusal = ({ run, voice }: Dispatcher, notice: Notice): UserError =>
  new UserError(wordNotice(notice, run, voice));

/** Tells the machine which log the conversation is writing, since a resumed session may have a new one. */
const logEvents = ({ log }: Host): Input[] => (log ? [{ type: 'log_opened', log }] : []);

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

/**
 * Returns the user's checks from the session's last run, which a follow-up must not break. An abandoned run has none,
 * so that pw-off is a way out of a check that cannot pass.
 */
function lastChecks({ host, id, project }: Dispatcher): string[] {
  const last = lastEntry(host.home, id);
  return last && last.outcome !== 'abandoned' && last.project === realPath(project) ? last.checks : [];
}

/** Runs pw-go, or pw-retry, which is another name for it. */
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
  await dispatcher.dispatch(...logEvents(host), command);
}

/** Runs pw-resume, with which the user makes this conversation the executor's after switching its model by hand. */
export async function resumeByHand(dispatcher: Dispatcher): Promise<void> {
  const { run, host } = dispatcher;
  if (!run) throw refusal(dispatcher, { kind: 'not_now', command: 'pw-resume' });
  const executor = isActive(run) && isExecutor(run.attempt) ? run.attempt.executor : run.executor;
  const facts = await prepareHandoff(dispatcher, run, executor);
  const { model: currentModel } = await host.currentModel();
  await dispatcher.dispatch(...logEvents(host), { type: 'resume', ...facts, currentModel });
}
