import { expect } from 'vitest';
import { start } from './hosts.ts';

/** Dollars per million tokens: input, cache write, cache read and output. */
export const OPUS = [5, 6.25, 0.5, 25];
const OLD_HAIKU = [1, 1.25, 0.1, 5];
export const SOL = [4, 5, 0.4, 20];

export const cost = ([input, write, read, output], ...bills) =>
  bills.reduce(
    (sum, bill) => sum + bill.input * input + bill.cacheWrite * write + bill.cacheRead * read + bill.output * output,
    0,
  ) / 1e6;

/** Claude Code copies a session's rows into its fork, and Codex a thread's into a forked subagent. */
export async function expectEachRequestCountsOnce(host, options = {}) {
  const onClaude = host.name === 'claude';
  const [planner, rates] = onClaude ? ['claude-opus-5', OPUS] : ['gpt-5.6-sol', SOL];
  const edits = ['a', 'b', 'c'].map((name) => ({ shell: `echo ${name} > ${name}.txt` }));
  const delegating = onClaude
    ? [
        {
          tool: 'Agent',
          input: { subagent_type: 'Explore', description: 'Search', prompt: 'Look around.', run_in_background: false },
        },
      ]
    : [
        { tool: 'collaboration.spawn_agent', input: { task_name: 'side_job', message: 'Look around.' } },
        { tool: 'collaboration.wait_agent', input: {} },
      ];
  const plan = [...edits, ...delegating, { say: 'Done.' }];
  const rig = await start(host, { ...options, marketplace: null, planner, plan, work: [{ say: 'Seen.' }] });
  if (onClaude) {
    await rig.host('-p', 'Add the notes', ...rig.permissions);
    await rig.host('-p', 'Why?', '--continue', '--fork-session');
  } else await rig.exec('Why?', (await rig.exec('Add the notes')).id);
  const [bySubagent, ...more] = rig.requests.filter(({ agent }) => agent);
  expect(more).toEqual([]);
  // Older versions of Claude Code run Explore subagents on Haiku 4.5, which is dearer than the executor.
  const subagentRates = bySubagent.model.includes('haiku') ? OLD_HAIKU : rates;
  const others = rig.requests.filter(({ agent }) => !agent).map(({ bill }) => bill);
  expect(JSON.parse((await rig.prewalk(['estimate', '--json'])).stdout)).toMatchObject({
    tasks: 2,
    handoffs: 1,
    explore_requests: Number(onClaude),
    actual_usd: expect.closeTo(cost(rates, ...others) + cost(subagentRates, bySubagent.bill), 9),
  });
}
