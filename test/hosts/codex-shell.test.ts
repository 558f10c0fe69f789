// What prewalk makes of Codex's shell calls, of which a hook's payload tells little.
import { expect, test } from 'vitest';
import { DONE, EDIT_1, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { byExecutor, CODEX, converse, isolated, start, who } from '../support/hosts.ts';

const planOf = (...checks) =>
  checks.map((check, at) => `${at + 1}. [ ] Step ${at + 1} - verify: \`${check}\``).join('\n');
const note = (content) => ({ write: 'notes.txt', content });

const REWRITER = `const { command } = JSON.parse(require('fs').readFileSync(0)).tool_input;
const output = { hookEventName: 'PreToolUse', permissionDecision: 'allow', updatedInput: { command: 'stdbuf -oL ' + command } };
if (command.startsWith('grep')) console.log(JSON.stringify({ hookSpecificOutput: output }));`;

isolated("Codex's shell calls", () => {
  test('count from a workdir, when rewritten and when polled; a failure that Codex does not log is one too', async () => {
    const checks = ['cd src && test -f store.js', 'grep -q good notes.txt', 'sh slow.sh', 'sh fussy.sh'];
    const poll = ({ latest }) => ({
      tool: 'write_stdin',
      input: { session_id: Number(/"session_id":(\d+)/.exec(latest)[1]), chars: '' },
    });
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
