// What the gate makes of Codex's shell calls, of which a hook's payload tells little.
import { expect, test } from 'vitest';
import { DONE, EDIT_1, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { STOPS } from '../support/codex.ts';
import { CODEX, converse, isolated, start, who } from '../support/hosts.ts';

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
      plan: [[{ say: planOf(...checks) }, EDIT_1], STOPS],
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
    expect(who(rig, { requests }), shown).toBe(`PP${'e'.repeat(10)}R`);
    expect(requests[5].latest).toMatch(/sh fussy.sh[\s\S]*permission denied/);
    expect(shown).toContain('Complete on gpt-6.1-terra, verified');
  });

  test('a check that a rule forbids or the user declines ends the run, naming it, with no prod or rescue', async () => {
    const [forbidden, declined] = ['git grep -q "a note" notes.txt', 'git status'];
    const rig = await start(CODEX, {
      plan: [[{ say: planOf('test -f src/store.js', forbidden, declined) }, EDIT_1], STOPS],
      work: [note('a note'), { shell: forbidden }, DONE, { shell: declined }, { say: 'PREWALK_INCOMPLETE: item 3' }],
    });
    const rule = (word, decision) => `prefix_rule(pattern=["git", "${word}"], decision="${decision}")\n`;
    writeFiles(rig.configHome, { 'rules/own.rules': rule('grep', 'forbidden') + rule('status', 'prompt') });
    const chat = await converse(rig);
    const first = await chat.finish(`prewalk --fast ${TASK}`);
    expect(who(rig, first), first.shown).toBe('PPeee');
    expect(first.shown.split('Incomplete:')[1]).toContain(forbidden);
    const second = await chat.finish('pw-retry --skip 2');
    expect([who(rig, second), chat.permissionsAsked.length]).toEqual(['ee', 1]);
    expect(second.shown.split('Incomplete:')[1]).toContain(declined);
  });
});
