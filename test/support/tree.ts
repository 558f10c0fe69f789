import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Every file and link below a folder with its mode and bytes, read without any of prewalk's code. */
export function treeOf(root, { times = false, folders = false } = {}) {
  const tree = new Map();
  const walk = (folder) => {
    for (const name of readdirSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(folder, 'latin1')]), 'latin1')) {
      if (name === '.git') continue;
      const path = folder + name;
      const file = Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
      const stat = lstatSync(file);
      if (stat.isDirectory()) {
        if (folders) tree.set(path, 'folder');
        walk(`${path}/`);
        continue;
      }
      const bytes = stat.isSymbolicLink() ? readlinkSync(file, 'latin1') : readFileSync(file, 'latin1');
      tree.set(path, `${stat.mode.toString(8)} ${times ? `${stat.ino} ${stat.ctimeMs} ` : ''}${bytes}`);
    }
  };
  walk('');
  return Object.fromEntries(tree);
}
