import { expect } from 'vitest';
import { start } from './hosts.ts';

/** Dollars per million tokens: input, cache write, cache read and output. */
export const OPUS = [5, 6.25, 0.5, 25];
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
    ? [{ delegate: 'Look around.' }]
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
  expect(rig.requests.filter(({ agent }) => agent)).toHaveLength(1);
  expect(JSON.parse((await rig.prewalk(['estimate', '--json'])).stdout)).toMatchObject({
    tasks: 2,
    handoffs: 1,
    actual_usd: expect.closeTo(cost(rates, ...rig.requests.map(({ bill }) => bill)), 9),
  });
}
