import { join, resolve } from 'node:path';
import { CLAUDE_FAMILIES } from '../../shared/models.ts';
import { userHome } from '../../shared/user-home.ts';

export const PREFIX = '/prewalk:';
export const EXECUTOR_AGENT = 'prewalk:executor';

/** The only model names that the Agent tool takes. */
export const ALIASES: readonly string[] = CLAUDE_FAMILIES;

export const OLDEST_VERSION = '2.1.145';
export const FIRST_WITH_MODULES = '2.1.287';
/** Before this, an alias that a module names goes to the API as it is. */
export const FIRST_TO_SWAP_BY_ALIAS = '2.1.309';

/** Newer hook outputs and Agent arguments were measured on this version; anything older gets the old forms. */
export const MEASURED_VERSION = '2.1.358';

export const claudeHome = (): string => resolve(process.env.CLAUDE_CONFIG_DIR || join(userHome(), '.claude'));

export function runningVersion(): string | null {
  return /^claude-code_(\d+-\d+-\d+)/.exec(process.env.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.') ?? null;
}

/** The hooks module names its session in this variable, which command hooks inherit: they then have nothing to do. */
export const hasModule = (session: string): boolean => process.env.PREWALK_MODULE_SESSION === session;
