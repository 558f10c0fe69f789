// What a snapshot must know of a repository's configuration. Asking git takes a process, so the answer is kept for as
// long as every file that could change it is untouched.
import { type BigIntStats, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseJson, readText } from '../files.ts';
import { gitFolder, repositoryOf } from './checkouts.ts';
import { hasSettled, statId, statOf } from './disk.ts';
import { CONFIG_VARIABLE, fields, git } from './git.ts';
import { shortName } from './names.ts';
import { type Algorithm, put, stored } from './store.ts';

export interface GitConfig {
  /** The keys that define filters. */
  filters: string[];
  algorithm: Algorithm;
}

interface Kept extends GitConfig {
  at: number;
  origins: string[];
  stamp: string;
}

/** Only git knows where its system file would be, so one that appears is found this late. */
const KEPT_MS = 10 * 60_000;

function statThroughLinks(file: string): BigIntStats | undefined {
  try {
    return statSync(file, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The files that git would read if they existed, and those that would lead it to another repository's. */
function possibleSources(root: string): string[] {
  const { HOME = '', USERPROFILE = '', XDG_CONFIG_HOME = '', GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = process.env;
  const own = gitFolder(root) ?? root;
  const homes = [HOME, USERPROFILE].filter(Boolean);
  return [
    ...['commondir', 'config.worktree'].map((name) => join(own, name)),
    join(repositoryOf(root), 'config'),
    ...homes.flatMap((home) => [join(home, '.gitconfig'), join(home, '.config/git/config')]),
    join(XDG_CONFIG_HOME, 'git/config'),
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    ...(GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : []),
  ];
}

/** Null where a change might not show, as in a file that is very new. */
function stampOf(root: string, origins: string[], at: number): string | null {
  // Git would take such a folder for the repository, should its `.git` break.
  if (statOf(root, 'HEAD')) return null;
  const files = [...possibleSources(root), ...origins].map((file) => resolve(root, file));
  const stats = files.map(statThroughLinks);
  if (stats.slice(-origins.length).includes(undefined)) return null;
  if (stats.some((stat) => stat && !hasSettled(stat, at))) return null;
  // Hashed, since a setting may hold a token.
  const variables = shortName(
    JSON.stringify(Object.entries(process.env).filter(([name]) => CONFIG_VARIABLE.test(name))),
  );
  return JSON.stringify([variables, files, stats.map((stat) => stat && statId(stat))]);
}

/**
 * `origins` is null where they may not be all: git names an included file only while it exists and applies, and passes
 * over the file of a repository that has another owner.
 */
function askGit(root: string): GitConfig & { origins: string[] | null } {
  const output = fields(git(root, ['config', '-z', '--show-origin', '--list']));
  const settings = output.filter((_, index) => index % 2 === 1);
  const keys = settings.map((setting) => setting.replace(/\n.*/s, ''));
  const files = output.flatMap((origin, index) =>
    index % 2 === 0 && origin.startsWith('file:') ? origin.slice(5) : [],
  );
  const isWhole = keys.includes('core.repositoryformatversion') && !keys.some((key) => /^include(?:if)?\./.test(key));
  return {
    filters: keys.filter((key) => key.startsWith('filter.')),
    algorithm: settings.includes('extensions.objectformat\nsha256') ? 'sha256' : 'sha1',
    origins: isWhole ? [...new Set(files)] : null,
  };
}

export function gitConfigOf(home: string, root: string): GitConfig {
  const [name, at] = [`config-${shortName(root)}`, Date.now()];
  const kept = parseJson(readText(stored(home, 'seen', name))) as Partial<Kept> | null | undefined;
  const isRecent = Math.abs(at - Number(kept?.at)) < KEPT_MS && [kept?.origins, kept?.filters].every(Array.isArray);
  if (isRecent && kept?.stamp === stampOf(root, kept?.origins ?? [], at)) return kept as Kept;
  const { origins, ...config } = askGit(root);
  const stamp = origins && stampOf(root, origins, at);
  if (origins && stamp) put(home, 'seen', name, JSON.stringify({ ...config, at, origins, stamp } satisfies Kept));
  return config;
}
