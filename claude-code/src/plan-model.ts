import { answersAs, modelKey } from '../../shared/models.ts';
import type { SettingsFiles } from './settings.ts';

/**
 * The model that answers, which in plan mode may not be the session's: `opusplan` moves from Sonnet to Opus, and
 * Haiku to Sonnet. The host names an `opusplan` session by its Sonnet, so only the settings tell the two apart.
 */
export function answeringModel(model: string, planMode: boolean, settings: SettingsFiles): string {
  const meaningOf = (alias: string): string =>
    settings.variable(`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`)?.value ?? alias;
  if (modelKey(model) === 'opusplan') return meaningOf(planMode ? 'opus' : 'sonnet');
  if (!planMode) return model;
  const chosen = settings.variable('ANTHROPIC_MODEL') ?? settings.all('model')[0];
  if (modelKey(chosen?.value ?? '') === 'opusplan' && answersAs(meaningOf('sonnet'), model)) return meaningOf('opus');
  return modelKey(model) === 'haiku' || (chosen?.value === 'haiku' && answersAs(meaningOf('haiku'), model))
    ? meaningOf('sonnet')
    : model;
}
