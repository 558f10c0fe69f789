import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { ClaudeLauncher } from '../../claude-code/src/headless/launcher.ts';
import { ClaudeHost } from '../../claude-code/src/host.ts';
import { CodexLauncher } from '../../codex/src/headless/launcher.ts';
import { CodexHost } from '../../codex/src/host.ts';
import type { Launcher, LaunchOptions } from '../../shared/headless/session.ts';
import type { Host } from '../../shared/runtime/host.ts';
import { versionOf } from '../../shared/system/programs.ts';

interface HostSupport {
  /** Without `program` nothing is run: the host is known by its files alone. */
  host(project: string, program?: string): Host;
  launcher(options: LaunchOptions): Launcher;
}

export type HostName = 'claude' | 'codex';

export const HOSTS: Record<HostName, HostSupport> = {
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

/** The command line is scripts/dist/prewalk.cjs in the package, and npm starts it through a link. */
export const packageRoot = (): string => resolve(realpathSync(process.argv[1] ?? ''), '../../..');

/** A relative path is fixed now, since the host may be started from another folder. */
export function programFor(name: HostName, bin: string | undefined): string {
  return bin === undefined ? name : /[/\\]/.test(bin) ? resolve(bin) : bin;
}

/** The named host, or else every host that has a configuration folder. */
export function hostsInUse(name: HostName | undefined): HostName[] {
  return name ? [name] : HOST_NAMES.filter((candidate) => existsSync(HOSTS[candidate].host(currentProject()).home));
}
