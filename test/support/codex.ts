import { once } from 'node:events';
import { readFileSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import WebSocket, { WebSocketServer } from 'ws';
import { DONE, TASK_1, TASK_2, TASK_3 } from '../rig/example.ts';

export const [CHECK_1, CHECK_2, CHECK_3] = [TASK_1, TASK_2, TASK_3].map(([, check]) => check);
export const PROVING = [[CHECK_1, CHECK_2, CHECK_3], DONE];
export const STOPS = { say: 'Over to you.' };

export const throughShell = ({ write, content }) => ({ shell: `cat > ${write} <<'EOF'\n${content}EOF` });

/** Stands between hooks and the real daemon. While a method is a key of the result, it `refuses` or `ignores` it. */
export async function faultyDaemon(rig) {
  const faults = {};
  const link = join(rig.configHome, 'app-server-control', 'app-server-control.sock');
  const [real, proxy] = [join(rig.box.root, 'real.sock'), join(rig.box.root, 'proxy.sock')];
  const target = realpathSync(link);
  renameSync(link, real);
  const server = createServer();
  new WebSocketServer({ server }).on('connection', (hook) => {
    const daemon = new WebSocket('ws://localhost/', {
      createConnection: () => connect(target === link ? real : target),
      perMessageDeflate: false,
    });
    const open = once(daemon, 'open');
    daemon.on('message', (data) => hook.send(String(data))).on('error', () => {});
    hook.on('close', () => daemon.terminate());
    hook.on('message', async (data) => {
      const { id, method } = JSON.parse(String(data));
      await open;
      if (!faults[method]) daemon.send(String(data));
      else if (faults[method] === 'refuses') hook.send(JSON.stringify({ id, error: { message: 'not today' } }));
    });
  });
  await once(server.listen(proxy), 'listening');
  rmSync(link, { force: true });
  symlinkSync(proxy, link);
  rig.beforeClose(() => server.close());
  return faults;
}

/** Returns a function that takes the kinds of hook that have started Node since it was last called. */
export function countNodeStarts(rig) {
  const [node, log] = [join(rig.box.root, 'bin/node'), join(rig.box.root, 'starts')];
  rmSync(node);
  const script = `#!/bin/sh\ncase $1 in */start.cjs) echo "$3" >>'${log}' ;; esac\nexec '${process.execPath}' "$@"\n`;
  writeFileSync(node, script, { mode: 0o755 });
  writeFileSync(log, '');
  return () => {
    const kinds = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    writeFileSync(log, '');
    return kinds;
  };
}
