// A whole run from a plugin that was installed from a git URL. headless.test.ts installs the package.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { TASK } from '../rig/example.ts';
import { converse, expectComplete, onBothHosts, start } from '../support/hosts.ts';
import { repositoryCopy, serveGit } from '../support/marketplace.ts';
import { BEGIN, finishing } from '../support/moves.ts';

onBothHosts('installing', (host) => {
  test('from a git URL, the plugin runs from its copy with no node_modules', async () => {
    const rig = await start(host, { marketplace: null, plan: [BEGIN], work: finishing() });
    const repository = await repositoryCopy(rig);
    await rig.install(await serveGit(rig, repository));
    const copied = readdirSync(join(rig.configHome, 'plugins/cache'), { recursive: true }).join('\n');
    expect(copied).toContain(`prewalk/${version}/dist/hook.cjs`);
    expect(copied).not.toContain('node_modules');
    await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    await expectComplete(rig);
  });
});
