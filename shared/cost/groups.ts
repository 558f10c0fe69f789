import { type CostedRun, canSave } from './costed-run.ts';
import { type Receipt, sumOrNull } from './receipt.ts';
import { localDay } from './since.ts';

export const GROUPINGS = ['day', 'month', 'project'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type PricedRun = Omit<CostedRun, 'requests'> & Receipt;

export interface Group {
  /** A day, a month or a project's folder. */
  name: string;
  runs: number;
  cost_usd: number | null;
  estimated_saving_usd: number | null;
}

export const returnTotal = (runs: PricedRun[]): number => runs.reduce((sum, run) => sum + run.return_usd, 0);

/** A run that can claim no saving weighs its own cost. */
export function plannerOnlyTotal(runs: PricedRun[]): number | null {
  const billed = runs.filter((run) => run.models.length > 0);
  if (!billed.some(canSave)) return null;
  return sumOrNull(billed.map((run) => (canSave(run) ? run.planner_only_estimate_usd : run.cost_usd)));
}

function nameOf(run: PricedRun, by: Grouping): string {
  if (by === 'project') return run.project ?? 'unknown';
  return localDay(Date.parse(run.started_at)).slice(0, by === 'day' ? 10 : 7);
}

/** Days and months in order, projects dearest first. */
export function groupsOf(runs: PricedRun[], by: Grouping): Group[] {
  const members = new Map<string, PricedRun[]>();
  for (const run of runs) {
    const name = nameOf(run, by);
    members
      .set(name, members.get(name) ?? [])
      .get(name)
      ?.push(run);
  }
  const groups = Array.from(members, ([name, own]): Group => {
    const cost_usd = sumOrNull(own.filter((run) => run.models.length > 0).map((run) => run.cost_usd));
    const estimate = plannerOnlyTotal(own);
    const estimated_saving_usd = cost_usd === null || estimate === null ? null : estimate - cost_usd - returnTotal(own);
    return { name, runs: own.length, cost_usd, estimated_saving_usd };
  });
  return groups.sort(
    (a, b) => (by === 'project' && (b.cost_usd ?? 0) - (a.cost_usd ?? 0)) || a.name.localeCompare(b.name),
  );
}
