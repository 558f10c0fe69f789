// Writes the plugin's commands as a user would type them in a session.
import { type CommandName, type Options, readOptions } from '../commands/options.ts';
import { COMMANDS, type FlagName } from '../commands/table.ts';
import { UserError } from '../system/errors.ts';
import { clip } from '../text/display.ts';

/** Returns the check in the first kind of quotes that the plugin reads back unchanged. */
function quoteCheck(check: string): string {
  for (const quote of ['"', "'", '`']) {
    const quoted = `${quote}${check.replaceAll(quote, `\\${quote}`)}${quote}`;
    try {
      const { options, text } = readOptions({ name: 'prewalk', args: `--check ${quoted} -- task` });
      if (options.checks?.[0] === check && text === 'task') return quoted;
    } catch {
      // The check's own quotes end this kind too early, so the next kind is tried.
    }
  }
  throw new UserError(`--check ${clip(check, 60)} has too many kinds of quotes. Put it in a script, and name that.`);
}

/** Returns the command as one line, without the options that it does not take. `text` is never read as options. */
export function typeCommand(prefix: string, name: CommandName, options: Options = {}, text = ''): string {
  const values: [FlagName, string | number | boolean | undefined][] = [
    ['--fast', options.fast],
    ['--now', options.now],
    ['--preset', options.preset && `"${options.preset}"`],
    ['--into', options.into],
    ['--effort', options.effort],
    ['--max-todos', options.maxTodos],
    ['--max-cost', options.maxCost],
    ['--at', options.at],
    ['--rescues', options.rescues],
    ['--review', options.review],
    ['--no-review', options.review === false],
    ['--skip', options.skip?.join(',')],
    ...(options.checks ?? []).map((check): [FlagName, string] => ['--check', quoteCheck(check)]),
  ];
  const taken: FlagName[] = COMMANDS[name].flags;
  const flags = values.flatMap(([flag, value]) => {
    if (value === undefined || value === false || !taken.includes(flag)) return [];
    return value === true ? flag : `${flag} ${value}`;
  });
  const words = text && taken.length > 0 ? `-- ${text}` : text;
  return [`${prefix}${name}`, ...flags, words].filter(Boolean).join(' ');
}
