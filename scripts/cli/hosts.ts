import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { ClaudeDriver } from '../../claude-code/src/headless/driver.ts';
import { ClaudeHost } from '../../claude-code/src/host.ts';
import { CodexDriver } from '../../codex/src/headless/driver.ts';
import { CodexHost } from '../../codex/src/host.ts';
import type { Driver, DriverOptions } from '../../shared/headless/driver.ts';
import { versionOf } from '../../shared/programs.ts';
import type { Host } from '../../shared/runtime/host.ts';

interface HostSupport {
  /** Without `program` nothing is run: the host is known by its files alone. */
  host(project: string, program?: string): Host;
  driver(options: DriverOptions): Driver;
}

export type HostName = 'claude' | 'codex';

export const HOSTS: Record<HostName, HostSupport> = {
  claude: {
    host: (project, program) => new ClaudeHost({ project, program, version: program ? versionOf(program) : null }),
    driver: (options) => new ClaudeDriver(options),
  },
  codex: {
    host: (project, program) => new CodexHost({ project, program }),
    driver: (options) => new CodexDriver(options),
  },
};

export const HOST_NAMES = Object.keys(HOSTS) as HostName[];

export const currentProject = (): string => realpathSync(process.cwd());

/** A relative path is fixed now, since the host may be started from another folder. */
export function programFor(name: HostName, bin: string | undefined): string {
  return bin === undefined ? name : /[/\\]/.test(bin) ? resolve(bin) : bin;
}

/** The named host, or else every host that has a configuration folder. */
export function hostsInUse(name: HostName | undefined): HostName[] {
  return name ? [name] : HOST_NAMES.filter((candidate) => existsSync(HOSTS[candidate].host(currentProject()).home));
}
