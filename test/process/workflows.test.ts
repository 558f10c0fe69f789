import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';

const WORKFLOWS = join(ROOT, '.github/workflows');
const hasActionlint = spawnSync('actionlint', ['-version']).status === 0;
if (!hasActionlint) console.warn('The workflows are not checked: actionlint (from conda-forge) is not on the PATH.');

test.skipIf(!hasActionlint).each(readdirSync(WORKFLOWS))('actionlint accepts %s', (name) => {
  const { status, stdout, stderr } = spawnSync('actionlint', [join(WORKFLOWS, name)], { encoding: 'utf8' });
  expect({ status, findings: stdout + stderr }).toEqual({ status: 0, findings: '' });
});
