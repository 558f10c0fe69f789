// The doctor's checks that are particular to Claude Code: its version, the plugin, the hooks, and model overrides.
import * as z from 'zod/mini';
import { devDependencies, version } from '../../package.json';
import { type Check, fail, hostVersionCheck, ok, unchecked, versionCheck, warn } from '../../shared/doctor/check.ts';
import { parseJson } from '../../shared/system/files.ts';
import { outputOf } from '../../shared/system/programs.ts';
import { ALIASES, aliasVariable, OLDEST_VERSION } from './features.ts';
import type { ClaudeSetup } from './support.ts';

const NEWEST_TESTED = devDependencies['@anthropic-ai/claude-code'];

const OVERRIDES = ['CLAUDE_CODE_SUBAGENT_MODEL', 'CLAUDE_CODE_EFFORT_LEVEL', ...ALIASES.map(aliasVariable)];

type Plugin = { id: string; version: string; enabled: boolean; scope?: string };

export function pluginsOf(program: string): Plugin[] | undefined {
  const plugin = z.object({ id: z.string(), version: z.string(), enabled: z.boolean(), scope: z.optional(z.string()) });
  return z.array(plugin).safeParse(parseJson(outputOf(program, ['plugin', 'list', '--json']))).data;
}

function pluginCheck(program: string): Check {
  const plugins = pluginsOf(program);
  if (!plugins) return unchecked('plugin', `\`${program} plugin list\` gave no answer`);
  const plugin = plugins.find(({ id }) => id.startsWith('prewalk@'));
  if (!plugin) return fail('plugin', 'not installed', 'claude plugin install prewalk@prewalk');
  if (!plugin.enabled) return fail('plugin', 'disabled', `claude plugin enable ${plugin.id}`);
  return versionCheck('plugin', plugin.version, version);
}

function hooksCheck({ settings }: ClaudeSetup): Check {
  for (const key of ['disableAllHooks', 'allowManagedHooksOnly'] as const) {
    const [found] = settings.all(key);
    if (found?.value)
      return fail('hooks enabled', `${key} is set in ${found.file}`, `Remove ${key}, and restart Claude Code.`);
  }
  return ok('hooks enabled', 'no settings file turns them off');
}

function overrideCheck({ settings }: ClaudeSetup): Check {
  const set = OVERRIDES.flatMap((name) => {
    const found = settings.variable(name);
    return found ? `${name}=${found.value} (${found.file})` : [];
  });
  return set.length === 0
    ? ok('overrides', 'none')
    : warn('overrides', set.join('\n'), 'Unset any that you did not intend.');
}

/** Runs the checks. `program` is null inside a session, where the plugin and its hooks are known to be running. */
export function claudeChecks(setup: ClaudeSetup, program: string | null): Check[] {
  const noVersion = program
    ? fail('claude', `${program} could not be run`, 'Install Claude Code, or name its executable with --bin.')
    : unchecked('claude', 'the host did not tell its version');
  return [
    setup.version ? hostVersionCheck('claude', setup.version, OLDEST_VERSION, NEWEST_TESTED) : noVersion,
    program ? pluginCheck(program) : ok('plugin', 'loaded in this session'),
    program ? hooksCheck(setup) : ok('hooks enabled', 'one is answering now'),
    overrideCheck(setup),
  ];
}
