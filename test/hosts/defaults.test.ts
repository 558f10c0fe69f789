// What a run takes from earlier ones, from saved settings and from the planner's price.
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { ASKED, DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PACKET, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { finishing, handingOff } from '../support/headless.ts';
import { byExecutor, CLAUDE, CODEX, converse, expectComplete, isolated, onBothHosts, start } from '../support/hosts.ts';

const MINE = {
  claude: ['prewalk-presets.json', '{\r\n  // mine\r\n  "presets": { "a": { "auto": "off" } }\r\n}\r\n'],
  codex: ['prewalk-presets.toml', '# mine\r\n[presets.a]\r\nauto = "off"\r\n'],
};
const work = () => [EDIT_2, EDIT_3, DONE, ASKED, ASKED];
const automatic = (host) => (host === CLAUDE ? firstEdit() : [[{ plan: PACKET }, EDIT_1], { say: 'Stopping.' }]);

onBothHosts('defaults', (host) => {
  test('a saved mode is on in a new session, and hands off with no command', async () => {
    // On Codex this planner costs twice the usual executor.
    const planner = host === CODEX ? 'gpt-6.2-sol' : undefined;
    const rig = await start(host, { planner, plan: automatic(host), work: work() });
    const [file, text] = MINE[host.name];
    writeFiles(rig.configHome, { [file]: text });
    expect(await (await converse(rig)).command('pw-auto on --save')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('Saved for new sessions'),
    });
    expect(rig.readConfig(file)).toBe(text.replace('off', 'on'));

    const { requests, shown } = await (await converse(rig)).say(TASK);
    expect(byExecutor(rig, requests)[0]?.model, shown).toBe(host === CODEX ? 'gpt-6-luna' : host.cheapId);
    await expectComplete(rig);
  });

  test("a follow-up must pass the last run's own check", async () => {
    const rig = await start(host, { work: work() });
    const chat = await converse(rig);
    await chat.command(`prewalk --check "test -f src/home.js" ${TASK}`);
    await chat.finish('pw-go');
    await expectComplete(rig);
    const repair = { shell: 'git show HEAD:src/home.js > src/home.js' };
    rig.script.executor = [
      { shell: 'mv src/home.js src/start.js' },
      DONE,
      ...(host === CODEX ? [ASKED] : []),
      repair,
      DONE,
      ASKED,
      ASKED,
    ];
    const { shown } = await chat.finish('pw-go --now Rename the home page');
    expect(shown).toMatch(/Your checks: .*test -f src\/home.js/);
    expect(rig.script.executor, shown).not.toContain(repair);
    expect(lastEntry(rig.configHome, null)).toMatchObject({ task: 'Rename the home page', outcome: 'complete' });
  });
});

isolated("Codex's default executor", () => {
  test('follows the planner in a typed run, in both doctors and in `prewalk run`', async () => {
    const rig = await start(CODEX, { planner: 'gpt-6.2-sol', plan: handingOff(), work: finishing() });
    expect((await rig.prewalk(['doctor', '--host', 'codex'])).stdout).toContain('executor=gpt-6-luna');
    const chat = await converse(rig);
    rig.changeConfig({ model: 'gpt-6.3-astra' });
    expect((await rig.prewalk(['doctor', '--host', 'codex'])).stdout).toContain('executor=gpt-6.1-terra');
    expect((await chat.command('pw-doctor')).shown).toContain('executor=gpt-6-luna');
    const run = await rig.prewalk(['run', '--host', 'codex', '--planner', rig.planner, TASK, '--', ...rig.permissions]);
    expect([run.code, lastEntry(rig.configHome, null)?.executor], run.stderr).toEqual([0, 'gpt-6-luna']);
    rig.script.planner = [{ say: 'Which page?' }];
    expect((await chat.command('prewalk Add a page')).shown).toContain('Executor: gpt-6-luna');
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
