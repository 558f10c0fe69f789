// Fixed facts about Codex: its names, its folders, and the versions that changed something for prewalk.
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { userHome } from '../../shared/system/files.ts';

export const PREFIX = '$prewalk:';
export const OLDEST_VERSION = '0.146.0';
/** Before this version, a multi-agent v2 session can spawn only the models that the catalog marks as v2. */
export const FIRST_TO_SPAWN_ANY = '0.147.0';
/** Before this version, a fork loses the output of the planner's tool calls. */
export const FIRST_WITH_FULL_FORKS = '0.164.0';

/**
 * When the user leaves Plan mode with "clear context and implement", Codex opens a new thread with one of these
 * prompts. Newer versions name a file, and older ones paste the plan.
 */
export const PLAN_IN_FILE = 'Read the approved plan at';
export const PLAN_IN_PROMPT = 'A previous agent produced the plan';

/** The usual executor, followed by a fallback for catalogs that lack it. */
export const DEFAULT_EXECUTORS = ['gpt-6.1-terra', 'gpt-5.6-terra'] as const;

export const codexHome = (): string => resolve(process.env.CODEX_HOME || join(userHome(), '.codex'));

/** Finds the Codex that started this hook. Codex puts a link to itself, called apply_patch, at the front of the PATH. */
export function runningProgram(): string {
  const folders = process.env.PATH?.split(delimiter).filter((folder) => folder.includes('codex-arg0')) ?? [];
  const link = folders.map((folder) => join(folder, 'apply_patch')).find((file) => existsSync(file));
  return link ? realpathSync(link) : 'codex';
}

/** Returns the name of the executor's task, such as `prewalk_1_ab12`. The token ties the subagent to its attempt. */
export const taskName = (attempt: number, token: string): string => `prewalk_${attempt}_${token}`;

export function tokenInTaskName(name: string): string | null {
  return /(?:^|\/)prewalk_\d+_([a-z0-9]+)$/.exec(name)?.[1] ?? null;
}
