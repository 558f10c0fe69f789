import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { version } from '../../package.json';
import { exitOf } from '../rig/sandbox.ts';
import { repositoryCopy } from './marketplace.ts';

async function npm(rig, ...args) {
  const path = { PATH: `${rig.box.env.PATH}:${dirname(process.execPath)}` };
  const { code, stdout, stderr } = await exitOf(
    rig.box.start('npm', [...args, '--offline', '--no-audit'], path, rig.box.root),
  );
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

/** Installs the package globally, from a 'git URL' or a 'tarball' of a copy of this repository. The copy is then deleted. */
export async function installPackage(rig, source) {
  const [repository, prefix] = [await repositoryCopy(rig), join(rig.box.root, 'installed')];
  const spec = source === 'tarball' ? `./${await npm(rig, 'pack', repository)}` : `git+file://${repository}`;
  await npm(rig, 'install', '--global', '--prefix', prefix, spec);
  rmSync(repository, { recursive: true });
  const [folder, command] = [join(prefix, 'lib/node_modules/prewalk'), join(prefix, 'bin/prewalk')];
  expect(existsSync(join(folder, 'node_modules'))).toBe(false);
  expect(await rig.box.mustRun(command, ['--version'])).toBe(`${version}\n`);
  return { folder, command };
}
