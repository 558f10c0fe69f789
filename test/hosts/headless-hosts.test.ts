// What `prewalk run` has to handle on one host only.
import { expect, test } from 'vitest';
import { CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, READING, TASK } from '../rig/example.ts';
import { exitOf } from '../rig/sandbox.ts';
import {
  bare,
  CHECKS,
  expectNothingLeft,
  finishing,
  HANG,
  runArgs,
  startCommand,
  throughShell,
  typeResumeLine,
} from '../support/headless.ts';
import { byExecutor, CLAUDE, CODEX, expectComplete, isolated } from '../support/hosts.ts';

isolated('prewalk run on claude', () => {
  test('hands off under --bare, which runs no hook, and halts an answer from the wrong model', async () => {
    const asAnother = (request) => {
      request.model = 'claude-sonnet-5-6';
      return { shell: 'node -e "setTimeout(() => {}, 59999)"' };
    };
    const rig = await bare(CLAUDE, {
      plan: [READING, [{ plan: PLAN }, throughShell(EDIT_1)], HANG],
      work: [asAnother, throughShell(EDIT_2), CHECKS.slice(0, 2), DONE],
      preset: { require_model_routing: true },
    });
    const halted = await rig.prewalk([...runArgs(rig, TASK), '--bare']);
    expect(halted).toMatchObject({ code: 1, stderr: expect.stringMatching(/Handing off.*Incomplete: .*sonnet/s) });
    await expectNothingLeft(rig);
    const { code, stdout, stderr } = await typeResumeLine(rig, halted, '--json --now --skip 3 Keep it short');
    expect([code, JSON.parse(stdout).items.at(-1).state], stderr).toEqual([0, 'skipped']);
    expect(byExecutor(rig, rig.requests).at(-1).body).toMatch(new RegExp(`${CONVENTION}[^]*Keep it short`));

    rig.changeSettings({ model: 'haiku' });
    expect(await rig.prewalk(runArgs(rig, TASK))).toMatchObject({ code: 2, stderr: expect.stringContaining('both') });
  });

  test('lets a background job wake the executor, and ends one that is left running', async () => {
    const job = (ms) => ({ shell: `node -e "setTimeout(() => {}, ${ms})"`, input: { run_in_background: true } });
    const rig = await bare(CLAUDE, { work: [job(800), { say: 'Waiting for it.' }, job(60_000), ...finishing()] });
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect(code, stderr).toBe(0);
    expect(byExecutor(rig, rig.requests)[2].latest).toMatch(/task-notification/);
    expect(byExecutor(rig, rig.requests).at(-1).body).not.toContain('without a marker');
    await expectNothingLeft(rig);
  });
});

isolated('prewalk run on codex', () => {
  test('stays correct when the models outrun it', async () => {
    const rig = await bare(CODEX);
    const child = startCommand(rig, runArgs(rig, '--json', TASK));
    // Prewalk hears nothing of these answers until the last has been given.
    const unheard = (first, ...rest) => [
      () => child.kill('SIGSTOP') && first,
      ...rest.slice(0, -1),
      () => setTimeout(() => child.kill('SIGCONT'), 300) && rest.at(-1),
    ];
    const broken = { write: 'src/store.js', content: 'export const withDefaults = () => ({});\n' };
    rig.script.planner = unheard([{ plan: PLAN }, EDIT_1], EDIT_2, { say: 'Two are in.' });
    rig.script.executor = [...unheard(EDIT_3, CHECKS, broken, DONE), EDIT_1, CHECKS, DONE];
    const { code, stdout, stderr } = await exitOf(child);
    expect([code, JSON.parse(stdout).evidence], stderr).toEqual([0, 'verified']);
    expect(byExecutor(rig, rig.requests)[4].latest).toContain('not been seen to pass');
    await expectComplete(rig);
  });
});
