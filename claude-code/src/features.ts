import { join, resolve } from 'node:path';
import { CLAUDE_FAMILIES } from '../../shared/models.ts';
import { userHome } from '../../shared/system/files.ts';

export { EXECUTOR_AGENT, MEASURED_VERSION } from './names.ts';

export const PREFIX = '/prewalk:';

/** The only model names that the Agent tool takes. */
export const ALIASES: readonly string[] = CLAUDE_FAMILIES;

export const OLDEST_VERSION = '2.1.145';

export const claudeHome = (): string => resolve(process.env.CLAUDE_CONFIG_DIR || join(userHome(), '.claude'));

export function runningVersion(): string | null {
  return /^claude-code_(\d+-\d+-\d+)/.exec(process.env.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.') ?? null;
}

/** Whether the hooks module has taken the session over. It says so in a variable that the command hooks inherit. */
export const hasModule = (session: string): boolean => process.env.PREWALK_MODULE_SESSION === session;
