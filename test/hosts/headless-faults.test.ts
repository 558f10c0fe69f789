import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { until } from '../rig/conversation.ts';
import { CONVENTION, DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, TASK, TASK_1, TASK_2 } from '../rig/example.ts';
import { exitOf, writeFiles } from '../rig/sandbox.ts';
import {
  bare,
  CHECKS,
  expectNothingLeft,
  HANG,
  handingOff,
  processesOf,
  runArgs,
  startCommand,
  typeResumeLine,
} from '../support/headless.ts';
import { byExecutor, expectComplete, onBothHosts } from '../support/hosts.ts';
import { ALL, PAGE, STORE } from '../support/memory-project.ts';

onBothHosts('prewalk run under faults', (host) => {
  test('leaves no host behind however it ends, never has two, and resumes each time', async () => {
    const rig = await bare(host, { plan: [HANG], work: [], preset: { fallback_executors: [host.other] } });
    const { script } = rig;
    const killed = startCommand(rig, runArgs(rig, TASK));
    await until('the planner to hang', () => script.planner.length === 0 && !!rig.readConfig('prewalk-state.json'));
    killed.kill('SIGKILL');
    await expectNothingLeft(rig);
    rmSync(join(rig.configHome, host.name === 'claude' ? 'projects' : 'sessions'), { recursive: true, force: true });
    const resume = ['run', '--host', host.name, '--resume', (await rig.status()).session_id];

    // Killed while the executor's command runs, after a second run has been turned away.
    Object.assign(script, {
      planner: handingOff(),
      executor: [EDIT_2, { shell: 'node -e "setTimeout(() => {}, 59999)"' }],
    });
    const second = startCommand(rig, resume);
    await until('the command', () => processesOf(rig).some((line) => /^node -e .*59999/.test(line)));
    expect(rig.requests[1].latest).toContain(TASK);
    expect(await rig.prewalk(resume)).toMatchObject({ code: 2, stderr: expect.stringContaining('still going') });
    second.kill('SIGKILL');

    let commandsAlive = null;
    const unread = startCommand(rig, resume);
    script.executor = [
      () => {
        commandsAlive = processesOf(rig).filter((line) => line.includes('59999'));
        unread.stderr.destroy();
        return { read: 'src/page.js' };
      },
      HANG,
    ];
    expect([(await once(unread, 'exit'))[0], commandsAlive]).toEqual([130, []]);
    await expectNothingLeft(rig);

    script.executor = [HANG];
    const interrupted = startCommand(rig, resume);
    await until('the executor to hang', () => script.executor.length === 0);
    interrupted.kill('SIGINT');
    const exit = await exitOf(interrupted);
    expect([exit.code, processesOf(rig)]).toEqual([130, []]);
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', model_requested: host.cheap });

    script.executor = [EDIT_3, CHECKS, DONE];
    const { code, stderr } = await typeResumeLine(rig, exit);
    expect(code, stderr).toBe(0);
    expect(byExecutor(rig, rig.requests).at(-1).body).toContain(CONVENTION);
    await expectComplete(rig);
  });

  test("a planner's finishing turn that fails is no success, and --resume finishes it", async () => {
    const twoItems = PLAN.replace(/^3\..*\n/m, '');
    const failing = Array(9).fill({ httpError: 404 });
    const rig = await bare(host, {
      plan: [[{ plan: twoItems }, EDIT_1], TASK_1[1], { say: 'One is left.' }, ...failing],
    });
    const failed = await rig.prewalk(runArgs(rig, '--json', '--at', 'task-1', TASK));
    expect([failed.code, JSON.parse(failed.stdout).outcome], failed.stderr).toEqual([1, 'incomplete']);
    rig.script.planner = [...TASK_2, { say: 'Finished.' }];
    const { code, stdout, stderr } = await typeResumeLine(rig, failed, '--json');
    expect([code, JSON.parse(stdout).outcome], stderr).toEqual([0, 'finished_by_planner']);
  });

  test('resumes a run that 0.5.0 left unfinished', async () => {
    const storedChecks = [STORE, PAGE, ALL].map((shell) => ({ shell }));
    const rig = await bare(host, { plan: [], work: [[EDIT_2, EDIT_3], storedChecks, DONE] });
    const saved = join(ROOT, `test/fixtures/schema-5/${host.name}-running-swap/prewalk-state.json`);
    const [[session, record]] = Object.entries(JSON.parse(readFileSync(saved, 'utf8')));
    const attempt = { ...record.attempt, host_pid: (await exitedProcess(rig)).pid };
    const state = JSON.stringify({ [session]: { ...record, attempt } }).replaceAll(record.project, rig.box.project);
    writeFiles(rig.configHome, { 'prewalk-state.json': state });
    writeFiles(rig.box.project, { [EDIT_1.write]: EDIT_1.content });
    const { code, stderr } = await rig.prewalk(runArgs(rig, '--resume', session));
    expect(code, stderr).toBe(0);
    expect(rig.requests[0].latest).toMatch(/Reuse withDefaults/);
    expect(await rig.projectPasses()).toBe(true);
  });
});

async function exitedProcess(rig) {
  const child = rig.box.start('true', []);
  await exitOf(child);
  return child;
}
