// How a plan reaches the machine: in text, or as a call of the plan tool.

import { MAX_PACKET_CHARS, MAX_TODOS_CAP } from '../limits.ts';
import type { WrittenItem } from '../plan/item.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { readPlan, readPlanModePlan } from '../plan/read.ts';
import type { Todo } from '../plan/todos.ts';
import { readPlanCall } from '../plan/tool.ts';
import type { EventOf } from './events.ts';
import type { Subject } from './files.ts';
import { folderFor, itemsLeft, itemsOf, planFrom, withStates } from './items.ts';
import type { Plan } from './ledger.ts';
import type { Defect } from './reasons.ts';
import type { RunCommon } from './run.ts';

const MAX_TODO_CHARS = 2000;

export const FEWEST_ITEMS_WORTH_A_HANDOFF = 2;

/** What a model has put forward, with the message that it stood in and the folder that the shell was in. */
export interface Proposal {
  written: WrittenPlan;
  text: string;
  cwd: string;
  fromTodos?: true;
}

export function proposalIn(message: string, cwd: string, accepted = false): Proposal | null {
  const text = message.slice(0, MAX_PACKET_CHARS);
  const written = (accepted ? readPlanModePlan : readPlan)(text);
  return written && { written, text, cwd };
}

/** Or else what the model has to mend. */
export function proposalInCall({ input, cwd }: EventOf<'plan_called'>, cap = MAX_TODOS_CAP): Proposal | string[] {
  const read = readPlanCall(input);
  if ('faults' in read) return read.faults;
  const { length } = read.plan.items;
  if (length > cap) return [`The plan has ${length} items; the limit is ${cap}. Merge some.`];
  if (JSON.stringify(input).length > MAX_PACKET_CHARS)
    return [`The plan is longer than ${MAX_PACKET_CHARS} characters. Shorten it.`];
  return { written: read.plan, text: '', cwd };
}

export const planOf = ({ written, text, cwd, fromTodos }: Proposal, { files, plan }: Subject): Plan => ({
  ...planFrom(written, text, folderFor(written, cwd, files.root), plan),
  ...(fromTodos && { from_todos: true }),
});

export const withPlan = <R extends RunCommon>(run: R, proposal: Proposal | null): R =>
  proposal?.written.items.length ? withStates({ ...run, plan: planOf(proposal, run) }) : run;

export const isWorthAHandoff = (plan: Plan | null): boolean =>
  itemsOf({ plan }).filter(({ ticked, state }) => !ticked && state !== 'skipped').length >=
  FEWEST_ITEMS_WORTH_A_HANDOFF;

export function lengthDefects(run: RunCommon): Defect[] {
  const [items, cap] = [itemsOf(run).length, run.config.max_todos];
  return items > cap ? [{ kind: 'too_many_items', items, cap }] : [];
}

/** The words may hold a check, as in a step of plan mode. */
function itemOfTodo({ number, text, status }: Todo, old: WrittenItem | undefined): WrittenItem | undefined {
  const line = text?.slice(0, MAX_TODO_CHARS).replace(/\s+/g, ' ');
  const item = line ? readPlanModePlan(`1. ${line}`)?.items[0] : old;
  return item && { ...item, number, ticked: status === null ? (old?.ticked ?? false) : status === 'completed' };
}

/** A todo list never takes the place of a plan that was written for prewalk, which has the checks. */
export function proposalInTodos(plan: Plan | null, { todos, isWhole, cwd }: EventOf<'todos_changed'>): Proposal | null {
  if (plan && !plan.from_todos) return null;
  const earlier = isWhole || itemsLeft({ plan }).length === 0 ? [] : itemsOf({ plan });
  const items = new Map<number, WrittenItem>(earlier.map((item) => [item.number, item]));
  for (const todo of todos.slice(0, MAX_TODOS_CAP)) {
    const item = itemOfTodo(todo, items.get(todo.number));
    if (item && todo.status !== 'deleted') items.set(todo.number, item);
    else items.delete(todo.number);
  }
  return {
    written: { items: [...items.values()], notes: '', packet: null, excuse: null },
    text: '',
    cwd,
    fromTodos: true,
  };
}
