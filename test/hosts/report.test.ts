import { expect, test } from 'vitest';
import { builtInPrices, costOf, priceOf } from '../../shared/cost/prices.ts';
import { receiptLine } from '../../shared/cost/receipt.ts';
import { appendStayed } from '../../shared/store/history.ts';
import { ASKED, DONE, EDIT_2, EDIT_3, firstEdit, TASK } from '../rig/example.ts';
import { converse, expectReportMatchesBill, onBothHosts, start } from '../support/hosts.ts';

const job = () => ({ plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE, ASKED, DONE] });
const reportOf = async (rig) => JSON.parse((await rig.prewalk(['report', '--json'])).stdout);

function expectReceiptShown(shown, run) {
  for (const line of receiptLine(run).split('\n')) expect(shown).toContain(line);
}

function billed(requests) {
  const prices = builtInPrices();
  const cost = ({ model, bill: { input, cacheWrite, cacheRead, output } }) =>
    costOf(
      { input, cache_write: cacheWrite, cache_write_1h: 0, cache_read: cacheRead, output },
      priceOf(prices, model),
    );
  return requests.reduce((sum, request) => sum + cost(request), 0);
}

onBothHosts('the report', (host) => {
  test('equals the receipt and the bill where no review follows the executor', async () => {
    const rig = await start(host, { ...job(), preset: { review: false } });
    const { shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expectReceiptShown(shown, await expectReportMatchesBill(rig));
  });

  test('gives the share of the whole bill, what stayed and how the executor fared, and follows an undo and a redo', async () => {
    const rig = await start(host, { ...job(), plan: [{ say: 'Noon.' }, ...firstEdit()] });
    await (await converse(rig)).send('What time is it?');
    const chat = await converse(rig);
    appendStayed(rig.configHome, { at: new Date().toISOString(), session_id: 'other', reason: 'no_plan' });
    expect((await chat.command('pw-report')).shown).toMatch(
      /Saved nothing[\s\S]*1 job stayed on the planner: 1 had no plan/,
    );

    const { shown } = await chat.finish(`prewalk --fast ${TASK}`);
    const { bill, runs, stayed, executors } = await reportOf(rig);
    expectReceiptShown(shown, runs[0]);
    const [{ estimated_saving_usd: saving, cost_usd }] = runs;
    const whole = billed(rig.requests);
    expect(cost_usd).toBeCloseTo(whole - billed(rig.requests.slice(0, 1)), 9);
    expect(bill).toMatchObject({
      cost_usd: expect.closeTo(whole, 9),
      saving_share: expect.closeTo(saving / (whole + saving), 9),
    });
    expect({ stayed, executors }).toMatchObject({
      stayed: { no_plan: 1 },
      executors: [{ executor: host.cheapId, runs: 1, accepted_at_once: 1 }],
    });
    // This small job about breaks even on Claude Code, and loses on Codex.
    const share = host.name === 'claude' ? /whole bill .* about the same/ : /Lost about \d+% of the whole bill/;
    const { shown: report } = await chat.command('pw-report');
    expect(report).toMatch(share);
    expect(report).toContain('1 (100%)');

    await chat.command('pw-undo --dry-run');
    expect((await reportOf(rig)).bill).toEqual(bill);
    await chat.command('pw-undo');
    expect(await reportOf(rig)).toMatchObject({
      bill: { estimated_saving_usd: Math.min(0, saving) },
      runs: [{ cost_usd, estimated_saving_usd: saving < 0 ? saving : null }],
      executors: [{ accepted_at_once: 0, undone: 1 }],
    });
    await rig.prewalk(['undo', '--redo']);
    expect(await reportOf(rig)).toMatchObject({ bill, executors });
  });
});
