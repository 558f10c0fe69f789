import { join } from 'node:path';
import { test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { expectEachRequestCountsOnce } from '../support/estimate.ts';
import { CLAUDE, CODEX, isolated } from '../support/hosts.ts';

isolated("the estimate, over the oldest hosts' logs", () => {
  test.for([CLAUDE, CODEX])('counts each request once through a fork and a subagent: $name', (host) =>
    expectEachRequestCountsOnce(host, { hostsIn: join(ROOT, 'test/oldest/hosts') }),
  );
});
