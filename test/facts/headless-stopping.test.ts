import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { TASK } from '../rig/example.ts';
import { exitOf, writeFiles } from '../rig/sandbox.ts';
import {
  bare,
  expectNothingLeft,
  HANG,
  processesOf,
  runArgs,
  startCommand,
  typeResumeLine,
} from '../support/headless.ts';
import { byExecutor, CLAUDE, expectComplete, onBothHosts } from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';

const ONE_COST = /^(?![\s\S]*Cost: [\s\S]*Cost: )[\s\S]*Cost: \$/;

/** Waits for a point in a run, and fails with the command's own words if it exits before. */
async function untilOrExit(command, holds) {
  let said = '';
  command.stderr.on('data', (text) => (said += text));
  await until(
    'the run to get that far',
    () => holds() || command.exitCode !== null,
    () => said,
  );
  expect(command.exitCode, said).toBeNull();
}

onBothHosts('prewalk run', (host) => {
  const run = (rig, ...args) => rig.prewalk(runArgs(rig, ...args));

  test('stops an executor that loops, and then a reviewer at the limit of cost', async () => {
    const rig = await bare(host, { plan: [BEGIN], work: Array(40).fill({ shell: 'ls missing' }) });
    const looped = await run(rig, '--rescues', '0', '--max-cost', '5', TASK);
    expect(looped, looped.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(/Stopped: .*(same|repeat)/) });
    // Codex makes a few more requests, whose calls are denied, while it is being stopped.
    expect(byExecutor(rig, rig.requests).length).toBeLessThan(20);

    const reads = Array(40).fill({ read: 'src/home.js' });
    const readsDearly = () => Object.assign(rig.server, { extraPromptTokens: 150_000 }) && reads[0];
    writeFiles(rig.configHome, { 'prewalk-prices.json': { [rig.requests[0].model]: { input: 40, output: 40 } } });
    Object.assign(rig.script, { executor: finishing(), reviews: [readsDearly], planner: reads });
    const dear = await typeResumeLine(rig, looped);
    expect(dear, dear.stderr).toMatchObject({ code: 1, stderr: expect.stringMatching(/max.cost[\s\S]*--resume/) });
    expect(reads.length).toBeGreaterThan(30);
  });

  test('leaves no host behind after SIGKILL, Ctrl-C or a timeout, never has two, and finishes on --resume', async () => {
    const rig = await bare(host, { plan: [BEGIN], work: [{ shell: 'node -e "setTimeout(() => {}, 59999)"' }] });
    const killed = startCommand(rig, runArgs(rig, TASK));
    await untilOrExit(killed, () => processesOf(rig).some((line) => /^node -e .*59999/.test(line)));
    const resume = ['run', '--host', host.name, '--resume', (await rig.status()).session_id];
    expect(await rig.prewalk(resume)).toMatchObject({ code: 2, stderr: expect.stringContaining('still going') });
    killed.kill('SIGKILL');
    await expectNothingLeft(rig);

    // Both end the host in the same way, so each is tried on one.
    const [flags, ending] = host === CLAUDE ? [[], 130] : [['--timeout', '0.1'], 1];
    rig.script.executor = [HANG];
    const second = startCommand(rig, [...resume, ...flags]);
    if (host === CLAUDE)
      await untilOrExit(second, () => rig.script.executor.length === 0).then(() => second.kill('SIGINT'));
    const stopped = await exitOf(second);
    expect(stopped, stopped.stderr).toMatchObject({
      code: ending,
      stderr: expect.stringMatching(host === CLAUDE ? ONE_COST : /Cost: \$[\s\S]*--timeout/),
    });
    expect(processesOf(rig)).toEqual([]);

    // The host has lost the conversation, so the run goes on in a new one.
    rmSync(join(rig.configHome, host.name === 'claude' ? 'projects' : 'sessions'), { recursive: true, force: true });
    rig.script.executor = finishing();
    const { code, stderr } = await typeResumeLine(rig, stopped);
    expect(code, stderr).toBe(0);
    await expectComplete(rig);
  });
});
