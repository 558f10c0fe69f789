// Carries out one of the machine's effects. Code that few events need is imported on demand, so that hooks start
// quickly.

import type { Effect } from '../machine/effects.ts';
import { isExecutor } from '../machine/state/attempt.ts';
import { isActive } from '../machine/state/run.ts';
import type { BriefMaterial } from '../prompts/briefs.ts';
import { launchPrompt } from '../prompts/plumbing.ts';
import { appendStayed, isoTime } from '../store/history.ts';
import type { Situation } from './host.ts';
import { prepareHandoff } from './project.ts';
import type { EffectResult } from './reply.ts';
import { countChanges } from './snapshots.ts';
import { givesBrief, replyToEffect } from './wording.ts';

/**
 * Reads what goes into a brief. A reviewer gets the changes. Any other model gets the diff so far, and also the user's
 * prompts if it cannot see them in its own thread.
 */
async function readBriefMaterial({ host, run }: Situation): Promise<BriefMaterial> {
  if (!isActive(run)) return {};
  const { changesForReview, workSoFar } = await import('./inspection.ts');
  if (run.attempt.role === 'reviewer') return { changes: await changesForReview(host, run).catch(() => null) };
  const lacksConversation =
    isExecutor(run.attempt) && (run.attempt.context === 'packet' || run.plan?.in_context === false);
  return { workSoFar: await workSoFar(host, run), userPrompts: lacksConversation ? host.userPrompts() : [] };
}

export async function performEffect(situation: Situation, effect: Effect): Promise<EffectResult> {
  const { host, id, session, run, voice, project, cwd } = situation;
  switch (effect.type) {
    case 'announce_checkpoint': {
      const { checkpointNotice } = await import('./checkpoint-notice.ts');
      return run ? { notices: [await checkpointNotice(host, voice, run)] } : {};
    }
    case 'prepare':
      return run ? { answers: [{ type: 'prepared', ...(await prepareHandoff(situation, run, effect.executor)) }] } : {};
    case 'request_launch':
      return { instructions: [launchPrompt(await host.launchCall(effect.attempt_number, effect.token))] };
    case 'inspect':
      return run ? { answers: [(await import('./inspection.ts')).inspectChanges(host.home, run)] } : {};
    case 'count_changes':
      return { answers: [{ type: 'changes_counted', files: countChanges(project, cwd, effect.since) }] };
    case 'count_stayed':
      appendStayed(host.home, { at: isoTime(Date.now()), session_id: id, reason: effect.reason });
      return {};
    case 'consider_auto':
      return (await import('./arming.ts')).considerAuto(situation, effect);
    case 'settle_receipt':
      return (await import('./receipts.ts')).settleReceipt(host, id, session, effect.userHasSpoken);
    case 'follow_rewind':
      return { notices: [(await import('./rewind.ts')).followRewind(host, id, run, effect.since)] };
    case 'archive':
      // The dispatcher has already written the history's row, while it held the lock.
      return {};
    default: {
      const speech = { ...voice, planForm: host.planForm, planCall: host.planCall };
      return replyToEffect(effect, run, speech, givesBrief(effect) ? await readBriefMaterial(situation) : undefined);
    }
  }
}
