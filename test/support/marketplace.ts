import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.ts';
import { writeFiles } from '../rig/sandbox.ts';

export function copyOfPlugins(rig, changes = {}) {
  const folder = join(rig.box.root, 'marketplace');
  for (const name of ['.claude-plugin', '.agents', 'claude-code', 'codex'])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  writeFiles(folder, changes);
  return folder;
}

/** A repository of everything that git would commit from this checkout. */
export async function repositoryCopy(rig) {
  const folder = join(rig.box.root, 'prewalk');
  const listing = [
    '-c',
    'safe.directory=*',
    '-C',
    ROOT,
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ];
  for (const name of (await rig.box.mustRun('git', listing)).split('\0')) {
    if (name && existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(folder, name));
  }
  await rig.box.commitAll(folder);
  return folder;
}

/** Serves a repository on loopback through git's own HTTP backend. */
export async function serveGit(rig, folder) {
  const server = createServer(async (request, response) => {
    const [path, query = ''] = request.url.replace('/prewalk.git', '').split('?');
    const backend = rig.box.start('git', ['http-backend'], {
      GIT_PROJECT_ROOT: join(folder, '.git'),
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'] ?? '',
    });
    request.pipe(backend.stdin);
    const output = Buffer.concat(await backend.stdout.toArray());
    const split = output.indexOf('\r\n\r\n');
    const headers = output.subarray(0, split).toString().split('\r\n');
    response
      .writeHead(200, Object.fromEntries(headers.map((line) => line.split(': '))))
      .end(output.subarray(split + 4));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  rig.beforeClose(() => server.close());
  return `http://127.0.0.1:${server.address().port}/prewalk.git`;
}
