// The command pw-auto, which shows or sets automatic mode.

import { autoSetting } from '../config/presets.ts';
import { saveAuto } from '../config/save.ts';
import { AUTO_MODES, type AutoMode } from '../machine/state/settings.ts';
import { wordNotice } from '../messages/notices.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import type { Host } from '../runtime/host.ts';
import { UserError } from '../system/errors.ts';
import { lines } from '../text/display.ts';
import { unknownChoice } from '../text/nearest.ts';
import type { Options } from './options.ts';

/** Saves the mode in the user's presets, and returns a sentence that says whether that worked. */
async function trySaving(host: Host, mode: AutoMode): Promise<string> {
  try {
    await saveAuto(host, mode);
    return `Saved for new sessions, in ${host.presetFile}.`;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `Not saved, so that holds for this session only. ${error.message}`;
  }
}

/** Sets the mode that `word` names, or with no word shows the current one. */
export async function setAuto(dispatcher: Dispatcher, { save }: Options, word: string): Promise<void> {
  const { session, host, reply, voice } = dispatcher;
  const mode = AUTO_MODES.find((each) => each === word);
  if (word && !mode) throw new UserError(unknownChoice('mode', word, AUTO_MODES));
  if (!mode) {
    if (save) throw new UserError(`Say which mode to save: ${host.prefix}pw-auto ${AUTO_MODES.join('|')} --save`);
    reply.answer = wordNotice({ kind: 'auto', mode: session.auto?.mode ?? (await autoSetting(host)) }, null, voice);
    return;
  }
  await dispatcher.dispatch({ type: 'set_auto', mode });
  const works = dispatcher.session.auto?.mode === mode;
  // Where the mode cannot work, the notice that says so is the answer.
  if (!works) reply.answer = reply.notices.pop() ?? null;
  if (save) reply.answer = lines(reply.answer, works ? await trySaving(host, mode) : 'Nothing was saved.');
}
