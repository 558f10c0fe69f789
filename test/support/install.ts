// An install takes a tenth of a test's time, so each worker has a host do it once and copies the result.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { writeFiles } from '../../scripts/rig/sandbox.ts';
import { ROOT } from '../../scripts/root.ts';

const installs = new Map();

function installIn(rig) {
  const names = readdirSync(join(rig.configHome, 'plugins'), { recursive: true }).map((name) => `plugins/${name}`);
  const files = names
    .filter((name) => statSync(join(rig.configHome, name)).isFile())
    .map((name) => [name, readFileSync(join(rig.configHome, name), 'utf8')]);
  const { enabledPlugins, extraKnownMarketplaces } = JSON.parse(rig.readConfig('settings.json') ?? '{}');
  const { marketplaces, plugins, hooks } = parse(rig.readConfig('config.toml') ?? '');
  const settings =
    rig.name === 'claude' ? { enabledPlugins, extraKnownMarketplaces } : { marketplaces, plugins, hooks };
  return { home: rig.configHome, files, settings };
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
  if (rig.name === 'claude') rig.changeSettings(earlier.settings);
  else rig.changeConfig(earlier.settings);
}
