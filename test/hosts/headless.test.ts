import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CONVENTION, TASK } from '../rig/example.ts';
import { textIn } from '../rig/script.ts';
import { bare, expectNothingLeft, runArgs, typeResumeLine } from '../support/headless.ts';
import {
  byExecutor,
  CLAUDE,
  expectComplete,
  expectReportMatchesBill,
  onBothHosts,
  start,
  who,
} from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';
import { installPackage } from '../support/package.ts';

const ONE_COST = /^(?![\s\S]*Cost: [\s\S]*Cost: )[\s\S]*Cost: \$/;

onBothHosts('prewalk run', (host) => {
  const run = (rig, ...args) => rig.prewalk(runArgs(rig, ...args));

  test('from the installed package with no plugin, passes the doctor and does a task with a piped log', async () => {
    const rig = await bare(host);
    const { folder, command } = await installPackage(rig, host === CLAUDE ? 'git URL' : 'tarball');
    const settings = rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml');
    const doctor = await rig.box.run(command, ['doctor', '--host', host.name]);
    expect(doctor).toMatchObject({ code: 0, stdout: expect.stringContaining('does not need') });

    const [task, log] = ['Add a --fast "page" $(touch x) 007', `${'ok\n'.repeat(9000)}FAIL test/page.test.js -> 404`];
    const { code, stdout, stderr } = await rig.box.run(command, runArgs(rig, '--json', task), log);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: 'complete',
      evidence: 'verified',
      review: 'accepted',
      route: 'spawn',
      changed_files: ['src/page.js', 'src/routes.js', 'src/store.js'],
      message: 'That is the job.',
      resume: null,
      receipt: { cost_usd: expect.any(Number) },
    });
    expect(stderr).toMatch(/\[planning\][\s\S]*\[executor running\][\s\S]*src\/routes\.js[\s\S]*Cost: /);
    expect(stderr).toMatch(ONE_COST);
    for (const hidden of [rig.prefix, 'PREWALK_']) expect(stderr).not.toContain(hidden);

    const [first] = rig.requests;
    for (const words of [task, log]) expect(textIn(JSON.parse(first.body))).toContain(words);
    // Codex tells its models by itself what the sandbox allows.
    expect(first.body).toMatch(host.name === 'claude' ? /allow commands:\\n- Bash\(node:\*\)/ : /`workspace-write`/);
    expect(byExecutor(rig, rig.requests)[0]).toMatchObject({
      model: host.cheapId,
      body: expect.stringContaining(CONVENTION),
    });
    expect(who(rig, rig)).toMatch(/^[Pe]+R$/);
    expect(rig.readConfig(host.name === 'claude' ? 'settings.json' : 'config.toml')).toBe(settings);
    await expectComplete(rig);
    await expectReportMatchesBill(rig);
    await expectNothingLeft(rig);
    expect(readdirSync(rig.box.env.TMPDIR).filter((name) => /^prewalk-\w+$/.test(name))).toEqual([]);
    // The package is a marketplace too.
    await rig.install(folder);
  });

  test.runIf(host.name === 'codex')(
    'beside an installed plugin, exits 1 for a review that fails and 3 for one with no verdict',
    async () => {
      const rig = await start(host, { plan: [BEGIN], work: finishing() });
      rig.script.reviews = Array(9).fill({ httpError: 500 });
      const failed = await run(rig, TASK);
      expect(failed, failed.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(ONE_COST) });
      expect(rig.requests[0].body.split('You are the planner')).toHaveLength(2);

      const objection = { say: 'The route leaks a secret, so this must not be merged.' };
      Object.assign(rig.script, { reviews: [objection, objection], planner: [objection] });
      const { code, stdout, stderr } = await typeResumeLine(rig, failed);
      expect([code, stdout], stderr).toEqual([3, `${objection.say}\n`]);
      expect(stderr).toMatch(ONE_COST);
      await expectComplete(rig, 'unverified');
    },
  );

  test.runIf(host.name === 'claude')(
    'exits 3 when the planner gives up with nothing changed, and 1 for a question, which --resume answers',
    async () => {
      const rig = await bare(host, {
        plan: [{ say: 'There is no such app.\n\nPREWALK_INCOMPLETE: nothing to change' }],
      });
      const gaveUp = await rig.prewalk(runArgs(rig, '-'), TASK);
      expect(gaveUp, gaveUp.stderr).toMatchObject({ code: 3, stderr: expect.stringMatching(ONE_COST) });
      expect(gaveUp.stdout).toMatch(/^There is no such app\.(?![\s\S]*PREWALK)/);

      rig.script.planner = [{ say: 'PREWALK_QUESTION: Which theme?' }, BEGIN];
      const asked = await run(rig, '--json', TASK);
      expect([asked.code, JSON.parse(asked.stdout).waiting_for], asked.stderr).toEqual([1, 'answer']);
      const { code, stdout, stderr } = await typeResumeLine(rig, asked, '/clear, the light one');
      expect([code, stdout], stderr).toEqual([0, 'That is the job.\n']);
      expect(rig.requests[2].body).toContain('/clear, the light one');
    },
  );
});
