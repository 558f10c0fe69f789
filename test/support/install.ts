// An install and the hooks' first compiling take a sixth of a test's time, so each worker does them once and copies them.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { ROOT } from '../../scripts/root.ts';
import { compiledCodeFolder } from '../../shared/system/code-cache.ts';
import { writeFiles } from '../rig/sandbox.ts';

const installs = new Map();

function installIn(rig) {
  const names = readdirSync(join(rig.configHome, 'plugins'), { recursive: true }).map((name) => `plugins/${name}`);
  const files = names
    .filter((name) => statSync(join(rig.configHome, name)).isFile())
    .map((name) => [name, rig.readConfig(name)]);
  const { enabledPlugins, extraKnownMarketplaces } = JSON.parse(rig.readConfig('settings.json') ?? '{}');
  const { marketplaces, plugins, hooks } = parse(rig.readConfig('config.toml') ?? '');
  const settings =
    rig.name === 'claude' ? { enabledPlugins, extraKnownMarketplaces } : { marketplaces, plugins, hooks };
  return { home: rig.configHome, files, settings, compiled: new Map() };
}

function shareCompiledCode(rig, { files, compiled }) {
  const [copy] = files.find(([name]) => name.endsWith('dist/hook.cjs'));
  // Claude Code runs a local marketplace's plugin where it lies.
  const bundle = rig.name === 'claude' ? join(ROOT, 'claude-code/dist/hook.cjs') : join(rig.configHome, copy);
  const folder = compiledCodeFolder(bundle, rig.configHome);
  mkdirSync(folder, { recursive: true });
  for (const [kind, code] of compiled) writeFileSync(join(folder, kind), code);
  rig.beforeClose(() => {
    // A name with a dot is still being written.
    const kinds = existsSync(folder) ? readdirSync(folder) : [];
    for (const kind of kinds.filter((name) => !name.includes('.')))
      compiled.set(kind, readFileSync(join(folder, kind)));
  });
}

export async function installPlugin(rig) {
  const earlier = installs.get(rig.program);
  if (!earlier) {
    await rig.install(ROOT);
    installs.set(rig.program, installIn(rig));
    return;
  }
  const moved = earlier.files.map(([name, text]) => [name, text.replaceAll(earlier.home, () => rig.configHome)]);
  writeFiles(rig.configHome, Object.fromEntries(moved));
  shareCompiledCode(rig, earlier);
  if (rig.name === 'claude') rig.changeSettings(earlier.settings);
  else rig.changeConfig(earlier.settings);
}
