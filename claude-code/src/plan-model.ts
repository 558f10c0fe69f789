// Works out which model really answers in Claude Code's plan mode.
import { answersAs, modelKey } from '../../shared/models.ts';
import { aliasVariable } from './features.ts';
import type { SettingsFiles } from './settings.ts';

/**
 * Returns the model that answers. In plan mode it may not be the session's: `opusplan` moves from Sonnet to Opus, and
 * Haiku moves to Sonnet. The host reports an `opusplan` session as Sonnet, so only the settings tell those two apart.
 */
export function answeringModel(model: string, planMode: boolean, settings: SettingsFiles): string {
  const meaningOf = (alias: string): string => settings.variable(aliasVariable(alias))?.value ?? alias;
  if (modelKey(model) === 'opusplan') return meaningOf(planMode ? 'opus' : 'sonnet');
  if (!planMode) return model;
  const chosen = settings.variable('ANTHROPIC_MODEL') ?? settings.all('model')[0];
  if (modelKey(chosen?.value ?? '') === 'opusplan' && answersAs(meaningOf('sonnet'), model)) return meaningOf('opus');
  const isHaiku = modelKey(model) === 'haiku' || (chosen?.value === 'haiku' && answersAs(meaningOf('haiku'), model));
  return isHaiku ? meaningOf('sonnet') : model;
}
