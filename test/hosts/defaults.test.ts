// What a run takes from the host's own set-up: Codex's configured model, and Claude Code's advisor.
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { ASKED, DONE, EDIT_2, EDIT_3, firstEdit, TASK } from '../rig/example.ts';
import { finishing } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, expectComplete, isolated, start } from '../support/hosts.ts';

const work = () => [EDIT_2, EDIT_3, DONE, ASKED, ASKED];

isolated("Codex's default executor", () => {
  test('follows the planner in a typed run, in both doctors and in `prewalk run`', async () => {
    const rig = await start(CODEX, { planner: 'gpt-6.2-sol', plan: firstEdit(), work: finishing() });
    expect((await rig.prewalk(['doctor', '--host', 'codex'])).stdout).toContain('executor=gpt-6-luna');
    const chat = await converse(rig);
    rig.changeConfig({ model: 'gpt-6.3-astra' });
    expect((await rig.prewalk(['doctor', '--host', 'codex'])).stdout).toContain('executor=gpt-6.1-terra');
    expect((await chat.command('pw-doctor')).shown).toContain('executor=gpt-6-luna');
    const run = await rig.prewalk(['run', '--host', 'codex', '--planner', rig.planner, TASK, '--', ...rig.permissions]);
    expect([run.code, lastEntry(rig.configHome, null)?.executor], run.stderr).toEqual([0, 'gpt-6-luna']);
    rig.script.planner = [{ say: 'Which page?' }];
    expect((await chat.command('prewalk Add a page')).shown).toMatch(/will plan this job\. gpt-6-luna/);
  });
});

isolated('an advisor on Claude Code', () => {
  test('is in the receipt and the report on its own model, and is not taken for the executor', async () => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: work() });
    const advice = { type: 'advisor_message', model: 'claude-fable-5-2', input_tokens: 50_000, output_tokens: 2000 };
    const { respond } = rig.protocol;
    rig.protocol.respond = (request, ...rest) => {
      const answer = respond(request, ...rest);
      const advised = answer.text.replace(/"speed"(?!.*"speed")/s, `"iterations":[${JSON.stringify(advice)}],$&`);
      return request.agent ? { ...answer, text: advised } : answer;
    };
    const { requests, shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    await expectComplete(rig);
    const consulted = requests.filter(({ agent }) => agent).length;
    expect(lastEntry(rig.configHome, null).models_seen).toEqual([CLAUDE.cheapId]);
    expect(shown).toMatch(/claude-fable-5-2 \$/);
    expect(JSON.parse((await rig.prewalk(['report', '--json'])).stdout).runs[0].models).toContainEqual(
      expect.objectContaining({
        model: advice.model,
        requests: consulted,
        cost_usd: expect.closeTo(0.48 * consulted, 9),
      }),
    );
  });
});
