// Sets Claude Code up for `doctor --live`, and removes the test conversation afterwards.
import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { LIVE_CHECK, LIVE_FOLDER } from '../../../shared/doctor/live-job.ts';
import { secretsIn } from '../../../shared/doctor/redact.ts';
import type { LiveFolders, LiveHost } from '../../../shared/headless/live.ts';
import type { LaunchOptions } from '../../../shared/headless/session.ts';
import { readText } from '../../../shared/system/files.ts';
import { isAtLeast } from '../../../shared/system/versions.ts';
import { answeringModel, factsAbout } from '../catalog.ts';
import { pluginsOf } from '../doctor.ts';
import { SettingsFiles } from '../settings.ts';
import { ClaudeLauncher } from './launcher.ts';

const PERMISSIONS = [
  '--allowedTools',
  `Edit(./${LIVE_FOLDER}/**)`,
  `Bash(${LIVE_CHECK}:*)`,
  '--permission-mode',
  'default',
];

const debugFile = ({ home }: LiveFolders): string => join(home, 'debug.log');

/**
 * Returns the server's errors from the debug log. Only that log shows a request that the host changed and sent again.
 */
export const refusalsIn = (debugLog: string): string[] =>
  Array.from(debugLog.matchAll(/^\S+ \[ERROR\] API error \(attempt [\d/]+\): (.*)/gm), ([, text = '']) =>
    text.replace(/^(\d+) \1 /, '$1 '),
  );

export function claudeLive(options: LaunchOptions): LiveHost {
  const launcher = new ClaudeLauncher(options);
  const settings = new SettingsFiles(options.project);
  // A plugin that is installed for one project alone would not load in the throw-away one.
  const installed = pluginsOf(options.program)?.find(
    (each) =>
      each.id.startsWith('prewalk@') && each.enabled && each.scope === 'user' && isAtLeast(each.version, version),
  );
  const chosen = options.planner ?? (settings.variable('ANTHROPIC_MODEL') ?? settings.all('model')[0])?.value ?? null;
  const planner = chosen === 'default' ? null : chosen;
  return {
    launcher,
    frontEnd: 'claude -p',
    plugin: installed ? 'installed' : 'packaged',
    pluginVersion: installed
      ? `${installed.version}, installed`
      : `${version}, this package's own (none as new is installed for all projects)`,
    planner: factsAbout(answeringModel(planner ?? 'opus', false, settings), settings).resolved,
    secrets: settings.all('env').flatMap(({ value }) => secretsIn(value)),
    presetText: (values) => JSON.stringify(values),
    launcherIn: (folders) =>
      new ClaudeLauncher({
        ...options,
        project: folders.project,
        planner,
        hostArgs: [...PERMISSIONS, '--debug-file', debugFile(folders)],
      }),
    readRefusals: (folders) => refusalsIn(readText(debugFile(folders)) ?? ''),
    async forget(conversation) {
      const log = launcher.findLog(conversation);
      const paths = [join(launcher.host.home, 'session-env', conversation)];
      // The log's folder is named after the project, unless a setting has every project share one.
      if (log && basename(dirname(log)).includes('prewalk-live-')) paths.push(dirname(log));
      else if (log) paths.push(log, log.replace(/\.jsonl$/, ''));
      for (const path of paths) rmSync(path, { recursive: true, force: true });
    },
  };
}
