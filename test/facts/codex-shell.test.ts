// What prewalk makes of Codex's shell calls, of which a hook's payload tells little.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DONE, EDIT_1, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { byExecutor, CODEX, converse, isolated, start, who } from '../support/hosts.ts';

const planOf = (...checks) =>
  checks.map((check, at) => `${at + 1}. [ ] Step ${at + 1} - verify: \`${check}\``).join('\n');
const note = (content) => ({ write: 'notes.txt', content });

const poll = ({ latest }) => ({
  tool: 'write_stdin',
  input: { session_id: Number(/"session_id":(\d+)/.exec(latest)[1]), chars: '' },
});

const REWRITER = `const { command } = JSON.parse(require('fs').readFileSync(0)).tool_input;
const output = { hookEventName: 'PreToolUse', permissionDecision: 'allow', updatedInput: { command: 'stdbuf -oL ' + command } };
if (command.startsWith('grep')) console.log(JSON.stringify({ hookSpecificOutput: output }));`;

isolated("Codex's shell calls", () => {
  test('count from a workdir, when rewritten and when polled; a failure that Codex does not log is one too', async () => {
    const checks = ['cd src && test -f store.js', 'grep -q good notes.txt', 'sh slow.sh', 'sh fussy.sh'];
    const others = [
      { shell: 'test -f store.js', input: { workdir: 'src' } },
      { shell: checks[1] },
      { shell: checks[2], input: { yield_time_ms: 250 } },
      poll,
    ];
    const rig = await start(CODEX, {
      plan: [[{ plan: planOf(...checks) }, EDIT_1]],
      work: [note('good'), { shell: checks[3] }, DONE, note('good enough'), ...others, { shell: checks[3] }, DONE],
    });
    writeFiles(rig.box.project, {
      'slow.sh': 'sleep 1',
      'fussy.sh': 'grep -q enough notes.txt || { echo permission denied; exit 1; }',
    });
    const rewriter = { type: 'command', command: `node ${rig.configHome}/rewrite.cjs` };
    writeFiles(rig.configHome, {
      'rewrite.cjs': REWRITER,
      'hooks.json': { hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [rewriter] }] } },
    });
    await rig.trustHooks();
    const { requests, shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect(who(rig, { requests }).replaceAll('e', ''), shown).toBe('PPPR');
    expect(byExecutor(rig, requests)[3].latest).toMatch(/sh fussy.sh[\s\S]*permission denied/);
    expect((await rig.status()).last_run).toMatchObject({ outcome: 'complete', evidence: 'verified' });
  });

  test("a polled check's whole output comes from the rollout, since its hook has only the last part", async () => {
    const slowly = { shell: 'sh slow.sh', input: { yield_time_ms: 250 } };
    const rig = await start(CODEX, {
      plan: [[{ plan: planOf('sh slow.sh', 'sh slow.sh') }, EDIT_1]],
      work: [[note('a note'), slowly], poll, DONE, { say: 'PREWALK_INCOMPLETE: it fails' }],
      preset: { max_rescues: 0 },
    });
    writeFiles(rig.box.project, { 'slow.sh': 'echo not ok 1; seq 20000; sleep 1; echo 1 failed in all; exit 1' });
    const { requests } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    const told = requests.map(({ latest }) => latest).find((text) => text.includes('check failed'));
    const whole = readFileSync(/The whole output.* is in (\/\S*\w)/.exec(told)[1], 'utf8');
    expect(whole).toMatch(/^not ok 1\n[\s\S]{60000,}1 failed in all\n$/);
  });

  test('a check that a rule forbids pauses the run and is named, with no rescue', async () => {
    const forbidden = 'git grep -q "a note" notes.txt';
    const rig = await start(CODEX, {
      plan: [[{ plan: planOf('test -f src/store.js', forbidden) }, EDIT_1]],
      work: [note('a note'), { shell: 'test -f src/store.js' }, { shell: forbidden }, DONE],
    });
    writeFiles(rig.configHome, { 'rules/own.rules': 'prefix_rule(pattern=["git", "grep"], decision="forbidden")\n' });
    const chat = await converse(rig);
    const { requests } = await chat.finish(`prewalk --fast ${TASK}`);
    expect(byExecutor(rig, requests)).toHaveLength(4);
    expect((await chat.command('pw-status')).shown).toMatch(/incomplete[\s\S]*git grep -q "a note" notes.txt/);
  });
});
