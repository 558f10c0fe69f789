// How much of a check's output each host gives up, and what becomes of a check that never ends.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitUntil } from '../../shared/wait.ts';
import { stored } from '../../shared/workspace/store.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { STOPS } from '../support/codex.ts';
import { bare, processesOf, runArgs } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, isolated, start } from '../support/hosts.ts';

const LOUD = 'node loud.js';
const loud = (lines) => ({
  'loud.js': `console.log('not ok 1 - the early one');
for (let at = 0; at < ${lines}; at++) console.log(('ok ' + at).padEnd(39, '.'));
console.log('1 failed in all');
process.exitCode = 1;`,
});
const WHOLE = /^not ok 1 - the early one\n[\s\S]*\nok 1500\.[\s\S]*\n1 failed in all\n/;
const failing = (...checks) => [[EDIT_2, EDIT_3, ...checks], DONE, DONE, DONE];
const preset = { max_rescues: 0 };
const told = (rig) => rig.requests.map(({ latest }) => latest).find((text) => text.includes('check failed'));

function textsIn(folder, ending) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names.filter((name) => name.endsWith(ending)).map((name) => readFileSync(join(folder, name), 'utf8'));
}
const savedBy = (rig) => textsIn(stored(rig.configHome, 'patches'), '.log');

isolated("a check's output", () => {
  test.each([3000, 250_000])('Claude Code cuts a failure of %i lines, and the gate has it whole', async (lines) => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: failing(), preset });
    writeFiles(rig.box.project, loud(lines));
    await (await converse(rig)).finish(`prewalk --fast --check "${LOUD}" ${TASK}`);
    expect(told(rig)).toContain('1 failed in all');
    const whole = textsIn(rig.box.env.TMPDIR, '.output').find((text) => text.startsWith('not ok'));
    expect([WHOLE.test(whole), whole.split('\n').length]).toEqual([true, lines + 3]);
    expect(savedBy(rig)).toEqual([]);
  });

  test("Codex's rollout has both ends of a failure, though the hook of a polled command has neither", async () => {
    const poll = ({ latest }) => ({
      tool: 'write_stdin',
      input: { session_id: Number(/"session_id":(\d+)/.exec(latest)[1]), chars: '' },
    });
    const rig = await start(CODEX, {
      plan: [[{ say: PLAN }, EDIT_1], STOPS],
      work: [[EDIT_2, EDIT_3], { shell: 'sh slow.sh', input: { yield_time_ms: 250 } }, poll, DONE, DONE, DONE],
      preset,
    });
    writeFiles(rig.box.project, { ...loud(3000), 'slow.sh': `${LOUD}; sleep 1; exit 1` });
    await (await converse(rig)).finish(`prewalk --fast --check "sh slow.sh" ${TASK}`);
    expect(told(rig)).toContain('1 failed in all');
    expect(savedBy(rig)).toEqual([
      expect.stringMatching(/^not ok 1 - the early one\n[\s\S]{60000,}1 failed in all\n$/),
    ]);
  });

  test.each([
    [CODEX, WHOLE],
    [CLAUDE, /^Exit code 1\nnot ok 1 - the early one\n[\s\S]*characters truncated/],
  ])('`prewalk run` saves what $0.name gives of a failure', async (host, kept) => {
    const rig = await bare(host, { work: failing({ shell: LOUD }), preset });
    writeFiles(rig.box.project, loud(3000));
    await rig.prewalk(runArgs(rig, '--check', LOUD, TASK));
    expect(savedBy(rig)).toEqual([expect.stringMatching(kept)]);
  });
});

isolated('a check in watch mode', () => {
  test('is given up by the gate, and its process is ended', async () => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [[EDIT_2, EDIT_3], DONE] });
    Object.assign(rig.box.env, { BASH_DEFAULT_TIMEOUT_MS: '3000', BASH_MAX_TIMEOUT_MS: '3000' });
    const watchers = () => processesOf(rig).filter((line) => /^node --test --watch/.test(line));
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast --check "node --test --watch" ${TASK}`);
    await expect.poll(watchers, { timeout: 30_000 }).toHaveLength(1);
    await waitUntil(() => chat.shown.join().includes('timed out'), 60_000);
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', last_error: expect.stringMatching(/--watch/) });
    await expect.poll(watchers, { timeout: 10_000 }).toEqual([]);
    await chat.quiet();
    expect(rig.requests).toHaveLength(5);
  });
});
