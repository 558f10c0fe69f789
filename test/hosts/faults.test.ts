import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, TASK, TASK_2, TASK_3 } from '../rig/example.ts';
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
  // Codex's own tests hold this, for both routes.
  test.runIf(host.name === 'claude').each([
    ['swap', 429],
    ['spawn', 404],
  ])('by %s, a %i from the executor is incomplete, and pw-retry --into finishes', async (handoff_mode, status) => {
    const work = [...TASK_2, ...failing(host.cheap, status, [...TASK_3, DONE, ASKED])];
    const { rig, chat } = await atCheckpoint(host, { preset: { handoff_mode }, work });
    await chat.finish('pw-go');
    expect(await rig.status()).toMatchObject({
      phase: 'incomplete',
      last_error: expect.stringMatching(status === 404 ? /404|model_not_found/ : /429|rate_limit/),
      remaining: [{ check_passed: true }, { check_passed: false }],
    });
    await expectOwnModel(rig, chat);
    const [first] = byExecutor(rig, (await chat.finish(`pw-retry --into ${host.other}`)).requests);
    expect(first.model).toContain(host.other);
    expect(first.latest).toMatch(/Add the page.*has passed[\s\S]*Attempt 1 .* ended/);
    await expectComplete(rig);
  });

  test('--fast tries a fallback by itself after an API error, but not after an interrupt, where one command recovers', async () => {
    const lines = [...TASK_2, { hang: true }];
    const preset = { fallback_executors: [host.other, host.third] };
    const rig = await start(host, { preset, work: failing(host.cheap, 429, lines) });
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until('the fallback to hang', () => lines.length === 0);
    expect(await rig.status()).toMatchObject({
      phase: 'executor_running',
      route: host.route,
      attempt: 2,
      model_seen: expect.stringContaining(host.other),
    });
    expect((await chat.pressEscape()).requests).toEqual([]);
    expect(await rig.status()).toMatchObject({
      phase: 'incomplete',
      next: `${rig.prefix}pw-go --into ${host.third}`,
    });
    lines.push(...TASK_3, DONE, ASKED);
    await chat.typeNext();
    await expectComplete(rig);
    expect((await expectReportMatchesBill(rig)).attempts).toBe(3);
    await expectOwnModel(rig, chat);
  });

  test('a host killed on its default route, and then during a spawn with the packet, is proved gone, and one command recovers', async () => {
    const { rig, chat: first } = await atCheckpoint(host, { work: [] });
    let chat = first;
    for (const [command, route, work] of [
      ['pw-go', host.route, TASK_2],
      ['pw-retry --packet', 'spawn', []],
    ]) {
      rig.script.executor.push(...work, { hang: true });
      await untilExecutorHangs(rig, chat, command);
      expect(await rig.status()).toMatchObject({ phase: 'executor_running', route });
      await chat.kill();
      await expect
        .poll(() => rig.status(), { timeout: 10_000 })
        .toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });
      chat = await converse(rig, chat.id);
      expect((await expectOwnModel(rig, chat)).body).toContain('You are the planner for');
      expect((await chat.command('pw-reconcile')).shown).toContain('No executor is running');
    }
    rig.script.executor.push(...TASK_3, DONE, ASKED);
    await chat.finish('pw-retry');
    await expectComplete(rig);
    await expectOwnModel(rig, chat);
  });

  // Claude Code's fork ends with the turn that waits for it.
  test.runIf(host.name === 'codex')(
    'a silent subagent goes stale, is not retried over, and is shut out once the user confirms',
    async () => {
      let wake = (_move) => {};
      const asleep = new Promise((resolve) => {
        wake = resolve;
      });
      const preset = { handoff_mode: 'spawn', stale_after_minutes: 0.02 };
      const { rig, chat } = await atCheckpoint(host, { preset, work: [() => asleep] });
      await untilExecutorHangs(rig, chat);
      await expect.poll(async () => (await rig.status()).phase, { timeout: 20_000 }).toBe('stale');
      await chat.pressEscape();
      expect((await chat.command('pw-retry')).shown).toContain('may still be running');
      expect((await chat.command('pw-reconcile')).shown).toContain('do not show that the executor has ended');
      await chat.command('pw-reconcile --confirmed-not-running I looked');
      expect(await rig.status()).toMatchObject({
        phase: 'incomplete',
        last_error: expect.stringContaining('I looked'),
      });
      wake(TASK_2[0]);
      await until('the denial', () =>
        rig.requests.some(({ agent, latest }) => agent && latest.includes('This attempt has ended')),
      );
      expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('?? src/store.js\n');
    },
  );
});
