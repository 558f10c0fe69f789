// Examines prewalk's set-up for `pw-doctor` and `prewalk doctor`. It makes no model request.

import { rmSync, statSync } from 'node:fs';
import type { Options } from '../commands/table.ts';
import type { Layer } from '../config/layers.ts';
import { type Configuration, configure } from '../config/presets.ts';
import { loadPrices } from '../cost/prices.ts';
import { whyGitFails } from '../git/command.ts';
import { chooseRoute, type HostSupport } from '../machine/facts/routes.ts';
import type { Settings } from '../machine/state/settings.ts';
import { describeModel } from '../models.ts';
import type { Host } from '../runtime/host.ts';
import { recentErrors } from '../store/error-log.ts';
import { withLock } from '../store/lock.ts';
import { errorFile, heartbeatFile, stateFile } from '../store/paths.ts';
import { openRecord } from '../store/record.ts';
import { readState } from '../store/state-file.ts';
import { cannotWrite, replaceFile } from '../store/write.ts';
import { messageOf } from '../system/errors.ts';
import { outputOf, versionOf } from '../system/programs.ts';
import { OLDEST_NODE } from '../system/versions.ts';
import { count, duration, lines } from '../text/display.ts';
import { type Check, fail, ok, unchecked, versionCheck, warn } from './check.ts';

/** Checks the Node on the PATH. Hooks use that one, and it need not be the Node that runs this. */
function nodeCheck(): Check {
  const version = versionOf('node');
  if (version) return versionCheck('node', version, OLDEST_NODE);
  return fail(
    'node',
    'not on the PATH',
    `Install Node.js ${OLDEST_NODE} or later, and start the host from a shell that finds it.`,
  );
}

function gitCheck(): Check {
  const fault = whyGitFails();
  return fault === null
    ? ok('git', versionOf('git') ?? 'runs')
    : fail('git', `${fault}, so no run can be verified`, 'Install git, and start the host from a shell that finds it.');
}

/** Checks the tools that filter.sh needs. On Windows the host finds a shell itself, so there is no such check. */
function shellChecks(): Check[] {
  if (process.platform === 'win32') return [];
  const tools = 'PATH=/usr/bin:/bin:$PATH; command -v cat && command -v head && command -v grep';
  return outputOf('/bin/sh', ['-c', tools]) === null
    ? [fail('hook shell', 'hooks need /bin/sh, cat, head and grep', 'Install them, and restart the host.')]
    : [ok('hook shell', '/bin/sh')];
}

function describeOrigin({ kind, file, values }: Layer): string {
  const shown = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  const listed = Object.entries(values).map(([key, value]) => `${key}=${shown(value)}`);
  const place = file ? `from the ${kind} ${file}` : kind === 'flags' ? 'from flags' : kind;
  return `${place}: ${listed.join(', ')}`;
}

function presetCheck(host: Host, { settings, origins, warnings }: Configuration): Check {
  const unnamed = origins.some(({ file }) => file) ? 'none named' : `none in ${host.presetFile}`;
  const detail = lines(settings.preset === null ? unnamed : `"${settings.preset}"`, ...origins.map(describeOrigin));
  return warnings[0] ? warn('presets', detail, `${warnings[0]} Remove it.`) : ok('presets', detail);
}

function executorCheck(support: HostSupport): Check {
  const fix = 'Name another executor in the preset, or with --into.';
  if (support.refusal) return fail('executor', support.refusal, fix);
  if (!support.known)
    return unchecked('executor', `the host does not list ${support.executor.model}; only a request can tell`);
  if (support.warnings.length > 0) return warn('executor', support.warnings.join('\n'), fix);
  return ok('executor', `${describeModel(support.executor)} is known to the host and allowed`);
}

function subagentCheck(settings: Settings, support: HostSupport): Check {
  const name = 'route spawn';
  const { spawn, forbidden } = support;
  if (forbidden)
    return warn(
      name,
      `${forbidden}, so the planner keeps every job`,
      'Change that, or set handoff_mode to "manual-model".',
    );
  const obstacle = 'unavailable' in spawn ? spawn.unavailable : spawn.unpinned;
  if (obstacle === null)
    return ok(
      name,
      `available, with ${'inherits' in spawn && spawn.inherits ? 'the whole conversation' : 'the packet'}`,
    );
  return settings.handoff_mode === 'spawn' && chooseRoute(settings, support).route !== 'spawn'
    ? fail(name, obstacle, 'Remove that obstacle, or set handoff_mode to "auto".')
    : warn(name, obstacle, 'None needed while another route suits you.');
}

/** Checks the presets, the executor that they name, and the routes by which it could get the work. */
async function settingsChecks(host: Host, options: Options): Promise<Check[]> {
  let configuration: Configuration;
  try {
    configuration = await configure(host, options);
  } catch (error) {
    const blocked = ['executor', 'routes'].map((name) => unchecked(name, 'needs working presets'));
    return [fail('presets', messageOf(error), 'Correct that, and run the doctor again.'), ...blocked];
  }
  const { settings } = configuration;
  if (settings.executor_provider) {
    return [
      presetCheck(host, configuration),
      unchecked('executor', 'it is on another server, which only `prewalk run` uses'),
    ];
  }
  const support = await host.support(settings.executor, settings);
  return [
    presetCheck(host, configuration),
    executorCheck(support),
    subagentCheck(settings, support),
    ok('route manual-model', 'always available'),
  ];
}

function priceCheck(home: string): Check {
  try {
    return ok('prices', `${loadPrices(home).size} models`);
  } catch (error) {
    return fail('prices', messageOf(error), 'Correct or delete that file.');
  }
}

const NOT_INSTALLED = 'not installed';

/**
 * Adjusts the checks for a machine with no plugin installed. That is no failure, since `prewalk run` brings its own copy,
 * and the checks on an installed plugin's hooks do not apply.
 */
export function withoutInstall(checks: Check[]): Check[] {
  const plugin = checks.find(({ name, detail }) => name === 'plugin' && detail === NOT_INSTALLED);
  if (!plugin) return checks;
  const isAboutInstall = ({ name, detail }: Check): boolean =>
    name === 'hooks seen' ||
    name === 'hooks trusted' ||
    (name === 'hooks enabled' && /lists no prewalk hook/.test(detail));
  const notNeeded = warn(
    'plugin',
    `${NOT_INSTALLED}, which \`prewalk run\` does not need`,
    `For sessions: ${plugin.fix}`,
  );
  return checks.flatMap((check) => (check === plugin ? notNeeded : isAboutInstall(check) ? [] : check));
}

/** Runs every check. Given a run's `options`, it checks the settings that those would lead to. */
export async function diagnose(host: Host, options: Options = {}): Promise<Check[]> {
  const { home } = host;
  return withoutInstall([
    nodeCheck(),
    gitCheck(),
    ...shellChecks(),
    ...(await host.checks()),
    hooksSeen(home),
    ...(await settingsChecks(host, options)),
    priceCheck(home),
    stateReadable(home),
    stateWritable(home),
    hookErrors(home),
  ]);
}

const RECENT_MS = 7 * 24 * 3600_000;

function stateReadable(home: string): Check {
  const name = 'state readable';
  try {
    const { records, damaged } = readState(home);
    if (damaged)
      return fail(name, `${stateFile(home)} is damaged`, 'Type pw-status: it keeps a copy and recovers what it can.');
    const unopened = [...records].filter(([session, record]) => !('run' in openRecord(record, session))).length;
    if (unopened === 0) return ok(name, `${count(records.size, 'run')} in ${stateFile(home)}`);
    const fix = 'Upgrade prewalk if a newer one wrote them; older and damaged ones are set aside by the next run.';
    return warn(name, `${count(unopened, 'record')} cannot be opened`, fix);
  } catch (error) {
    return fail(name, messageOf(error), 'Make it a file that you can read.');
  }
}

/** Writes a file as large as the state file, to find out whether there is room to replace that. */
function stateWritable(home: string): Check {
  const probe = `${stateFile(home)}.probe`;
  try {
    withLock(home, () => {
      replaceFile(probe, ' '.repeat(statSync(stateFile(home), { throwIfNoEntry: false })?.size || 4096));
      rmSync(probe);
    });
    return ok('state writable', home);
  } catch (error) {
    return fail('state writable', cannotWrite(home, error).message, `Free some space, or make ${home} writable.`);
  }
}

function hooksSeen(home: string): Check {
  const name = 'hooks seen';
  const fix = 'Start a new session and send a prompt. If this stays, the hooks are not running.';
  const seen = statSync(heartbeatFile(home), { throwIfNoEntry: false })?.mtimeMs;
  if (seen === undefined) return warn(name, 'never', fix);
  const detail = `${duration(Math.max(0, Date.now() - seen))} ago`;
  return Date.now() - seen > RECENT_MS ? warn(name, detail, fix) : ok(name, detail);
}

function hookErrors(home: string): Check {
  const errors = recentErrors(home);
  if (!errors[0]) return ok('hook errors', 'none in the last day');
  const detail = `${errors.length} in the last day; the latest: ${errors[0].message}`;
  return fail('hook errors', detail, `Deal with the cause, then delete ${errorFile(home)}.`);
}
