// Tells the machine whether and how this Codex can run an executor.
import type { HostSupport, SubagentSupport } from '../../shared/machine/facts/routes.ts';
import type { ModelChoice } from '../../shared/models.ts';
import { versionOf } from '../../shared/system/programs.ts';
import { isAtLeast } from '../../shared/system/versions.ts';
import { nearest, unknownChoice } from '../../shared/text/nearest.ts';
import { type CatalogModel, catalogEntry, catalogOf, effortsOf } from './catalog.ts';
import { configFile, isOn, readConfig } from './config.ts';
import { DEFAULT_EXECUTORS, FIRST_TO_SPAWN_ANY, FIRST_WITH_FULL_FORKS } from './features.ts';

const ALTERNATIVES = ['gpt-6-luna', ...DEFAULT_EXECUTORS];

export interface Circumstances {
  program: string;
  planner: string | null;
  /** The provider that the executor would run on, and whether this thread is on it too. */
  provider: string;
  reachesProvider: boolean;
  /** Whether the preset sends the executor to a server of its own. `prewalk run` checks the name with that server. */
  isOnOtherServer: boolean;
  pid: number | null;
}

export function usesMultiAgentV2(program: string, planner: string | null): boolean {
  const entry = planner === null ? catalogOf(program)?.[0] : catalogEntry(program, planner);
  return entry?.multi_agent_version === 'v2' || isOn(readConfig().features?.multi_agent_v2) === true;
}

function judgeName(
  { model, effort }: ModelChoice,
  { program, provider, isOnOtherServer }: Circumstances,
): Pick<HostSupport, 'refusal' | 'warnings'> {
  const catalog = catalogOf(program, provider);
  if (!catalog) return { refusal: null, warnings: [`Codex gave no model catalog, so ${model} was not checked.`] };
  const entry = catalogEntry(program, model, provider);
  if (entry) {
    const isBad = effort !== null && !effortsOf(entry).includes(effort);
    return { refusal: isBad ? unknownChoice(`effort for ${model}:`, effort, effortsOf(entry)) : null, warnings: [] };
  }
  if (isOnOtherServer && provider !== 'openai') return { refusal: null, warnings: [] };
  const listed = catalog.filter(({ visibility }) => visibility !== 'hide').map(({ slug }) => slug);
  const miss = `${model} is not in Codex's model catalog. The nearest are ${nearest(model, listed, 3).join(', ')}.`;
  return provider === 'openai'
    ? { refusal: miss, warnings: [] }
    : { refusal: null, warnings: [`${miss} It is left to your provider.`] };
}

function compactionWarning(executor: CatalogModel | undefined, planner: CatalogModel | undefined): string[] {
  if (!executor?.comp_hash || !planner?.comp_hash || executor.comp_hash === planner.comp_hash) return [];
  return [
    `Codex compacts the history between ${planner.slug} and ${executor.slug}, so the executor loses what the planner read.`,
  ];
}

function subagentSupport(entry: CatalogModel | undefined, { program, planner }: Circumstances): SubagentSupport {
  if (catalogOf(program) && !entry) return { unavailable: 'a subagent needs a model from the catalog' };
  const version = usesMultiAgentV2(program, planner) ? versionOf(program) : null;
  if (entry && entry.multi_agent_version !== 'v2' && version && !isAtLeast(version, FIRST_TO_SPAWN_ANY)) {
    return { unavailable: `Codex ${version} lists ${entry.slug} but will not spawn it; ${FIRST_TO_SPAWN_ANY} does` };
  }
  const inherits = version !== null && isAtLeast(version, FIRST_WITH_FULL_FORKS);
  return { unpinned: null, appliesEffort: true, inherits };
}

export function findSupport(executor: ModelChoice, now: Circumstances): HostSupport {
  const entry = catalogEntry(now.program, executor.model, now.provider);
  const model = entry?.slug ?? executor.model;
  const { refusal, warnings } = judgeName(executor, now);
  const usable = (entry?.effective_context_window_percent ?? 100) / 100;
  return {
    executor: { model, effort: executor.effort, resolved: model },
    defaultEffort: entry?.default_reasoning_level ?? null,
    refusal,
    known: entry !== undefined,
    warnings: [...warnings, ...compactionWarning(entry, catalogEntry(now.program, now.planner))],
    spawn: subagentSupport(entry, now),
    forbidden: isOn(readConfig().agents) === false ? `agents.enabled is false in ${configFile()}` : null,
    reachesProvider: now.reachesProvider,
    alternative: ALTERNATIVES.find((name) => name !== model && catalogEntry(now.program, name, now.provider)) ?? null,
    hostPid: now.pid,
    contextWindow: entry?.context_window ? entry.context_window * usable : null,
  };
}
