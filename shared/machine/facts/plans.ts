// How a plan reaches the machine: as a call of the plan tool, or as the last message of a turn.

import { readCheck } from '../../checks/command.ts';
import { MAX_PACKET_CHARS, MAX_TODOS_CAP } from '../../limits.ts';
import { type Proposal, readPlan, type WrittenPlan } from '../../plan/read.ts';
import { readPlanCall } from '../../plan/tool.ts';
import type { Plan } from '../state/job.ts';
import type { Defect } from '../state/reasons.ts';
import type { RunCommon } from '../state/run.ts';
import { folderFor, itemsOf, planFrom, withStates } from './items.ts';

export const FEWEST_ITEMS_WORTH_A_HANDOFF = 2;

export function proposalIn(message: string, cwd: string): Proposal | null {
  const text = message.slice(0, MAX_PACKET_CHARS);
  const written = readPlan(text);
  return written && { written, text, cwd };
}

/** Returns the plan in a call of the plan tool, or else the faults that the model has to mend. */
export function proposalInCall(
  { input, cwd }: { input: unknown; cwd: string },
  cap = MAX_TODOS_CAP,
): Proposal | string[] {
  const read = readPlanCall(input);
  if ('faults' in read) return read.faults;
  const { length } = read.plan.items;
  if (length > cap) return [`The plan has ${length} items; the limit is ${cap}. Merge some.`];
  if (JSON.stringify(input).length > MAX_PACKET_CHARS)
    return [`The plan is longer than ${MAX_PACKET_CHARS} characters. Shorten it.`];
  return { written: read.plan, text: '', cwd };
}

export const planOf = ({ written, text, cwd }: Proposal, { files, plan }: Pick<RunCommon, 'files' | 'plan'>): Plan =>
  planFrom(written, text, folderFor(written, cwd, files.root), plan);

export const withPlan = <R extends RunCommon>(run: R, proposal: Proposal | null): R =>
  proposal?.written.items.length ? withStates({ ...run, plan: planOf(proposal, run) }) : run;

export const isWorthAHandoff = (plan: Plan | null): boolean =>
  itemsOf({ plan }).filter(({ ticked, state }) => !ticked && state !== 'skipped').length >=
  FEWEST_ITEMS_WORTH_A_HANDOFF;

export function lengthDefects(run: RunCommon): Defect[] {
  const [items, cap] = [itemsOf(run).length, run.config.max_todos];
  return items > cap ? [{ kind: 'too_many_items', items, cap }] : [];
}

/** Returns a defect for each check of a written plan that could hide a failure, such as `npm test || true`. */
export const checkDefects = ({ items }: WrittenPlan): Defect[] =>
  items.flatMap(({ number: item, commands }) =>
    commands
      .map((line) => readCheck(line))
      .flatMap((read): Defect[] => ('fault' in read ? [{ kind: 'hidden_status', item, text: read.fault }] : [])),
  );
