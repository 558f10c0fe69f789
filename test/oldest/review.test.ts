import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { finishing, TASK } from '../rig/example.ts';
import { CLAUDE, converse, expectComplete, isolated, start } from '../support/hosts.ts';
import { LONG_FILE, valuesIn } from '../support/long-diff.ts';

isolated('the review on Claude Code 2.1.145', () => {
  test('gets all of a long diff', async () => {
    const rig = await start(CLAUDE, { hostsIn: join(ROOT, 'test/oldest/hosts'), work: [LONG_FILE, ...finishing()] });
    const { requests, shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect(requests.filter((request) => rig.script.isReview(request)).map(valuesIn), shown).toEqual([1500]);
    await expectComplete(rig);
  });
});
