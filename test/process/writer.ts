// A process that counts in the store: `writer <home> <times>`. Each byte of input starts a round, and it says when it
// is ready for one and when it has first written.
import { readSync, writeSync } from 'node:fs';
import { updateRun } from '../support/stored.ts';

const [home, times] = process.argv.slice(2);
while (writeSync(1, 'ready\n') && readSync(0, Buffer.alloc(1))) {
  for (let done = 0; done < Number(times); done++) {
    updateRun(home, 'shared', (run) => ({ ...run, edits: run.edits + 1 }));
    if (done === 0) writeSync(1, 'writing\n');
  }
}
