export interface Task {
  text: string;
  done: boolean;
  /** How the task is checked, as written; empty when the planner gave no check. */
  check: string;
  /** The shell commands in `check`; none when it is a manual check. */
  commands: string[];
}

const BULLET = /^(?:\*\*)?(?:[-*+•–]\s|\d{1,4}(?:[.)](?!\d)|[、．）])(?:\*\*)?|(?=\[[ xX✓✔]?\]|[✓✔✅☑☐⬜]))\s*/u;
const BOX = /^\[(\s?|[xX✓✔])\](?!\()\s*|^[☐⬜]\uFE0F?\s*/u;
const DONE_MARK = '(?:[✓✔✅☑]\uFE0F?|[([（](?:done|completed?)[)\\]）])';
const DONE_AT_START = new RegExp(`^[*_]{0,2}${DONE_MARK}[*_]{0,2}`, 'iu');
const DONE_AT_END = new RegExp(`[*_]{0,2}${DONE_MARK}[*_.]{0,2}$`, 'iu');
const CHECK_LABEL =
  /(?<![a-z/-])(?:verify|verification|check)(?:[*_]{0,2} ?[:：][*_]{0,2}|(?: with| by| via)? (?=`))/gi;
const CODE_SPAN = /``(?:[^`]|`(?!`)){1,2000}``|`[^`]{1,2000}`/g;

/** The text of each top-level item, with its wrapped lines and nested bullets joined on. */
function splitItems(list: string): string[] {
  const items: string[][] = [];
  let margin = Infinity;
  let afterBlank = false;
  let fenced: string[] | null = null;
  for (const line of list.replaceAll('\t', '    ').split('\n')) {
    const text = line.trim();
    if (text.startsWith('```') && !text.includes('```', 3)) {
      if (fenced) items.at(-1)?.push(`\`${fenced.join(' && ')}\``);
      fenced = fenced || items.length === 0 ? null : [];
    } else if (fenced) {
      if (text) fenced.push(text);
    } else if (text) {
      const indent = line.length - line.trimStart().length;
      const body = text.replace(BULLET, '');
      const startsWithCheck = items.length > 0 && /^[*_]{0,2}(?:verify|verification|check)[*_]{0,2}[:：]/i.test(body);
      if (BULLET.test(text) && indent <= margin + 1 && !startsWithCheck) {
        margin = Math.min(margin, indent);
        items.push([body]);
      } else if (indent > margin || !afterBlank || startsWithCheck) items.at(-1)?.push(body);
    }
    afterBlank = !text || (afterBlank && !BULLET.test(text) && line.length - line.trimStart().length <= margin);
  }
  return items.map((parts) => parts.join(' ').replace(/\s+/g, ' '));
}

function looksLikeCommand(code: string, otherWords: number): boolean {
  const words = code.split(' ').filter((word) => !/^\w+=/.test(word));
  const program = words[0] ?? '';
  if (!/^(?:[a-z./~(][\w./+:-]*|\[)$/.test(program)) return false;
  const isFileName = /\.\w{1,5}$/.test(program) && !/^\.{0,2}\/|\.sh$/.test(program);
  return words.length > 1 || (otherWords <= 1 && !isFileName);
}

/** The code spans that lead a check are its commands; a span deep in a sentence only names something. */
function commandsIn(check: string): string[] {
  const wordsIn = (text: string): number => text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
  const otherWords = wordsIn(check.replace(CODE_SPAN, ' '));
  const commands: string[] = [];
  let position = 0;
  for (const span of check.matchAll(CODE_SPAN)) {
    const gap = check.slice(position, span.index);
    const leads = commands.length === 0 ? wordsIn(gap) <= 2 : wordsIn(gap.replace(/\b(?:and|then)\b/g, '')) === 0;
    const code = span[0]
      .replace(/^``?|``?$/g, '')
      .trim()
      .replace(/^\$ /, '');
    if (!leads || !looksLikeCommand(code, otherWords)) break;
    commands.push(code);
    position = span.index + span[0].length;
  }
  return commands;
}

function trimEndOf(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function readTask(item: string): Task {
  const box = BOX.exec(item);
  const body = item.slice(box?.[0].length ?? 0);
  const masked = body.replace(CODE_SPAN, (span) => '`'.repeat(span.length));
  const label = [...masked.matchAll(CHECK_LABEL)].findLast((match) => match.index > 0);
  const title = trimEndOf(label ? body.slice(0, label.index) : body, ' -–—;,(（*_|；，');
  const rawCheck = label ? body.slice(label.index + label[0].length).trim() : '';
  const marked = DONE_AT_START.test(title) || DONE_AT_END.test(title) || DONE_AT_END.test(rawCheck);
  const check = rawCheck.replace(DONE_AT_END, '').trim();
  return {
    text: title.replace(DONE_AT_START, '').replace(DONE_AT_END, '').trim(),
    done: box ? Boolean(box[1]?.trim()) : marked,
    check: /[\p{L}\p{N}]/u.test(check) && !/^(?:tbd|todo|none|n\/a)\.?$/i.test(check) ? check : '',
    commands: commandsIn(check),
  };
}

export function readPlan(list: string): Task[] {
  return splitItems(list).map(readTask);
}

export function planDefects(plan: Task[], maxTodos: number): string[] {
  if (plan.length === 0) return ['Full Todo List has no items. Write each as: 1. [ ] <work> - verify: `<command>`'];
  const unchecked = plan.flatMap((task, index) => (task.check ? [] : [index + 1]));
  return [
    ...(plan.length > maxTodos ? [`The list has ${plan.length} items; the cap is ${maxTodos}. Merge some.`] : []),
    ...(plan[0]?.done ? [] : ['Task 1 is still open. Finish it and mark it [x].']),
    ...unchecked
      .slice(0, maxTodos)
      .map((number) => `Item ${number} has no check. End it with: - verify: \`<command>\``),
  ];
}
