// The doctor's checks for Codex: its version, whether the plugin is installed, and whether its hooks are on and
// trusted.
import * as z from 'zod/mini';
import { devDependencies } from '../../package.json';
import { type Check, fail, hostVersionCheck, ok, unchecked } from '../../shared/doctor/check.ts';
import { messageOf } from '../../shared/system/errors.ts';
import { versionOf } from '../../shared/system/programs.ts';
import { count } from '../../shared/text/display.ts';
import { withAppServer } from './app-server/stdio.ts';
import { type CodexConfig, configFile, isOn, readConfig } from './config.ts';
import { OLDEST_VERSION } from './features.ts';

const NEWEST_TESTED = devDependencies['@openai/codex'];

const hookSchema = z.object({ pluginId: z.nullish(z.string()), enabled: z.boolean(), trustStatus: z.string() });

async function listHooks(program: string, project: string): Promise<z.infer<typeof hookSchema>[]> {
  const listing = z.object({ data: z.array(z.object({ hooks: z.array(hookSchema) })) });
  const { data } = listing.parse(await withAppServer(program, (rpc) => rpc.call('hooks/list', { cwds: [project] })));
  return data.flatMap(({ hooks }) => hooks).filter(({ pluginId }) => pluginId?.startsWith('prewalk@'));
}

async function checkHooks(program: string, project: string, config: CodexConfig): Promise<Check[]> {
  const notChecked = (why: string): Check => unchecked('hooks trusted', why);
  if (isOn(config.features?.hooks) === false) {
    return [
      fail('hooks enabled', `features.hooks is false in ${configFile()}`, 'Remove that line.'),
      notChecked('hooks are off'),
    ];
  }
  try {
    const hooks = await listHooks(program, project);
    if (hooks.length === 0) {
      return [
        fail('hooks enabled', 'Codex lists no prewalk hook', 'Install and enable the plugin.'),
        notChecked('there are none'),
      ];
    }
    const off = hooks.filter(({ enabled }) => !enabled).length;
    const untrusted = hooks.filter(({ trustStatus }) => trustStatus !== 'trusted' && trustStatus !== 'managed').length;
    const trust =
      'Start codex and choose "Trust all and continue", or review them under /hooks. Every upgrade asks again.';
    return [
      off
        ? fail('hooks enabled', `${off} of ${hooks.length} are off`, 'Turn them on under /hooks.')
        : ok('hooks enabled', count(hooks.length, 'hook')),
      untrusted ? fail('hooks trusted', `${untrusted} of ${hooks.length} are not`, trust) : ok('hooks trusted', 'all'),
    ];
  } catch (error) {
    return [unchecked('hooks enabled', `Codex did not list them: ${messageOf(error)}`), notChecked('no list of hooks')];
  }
}

function checkPlugin({ plugins = {} }: CodexConfig): Check {
  const [id, setting] = Object.entries(plugins).find(([name]) => name.startsWith('prewalk@')) ?? [];
  if (!id) return fail('plugin', 'not installed', 'codex plugin add prewalk@prewalk-marketplace');
  return isOn(setting) === false
    ? fail('plugin', 'disabled', `Set enabled = true for ${id} in ${configFile()}.`)
    : ok('plugin', id);
}

export async function runCodexChecks(program: string, project: string): Promise<Check[]> {
  const version = versionOf(program);
  const host = version
    ? hostVersionCheck('codex', version, OLDEST_VERSION, NEWEST_TESTED)
    : fail('codex', `${program} could not be run`, 'Install Codex, or name its executable with --bin.');
  try {
    const config = readConfig();
    return [host, checkPlugin(config), ...(await checkHooks(program, project, config))];
  } catch (error) {
    return [
      host,
      fail('codex config', messageOf(error), 'Correct that file.'),
      unchecked('plugin and hooks', 'needs a working config'),
    ];
  }
}
