import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { PLANNER_KEY } from '../rig/claude-rig.ts';
import { until } from '../rig/conversation.ts';
import { exitOf } from '../rig/sandbox.ts';
import { HANG, startCommand } from '../support/headless.ts';
import { CLAUDE, CODEX, isolated, onBothHosts } from '../support/hosts.ts';
import { ALL_OK, expectNoTrace, liveArgs, runLive, startLive, translation } from '../support/live.ts';

const UNSEEN = {
  plan: 'unchecked',
  executor: 'unchecked',
  requests: 'ok',
  cache: 'unchecked',
  run: 'unchecked',
  'routine work': 'unchecked',
};

/** Has the server refuse so many requests of the executor's, in words of its own. */
function refuse(rig, times, message) {
  const { protocol, faults } = rig.server;
  const refusal = (request, extra) =>
    !rig.script.isPlanner(request) && faults.length < times ? message : protocol.refusal?.(request, extra);
  rig.server.protocol = { ...protocol, refusal };
  rig.beforeClose(() => expect(faults.splice(0).filter((fault) => !String(fault).includes(message))).toEqual([]));
}

onBothHosts('doctor --live', (host) => {
  test.runIf(host === CLAUDE)(
    'with no plugin installed, fails for a refusal that the host got past, and hides the key in it',
    async () => {
      const rig = await startLive(host, { marketplace: null });
      rig.box.env.CLAUDE_CODE_MAX_RETRIES = '2';
      rig.server.expectedMisses = ['the history was changed'];
      const words = `messages.1.content.0: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation. ${PLANNER_KEY}`;
      refuse(rig, 1, words);
      const { results, details, versions, printed } = await runLive(rig);
      expect(results).toEqual({ ...ALL_OK, requests: 'fail' });
      expect(versions.plugin).toContain("this package's own");
      expect(printed).not.toContain(PLANNER_KEY);
      expect(details.requests).toMatch(/^1 refused.*400.*Invalid `signature`/);
    },
  );
});

isolated('doctor --live', () => {
  const host = CODEX;

  test('is stopped at its spending limit', async () => {
    const rig = await startLive(host, { plan: [{ read: 'check.mjs' }, HANG] });
    rig.server.extraPromptTokens = 200_000;
    const { results, details } = await runLive(rig);
    expect(results).toEqual({ ...UNSEEN, run: 'fail' });
    expect(details.run).toBe('stopped at its spending limit');
  });

  test('with no terminal and no --yes, it names the price, spends nothing and exits 2', async () => {
    const rig = await startLive(host);
    const { code, stdout, stderr } = await rig.prewalk(liveArgs(rig), 'y\n');
    expect({ code, stdout, requests: rig.server.requests }).toEqual({ code: 2, stdout: '', requests: [] });
    expect(stderr).toMatch(
      new RegExp(`${rig.planner} plans and reviews, and ${host.cheap} finishes, for about \\$0\\.\\d\\d`),
    );
    await expectNoTrace(rig);
  });

  test('Ctrl-C while the executor works leaves nothing behind', async () => {
    const rig = await startLive(host, { work: [translation('fr'), HANG] });
    const command = startCommand(rig, liveArgs(rig, '--yes'));
    const exit = exitOf(command);
    await until('the executor to hang', () => rig.script.executor.length === 0);
    process.kill(-command.pid, 'SIGINT');
    expect(await exit).toMatchObject({ code: 130, stdout: '' });
    await expectNoTrace(rig);
  });

  test('finds untrusted hooks before anything is spent', async () => {
    const rig = await startLive(host, { marketplace: null });
    await rig.addPlugin(ROOT);
    const { code, stderr } = await rig.prewalk(liveArgs(rig, '--yes'));
    expect({ code, requests: rig.server.requests }).toEqual({ code: 2, requests: [] });
    expect(stderr).toContain('Trust all and continue');
  });
});
