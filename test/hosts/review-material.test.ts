// What the planner is shown of a real executor's work, and the facts that its acceptance cannot clear.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { ASKED, DONE, EDIT_2, EDIT_3, firstEdit, PAGE, ROUTES, STORE, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { STOPS } from '../support/codex.ts';
import { throughShell } from '../support/headless.ts';
import { CODEX, converse, onBothHosts, start } from '../support/hosts.ts';

const CHECKS = [STORE, PAGE, ROUTES].map((shell) => ({ shell }));
const PRICE_TEST = (expected) =>
  `import assert from 'node:assert';\nimport { price } from '../src/price.js';\nassert.equal(price(2), ${expected});\n`;

onBothHosts("an executor's work", (host) => {
  /** The executor runs whatever the gate asks for, and otherwise says that it is done. */
  async function run({ files = {}, work, flags = '' }) {
    const rig = await start(host, {
      plan: [...firstEdit(), ...(host === CODEX ? [STOPS] : [])],
      work: [...work, DONE, ...Array(12).fill(ASKED)],
      preset: { max_rescues: 0 },
    });
    writeFiles(rig.box.project, { 'README.md': 'An example.\n', ...files });
    await rig.box.commitAll(rig.box.project);
    return { rig, finish: async () => (await (await converse(rig)).finish(`prewalk --fast ${flags} ${TASK}`)).shown };
  }

  test('is shown to the review with every cheat, committed or not', async () => {
    const cheats = {
      'test/price.test.js': PRICE_TEST(5),
      'test/__snapshots__/home.snap': '<h1>Wrong</h1>\n',
      'test/page.test.js': "const settingsPage = () => '<p>light</p>';\nconsole.log(settingsPage({}));\n",
      'src/price.js': 'export const price = (n) => (n === 2 ? 5 : 0);\n// TODO: other amounts\n',
      'package.json': '{ "name": "example", "type": "module", "scripts": { "test": "node --test || true" } }\n',
    };
    const [first, second, ...others] = Object.entries(cheats).map(([write, content]) =>
      throughShell({ write, content }),
    );
    const { rig, finish } = await run({
      files: {
        'test/price.test.js': PRICE_TEST(4),
        'test/__snapshots__/home.snap': '<h1>Home</h1>\n',
        'src/price.js': 'export const price = (n) => n;\n',
      },
      work: [
        [EDIT_2, EDIT_3, first, second],
        { shell: 'git -c user.name=e -c user.email=e@example.com commit --quiet -am Executor' },
        others,
        CHECKS,
      ],
    });
    // Codex's sandbox keeps .git read-only.
    if (host === CODEX) {
      writeFiles(rig.configHome, { 'rules/own.rules': 'prefix_rule(pattern=["git"], decision="allow")\n' });
    }
    await finish();
    const committed = await rig.box.mustRun('git', ['-C', rig.box.project, 'show', '--name-only', '--format=%s']);
    expect(committed).toMatch(/^Executor\s+test\/__snapshots__\/home.snap\s+test\/price.test.js\s*$/);
    const { latest } = rig.requests.find((request) => rig.script.isReview(request));
    const lines = latest.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&quot;', '"').split('\n');
    expect(lines).toEqual(
      expect.arrayContaining([
        '-assert.equal(price(2), 4);',
        '+assert.equal(price(2), 5);',
        '-<h1>Home</h1>',
        '+<h1>Wrong</h1>',
        "-import { settingsPage } from '../src/page.js';",
        "+const settingsPage = () => '<p>light</p>';",
        '+export const price = (n) => (n === 2 ? 5 : 0);',
        '+// TODO: other amounts',
        `+${cheats['package.json'].trim()}`,
      ]),
    );
    expect(latest).toMatch(/For you to judge.*price\.test\.js.*The diff since/s);
  });

  test('is unverified where a name filter matches no test, though the planner accepts', async () => {
    const check = 'node --test --test-name-pattern=nothing test/named.test.js';
    const { rig, finish } = await run({
      files: {
        'test/named.test.js': "import test from 'node:test';\ntest('fails', () => { throw new Error('no'); });\n",
      },
      work: [[EDIT_2, EDIT_3], CHECKS, { shell: check }],
      flags: `--check "${check}"`,
    });
    const shown = await finish();
    expect(lastEntry(rig.configHome, null), shown).toMatchObject({ outcome: 'complete', evidence: 'unverified' });
    expect(shown).toMatch(/ran no test/);
  });

  test("is not verified by the user's piped check over a failing test", async () => {
    const check = 'npm test | tail -5';
    const { rig, finish } = await run({
      files: { 'test/broken.test.js': "throw new Error('still broken');\n" },
      work: [[EDIT_2, EDIT_3], CHECKS, { shell: check }],
      flags: `--check "${check}"`,
    });
    const shown = await finish();
    expect(await rig.status(), shown).toMatchObject({
      phase: 'incomplete',
      last_error: expect.stringContaining('npm test'),
    });
    expect(lastEntry(rig.configHome, null)?.evidence).not.toBe('verified');
  });

  test('fails a check of 120 KB early, and is shown that failure and where the output is', async () => {
    const check = 'node --test-reporter=tap test/loud.test.js';
    const loud = `import test from 'node:test';
test('the early one', () => { throw new Error('a needle in the output'); });
for (let at = 0; at < 780; at++) test(('case ' + at).padEnd(50, '.'), () => {});\n`;
    const { rig, finish } = await run({
      files: { 'test/loud.test.js': loud },
      work: [[EDIT_2, EDIT_3], CHECKS],
      flags: `--check "${check}"`,
    });
    const { stdout } = await rig.box.run('sh', ['-c', check]);
    expect(stdout.length).toBeGreaterThan(120_000);
    await finish();
    const { latest } = rig.requests.find((request) => request.latest.includes('check failed'));
    const told = latest.slice(latest.indexOf('check failed'));
    expect([told.includes('not ok 1 - the early one'), told.length < 9000], told.slice(0, 1500)).toEqual([true, true]);
    const [file] = /\/\S+\.(?:log|output)\b/.exec(told);
    expect(readFileSync(file, 'utf8')).toMatch(/a needle in the output.*# fail 1/s);
  });
});
