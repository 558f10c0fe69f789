import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtInPrices, costOf, priceOf } from '../../shared/cost/prices.ts';
import { appendStayed } from '../../shared/store/history.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, EDIT_2, EDIT_3, firstEdit, TASK } from '../rig/example.ts';
import { ACCEPT } from '../rig/script.ts';
import {
  byExecutor,
  CLAUDE,
  CODEX,
  converse,
  expectReportMatchesBill,
  isolated,
  onBothHosts,
  start,
} from '../support/hosts.ts';

const LATE_MS = 700;
const job = () => ({ plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE, ASKED] });
const reportOf = async (rig) => JSON.parse((await rig.prewalk(['report', '--json'])).stdout);

function billed(requests) {
  const prices = builtInPrices();
  const cost = ({ model, bill: { input, cacheWrite, cacheRead, output } }) =>
    costOf(
      { input, cache_write: cacheWrite, cache_write_1h: 0, cache_read: cacheRead, output },
      priceOf(prices, model),
    );
  return requests.reduce((sum, request) => sum + cost(request), 0);
}

/** The log that has the executor's requests, and its rows. */
function executorsLog(rig, host) {
  const folder = join(rig.configHome, host === CLAUDE ? 'projects' : 'sessions');
  const logs = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => ({ file: join(folder, name), text: readFileSync(join(folder, name), 'utf8') }));
  const { file, text } =
    logs.find(
      ({ text }) =>
        /"assistant".*route are in|route are in.*"assistant"/.test(text) && text.includes(`"model":"${host.cheapId}"`),
    ) ?? {};
  return { file, rows: text?.split(/(?<=\n)/) ?? [] };
}

/** Takes the executor's last answer out of a fork's transcript, and gives what puts it back. */
function holdBackLastAnswer(rig) {
  const { file, rows } = executorsLog(rig, CLAUDE);
  const last = JSON.parse(rows.findLast((row) => row.includes('"type":"assistant"'))).message.id;
  const from = rows.findIndex((row) => row.includes(last));
  writeFileSync(file, rows.slice(0, from).join(''));
  return () => appendFileSync(file, rows.slice(from).join(''));
}

isolated("an executor's last request that reaches the log late", () => {
  test("is in a fork's receipt", async () => {
    const rig = await start(CLAUDE, job());
    let putBack = () => {};
    rig.script.reviews = [
      async () => {
        await until("the fork's transcript", () => executorsLog(rig, CLAUDE).file !== undefined);
        putBack = holdBackLastAnswer(rig);
        return ACCEPT;
      },
    ];
    const finished = (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    await until('the run to end', () => rig.readConfig('prewalk-runs.jsonl') !== null);
    setTimeout(putBack, LATE_MS);
    expect((await finished).shown).toMatch(
      new RegExp(`${CLAUDE.cheapId} \\S+ in ${byExecutor(rig, rig.requests).length} requests`),
    );
  });

  test.for([
    ['a fork', CLAUDE, 'spawn'],
    ['a swap', CLAUDE, 'swap'],
    ['Codex', CODEX, 'swap'],
    ['prewalk run on Claude Code', CLAUDE, null],
    ['prewalk run on Codex', CODEX, null],
  ])('is in the report after %s', async ([, host, route]) => {
    const rig = await start(host, { ...job(), preset: { handoff_mode: route ?? 'swap', review: false } });
    // A request that is under way when `prewalk run` stops the planner is in no log.
    if (!route) rig.script.planner.push({ hang: true });
    const { shown, stderr } = route
      ? await (await converse(rig)).finish(`prewalk --fast ${TASK}`)
      : await rig.prewalk(['run', '--host', host.name, '--bin', rig.program, TASK, '--', ...rig.permissions]);
    expect(shown ?? stderr).toMatch(
      new RegExp(`${host.cheapId} \\S+ in ${byExecutor(rig, rig.requests).length} requests`),
    );

    // The history as it is when the request comes too late even for the receipt.
    const entry = JSON.parse(rig.readConfig('prewalk-runs.jsonl'));
    expect(entry.requests.pop().model).toBe(host.cheapId);
    writeFileSync(join(rig.configHome, 'prewalk-runs.jsonl'), `${JSON.stringify(entry)}\n`);
    await expectReportMatchesBill(rig);
  });
});

onBothHosts('the report', (host) => {
  test('gives the share of the whole bill, what stayed and how the executor fared, and follows an undo and a redo', async () => {
    const rig = await start(host, { ...job(), plan: [{ say: 'Noon.' }, ...firstEdit()] });
    await (await converse(rig)).send('What time is it?');
    const chat = await converse(rig);
    appendStayed(rig.configHome, { at: new Date().toISOString(), session_id: 'other', reason: 'no_plan' });
    expect((await chat.command('pw-report')).shown).toMatch(
      /Saved nothing[\s\S]*1 job stayed on the planner: 1 had no plan/,
    );

    await chat.finish(`prewalk --fast ${TASK}`);
    const { bill, runs, stayed, executors } = await reportOf(rig);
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
    expect((await chat.command('pw-report')).shown).toMatch(
      /(Saved|Lost) about \d+% of the whole bill[\s\S]*1 \(100%\)/,
    );

    await chat.command('pw-undo --dry-run');
    expect((await reportOf(rig)).bill).toEqual(bill);
    await chat.command('pw-undo');
    expect(await reportOf(rig)).toMatchObject({
      bill: { saving_share: 0 },
      runs: [{ cost_usd, estimated_saving_usd: null }],
      executors: [{ accepted_at_once: 0, undone: 1 }],
    });
    await rig.prewalk(['undo', '--redo']);
    expect(await reportOf(rig)).toMatchObject({ bill, executors });
  });
});
