// Runs inside Claude Code, without Node. It holds no rule: it reports events, and does what the reply or the note says.
import type { ClassicInput, Engine, On } from './api.ts';
import { flush, forward, homeFolder, noteFile, queue, readNote, seen, show } from './bridge.ts';
import { onCommand, onPrompt, onTurnStart } from './prompts.ts';
import { onStep } from './steps.ts';
import { onStop, onSubagentStop } from './stops.ts';
import { onToolCall, permitted } from './tools.ts';
import { onFailure, onTurnEnd, withContext } from './turns.ts';
import { redeemed } from './typed-ahead.ts';

function remember({ transcript_path }: ClassicInput): void {
  seen.transcript = transcript_path;
}

/** Only Node reads presets. This spares it a start where they do not mention automatic mode. */
async function presetsMentionAuto($: Engine): Promise<boolean> {
  const file = `${await homeFolder($)}/prewalk-presets.json`;
  return seen.session !== '' && (await $.fs.exists(file)) && /\bauto["']?\s*:/.test(await $.fs.read(file));
}

export function register(on: On): void {
  on('classic.SessionStart', async ($, e, next) => {
    const note = await readNote($);
    remember(e);
    const result = await next(e);
    const followsNote = e.source === 'clear' && (await $.fs.exists(await noteFile($, seen.cleared ?? seen.session)));
    if (!note && !followsNote && !(await presetsMentionAuto($))) return result;
    return withContext(result, show($, await forward($, e)).instructions);
  });

  on('classic.UserPromptSubmit', (_$, e, next) => {
    remember(e);
    return next(e);
  });

  on('classic.PostModelSwitch', async ($, e, next) => {
    if (e.source !== 'resume' && (await readNote($))?.home) {
      queue({ type: 'model_settled' });
      await flush($, null);
    }
    return next(e);
  });

  on('classic.Stop', ($, e, next) => onStop($, e, next));

  on('classic.StopFailure', async ($, e, next) => {
    await onFailure($, e);
    return next(e);
  });

  on('classic.SubagentStart', async ($, e, next) => {
    if ((await readNote($))?.hears === 'run') await forward($, e);
    return next(e);
  });

  on('classic.SubagentStop', ($, e, next) => onSubagentStop($, e, next));

  on('command.run', ($, e, next) => onCommand($, e, next));
  on('prompt.submit', ($, e, next) => onPrompt($, e, next));
  on('tool.call', ($, e, next) => onToolCall($, e, next));

  on('tool.check', async (_$, e, next) => permitted(e, await next(e)));

  on('prompt.attachment', async ($, e, next) =>
    next(e.type === 'hook_additional_context' ? { ...e, text: await redeemed($, e.text) } : e),
  );

  on('turn.start', async ($, e, next) => {
    await readNote($);
    await onTurnStart($, e);
    return next(e);
  });

  on('turn.step', async function* ($, e, next) {
    return yield* onStep($, e, next);
  });

  on('turn.complete', async ($, e, next) => {
    await onTurnEnd($, e);
    return next(e);
  });
}
