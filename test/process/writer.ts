// A process that counts in the store: `writer <home> <times>`. It says when it is ready and when it has
// first written, and starts on any input.
import { readSync } from 'node:fs';
import { updateRun } from '../support/stored.ts';

const [home, times] = process.argv.slice(2);
console.log('ready');
readSync(0, Buffer.alloc(1));
for (let done = 0; done < Number(times); done++) {
  updateRun(home, 'shared', (run) => ({ ...run, requests: run.requests + 1 }));
  if (done === 0) console.log('writing');
}
