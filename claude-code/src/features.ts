// Facts about Claude Code that the Node side needs: its names, its folder and the version that is running.
import { join, resolve } from 'node:path';
import { CLAUDE_FAMILIES } from '../../shared/models.ts';
import { userHome } from '../../shared/system/files.ts';

export { EXECUTOR_AGENT } from './names.ts';

export const PREFIX = '/prewalk:';

/** The only model names that the Agent tool takes. */
export const ALIASES: readonly string[] = CLAUDE_FAMILIES;

/** Returns the name of the variable that sets which model an alias means. */
export const aliasVariable = (alias: string): string => `ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`;

export const OLDEST_VERSION = '2.1.145';

export const claudeHome = (): string => resolve(process.env.CLAUDE_CONFIG_DIR || join(userHome(), '.claude'));

/** Returns the version of the host that started this process, which it gives as `claude-code_2-1-358`. */
export function runningVersion(): string | null {
  return /^claude-code_(\d+-\d+-\d+)/.exec(process.env.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.') ?? null;
}

/** Whether the hooks module has taken the session over. It says so in a variable that the command hooks inherit. */
export const hasModule = (session: string): boolean => process.env.PREWALK_MODULE_SESSION === session;
