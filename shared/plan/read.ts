// Reads a plan from the last message of a turn. Two forms count: the packet, and a list of lines like
//   1. [ ] Add the page in src/page.js - verify: `npm test`
// A plan in any other layout is not parsed. The planner is asked to restate it.

import { clip } from '../text/display.ts';
import { asSpan, codeSpans, holdsProse, type Line, linesOf, masked, rowsOf, trimEndOf } from './markdown.ts';
import { NO_NOTES, type PacketDefect, readSections, type Sections, STANDING_RISK, sectionDefects } from './packet.ts';

export interface WrittenItem {
  /** The model's own number, or the position from 1 if the list is unnumbered or its numbers do not rise. */
  number: number;
  text: string;
  ticked: boolean;
  /** The check as it was written, or empty if there is none. */
  check: string;
  /** The check's command lines. A check in words has none. */
  commands: string[];
  /** Whether only a person can do this step. */
  manual: boolean;
}

export interface WrittenPlan {
  items: WrittenItem[];
  /** The "Notes:" after the list. A packet's constraints and risks are added to them. */
  notes: string;
  /**
   * Is set if the message is meant as the eight-section packet. Its excuse is the one in "Verification Already Run".
   */
  packet: { defects: PacketDefect[]; excuse: string | null } | null;
  /** Why the planner could not run its check, from an "UNVERIFIED:" line anywhere outside code. */
  excuse: string | null;
  /** Whether the planner hands off routine work at once, with no first edit. */
  startsNow: boolean;
}

// The commands in a check

/** Matches the start of a command such as `npm test`, `go vet` or `./check.sh`, but not of "make sure". */
const KNOWN_PROGRAM =
  /^(?:(?:npm|npx|pnpm|yarn|bunx?|deno|node|python3?|uv|poetry|cargo|mvn|gradle|dotnet|bundle|bash|sh) \S|go (?:test|vet|build)\b|(?:pytest|tsc|make)(?: (?!sure)|$)|\.\/\S)/;
/**
 * Matches code that cannot be run: a capitalised word (`Done`), a file (`page.js`), a route (`/api/users`), or a
 * command with a placeholder (`curl <url>`).
 */
const NOT_A_COMMAND = /^(?:[A-Z][a-z]*(?: |$)|[^\s.][^\s]*\.(?!sh$)\w{1,5}$|\/[\w/-]*$)| <[a-z][\w -]*>(?: |$)/;
/** Matches servers and watchers, such as `npm run dev` and `tsc --watch`. */
const NEVER_ENDS = /\b(?:npm|pnpm|yarn|bun) (?:run )?(?:start|dev|serve|watch)(?: |$)| --watch(?: |$)/;
/**
 * Matches words after a command that show it is not simply meant to exit 0 in the plan's folder, such as "should fail",
 * "exits with code 2" or "in the api folder".
 */
const OTHER_VERDICT =
  /^\W*(?:(?:should|must|now|still) )?(?:fails?\b(?! (?:without|until|before))|exits? (?:with )?(?:code )?(?:[1-9]|non-?zero)|in (?:`|the (?!root|project|repo)\S+ (?:folder|directory)))/i;
/** Matches words after a search such as "finds nothing" or "returns no matches". That search succeeds by exiting 1. */
const FINDS_NOTHING = /^\W*(?:\w+ ){0,2}(?:nothing|no|empty)\b/i;
/** Matches text that joins two commands, such as ", " or " and then ". */
const LEADS_TO_COMMAND = /(?:[,;&+]|\b(?:and|then|run))\W{0,3}$/i;
/** Matches "Run " and " passes." in "Run npm test passes." */
const WORDS_AROUND_COMMAND = /^[Rr]un |(?: passes)?(?<=\w)\.?$/g;
/** Matches punctuation or a common word that shows a sentence, as in "npm test and read the output". */
const PROSE = /[^ -~]|[`,(]| (?:a|an|the|is|and|or|then|to|in|with|should|must|shows|prints|fails)\b/;

/** Reads a check that has no backticks. It is a command if it starts with a well-known program and holds no prose. */
function bareCommandIn(check: string): string[] {
  const command = check.replace(WORDS_AROUND_COMMAND, '');
  const hasProse = PROSE.test(command);
  return KNOWN_PROGRAM.test(command) && !hasProse && !NEVER_ENDS.test(command) ? [command] : [];
}

/** Matches the text before a check's first command, which is nothing or "run". */
const OPENS_CHECK = /^\W*(?:run(?:ning)?\W*)?$/i;
/** Matches text after which a command is only mentioned, as in "the README mentions `npm test`". */
const ONLY_MENTIONS = /\b(?:or|not|mentions|prints|shows) $/;
const SEARCH = /^(?:git )?(?:grep|rg) /;

/**
 * Finds the commands in a check. A code span is a command if it opens the check, is joined to the command before it, or
 * runs a well-known program.
 */
function commandsIn(check: string): string[] {
  const spans = codeSpans(check);
  if (spans.length === 0) return bareCommandIn(check);
  const commands = new Set<string>();
  let followsCommand = false;
  for (const [at, span] of spans.entries()) {
    const code = span.code.replace(/^\$ /, '');
    const [before, after] = [check.slice(spans[at - 1]?.end ?? 0, span.start), check.slice(span.end, span.end + 80)];
    if (NEVER_ENDS.test(code)) break;
    const standsWhereExpected: boolean =
      at === 0 ? OPENS_CHECK.test(before) : followsCommand && LEADS_TO_COMMAND.test(before);
    const isMeantAsCommand: boolean = standsWhereExpected || (KNOWN_PROGRAM.test(code) && !ONLY_MENTIONS.test(before));
    const wantsNoMatch = SEARCH.test(code) && FINDS_NOTHING.test(after);
    followsCommand =
      isMeantAsCommand && code !== '' && !NOT_A_COMMAND.test(code) && !OTHER_VERDICT.test(after) && !wantsNoMatch;
    if (followsCommand) commands.add(code);
  }
  return [...commands];
}

// Items and lists

/** An item of a list, with the lines that continue it joined to its text. */
interface Entry {
  number: number | null;
  text: string;
  indent: number;
  row: number;
}

/**
 * Matches what starts an item, such as "1. ", "**2)** " or "- ", and captures its number. A bare "[ ] " starts one too.
 */
const LIST_MARK = /^[*_]{0,2}(?:(\d{1,4})(?:[.)][*_]{0,2} |、)|[-*+•–—] |(?=\[[ xX]\] ))\s*/;
/** Matches "[ ] ", "[x] ", "☐" and "✅", but not the link "[x](url)". */
const CHECKBOX = /^[*_]{0,2}(?:\[([ ~xX✓✔]?)\](?!\()|☐|(✅|✓|✔|☑)\uFE0F?)\s*/u;
/** Matches "(done)", "(completed)" or "✅" at the end of an item. */
const DONE_AT_END = / ?(?:\((?:done|completed?)\)|✅)$/i;
/**
 * Matches the label before a check, such as "verify:", "**Verification:**" or "verify with" before code. "Check:" is a
 * label only at the start or after punctuation, because it is a common word.
 */
const CHECK_LABEL =
  /(?:\bverif(?:y|ication)|(?<=(?:^|[-‐‑−–—(;,.]) ?[*_]{0,2})check)[*_]{0,2} ?[:：][*_]{0,2}|\bverify(?: with)?(?= `)/i;
/** Matches "Notes:", "## Notes" and "**Notes for the executor:**". */
const NOTES_LABEL = /^(?:[-*] |#{1,6} )?[*_]{0,2}Notes(?: for [\w ]{1,30})?[*_]{0,2}(?:[:：][*_]{0,2}|$)/i;
/** Captures the reason in "UNVERIFIED: the database is down". */
const EXCUSE = /^[\s>*_`+#-]*UNVERIFIED[*_`]*[:：][*_`]*(.*)$/i;
/** Matches a closing remark to the user, such as "I'll start with item 1." */
const SIGN_OFF = /^(?:I['’]ll|I will|Let me|Now|Starting|Shall I|Should I)\b/;

const startsWithLabel = (text: string): boolean => CHECK_LABEL.exec(text.replace(/^[-*_ ]+/, ''))?.index === 0;
/** Matches an item that ends in "verify:", whose command follows in a code block. */
const LABEL_AT_END = /(?:verify|verification|check)[*_:： ]{1,6}$/i;

const endsWithLabel = (text: string): boolean => LABEL_AT_END.test(text.slice(-20));

/**
 * Whether a following bullet such as "- Verify: …" belongs to this item. It does for a numbered item or a checkbox.
 * After a plain bullet, it is more likely the next line of a summary.
 */
const takesCheckBullet = ({ number, text }: Entry): boolean => number !== null || CHECKBOX.test(text);

/** Finds the lists in a text. An indented line, or one that starts with "verify:", continues the item above it. */
function listsIn(lines: Line[]): Entry[][] {
  const lists: Entry[][] = [];
  let open: Entry | undefined;
  let isInNotes = false;
  for (const { text, code, indent, row } of lines) {
    if (code) {
      if (open && endsWithLabel(open.text)) open.text += ` ${asSpan(code.join('\n').trim())}`;
      continue;
    }
    if (!text) continue;
    const mark = LIST_MARK.exec(text);
    const rest = text.slice(mark?.[0].length ?? 0);
    if (NOTES_LABEL.test(text) || EXCUSE.test(text)) {
      isInNotes = lists.length > 0;
      open = undefined;
    } else if (open && (indent > open.indent + 1 || (startsWithLabel(text) && (!mark || takesCheckBullet(open))))) {
      open.text += ` ${mark ? '- ' : ''}${rest}`;
    } else if (mark && (!isInNotes || CHECKBOX.test(rest))) {
      const number = mark[1] ? Number(mark[1]) : null;
      const last = lists.at(-1)?.at(-1);
      const isSameKind = open !== undefined && (open.number === null) === (number === null);
      const continuesList = isSameKind || (number !== null && number - 1 === last?.number);
      open = { number, text: rest, indent, row };
      if (continuesList) lists.at(-1)?.push(open);
      else lists.push([open]);
    } else open = undefined;
  }
  return lists;
}

/** Matches two stars, unless a slash or a third star beside them shows a glob. */
const BOLD_MARK = /(?<![/*])\*\*(?![/*])/g;

/** Removes bold marks, but not the stars of code or of a glob. */
function withoutBold(text: string): string {
  const outsideCode = masked(text);
  return text.replace(BOLD_MARK, (mark, at) => (outsideCode[at] === '*' ? '' : mark));
}

/** Matches what a model writes in place of a check, such as "none" or "N/A". */
const NO_CHECK = /^(?:tbd|todo|none|n\/a)\.?$/i;
const TICK = /[xX✓✔✅☑]/u;

/** Splits an entry of a list into its checkbox, its text and its check. */
function itemOf(entry: Entry, number: number): WrittenItem {
  const box = CHECKBOX.exec(entry.text);
  const body = entry.text.slice(box?.[0].length ?? 0);
  const label = CHECK_LABEL.exec(masked(body));
  const title = body.slice(0, label?.index).trimEnd();
  const text = withoutBold(label ? trimEndOf(title, ' -‐‑−–—;,，(（*_|=>→') : title);
  const written = label ? body.slice(label.index + label[0].length).replace(/^[ -]+/, '') : '';
  const isInBrackets = /\([*_]*$/.test(title.slice(-3));
  const words = trimEndOf(written.replace(DONE_AT_END, ''), isInBrackets ? ' .)' : ' ');
  const check = NO_CHECK.test(words) ? '' : words;
  return {
    number,
    text: text.replace(DONE_AT_END, '').replace(/\s+/g, ' ').trim(),
    ticked: box ? TICK.test(box[0]) : DONE_AT_END.test(text) || DONE_AT_END.test(written),
    check,
    commands: commandsIn(check),
    manual: false,
  };
}

/** Matches an item that the model has struck out, such as "[ ] ~~Add a cache~~". */
const STRUCK_OUT = /^(?:\[.\] )?~~/;

function itemsOf(entries: Entry[]): WrittenItem[] {
  const kept = entries.filter(({ text }) => !STRUCK_OUT.test(text));
  const numbersRise = kept.every(({ number }, at) => number !== null && number > (kept[at - 1]?.number ?? -1));
  return kept.map((entry, at) => itemOf(entry, numbersRise ? (entry.number ?? 0) : at + 1));
}

/** A checklist is a plan once any item has a check. Any other list needs a command for most of its items. */
function isPlan(list: Entry[]): boolean {
  const items = itemsOf(list);
  if (items.some(({ text }) => !text)) return false;
  if (list.every(({ text }) => CHECKBOX.test(text))) return items.some(({ check }) => check);
  return items.filter(({ commands }) => commands.length > 0).length > items.length / 2;
}

// Notes, the excuse and whole messages

/** Reads the reason on an "UNVERIFIED:" line, with which a planner says why it could not run a check. */
export function readExcuse(message: string): string | null {
  const match = linesOf(rowsOf(message))
    .map(({ text, code }) => (code ? null : EXCUSE.exec(text)))
    .find(Boolean);
  return match ? clip(match[1] ?? '', 500) || 'no reason given' : null;
}

/** Matches a row such as "## Next" or "**PREWALK_GO**". */
const HEADING_OR_MARKER = /^#{1,6} |^[*_`]{0,2}PREWALK_/;

/** Reads the notes that start below a row. They end at a heading, a marker, the excuse or a closing remark. */
function notesBelow(row: number, rows: string[]): string {
  const lines = linesOf(rows).filter((line) => line.row > row && !line.code);
  const start = lines.find(({ text }) => NOTES_LABEL.test(text));
  if (!start) return '';
  const endsNotes = ({ text, row }: Line): boolean =>
    HEADING_OR_MARKER.test(text) || EXCUSE.test(text) || (!rows[row - 1]?.trim() && SIGN_OFF.test(text));
  const end = lines.find((line) => line.row > start.row && endsNotes(line))?.row;
  return [start.text.replace(NOTES_LABEL, ''), ...rows.slice(start.row + 1, end)].join('\n').trim();
}

function planOfPacket(sections: Sections, excuse: string | null): WrittenPlan {
  const section = rowsOf(sections['Full Todo List'] ?? '');
  const [first, ...others] = linesOf(section).filter(({ text, code }) => text || code);
  const rows = (others.length === 0 && first?.code) || section;
  const advice = [sections['Constraints And Existing Patterns'], sections['Risks / Do Not Repeat']];
  const notes = [notesBelow(0, rows), ...advice.map((text) => text?.trim())];
  const ownExcuse = readExcuse(sections['Verification Already Run'] ?? '');
  return {
    items: itemsOf(listsIn(linesOf(rows)).flat()),
    notes: notes.filter((text) => text && text !== NO_NOTES && text !== STANDING_RISK).join('\n'),
    packet: { defects: sectionDefects(sections), excuse: ownExcuse },
    excuse: excuse ?? ownExcuse,
    startsNow: false,
  };
}

/** Finds the last plan in the rows, which may stand inside a code fence. */
function lastListIn(rows: string[]): Pick<WrittenPlan, 'items' | 'notes' | 'excuse'> | null {
  const lines = linesOf(rows);
  const lastOf = (candidates: Line[]): Entry[] | undefined => listsIn(candidates).findLast(isPlan);
  const plain = lastOf(lines);
  const plainRow = plain?.at(-1)?.row ?? -1;
  const notes = notesBelow(plainRow, rows);
  // A code block that follows a plan's notes is an example within the notes, and not a later plan.
  const blocks = plain && notes ? [] : lines.filter((line) => holdsProse(line) && line.row > plainRow);
  for (const { code = [], row } of blocks.reverse()) {
    const fenced = lastOf(linesOf(code));
    if (!fenced) continue;
    const inner = notesBelow(fenced.at(-1)?.row ?? 0, code);
    return { items: itemsOf(fenced), notes: inner || notesBelow(row, rows), excuse: readExcuse(code.join('\n')) };
  }
  return plain ? { items: itemsOf(plain), notes, excuse: null } : null;
}

/** Reads a message's packet, or else its last list of items with checks. Returns null if it has neither. */
export function readPlan(message: string): WrittenPlan | null {
  const rows = rowsOf(message);
  const [sections, list, excuse] = [readSections(rows), lastListIn(rows), readExcuse(message)];
  // A short plan may happen to stand among headings such as "Goal" and "Files read".
  if (sections && ('Full Todo List' in sections || !list)) return planOfPacket(sections, excuse);
  return list && { ...list, excuse: excuse ?? list.excuse, packet: null, startsNow: false };
}

/** Matches the start of a step in any layout, such as "### Step 1", "2. " or "- [ ] ". */
const NUMBERED_STEP = /^(?:#{1,6} |[-*] )?[*_]{0,2}(?:\[[ xX]\] |\d{1,3}[.)][ *]|(?:step|task|phase) \d)/i;
/** Matches any label that could introduce a check, such as "Run: `" or "Tests:" at the end of a row. */
const LOOSE_LABEL = /\b(?:verif\w+(?: (?:with|by))?|check|run|tests?|validat\w+)[*_]{0,2} ?[:：][*_ ]{0,3}(?:`|$)/i;
/** Matches a heading such as "## Test plan" or "**Verification**". */
const CHECKS_HEADING = /^(?:#{1,6} |\*\*)(?:\d\. )?(?:test plan|verification|validation|testing|checks)\b/i;
/** Matches "## Implementation plan", "Here is my plan" and "Plan:", but not "## Test plan". */
const PLAN_TITLE = /^(?:#{1,6} |\*\*|here(?:['’]s| is) ).{0,40}(?<!test )\bplan\b|^plan\b/i;
/** Matches the row under a table's head, such as "|---|:--|". */
const TABLE_RULE = /^[|:\s-]+$/;
/** Matches a row that starts with "Verify:" or "- **Expected:**". */
const CHECK_ROW = /^(?:[-*] )?[*_]{0,2}(?:verify|expected)[*_]{0,2}[:：]/i;
/** Matches an item whose check has no label, such as "1. [ ] Add the page - `npm test`". */
const UNLABELLED_CHECK = /^\d+[.)] \[ \] .*[-–—:] `[^`]+ [^`]+`$/;

/**
 * Whether a message is meant as a plan with checks, but in a layout that `readPlan` does not accept. Examples are a
 * table, steps with "Run:" lines, and a plan whose checks have their own section. A numbered answer or a summary is
 * not.
 */
export function isNearMiss(message: string): boolean {
  if (readPlan(message)) return false;
  const lines = linesOf(rowsOf(message));
  const rows = lines.flatMap((line) => (holdsProse(line) ? (line.code ?? []) : line.text)).map((row) => row.trim());
  const count = (pattern: RegExp): number => rows.filter((row) => pattern.test(row)).length;
  if (!message.includes('`')) return false;

  const isTableHead = (row: string, at: number): boolean =>
    TABLE_RULE.test(rows[at + 1] ?? '') &&
    /\|/.test(row) &&
    /\b(?:verify|verification|check)\b/i.test(row) &&
    /\b(?:step|task|item|change)s?\b/i.test(row) &&
    !/\b(?:results?|outcome)\b/i.test(row);
  if (rows.some(isTableHead)) return true;
  const hasTitle = count(PLAN_TITLE) > 0 || message.includes('<proposed_plan>');
  const hasChecks = count(LOOSE_LABEL) + count(CHECKS_HEADING) > 0;
  if (hasTitle && hasChecks && count(NUMBERED_STEP) + count(/^[-*] /) >= 2) return true;
  const checkedSteps = count(CHECK_ROW) + count(UNLABELLED_CHECK);
  return count(NUMBERED_STEP) >= 2 && checkedSteps >= 2;
}

/** A plan that a model has put forward, with the message that held it and the folder that the shell was in. */
export interface Proposal {
  written: WrittenPlan;
  text: string;
  cwd: string;
  /** Is set for a plan from an earlier turn. Its call to the plan tool has had its answer already. */
  isEarlier?: boolean;
}
