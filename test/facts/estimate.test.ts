import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { READING, TASK, TASK_1, TASK_2 } from '../rig/example.ts';
import { cost, expectEachRequestCountsOnce, OPUS, SOL } from '../support/estimate.ts';
import { CLAUDE, CODEX, isolated, start } from '../support/hosts.ts';

const CCUSAGE = join(ROOT, 'node_modules/ccusage/src/cli.js');
const FIRST_EDIT = READING.length;

const HAIKU = [0.1, 0.125, 0.01, 0.5];
const LUNA = [0.1, 0.125, 0.01, 0.5];
const doubled = (rates) => rates.map((rate) => rate * 2);

const readCold = (bill) => ({ ...bill, cacheRead: 0, cacheWrite: bill.cacheWrite + bill.cacheRead });

const CASES = [
  { title: 'Claude Code', host: CLAUDE, planner: 'claude-opus-5', strong: OPUS, cheap: HAIKU, ccusagePrices: true },
  {
    title: 'Claude Code in fast mode, on the one-hour cache',
    host: CLAUDE,
    planner: 'claude-opus-5',
    strong: doubled(OPUS.with(1, 10)),
    cheap: HAIKU,
    setUp: (rig) =>
      rig.changeSettings({
        fastMode: true,
        promptCacheTtl: '1h',
        env: { CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK: '1' },
      }),
  },
  { title: 'Codex', host: CODEX, planner: 'gpt-5.6-sol', strong: SOL, cheap: LUNA, ccusagePrices: true },
  {
    title: 'Codex on the priority tier',
    host: CODEX,
    planner: 'gpt-5.6-sol',
    strong: doubled(SOL),
    cheap: doubled(LUNA),
    setUp: (rig) => rig.changeConfig({ service_tier: 'priority' }),
  },
];

async function jobThenQuestion(rig) {
  if (rig.name === 'codex') return rig.exec('Why?', (await rig.exec(TASK)).id);
  await rig.host('-p', TASK, ...rig.permissions, '--settings', join(rig.configHome, 'settings.json'));
  await rig.host('-p', 'Why?', '--continue', '--settings', join(rig.configHome, 'settings.json'));
}

isolated('the estimate, with no plugin', () => {
  test.for(CASES)(
    'equals a sum of what the server billed: $title',
    async ({ host, planner, strong, cheap, ...more }) => {
      const plan = [
        ...READING,
        ...TASK_1,
        ...TASK_2,
        { shell: 'echo done > notes.txt' },
        { say: 'Done.' },
        { say: 'So.' },
      ];
      const rig = await start(host, { marketplace: null, planner, plan });
      more.setUp?.(rig);
      await jobThenQuestion(rig);
      const bills = rig.requests.map(({ bill }) => bill);
      expect(bills).toHaveLength(9);
      const [edit, question] = [bills[FIRST_EDIT], bills.at(-1)];
      const size = (bill) => bill.input + bill.cacheWrite + bill.cacheRead;
      const diff = bills[FIRST_EDIT + 2].output + bills[FIRST_EDIT + 4].output;
      const plannersRequest = (cacheWrite, output) =>
        cost(strong, { input: 0, cacheRead: size(edit), cacheWrite, output });
      const review = plannersRequest(1200 + diff, 400);
      // On Codex the planner starts the fork and waits for it, and the fork gets its own model's instructions.
      const [launch, added] = host === CLAUDE ? [0, 0] : [2 * plannersRequest(300, 250), 5000];
      const moved = bills.slice(FIRST_EDIT + 1, -1).map((bill) => ({ ...bill, cacheRead: bill.cacheRead + added }));
      const estimate =
        cost(strong, ...bills.slice(0, FIRST_EDIT + 1), question) +
        cost(cheap, readCold(moved[0]), ...moved.slice(1)) +
        launch +
        review;

      const { code, stdout } = await rig.prewalk(['estimate', '--json']);
      const result = JSON.parse(stdout);
      expect({ code, ...result }).toMatchObject({
        code: 0,
        sessions: 1,
        tasks: 2,
        handoffs: 1,
        executor: host === CLAUDE ? 'haiku' : 'gpt-6-luna',
        actual_usd: expect.closeTo(cost(strong, ...bills), 9),
        estimate_usd: expect.closeTo(estimate, 9),
        review_usd: expect.closeTo(review, 9),
        projects: [{ project: rig.box.project }],
        skipped: { cut: 0, empty: 0, foreign: 0, unreadable: 0 },
      });
      if (!more.ccusagePrices) return;
      const { totals } = JSON.parse(
        await rig.box.mustRun(process.execPath, [CCUSAGE, host.name, 'daily', '--json', '--offline']),
      );
      expect(result.actual_usd).toBeCloseTo(totals.totalCost ?? totals.costUSD, 9);
    },
  );

  test.for([CLAUDE, CODEX])('counts each request once through a fork and a subagent: $name', (host) =>
    expectEachRequestCountsOnce(host),
  );
});
