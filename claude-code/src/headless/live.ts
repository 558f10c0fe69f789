// `doctor --live` on Claude Code: one `claude -p`, in which the plugin does all that it does in the terminal.
import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { LIVE_CHECK, LIVE_FOLDER } from '../../../shared/doctor/live-job.ts';
import { secretsIn } from '../../../shared/doctor/redact.ts';
import { UserError } from '../../../shared/errors.ts';
import { parseJson, readText } from '../../../shared/files.ts';
import type { DriverOptions } from '../../../shared/headless/driver.ts';
import type { LiveHost, LivePlace } from '../../../shared/headless/live.ts';
import { isAtLeast } from '../../../shared/versions.ts';
import { factsAbout } from '../catalog.ts';
import { pluginsOf } from '../doctor.ts';
import { answeringModel } from '../plan-model.ts';
import { SettingsFiles } from '../settings.ts';
import { ClaudeDriver } from './driver.ts';
import { lineSchema } from './lines.ts';

const debugFile = ({ home }: LivePlace): string => join(home, 'debug.log');

/** Only the debug log tells of a request that the host changed and sent again. */
export const refusalsIn = (debugLog: string): string[] =>
  Array.from(debugLog.matchAll(/^\S+ \[ERROR\] API error \(attempt [\d/]+\): (.*)/gm), ([, text = '']) =>
    text.replace(/^(\d+) \1 /, '$1 '),
  );

/** `packageRoot` has the plugin too, for a user whose own is missing, older, or installed for one project alone. */
export function claudeLive(options: DriverOptions, packageRoot: string): LiveHost {
  const driver = new ClaudeDriver(options);
  const settings = new SettingsFiles(options.project);
  const installed = pluginsOf(options.program)?.find(
    (each) =>
      each.id.startsWith('prewalk@') && each.enabled && each.scope === 'user' && isAtLeast(each.version, version),
  );
  const own = join(packageRoot, 'claude-code');
  if (!installed && !existsSync(own)) throw new UserError('Install the plugin: claude plugin install prewalk@prewalk');
  const chosen = options.planner ?? (settings.variable('ANTHROPIC_MODEL') ?? settings.all('model')[0])?.value;
  const model = chosen === 'default' ? undefined : chosen;
  const session = crypto.randomUUID();
  return {
    driver,
    frontEnd: 'claude -p',
    plugin: installed
      ? `${installed.version}, installed`
      : `${version}, this package's own (none as new is installed for all projects)`,
    planner: factsAbout(answeringModel(model ?? 'opus', false, settings), settings).resolved,
    secrets: settings.all('env').flatMap(({ value }) => secretsIn(value)),
    presetText: (values) => JSON.stringify(values),
    args: (place) => [
      ...['--allowedTools', `Edit(./${LIVE_FOLDER}/**)`, `Bash(${LIVE_CHECK}:*)`, '--permission-mode', 'default'],
      ...[
        '-p',
        '--verbose',
        '--output-format',
        'stream-json',
        '--session-id',
        session,
        '--debug-file',
        debugFile(place),
      ],
      ...(installed ? [] : ['--plugin-dir', own]),
      ...(model ? ['--model', model] : []),
    ],
    async follow(host, prompt, place, heard) {
      heard.session = session;
      host.write(prompt);
      host.endInput();
      for await (const text of host.lines)
        heard.shown = lineSchema.safeParse(parseJson(text)).data?.result ?? heard.shown;
      heard.refusals = refusalsIn(readText(debugFile(place)) ?? '');
    },
    async forget() {
      const log = driver.logOf(session);
      // The folder is named after the project, unless a setting has every project share one.
      const logs = !log
        ? []
        : /prewalk-live-/.test(basename(dirname(log)))
          ? [dirname(log)]
          : [log, log.replace(/\.jsonl$/, '')];
      for (const path of [...logs, join(driver.host.home, 'session-env', session)])
        rmSync(path, { recursive: true, force: true });
    },
  };
}
