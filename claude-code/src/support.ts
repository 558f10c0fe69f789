// Works out whether and how this Claude Code can run an executor, from its version, its settings and the user's rules.
import { builtInPrices, priceOf } from '../../shared/cost/prices.ts';
import type { HostSupport } from '../../shared/machine/facts/routes.ts';
import { answersAs, canonicalModel, type ModelChoice, vendorOf } from '../../shared/models.ts';
import { isAtLeast } from '../../shared/system/versions.ts';
import { nearest, unknownChoice } from '../../shared/text/nearest.ts';
import { factsAbout } from './catalog.ts';
import { ALIASES } from './features.ts';
import type { CheckCalls } from './module/protocol.ts';
import { MEASURED_VERSION } from './names.ts';
import type { SettingsFiles } from './settings.ts';
import { agentCallFor } from './tool-calls.ts';

const CLAUDE_EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

/** How the user's Claude Code is set up. */
export interface ClaudeSetup {
  settings: SettingsFiles;
  version: string | null;
  /** Whether the hooks module runs in this session; null outside a session. */
  hasModule: boolean | null;
  checkCalls: CheckCalls;
}

/** Returns why `availableModels` rules the model out, or null. */
function whyExcluded(model: string, resolved: string, { settings }: ClaudeSetup): string | null {
  const lists = settings.all('availableModels');
  const allowed = lists.flatMap(({ value }) => value);
  const covers = (entry: string): boolean =>
    [model, resolved].some(
      (name) => answersAs(name, entry) || answersAs(entry, name) || canonicalModel(name).startsWith(`${entry}-`),
    );
  if (!lists[0] || allowed.some(covers)) return null;
  return `availableModels in ${lists[0].file} does not allow ${model}. It allows: ${allowed.join(', ') || 'none'}.`;
}

/** Returns why a subagent that the planner starts may run on another model than the one that its call names. */
function whyUnpinned(model: string, resolved: string, { settings, version, hasModule }: ClaudeSetup): string | null {
  const override = settings.variable('CLAUDE_CODE_SUBAGENT_MODEL');
  const beatsCall = !isAtLeast(version, MEASURED_VERSION) || settings.variable('CLAUDE_CODE_SUBAGENT_MODEL_FORCE');
  if (override && beatsCall) {
    const { value, file } = override;
    const isSameModel = value === 'inherit' || value === model || answersAs(resolved, value);
    if (!isSameModel) return `CLAUDE_CODE_SUBAGENT_MODEL in ${file} sends every subagent to ${value}`;
  }
  if (hasModule === false && !ALIASES.includes(model)) return `a subagent takes only an alias (${ALIASES.join(', ')})`;
  return null;
}

/** Returns how a subagent can be started, as far as the host and the user's rules allow one. */
async function subagentSupport(
  model: string,
  resolved: string,
  setup: ClaudeSetup,
): Promise<Pick<HostSupport, 'spawn' | 'forbidden'>> {
  const [fork, withPacket] = await setup.checkCalls(
    [true, false].map((isFork) => ({ tool: 'Agent', input: agentCallFor(model, isFork, 'Finish the plan.') })),
  );
  // The host ignores the model when it judges a fork, so a rule such as `Agent(model:haiku)` shows only in the other
  // call.
  const isAboutModel = withPacket?.decision !== 'allow' && withPacket?.rule?.includes('model:') === true;
  const hasForks = !/^(?:0|false|no|off)$/i.test(setup.settings.variable('CLAUDE_CODE_FORK_SUBAGENT')?.value ?? '');
  const inherits = setup.hasModule === true && hasForks && fork?.decision !== 'deny' && !isAboutModel;
  const rule = withPacket?.rule ? `your rule ${withPacket.rule}` : 'one of your rules';
  const forbidden = !inherits && withPacket?.decision === 'deny' ? `${rule} denies it` : null;
  // The module names the model of each request, whatever the settings say of subagents.
  if (setup.hasModule) return { forbidden, spawn: { unpinned: null, appliesEffort: true, inherits, direct: true } };
  const appliesEffort = isAtLeast(setup.version, MEASURED_VERSION);
  return { forbidden, spawn: { unpinned: whyUnpinned(model, resolved, setup), appliesEffort, inherits } };
}

export async function findSupport(
  { model, effort }: ModelChoice,
  setup: ClaudeSetup,
  hostPid: number | null,
): Promise<HostSupport> {
  const { resolved, isMapped, defaultEffort, window } = factsAbout(model, setup.settings);
  const prices = builtInPrices();
  const known = priceOf(prices, resolved) !== undefined;
  const names = [...ALIASES, ...[...prices.keys()].filter((name) => vendorOf(name) === 'anthropic')];
  const badEffort =
    effort !== null && !CLAUDE_EFFORTS.includes(effort) ? unknownChoice('effort', effort, CLAUDE_EFFORTS) : null;
  return {
    executor: { model, effort, resolved },
    defaultEffort,
    refusal: whyExcluded(model, resolved, setup) ?? badEffort,
    known,
    warnings:
      known || isMapped ? [] : [`prewalk does not know ${model}; the nearest name is ${nearest(model, names)[0]}.`],
    ...(await subagentSupport(model, resolved, setup)),
    reachesProvider: false,
    alternative: ALIASES.find((name) => !answersAs(name, resolved) && !whyExcluded(name, name, setup)) ?? null,
    hostPid,
    contextWindow: window,
  };
}
