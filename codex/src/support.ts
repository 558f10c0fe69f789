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

interface SessionFacts {
  program: string;
  planner: string | null;
  /** The provider that the executor would run on. */
  provider: string;
  /** Whether the preset names a provider that this thread is already on. */
  reachesProvider: boolean;
  /** Whether the preset names another provider than this thread's. `prewalk run` checks the model with that server. */
  isOnOtherServer: boolean;
  pid: number | null;
}

export function usesMultiAgentV2(program: string, planner: string | null): boolean {
  const entry = planner === null ? catalogOf(program)?.[0] : catalogEntry(program, planner);
  return entry?.multi_agent_version === 'v2' || isOn(readConfig().features?.multi_agent_v2) === true;
}

/**
 * Checks the executor's name and effort. An unlisted name is refused only on OpenAI, since other providers may have it.
 */
function checkAgainstCatalog(
  { model, effort }: ModelChoice,
  { program, provider, isOnOtherServer }: SessionFacts,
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
  const notListed = `${model} is not in Codex's model catalog. The nearest are ${nearest(model, listed, 3).join(', ')}.`;
  return provider === 'openai'
    ? { refusal: notListed, warnings: [] }
    : { refusal: null, warnings: [`${notListed} It is left to your provider.`] };
}

function compactionWarning(executor: CatalogModel | undefined, planner: CatalogModel | undefined): string[] {
  if (!executor?.comp_hash || !planner?.comp_hash || executor.comp_hash === planner.comp_hash) return [];
  return [
    `Codex compacts the history between ${planner.slug} and ${executor.slug}, so the executor loses what the planner read.`,
  ];
}

function subagentSupport(entry: CatalogModel | undefined, { program, planner }: SessionFacts): SubagentSupport {
  if (catalogOf(program) && !entry) return { unavailable: 'a subagent needs a model from the catalog' };
  const version = usesMultiAgentV2(program, planner) ? versionOf(program) : null;
  if (entry && entry.multi_agent_version !== 'v2' && version && !isAtLeast(version, FIRST_TO_SPAWN_ANY)) {
    return { unavailable: `Codex ${version} lists ${entry.slug} but will not spawn it; ${FIRST_TO_SPAWN_ANY} does` };
  }
  const inherits = version !== null && isAtLeast(version, FIRST_WITH_FULL_FORKS);
  return { unpinned: null, appliesEffort: true, inherits };
}

export function findSupport(executor: ModelChoice, session: SessionFacts): HostSupport {
  const entry = catalogEntry(session.program, executor.model, session.provider);
  const model = entry?.slug ?? executor.model;
  const { refusal, warnings } = checkAgainstCatalog(executor, session);
  const usableShare = (entry?.effective_context_window_percent ?? 100) / 100;
  return {
    executor: { model, effort: executor.effort, resolved: model },
    defaultEffort: entry?.default_reasoning_level ?? null,
    refusal,
    known: entry !== undefined,
    warnings: [...warnings, ...compactionWarning(entry, catalogEntry(session.program, session.planner))],
    spawn: subagentSupport(entry, session),
    forbidden: isOn(readConfig().agents) === false ? `agents.enabled is false in ${configFile()}` : null,
    reachesProvider: session.reachesProvider,
    alternative:
      ALTERNATIVES.find((name) => name !== model && catalogEntry(session.program, name, session.provider)) ?? null,
    hostPid: session.pid,
    contextWindow: entry?.context_window ? entry.context_window * usableShare : null,
  };
}
