// Runs an undo or a redo, and meets a fault at the nth call that writes: a kill, or a full disk.
import fs from 'node:fs';
import { redo, undo } from '../../shared/git/undo.ts';

const { home, work, command, fault, at } = JSON.parse(process.argv[2]);
let calls = 0;
for (const name of ['writeFileSync', 'renameSync', 'unlinkSync', 'symlinkSync', 'chmodSync', 'rmdirSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (++calls !== at) return real(...args);
    if (name === 'writeFileSync') real(args[0], args[1].slice(0, args[1].length >> 1), args[2]);
    if (fault === 'kill') process.kill(process.pid, 'SIGKILL');
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  };
}
try {
  if (command === 'redo') redo(home, work.project, [work.run]);
  else undo(home, { ...work, spans: work.spans.map((span) => ({ ...span, authorOf: () => 'run' })) });
  console.log(calls);
} catch (error) {
  console.error(`${error.constructor.name}: ${error.message}`);
}
