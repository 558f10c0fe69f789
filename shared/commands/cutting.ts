// Finds where an option's value ends in a typed prompt. No shell has split the prompt, and the user's own words follow
// the last option.
import { UserError } from '../system/errors.ts';
import { clip } from '../text/display.ts';

interface Cut {
  value: string;
  rest: string;
}

/** Takes a value off the front of `text`, or returns null if there is none. `flags` are the options that may follow it. */
export type Cutter = (text: string, flags: readonly string[]) => Cut | null;

// Keyboards with smart punctuation turn `--` into a dash and straight quotes into curly ones.
export const FLAG = /^(?:--|[—–](?=[a-z]))([^\s=]*)(=?)/;
const WORD = /^(?:["“]([^"”]*)["”]|['‘]([^'’]*)['’]|(?!--)(\S+))/;

/** Cuts one word, or a phrase in quotes. */
export function cutWord(text: string): Cut | null {
  const match = WORD.exec(text);
  return match && { value: match[1] ?? match[2] ?? match[3] ?? '', rest: text.slice(match[0].length) };
}

const ITEM = '#?\\d+(?: ?[-–] ?\\d+)?';
const ITEMS = new RegExp(`^["'“‘]?(${ITEM}(?:(?: ?, *(?:and )?| and )${ITEM})*)["'”’]?[,.;:]?(?!\\S)`);

/** Cuts a list of item numbers, such as `3,5` or `#2 and 4-6`. */
export function cutItems(text: string): Cut | null {
  const match = ITEMS.exec(text);
  const rest = text.slice(match?.[0].length);
  // In `--skip 3 5` the second number is an item too, and must not pass for the user's words.
  if (match?.[1] && !/^[ \t]*#?\d/.test(rest)) return { value: match[1], rest };
  if (!cutWord(text)) return null;
  throw new UserError(`--skip takes item numbers, such as 3,5 or 3-5, not "${clip(text, 40)}".`);
}

const straightenQuotes = (text: string): string => text.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");

/** Cuts a quoted command. A quote at the end of a word closes it, and any other quote opens a pair inside it. */
function cutQuoted(text: string, quote: string): Cut {
  const end = '[,.;:]?(?!\\S)';
  const inner = `${quote}(?!${end})[^${quote}]*${quote}`;
  const isCurly = text[0] !== quote;
  const pattern = new RegExp(`^${quote}((?:\\\\[^]|[^${quote}\\\\]|${inner})*)${quote}${end}`);
  const match = pattern.exec(isCurly ? straightenQuotes(text) : text);
  if (!match) throw new UserError(`--check has no closing ${quote} after ${clip(text, 60)}`);
  const command = (match[1] ?? '').replaceAll(`\\${quote}`, quote).replace(/^(`{1,2})([^`]+)\1$/, '$2');
  return { value: isCurly ? command.replace(/(?<= )[—–]/g, '--') : command, rest: text.slice(match[0].length) };
}

/** Matches a first word that is never a whole check, such as `npm`. */
const NEEDS_ARGUMENTS =
  /^(?:\w+=.*|!|\[|cd|env|test|grep|git|(?:ba|z)?sh|pwsh|p?np[mx]|yarn|bunx?|deno|node|tsx|python[\d.]*|uvx?|poetry|ruff|go|cargo|ruby|bundle|php|composer|dotnet|swift|mix|mvn|docker|(?:\.\/)?(?:gradlew?|mvnw))$/;
/** Matches a second word that is more likely part of the command than the start of the task, such as `test`. */
const LOOKS_LIKE_AN_ARGUMENT =
  /^(?:[-—–]\S|[&|;<>.]|\S*[/\\=]|[\w-]+\.[a-z]+$|(?:tests?|spec|check|lint|build|run|all|ci|verify|typecheck|src)(?:$|[-:_]))/;

/** Cuts the value of --check. A command of several words needs quotes, because nothing else shows where the task begins. */
export function cutCommand(text: string, flags: readonly string[]): Cut | null {
  const quote = straightenQuotes(text.slice(0, 1));
  if (/["'`]/.test(quote)) return cutQuoted(text, quote);
  const cut = cutWord(text);
  if (!cut) return null;
  const next = /^[ \t]+(\S{1,200})/.exec(cut.rest)?.[1] ?? '';
  const flag = FLAG.exec(next)?.[1];
  const endsHere = flag === '' || flags.includes(`--${flag}`) || !LOOKS_LIKE_AN_ARGUMENT.test(next);
  if (endsHere && !NEEDS_ARGUMENTS.test(cut.value)) return cut;
  const example = clip(`${cut.value} ${next}`, 60);
  throw new UserError(
    `Put quotes around the whole command, as in --check "${example}", so that it is clear where it ends.`,
  );
}
