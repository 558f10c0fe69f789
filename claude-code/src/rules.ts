// Works out from the settings files what the user's rules say of a call. Only the command hooks and the command line
// need this, since the module asks the host.

import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { matchesGlob } from '../../shared/plan/globs.ts';
import { userHome } from '../../shared/system/files.ts';
import type { Call, Permission } from './module/api.ts';
import type { SettingsFiles } from './settings.ts';

/**
 * Whether the pattern of a `Read` rule covers a path. As in the host, `//` starts an absolute path, `~/` one in the
 * home folder, and `/` one beside the settings file or in the project. Any other is matched as in the project's
 * .gitignore.
 */
function coversPath(pattern: string, path: string, project: string, settingsFile: string): boolean {
  const isWithin = (folder: string, glob: string): boolean => {
    const inside = relative(folder, path).replaceAll('\\', '/');
    return !inside.startsWith('../') && !isAbsolute(inside) && matchesGlob(glob, inside);
  };
  if (pattern.startsWith('//')) {
    // On Windows a rule names the drive as a first folder, as in `//c/Users`.
    const fromRoot = process.platform === 'win32' ? pattern.slice(1).replace(/^\/[a-z](?=\/)/i, '') : pattern.slice(1);
    return isWithin(resolve(path, '/'), fromRoot);
  }
  if (pattern.startsWith('~/')) return isWithin(userHome(), pattern.slice(1));
  if (pattern.startsWith('/') && isWithin(dirname(settingsFile), pattern)) return true;
  return isWithin(project, pattern.replace(/^\.\//, ''));
}

function coversCall(rule: string, { tool, input }: Call, project: string, settingsFile: string): boolean {
  const [, name, argument = '*'] = /^([^(]+)(?:\((.*)\))?$/s.exec(rule) ?? [];
  if ((name === 'Task' ? 'Agent' : name) !== tool) return false;
  if (argument === '*') return true;
  return tool === 'Read'
    ? coversPath(argument, String(input.file_path), project, settingsFile)
    : argument === input.subagent_type || argument === `model:${input.model}`;
}

/** Judges a call of `Read` or `Agent` by the deny rules alone. The host applies the others when the call is made. */
export function checkAgainstSettings(call: Call, settings: SettingsFiles, project: string): Permission {
  for (const { value, file } of settings.all('permissions')) {
    const rule = value.deny?.find((each) => coversCall(each, call, project, file));
    if (rule) return { decision: 'deny', rule };
  }
  return { decision: 'allow' };
}
