// Whole runs through the real Claude Code, under managed settings. The scripted server fails a test for any request
// that the vendor would refuse, and for any needless cache miss.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { ASKED, CONVENTION, DONE, EDIT_2, EDIT_3, firstEdit, PACKET, TASK, TASK_1 } from '../rig/example.ts';
import { oneShot, startWithoutModule } from '../support/claude.ts';
import {
  byExecutor,
  byPlanner,
  CLAUDE,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  isolated,
  start,
  who,
} from '../support/hosts.ts';
import { LONG_FILE, valuesIn } from '../support/long-diff.ts';
import { BEGIN, EDITS } from '../support/moves.ts';

isolated('a run in Claude Code', () => {
  test('--fast forks to the executor, runs the checks in its thread, and reviews a long diff in the conversation', async () => {
    const wrongPage = { write: 'src/page.js', content: 'export const settingsPage = () => "wrong";\n' };
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [[wrongPage, EDIT_3, LONG_FILE], DONE, EDIT_2, DONE] });
    const log = (event) => [{ hooks: [{ type: 'command', command: `echo ${event} >> "$HOME/hooks.log"` }] }];
    rig.changeSettings({ hooks: { Stop: log('Stop'), SubagentStop: log('SubagentStop') } });
    const chat = await converse(rig);
    const run = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, run), run.shown).toBe('PPPeeeeR');
    expect(run.requests[3]).toMatchObject({ model: CLAUDE.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(run.requests[5].latest).toMatch(/Exit code 1[\s\S]*wrong/);
    expect(valuesIn(run.requests[7])).toBe(1500);
    expect(run.shown).toMatch(
      /2\. Add the page[\s\S]*haiku: Write\(src\/page.js\)[\s\S]*That is the job\.\n\n.*[Vv]erified/,
    );
    expect([...chat.said, run.shown].join('\n')).not.toMatch(/PREWALK_|\[prewalk\]/);
    expect(readFileSync(join(rig.box.home, 'hooks.log'), 'utf8')).toBe('SubagentStop\nStop\n');
    await expectComplete(rig);
    // The closing receipt is worked out before the transcript holds the review.
    expect(lastEntry(rig.configHome, null).requests).toHaveLength(run.requests.length);
    await expectReportMatchesBill(rig);
    await expectOwnModel(rig, chat);
  });

  test("a one-shot run with background tasks off prints the result under the summary, with an advisor's cost apart", async () => {
    const rig = await start(CLAUDE, { plan: [BEGIN], work: [EDITS, DONE] });
    rig.box.env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS = '1';
    const advice = { type: 'advisor_message', model: 'claude-fable-5-2', input_tokens: 50_000, output_tokens: 2000 };
    const { respond } = rig.protocol;
    rig.protocol.respond = (request, ...rest) => {
      const answer = respond(request, ...rest);
      const advised = answer.text.replace(/"speed"(?!.*"speed")/s, `"iterations":[${JSON.stringify(advice)}],$&`);
      return request.agent ? { ...answer, text: advised } : answer;
    };
    const { stdout } = await oneShot(rig);
    expect(stdout).toMatch(/^That is the job\.\n\n.*[Vv]erified[\s\S]*Cost.*claude-fable-5-2 \$0\.96/);
    expect(lastEntry(rig.configHome, null).models_seen).toEqual([CLAUDE.cheapId]);
    expect([who(rig, rig), stdout]).toEqual(['PeeR', expect.not.stringContaining('PREWALK_')]);
    await expectComplete(rig);
  });

  test('in auto permission mode no call is refused, the executor runs the checks, and a warning about it is passed on', async () => {
    const rig = await start(CLAUDE, { plan: [BEGIN], work: [EDITS, DONE, ASKED, DONE] });
    const answer = rig.script.answer.bind(rig.script);
    const flagged = [{ say: '<severity>100</severity>' }];
    rig.script.answer = async (request, protocol) =>
      request.kind === 'housekeeping' && request.latest.includes('<severity>') ? flagged : answer(request, protocol);
    const chat = await converse(rig, undefined, ['--permission-mode', 'auto']);
    const run = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, run)).toBe('PPeeeeR');
    for (const text of [run.shown, run.requests.at(-1).latest]) expect(text).toContain('SECURITY WARNING');
    expect([chat.toolErrors, chat.permissionsAsked]).toEqual([[], []]);
    // The second request is the host's own: it has the planner repeat the launch call, for the server to judge.
    const { runs } = JSON.parse((await rig.prewalk(['report', '--json'])).stdout);
    expect(runs[0].models[0]).toMatchObject({ model: 'claude-opus-5-6', requests: 3 });
    expect(runs[0].models[0].cost_usd).toBeCloseTo(chat.modelUsage['claude-opus-5-6'].costUSD, 4);
    await expectComplete(rig);
  });

  test('without the module, the command hooks complete a run with a subagent in the background', async () => {
    const rig = await startWithoutModule({ plan: [TASK_1, { say: PACKET }] });
    rig.script.launch = (call) => ({ ...call, input: { ...call.input, run_in_background: true } });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    expect(await chat.command('pw-status')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('checkpoint'),
    });
    const { requests } = await chat.finish('pw-go');
    expect(byExecutor(rig, requests)[0]).toMatchObject({ model: CLAUDE.cheapId, agent: expect.any(String) });
    // The subagent's notification has a turn of its own, or rides on the planner's second request.
    expect(byPlanner(rig, requests).length).toBeOneOf([2, 3]);
    await expectComplete(rig);
    const { models } = await expectReportMatchesBill(rig);
    for (const { model, cost_usd } of models) expect(cost_usd).toBeCloseTo(chat.modelUsage[model].costUSD, 8);
  });
});
