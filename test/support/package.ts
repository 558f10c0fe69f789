import { join } from 'node:path';
import { repositoryCopy } from './marketplace.ts';

/** Packs this checkout as npm would publish it, unpacks the tarball, and returns the command line in it. */
export async function commandFromTarball(rig) {
  const { root, env } = rig.box;
  const npm = join(process.execPath, '../npm');
  const repository = await repositoryCopy(rig);
  const name = (await rig.box.mustRun(npm, ['pack', '--offline', '--pack-destination', env.TMPDIR, repository])).trim();
  await rig.box.mustRun('rm', ['-rf', repository]);
  await rig.box.mustRun('tar', ['-xzf', join(env.TMPDIR, name), '-C', root]);
  return join(root, 'package/scripts/dist/prewalk.cjs');
}
