// Sets Codex up for the small real job that `doctor --live` runs.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { version } from '../../../package.json';
import { secretsIn } from '../../../shared/doctor/redact.ts';
import type { LiveHost } from '../../../shared/headless/live.ts';
import type { LaunchOptions } from '../../../shared/headless/session.ts';
import { isAtLeast } from '../../../shared/system/versions.ts';
import { withAppServer } from '../app-server/stdio.ts';
import { catalogOf } from '../catalog.ts';
import { type CodexConfig, isOn, readConfig } from '../config.ts';
import { CodexLauncher } from './launcher.ts';

/** Lets the job's commands write only in the project, and gives them no network. */
const PERMISSIONS = [
  ...['--sandbox', 'workspace-write', '-c'],
  'sandbox_workspace_write={writable_roots=[],network_access=false,exclude_slash_tmp=true,exclude_tmpdir_env_var=true}',
];

/** Returns the installed plugin's version, if it is on and as new as this package. */
function installedVersion(home: string, { plugins = {} }: CodexConfig): string | undefined {
  const [id] = Object.entries(plugins).find(([name, on]) => name.startsWith('prewalk@') && isOn(on) !== false) ?? [];
  const folder = id && join(home, 'plugins', 'cache', id.slice('prewalk@'.length), 'prewalk');
  const versions = folder && existsSync(folder) ? readdirSync(folder) : [];
  return versions.find((name) => /^\d/.test(name) && isAtLeast(name, version));
}

/** Returns the keys and header values of the user's providers, so that the report can redact them. */
function providerSecrets({ model_providers = {} }: CodexConfig): string[] {
  return Object.values(model_providers)
    .flatMap(({ env_key = '', experimental_bearer_token, http_headers = {}, env_http_headers = {} }) => [
      experimental_bearer_token,
      ...Object.values(http_headers),
      ...[env_key, ...Object.values(env_http_headers)].map((name) => process.env[name]),
    ])
    .flatMap((value) => secretsIn({ key: value ?? '' }));
}

export function codexLive(options: LaunchOptions): LiveHost {
  const { program, planner } = options;
  const launcher = new CodexLauncher(options);
  const config = readConfig();
  const installed = installedVersion(launcher.host.home, config);
  return {
    launcher,
    frontEnd: 'codex app-server',
    plugin: installed ? 'installed' : 'packaged',
    pluginVersion: installed ? `${installed}, installed` : `${version}, this package's own (none as new is installed)`,
    planner: planner ?? config.model ?? catalogOf(program)?.[0]?.slug ?? 'unknown',
    secrets: providerSecrets(config),
    presetText: stringify,
    launcherIn: ({ project }) => new CodexLauncher({ ...options, project, hostArgs: PERMISSIONS }),
    forget: (threadId) => withAppServer(program, async (rpc) => void (await rpc.call('thread/delete', { threadId }))),
  };
}
