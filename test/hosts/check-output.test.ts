// How much of a check's output each host gives up, and what becomes of a check that never ends.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { processesOf } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, isolated, start } from '../support/hosts.ts';

const LOUD = 'node loud.js';
const loud = (lines) => ({
  'loud.js': `console.log('not ok 1 - the early one');
for (let at = 0; at < ${lines}; at++) console.log(('ok ' + at).padEnd(39, '.'));
console.log('1 failed in all');
process.exitCode = 1;`,
});
const preset = { max_rescues: 0 };

/** What a model is told of the failed check, and the text of the file that it is pointed to. */
function failureIn(rig) {
  const told = rig.requests.map(({ latest }) => latest).find((text) => text.includes('check failed'));
  return { told, whole: readFileSync(/The whole output.* is in (\/\S*\w)/.exec(told)[1], 'utf8') };
}

isolated("a check's output", () => {
  test('loses its end in Claude Code when the check fails, and the executor is shown its start and a file', async () => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE, DONE, DONE], preset });
    writeFiles(rig.box.project, loud(3000));
    await (await converse(rig)).finish(`prewalk --fast --check "${LOUD}" ${TASK}`);
    const { told, whole } = failureIn(rig);
    expect(told).toContain('not ok 1 - the early one');
    // The host keeps about 30,000 characters of a failed command, and no file with the rest.
    expect(whole).toMatch(/not ok 1 - the early one\n[\s\S]*\nok 700\./);
    expect(whole).not.toContain('1 failed in all');
  });

  test("comes from Codex's rollout, since the hook of a polled command has only its last part", async () => {
    const poll = ({ latest }) => ({
      tool: 'write_stdin',
      input: { session_id: Number(/"session_id":(\d+)/.exec(latest)[1]), chars: '' },
    });
    const rig = await start(CODEX, {
      plan: [[{ plan: PLAN }, EDIT_1]],
      work: [[EDIT_2, EDIT_3], { shell: 'sh slow.sh', input: { yield_time_ms: 250 } }, poll, DONE, DONE, DONE],
      preset,
    });
    writeFiles(rig.box.project, { ...loud(3000), 'slow.sh': `${LOUD}; sleep 1; exit 1` });
    await (await converse(rig)).finish(`prewalk --fast --check "sh slow.sh" ${TASK}`);
    const { told, whole } = failureIn(rig);
    expect(told).toContain('1 failed in all');
    expect(whole).toMatch(/^not ok 1 - the early one\n[\s\S]{60000,}1 failed in all\n$/);
  });
});

isolated('a check in watch mode', () => {
  test('is given up, and its process is ended', async () => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE] });
    Object.assign(rig.box.env, { BASH_DEFAULT_TIMEOUT_MS: '3000', BASH_MAX_TIMEOUT_MS: '3000' });
    const watchers = () => processesOf(rig).filter((line) => /^node --test --watch/.test(line));
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast --check "node --test --watch" ${TASK}`);
    await expect.poll(watchers, { timeout: 30_000 }).toHaveLength(1);
    await until(
      'the check to be given up',
      () => chat.shown.join().includes('timed out'),
      () => chat.shown.join('\n'),
    );
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', last_error: expect.stringMatching(/--watch/) });
    await expect.poll(watchers, { timeout: 10_000 }).toEqual([]);
    await chat.quiet();
    expect(rig.requests).toHaveLength(5);
  });
});
