import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../rig/conversation.ts';
import { TASK } from '../rig/example.ts';

export const ARM = `$prewalk:prewalk --fast ${TASK}`;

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

/** Keeps the plan server from starting. Returns a function that lets it, and waits until it has listed its tool. */
export function holdPlanServer(rig) {
  const [node, go, answers] = ['bin/node', 'go', 'answers'].map((name) => join(rig.box.root, name));
  rmSync(node);
  const held = `until [ -e '${go}' ]; do sleep 0.1; done; '${process.execPath}' "$@" | tee -a '${answers}'; exit`;
  writeFileSync(node, `#!/bin/sh\ncase $1 in */plan-server.cjs) ${held} ;; esac\nexec '${process.execPath}' "$@"\n`, {
    mode: 0o755,
  });
  writeFileSync(answers, '');
  return () => {
    writeFileSync(go, '');
    return until('the plan server', () => readFileSync(answers, 'utf8').includes('inputSchema'));
  };
}
