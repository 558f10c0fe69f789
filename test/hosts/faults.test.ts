// A run recovers from an executor whose server fails, and from a host that is killed.
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { ASKED, CONVENTION, DONE, TASK, TASK_2, TASK_3 } from '../rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  onBothHosts,
  start,
  untilExecutorHangs,
} from '../support/hosts.ts';

/** Fails every request to one model, however often the host tries again. */
function failing(model, status, then) {
  return Array(40).fill((request) => {
    const line = request.model.includes(model) ? { httpError: status } : (then.shift() ?? DONE);
    return typeof line === 'function' ? line(request) : line;
  });
}

onBothHosts('faults', (host) => {
  // codex.test.ts has an executor's API error for Codex.
  test.runIf(host.name === 'claude')(
    '--fast tries a fallback by itself after an API error, but not after an interrupt, where one command recovers',
    async () => {
      const lines = [...TASK_2, { hang: true }];
      const preset = { fallback_executors: [host.other, host.third] };
      const rig = await start(host, { preset, work: failing(host.cheap, 429, lines) });
      const chat = await converse(rig);
      await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
      await until('the fallback to hang', () => lines.length === 0);
      expect(await rig.status()).toMatchObject({
        phase: 'executor_running',
        route: 'spawn',
        attempt: 2,
        model_seen: expect.stringContaining(host.other),
      });
      expect((await chat.pressEscape()).requests).toEqual([]);
      expect(await rig.status()).toMatchObject({
        phase: 'incomplete',
        next: `${rig.prefix}pw-go --into ${host.third}`,
      });
      lines.push(...TASK_3, DONE, ASKED);
      await chat.finish((await rig.status()).next, '');
      await expectComplete(rig);
      expect((await expectReportMatchesBill(rig)).attempts).toBe(3);
      await expectOwnModel(rig, chat);
    },
  );

  test('a host that is killed while the executor works is seen to be gone, and pw-go finishes the run', async () => {
    const { rig, chat: killed } = await atCheckpoint(host, { work: [...TASK_2, { hang: true }] });
    await untilExecutorHangs(rig, killed);
    expect(await rig.status()).toMatchObject({ phase: 'executor_running', route: 'spawn' });
    await killed.kill();
    await expect
      .poll(() => rig.status(), { timeout: 30_000 })
      .toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });

    const chat = await converse(rig, killed.id);
    expect((await expectOwnModel(rig, chat)).body).toContain(CONVENTION);
    rig.script.executor.push(...TASK_3, DONE, ASKED);
    const [first] = byExecutor(rig, (await chat.finish('pw-go')).requests);
    expect(first.latest).toMatch(/Add the page.*has passed/);
    await expectComplete(rig);
  });
});
