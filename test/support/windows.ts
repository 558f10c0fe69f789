import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { writeFiles } from '../rig/sandbox.ts';

const ownPath = ['-NoProfile', '-Command', '(Get-Process -Id $PID).Path'];

/** PowerShell 7's own executable, from PWSH or the PATH. */
export const PWSH = spawnSync(process.env.PWSH || 'pwsh', ownPath, {
  encoding: 'utf8',
  env: { ...process.env, POWERSHELL_TELEMETRY_OPTOUT: '1' },
}).stdout?.trim();

export const withPowerShell = (title, body) =>
  PWSH ? test(title, body) : test.skip(`${title} (skipped: no pwsh on the PATH, and no PWSH)`, body);

export const ONLY_POWERSHELL = { env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: '1' }, permissions: { deny: ['Bash'] } };

/** The host's executable itself, which needs no Node. */
function nativeProgram(rig) {
  if (rig.name === 'claude') return rig.program;
  const vendor = join(ROOT, `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`);
  return join(vendor, readdirSync(vendor)[0], 'bin/codex');
}

/**
 * From now on the host starts with only Node, git and any PowerShell on its PATH, and no variable but `names` for its
 * home. It gets an account of its own, since without HOME it would find the real one's.
 */
export function strip(rig, { names = ['USERPROFILE'], shell = '/bin/bash' } = {}) {
  const { root, home } = rig.box;
  rig.box.link('git', spawnSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).stdout.trim());
  if (shell === PWSH) rig.box.link('pwsh', PWSH);
  const variables = names.map((name) => `${name}=${home}`).join(' ');
  const host = `env -u HOME -u SHELL -u CLAUDE_CONFIG_DIR -u CODEX_HOME ${variables} PATH=${root}/bin ${nativeProgram(rig)}`;
  if (rig.name === 'claude') writeFiles(home, { '.claude.json': rig.readConfig('.claude.json') });
  writeFiles(root, {
    passwd: `root:x:0:0::${home}:${shell}\n`,
    stripped: `#!/bin/sh\nexec unshare -rm sh -c 'mount --bind ${root}/passwd /etc/passwd && exec ${host} "$@"' sh "$@"\n`,
  });
  rig.program = join(root, 'stripped');
  chmodSync(rig.program, 0o755);
}

/** Installs a copy of the plugin whose hooks are the ones that the host picks on Windows without Git Bash. */
export async function installWindowsHooks(rig) {
  const marketplace = join(rig.box.root, 'marketplace');
  const plugin = rig.name === 'claude' ? 'claude-code' : 'codex';
  for (const name of [plugin, '.claude-plugin', '.agents'])
    cpSync(join(ROOT, name), join(marketplace, name), { recursive: true });
  const { hooks, modules } = JSON.parse(readFileSync(join(ROOT, plugin, 'hooks/hooks.json'), 'utf8'));
  for (const [{ hooks: handlers }] of Object.values(hooks))
    for (const hook of handlers)
      Object.assign(hook, rig.name === 'claude' ? { shell: 'powershell' } : { command: hook.commandWindows });
  writeFiles(marketplace, { [`${plugin}/hooks/hooks.json`]: { hooks, modules } });
  await rig.install(marketplace);
}
