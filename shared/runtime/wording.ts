// Turns the effects that need no disk and no host into parts of a reply.

import type { Effect } from '../machine/effects.ts';
import { isExecutor } from '../machine/state/attempt.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import type { Voice } from '../messages/next.ts';
import { wordNotice } from '../messages/notices.ts';
import type { BriefMaterial } from '../prompts/briefs.ts';
import { reviewShown } from '../prompts/review.ts';
import { type Dialect, wordPrompt } from '../prompts/word-prompt.ts';
import type { EffectResult } from './reply.ts';

/** Whether the effect gives a model its brief, for which the diff and the user's prompts have to be read first. */
export const givesBrief = (effect: Effect): boolean =>
  effect.type === 'start_agent' || effect.type === 'launch' || ('prompt' in effect && effect.prompt.kind === 'brief');

/** Returns the part of the reply for an effect. It is empty for the effects that perform.ts carries out itself. */
export function replyToEffect(
  effect: Effect,
  run: Run | null,
  speech: Voice & Dialect,
  material?: BriefMaterial,
): EffectResult {
  const brief = (): string => wordPrompt({ kind: 'brief' }, run, speech, material);
  switch (effect.type) {
    case 'notify':
      return { notices: [wordNotice(effect.notice, run, speech)] };
    case 'answer':
      return { answer: wordNotice(effect.notice, run, speech) };
    case 'instruct': {
      const asksForReview = givesBrief(effect) && isActive(run) && run.attempt.role === 'reviewer';
      const answers = asksForReview ? [reviewShown(material?.changes ?? null)] : [];
      return { instructions: [wordPrompt(effect.prompt, run, speech, material)], answers };
    }
    case 'deny':
      return { denial: wordPrompt(effect.prompt, run, speech) };
    case 'halt':
      return { halts: true };
    case 'cut_off':
      return { cutsOff: true };
    case 'start_agent': {
      if (!isActive(run) || !isExecutor(run.attempt)) return {};
      const { token, executor, effort, context } = run.attempt;
      return { agent: { token, model: executor.model, effort, inherits: context === 'full', brief: brief() } };
    }
    case 'stop_agent':
      return { stopAgent: effect.agent };
    case 'launch':
      return { launch: { model: effect.model, effort: effect.effort, inherits: effect.inherits, brief: brief() } };
    case 'run_checks':
      return { checks: { lines: effect.lines, timeoutMs: effect.timeoutMs } };
    case 'wake':
      return { wakeAt: effect.at };
    default:
      return {};
  }
}
