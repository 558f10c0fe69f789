// Each way to install prewalk gives a plugin and a command line that work, and that cost an idle session nothing.
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { ROOT } from '../../scripts/root.ts';
import { lastEntry } from '../../shared/store/history.ts';
import { TASK } from '../rig/example.ts';
import { exitOf } from '../rig/sandbox.ts';
import { bare } from '../support/headless.ts';
import { converse, expectComplete, onBothHosts, start } from '../support/hosts.ts';
import { liveArgs, liveScript } from '../support/live.ts';
import { repositoryCopy, serveGit } from '../support/marketplace.ts';

async function npm(rig, ...args) {
  const path = { PATH: `${rig.box.env.PATH}:${dirname(process.execPath)}` };
  const { code, stdout, stderr } = await exitOf(
    rig.box.start('npm', [...args, '--offline', '--no-audit'], path, rig.box.root),
  );
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

/** Installs the package globally from a copy of this repository, which is then deleted. */
async function installPackage(rig, specOf) {
  const [repository, prefix] = [await repositoryCopy(rig), join(rig.box.root, 'installed')];
  await npm(rig, 'install', '--global', '--prefix', prefix, await specOf(repository));
  rmSync(repository, { recursive: true });
  const [folder, command] = [join(prefix, 'lib/node_modules/prewalk'), join(prefix, 'bin/prewalk')];
  expect(existsSync(join(folder, 'node_modules'))).toBe(false);
  expect(await rig.box.mustRun(command, ['--version'])).toBe(`${version}\n`);
  return { folder, command };
}

async function expectEstimate(rig, command) {
  const estimate = JSON.parse(await rig.box.mustRun(command, ['estimate', '--host', rig.name, '--json']));
  expect(estimate.actual_usd).toBeGreaterThan(0);
}

async function expectReviewed(rig) {
  await expectComplete(rig);
  expect(lastEntry(rig.configHome, null).review).toBe('accepted');
}

async function expectLiveCheck(rig, command) {
  const { plan: planner, work: executor } = liveScript();
  Object.assign(rig.script, { planner, executor });
  const printed = await rig.box.mustRun(command, liveArgs(rig, '--yes'));
  expect(printed).toContain('0 failures, 0 warnings, 0 not checked.');
  expect(printed).toContain(`plugin ${version}, this package's own`);
}

onBothHosts('installing', (host) => {
  test('from a git URL, the plugin runs from its copy with no node_modules', async () => {
    const rig = await start(host, { marketplace: null });
    const repository = await repositoryCopy(rig);
    await rig.install(await serveGit(rig, repository));
    const copied = readdirSync(join(rig.configHome, 'plugins/cache'), { recursive: true }).join('\n');
    expect(copied).toContain(`prewalk/${version}/dist/hook.cjs`);
    expect(copied).not.toContain('node_modules');
    await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    await expectReviewed(rig);
  });

  // The package holds the same files for either host, so each way to install it is tried on one.
  test.runIf(host.name === 'codex')(
    'the package from a tarball has a working plugin, and an estimate of its run',
    async () => {
      const rig = await start(host, { marketplace: null });
      const { folder, command } = await installPackage(
        rig,
        async (repository) => `./${await npm(rig, 'pack', repository)}`,
      );
      await rig.install(folder);
      await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
      await expectReviewed(rig);
      await expectEstimate(rig, command);
    },
  );

  test.runIf(host.name === 'claude')(
    'the package from a git URL does a headless run, an estimate of it, and a live check',
    async () => {
      const rig = await bare(host);
      const { command } = await installPackage(rig, (repository) => `git+file://${repository}`);
      await rig.box.mustRun(command, [
        'run',
        '--host',
        host.name,
        '--bin',
        rig.program,
        TASK,
        '--',
        ...rig.permissions,
      ]);
      await expectReviewed(rig);
      await expectEstimate(rig, command);
      await expectLiveCheck(rig, command);
    },
  );

  // codex.test.ts has the same case for Codex.
  test.runIf(host.name === 'claude')(
    'without node on the PATH, a command says so and other work goes on quietly',
    async () => {
      const rig = await start(host, { plan: [{ shell: 'true' }] });
      const bin = join(rig.box.root, 'bin');
      rmSync(join(bin, 'node'));
      for (const name of readdirSync('/usr/bin').filter((program) => /^(sh|bash|cat|env|git|true)$/.test(program))) {
        symlinkSync(join('/usr/bin', name), join(bin, name));
      }
      rig.box.env.PATH = bin;
      const chat = await converse(rig);
      expect(await chat.command(`prewalk ${TASK}`)).toMatchObject({
        requests: [],
        shown: expect.stringContaining('needs Node.js'),
      });
      expect((await chat.send('Run something')).shown).toBe('Noted.');
    },
  );

  test('an idle session carries no more of prewalk than the host forces', async () => {
    const mentions = async (marketplace) => {
      const rig = await start(host, { marketplace, plan: [] });
      const [{ body }] = (await (await converse(rig)).send('Hello')).requests;
      return { size: body.length, lines: body.split('\\n').filter((line) => /prewalk|pw-go/i.test(line)) };
    };
    const [without, installed] = [await mentions(null), await mentions(ROOT)];
    console.log(`${host.name}: an idle request grows by ${installed.size - without.size} characters`);
    expect(installed.lines).toEqual(
      host.name === 'claude' ? ['- prewalk:executor: Only on request. (Tools: All tools)'] : ['- mcp__prewalk'],
    );
  });
});
