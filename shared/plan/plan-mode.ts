import { commandsIn, isKnownCommand } from './commands.ts';
import { cannotRun, isSuite } from './expectation.ts';
import { asCheck, type Draft, itemOf } from './item.ts';
import { allItemsIn, groupsIn, plansIn } from './lists.ts';
import { asSpan } from './markdown.ts';
import { type Entry, flattened, textOf } from './outline.ts';

const CHECKS =
  /^(?:verif\w+|validation|test(?:s|ing| plan| cases)?|checks|acceptance|how to (?:test|verify)|验证|测试(?:计划)?)(?: (?:and|&|\/) [\w ]+| (?:plan|steps|criteria|strategy|checklist|commands))?$/i;
const BACKGROUND =
  /^(?:context|background|summary|overview|goals?|problem|assumptions|risks|notes|open questions|out of scope|non-goals|alternatives|current|(?:critical |key )?files)\b/i;
const WORK = /\b(?:steps?|implementation|changes|tasks|approach|to ?do)\b/i;

const titleOf = (entry: Entry): string =>
  textOf(entry)
    .replace(/[*_]/g, '')
    .split(/[:：(]/)[0]
    ?.trim() ?? '';

function isChecks(entry: Entry): boolean {
  if (entry.kind === 'bullet' || entry.kind === 'table') return false;
  return entry.kind === 'label' || CHECKS.test(titleOf(entry));
}

/** Takes the sections about checking out of the outline, and adds what they hold to `checks`. */
function withoutChecks(entries: Entry[], checks: Entry[]): Entry[] {
  let underCaption = false;
  return entries.flatMap((entry) => {
    const isCaptioned = underCaption && (entry.kind === 'bullet' || entry.kind === 'code');
    underCaption =
      isCaptioned || (isChecks(entry) && entry.children.length === 0 && /^(?:text|label)$/.test(entry.kind));
    // A numbered step named "Tests" is work: the tests to write.
    const isWork = entry.kind === 'step' && /^tests$/i.test(titleOf(entry));
    if (isWork || (!isCaptioned && !isChecks(entry)))
      return [{ ...entry, children: withoutChecks(entry.children, checks) }];
    const [, ...afterCaption] = textOf(entry).split(/[:：][*_]{0,2}/);
    checks.push(isCaptioned ? entry : { ...entry, texts: [afterCaption.join(':')] });
    return [];
  });
}

const withoutBackground = (entries: Entry[]): Entry[] =>
  entries
    .filter(
      (entry) =>
        entry.kind !== 'notes' && !(entry.kind === 'heading' && entry.depth > 1 && BACKGROUND.test(titleOf(entry))),
    )
    .map((entry) => ({ ...entry, children: withoutBackground(entry.children) }));

function stepsIn(entries: Entry[]): Draft[] {
  const all = flattened(entries);
  const groups = [entries, ...all.map(({ children }) => children)].flatMap(groupsIn);
  const steps = groups.find(([first]) => first?.kind === 'step');
  if (steps) return steps.map(itemOf);
  const sections = all.filter((entry) => entry.kind === 'heading' && entry.depth > 1 && WORK.test(titleOf(entry)));
  const scope = sections[0]?.children ?? entries;
  const headings = scope.filter(({ kind }) => kind === 'heading');
  if (sections.length > 0 && headings.length > 1) return headings.map(itemOf);
  const items = [allItemsIn(scope), allItemsIn(entries)].find(({ length }) => length > 0) ?? [];
  if (items.some(({ number }) => number !== null)) return items.filter(({ number }) => number !== null);
  const paragraphs = all.filter((entry) => entry.kind === 'heading' && entry.depth > 1 && entry.children.length > 0);
  return items.length > 0 ? items : paragraphs.map(itemOf);
}

/** Such a section was written for a reader: it also starts servers, calls them and migrates data. */
const onlyChecks = (command: string): boolean =>
  !cannotRun(command) && (isSuite(command) || /^(?:! ?)?(?:grep|rg)\b|\b(?:tests?|check|lint|verify)\b/.test(command));

function withCheckingRows(entry: Entry): Entry {
  const rows = entry.line.code?.join('\n').replaceAll('\\\n', '').split('\n');
  const code = rows?.filter((row) => {
    const command = row.trim().replace(/^\$ /, '').split(' #')[0]?.trim() ?? '';
    return /^(?:cd|export|source) [^&;]*$/.test(command) || onlyChecks(command);
  });
  return { ...entry, line: { ...entry.line, code } };
}

/** Whether the last list with checks is only the section about checking. */
export function endsInChecklist(outline: Entry[]): boolean {
  const row = plansIn(outline).at(-1)?.row;
  const sections = flattened(outline).filter((entry) => entry.kind === 'heading' && entry.depth > 1 && isChecks(entry));
  return sections.some(({ children }) => flattened(children).some(({ line }) => line.row === row));
}

/** The steps of a plan that has its checks in one section, with that section as the last step's check. */
export function stepsWithSharedChecks(outline: Entry[]): Draft[] {
  const section: Entry[] = [];
  const work = withoutChecks(outline, section);
  const steps = [stepsIn(withoutBackground(work)), stepsIn(work)].find(({ length }) => length > 0) ?? [];
  const last = steps.pop();
  if (!last) return [];
  const lines = flattened(section)
    .map((entry) =>
      asCheck(withCheckingRows(entry))
        .replace(/^\[.?\] /, '')
        .trim(),
    )
    .filter(Boolean);
  const written = lines.length === 0 && /^run\b/i.test(last.text) ? [last.text] : lines;
  const shared = written.flatMap(commandsIn).filter((command) => isKnownCommand(command) && onlyChecks(command));
  const commands = [...new Set([...last.commands, ...shared])];
  const check =
    commands.length > 0 ? commands.map(asSpan).join(', then ') : [last.check, ...lines].filter(Boolean).join('; ');
  return [...steps, { ...last, check, commands }];
}
