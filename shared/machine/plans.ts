// How a plan reaches the machine: in text, or as a call of the plan tool.
import { MAX_PACKET_CHARS, MAX_TODOS_CAP } from '../limits.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { readPlan, readPlanModePlan } from '../plan/read.ts';
import { readPlanCall } from '../plan/tool.ts';
import type { EventOf } from './events.ts';
import type { Subject } from './files.ts';
import { folderFor, itemsOf, planFrom, withStates } from './items.ts';
import type { Plan } from './ledger.ts';
import type { Defect } from './reasons.ts';
import type { RunCommon } from './run.ts';

export const FEWEST_ITEMS_WORTH_A_HANDOFF = 2;

/** What a model has put forward, with the message that it stood in and the folder that the shell was in. */
export interface Proposal {
  written: WrittenPlan;
  text: string;
  cwd: string;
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

export const planOf = ({ written, text, cwd }: Proposal, { files, plan }: Subject): Plan =>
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
