import { type Draft, hasBox, itemOf } from './item.ts';
import { SAYS_VERIFY } from './labels.ts';
import { type Entry, flattened, textOf } from './outline.ts';
import { itemsOfTable } from './table.ts';

export interface List {
  items: Draft[];
  /** The row at which its last item starts. */
  row: number;
}

const checked = (items: Draft[]): number => items.filter(({ check }) => check).length;
const itemsIn = (lists: List[]): Draft[] => lists.flatMap(({ items }) => items);

function goesOn(last: Entry, entry: Entry, interrupted: boolean): boolean {
  if (entry.kind !== last.kind || entry.kind === 'table') return false;
  if (entry.number === null || last.number === null) return entry.number === last.number && !interrupted;
  const restarts =
    entry.number <= last.number && (interrupted || (entry.kind === 'step' && entry.number < last.number));
  return !restarts;
}

/** Entries that follow each other as one list. A "- Verify:" at the level of the items goes with the one before it. */
export function groupsIn(entries: Entry[]): Entry[][] {
  const alternates = entries.filter(({ kind }) => kind === 'label').length > 1;
  const groups: Entry[][] = [];
  let interrupted = false;
  for (const entry of entries) {
    const group = groups.at(-1);
    const last = group?.at(-1);
    if (entry.kind === 'text' || entry.kind === 'code' || entry.kind === 'label') {
      const isItsCheck = entry.kind === 'label' && last?.kind === 'bullet' && (alternates || hasBox(last));
      if (!isItsCheck || interrupted) interrupted ||= entry.kind === 'text';
      else if (last.children.at(-1)?.kind !== 'label')
        group?.splice(-1, 1, { ...last, children: [...last.children, entry] });
      else last.children.push(entry);
      continue;
    }
    if (last && goesOn(last, entry, interrupted)) group?.push(entry);
    else groups.push([entry]);
    interrupted = false;
  }
  return groups;
}

/** Headings with no number are steps only where each has a "Verify:" line of its own. */
function headedSteps(group: Entry[], inner: List[][]): Draft[] {
  const isStep = group.map(
    (entry, at) =>
      checked(itemsIn(inner[at] ?? [])) < 2 && flattened(entry.children).some(({ kind }) => kind === 'label'),
  );
  const steps = group.slice(Math.max(isStep.indexOf(true), 0), isStep.lastIndexOf(true) + 1);
  return isStep.filter(Boolean).length > 1 ? steps.map(itemOf) : [];
}

/** Most items have a check, or in a checklist one has a command. "Validation: by a schema" alone only describes. */
function isPlan(items: Draft[], group: Entry[]): boolean {
  const hasCommand = items.some(({ commands }) => commands.length > 0);
  if (hasCommand && group.every(hasBox)) return true;
  if (checked(items) * 2 <= items.length) return false;
  if (hasCommand || group[0]?.kind === 'table') return true;
  return flattened(group).some((entry) => hasBox(entry) || SAYS_VERIFY.test(textOf(entry)));
}

function plansOfGroup(group: Entry[]): List[] {
  const [first, last] = [group[0], group.at(-1)];
  if (!first || !last) return [];
  const inner = group.map(({ children }) => plansIn(children));
  if (first.kind === 'notes') return inner.flat().filter(({ items }) => items[0]?.number === 1 && items.length > 1);
  // Phases, each with its own checked steps, give those steps.
  const holdsPlans = inner.some((lists) => checked(itemsIn(lists)) > 1);
  const stepsOf = (entry: Entry, at: number): Draft[] => {
    const steps = holdsPlans ? itemsIn(inner[at] ?? []) : [];
    if (steps.length === 0) return [itemOf(entry)];
    return [itemOf({ ...entry, children: [] })].filter(({ check }) => check).concat(steps);
  };
  const items =
    first.kind === 'table'
      ? itemsOfTable(first.texts)
      : first.kind === 'heading'
        ? headedSteps(group, inner)
        : group.flatMap(stepsOf);
  const kept = items.filter(({ text }) => !/^~~(?:[^~]*|.*~~)$/.test(text));
  return kept.length > 0 && isPlan(kept, group) ? [{ items: kept, row: last.line.row }] : inner.flat();
}

/** Every list in which most items have a check. One whose numbers carry on from the last is part of it. */
export function plansIn(entries: Entry[]): List[] {
  const plans: List[] = [];
  for (const list of groupsIn(entries).flatMap(plansOfGroup)) {
    const earlier = plans.at(-1);
    if (earlier && list.items[0]?.number === (earlier.items.at(-1)?.number ?? Number.NaN) + 1) {
      for (const item of list.items) earlier.items.push(item);
      earlier.row = list.row;
    } else plans.push(list);
  }
  return plans;
}

/** The items of every outermost list, with checks or without. */
export function allItemsIn(entries: Entry[]): Draft[] {
  return groupsIn(entries).flatMap((group) =>
    group.flatMap((entry) => {
      if (entry.kind === 'table') return itemsOfTable(entry.texts);
      return entry.kind === 'heading' ? allItemsIn(entry.children) : entry.kind === 'notes' ? [] : itemOf(entry);
    }),
  );
}
