// The two hosts as the command line sees them, and the paths that every command needs.
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { ClaudeLauncher } from '../../claude-code/src/headless/launcher.ts';
import { ClaudeHost } from '../../claude-code/src/host.ts';
import { CodexLauncher } from '../../codex/src/headless/launcher.ts';
import { CodexHost } from '../../codex/src/host.ts';
import type { Launcher, LaunchOptions } from '../../shared/headless/session.ts';
import type { Host } from '../../shared/runtime/host.ts';
import { versionOf } from '../../shared/system/programs.ts';

interface HostFactory {
  /** Without `program`, the host is known only by its files and is never run. */
  host(project: string, program?: string): Host;
  launcher(options: LaunchOptions): Launcher;
}

export type HostName = 'claude' | 'codex';

export const HOSTS: Record<HostName, HostFactory> = {
  claude: {
    host: (project, program) => new ClaudeHost({ project, program, version: program ? versionOf(program) : null }),
    launcher: (options) => new ClaudeLauncher(options),
  },
  codex: {
    host: (project, program) => new CodexHost({ project, program }),
    launcher: (options) => new CodexLauncher(options),
  },
};

export const HOST_NAMES = Object.keys(HOSTS) as HostName[];

export const currentProject = (): string => realpathSync(process.cwd());

/** Returns the package's folder. The command line is its scripts/dist/prewalk.cjs, which npm starts through a link. */
export const packageRoot = (): string => resolve(realpathSync(process.argv[1] ?? ''), '../../..');

/** Returns the host's executable. A relative path is made absolute, since the host may be started in another folder. */
export function programFor(name: HostName, bin: string | undefined): string {
  if (bin === undefined) return name;
  return /[/\\]/.test(bin) ? resolve(bin) : bin;
}

/** Returns the named host, or else every host that has a configuration folder. */
export function hostsInUse(name: HostName | undefined): HostName[] {
  return name ? [name] : HOST_NAMES.filter((candidate) => existsSync(HOSTS[candidate].host(currentProject()).home));
}
