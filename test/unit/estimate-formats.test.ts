import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requestsIn } from '../../claude-code/src/logs/usage.ts';
import { editsByCall } from '../../codex/src/logs/usage.ts';
import { editsByShell } from '../../shared/cost/estimate/edits.ts';
import { claude, codex, estimateOver, log, overClaude, PROJECT } from './estimate-logs.ts';

const moneyIn = ({ sessions, tasks, handoffs, actual_usd, estimate_usd }) => ({
  sessions,
  tasks,
  handoffs,
  actual_usd: expect.closeTo(actual_usd, 9),
  estimate_usd: expect.closeTo(estimate_usd, 9),
});

test.each([
  [1, "cat > src/a.js <<'EOF'\nrm b.js\nif (a > b) c();\nEOF"],
  [2, `echo a >> a.txt && printf b >${PROJECT}/b.txt 2>&1`],
  [1, "sed -i.bak 's/a/b/' a.js"],
  [1, "perl -0pi -e 's/a/b/' a.js"],
  [1, 'echo a | tee -a a.txt > /dev/null'],
  [3, 'git mv a b; cp b c; rm d'],
  [1, 'git apply /tmp/fix.diff'],
  [1, "python3 - <<'EOF'\nopen('a.py', 'w').write(text)\nEOF"],
  [2, "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n*** Delete File: b\n*** End Patch\nEOF"],
  [0, 'npm test 2>&1 >/dev/null 2> errors.txt | tail -25'],
  [0, 'npm test > test.log; git diff > /tmp/a.diff; cp a.js "$TMPDIR/a.js"'],
  [0, `grep -rn "a > b" src; node -e 'list.map((a) => a)'; echo done >&2`],
  [0, "sed -n '1,20p' a.js; rm -rf node_modules; git apply --check a.diff; grep writeFileSync( a.js"],
])('a shell line makes %i edits: %j', (edits, line) => {
  expect(editsByShell(line, PROJECT)).toBe(edits);
});

test.each([
  [1, { name: 'shell', arguments: '{"command":["bash","-lc","echo a > a.txt"]}' }],
  [1, { name: 'shell', arguments: '{"command":["apply_patch","*** Begin Patch\\n*** Add File: a\\n"]}' }],
  [1, { name: 'exec_command', arguments: '{"cmd":"sed -i s/a/b/ a"}' }],
  [1, { name: 'apply_patch', arguments: '{"input":"*** Update File: a"}' }],
  [1, { action: { command: ['rm', 'a.js'] } }],
  [
    2,
    {
      name: 'exec',
      input: 'await tools.exec_command({cmd: "cd src\\necho \\"a\\" > a"}); tools.exec_command({cmd: `rm b`})',
    },
  ],
  [0, { name: 'exec', input: 'const read = (a) => tools.exec_command({"cmd":"cat a"});' }],
  [0, { name: 'shell', arguments: '{"comm' }],
])("Codex's call makes %i edits: %j", (edits, call) => {
  expect(editsByCall(call, PROJECT)).toBe(edits);
});

test('edits through the shell count, and those that fail or lie outside the project do not', async () => {
  const handoffs = async (rows) => (await overClaude(rows)).handoffs;
  expect(await handoffs(claude.job({}, ['Bash', { command: 'echo a > a.js' }]))).toBe(1);
  expect(await handoffs(claude.job({}, claude.edit('/home/me/.claude/plans/a.md')))).toBe(0);
  const withResult = (is_error, before = {}) => {
    const rows = claude.job();
    return rows.toSpliced(3, 0, {
      ...before,
      ...claude.prompt([{ type: 'tool_result', is_error, tool_use_id: rows[2].message.content[0].id }]),
    });
  };
  expect([await handoffs(withResult(false)), await handoffs(withResult(true))]).toEqual([1, 0]);
  expect(await handoffs(withResult(true, { gitBranch: 'long'.repeat(100) }))).toBe(0);
});

test.each([
  [1, [{ type: 'tool_result', content: 'ok' }], {}],
  [1, 'A skill', { isMeta: true }],
  [1, 'A summary', { isCompactSummary: true }],
  [1, "A subagent's task", { isSidechain: true }],
  [1, '<task-notification>done</task-notification>', {}],
  [1, [{ type: 'text', text: '[Request interrupted by user]' }], {}],
  [2, '<command-name>/review</command-name>', {}],
  [
    2,
    [
      { type: 'text', text: '<system-reminder>a</system-reminder>' },
      { type: 'text', text: 'Stop' },
    ],
    {},
  ],
  [2, [{ type: 'image' }], {}],
])("only a person's prompt starts a task: %i with %j %j", async (tasks, content, more) => {
  expect((await overClaude(claude.job().toSpliced(3, 0, claude.prompt(content, more)))).tasks).toBe(tasks);
});

test("a message's rows, a fork's copy and Windows line ends change nothing", async () => {
  const rows = claude.job();
  const firstBlock = structuredClone(rows[1]);
  Object.assign(firstBlock.message, { content: [], usage: { ...firstBlock.message.usage, output_tokens: 1 } });
  const files = {
    'claude/projects/shop/a.jsonl': log(rows.toSpliced(1, 0, firstBlock)).replaceAll('\n', '\r\n'),
    'claude/projects/shop/b.jsonl': log(rows),
  };
  expect(await estimateOver(files)).toMatchObject({ ...moneyIn(await overClaude(rows)), skipped: { cut: 0 } });
});

test("a subagent's usage counts once and at its own price, in a progress row or in its own log", async () => {
  const rows = claude.job();
  const side = claude.answer({ write: 1_000_000, isSidechain: true, cwd: '/elsewhere' }, claude.edit());
  const progress = { type: 'progress', data: { type: 'agent_progress', message: side }, timestamp: side.timestamp };
  const plain = await overClaude(rows);
  const expected = moneyIn({ ...plain, actual_usd: plain.actual_usd + 5.02, estimate_usd: plain.estimate_usd + 5.02 });
  for (const [inMain, inOwn] of [
    [progress, []],
    [[], side],
    [progress, side],
  ]) {
    const result = await estimateOver({
      'claude/projects/shop/s.jsonl': log(rows.toSpliced(3, 0, inMain)),
      'claude/projects/shop/s/subagents/agent-a.jsonl': log(inOwn),
    });
    expect(result).toMatchObject({ ...expected, projects: [{ project: PROJECT }] });
    const root = join(result.home, 'claude/projects/shop/s.jsonl');
    expect(requestsIn([root], { from: 0, to: Date.now() })).toHaveLength(5);
  }
});

const withTotals = () => [
  codex.prompt(),
  codex.patch('a'),
  codex.total(20_000, 0, 1000),
  codex.total(20_000, 0, 1000),
  codex.patch('b', 'c'),
  codex.total(41_000, 20_000, 2000),
  codex.total(63_000, 41_000, 3000),
];

test("Codex's running totals give what its records do, also in the archive and in a copy", async () => {
  const records = [
    codex.record(20_000, 0, 1000),
    codex.patch('b', 'c'),
    codex.record(21_000, 20_000, 1000),
    codex.record(22_000, 21_000, 1000),
  ];
  const recorded = log(codex.start('t'), codex.prompt(), codex.patch('a'), records, codex.total(63_000, 41_000, 3000));
  const expected = await estimateOver({ 'codex/sessions/t.jsonl': recorded, 'codex/sessions/copy.jsonl': recorded });
  expect(expected).toMatchObject({ handoffs: 1, actual_usd: expect.closeTo(0.3124, 9) });
  const old = log(codex.start('t'), withTotals());
  expect(await estimateOver({ 'codex/archived_sessions/t.jsonl': old })).toMatchObject(moneyIn(expected));
  expect(await estimateOver({ 'codex/archived_sessions/t.jsonl': old, 'codex/sessions/t.jsonl': old })).toMatchObject(
    moneyIn(expected),
  );
});

test.each([
  ['names its parent', () => codex.start('child', { forked_from_id: 'parent' })],
  ["repeats its parent's first row", () => [codex.start('child'), codex.start('parent')]],
])("an old fork that %s counts only its own requests, from its parent's total on", async (_, start) => {
  const files = {
    'codex/archived_sessions/rollout-parent.jsonl': log(codex.start('parent'), withTotals()),
    'codex/sessions/rollout-child.jsonl': log(start(), withTotals(), codex.prompt(), codex.total(64_000, 41_000, 3000)),
    'codex/sessions/rollout-twin.jsonl': log(codex.start('twin'), withTotals()),
  };
  expect(await estimateOver(files)).toMatchObject({ tasks: 3, actual_usd: expect.closeTo(2 * 0.3124 + 0.008, 9) });
});

test('a fork whose parent is gone leaves out what it copied as it started', async () => {
  const start = codex.start('child', { forked_from_id: 'parent' });
  const copied = withTotals().map((row) => ({ ...row, timestamp: start[0].timestamp }));
  const rows = log(start, copied, codex.prompt(), codex.total(64_000, 41_000, 3000));
  expect(await estimateOver({ 'codex/sessions/child.jsonl': rows })).toMatchObject({ tasks: 1, actual_usd: 0.008 });
});

test.each([
  [
    'spaces',
    (row) =>
      JSON.stringify(row, null, 1)
        .replace(/(?<=,)\n */g, ' ')
        .replace(/\n */g, ''),
  ],
  ['its fields in another order', (row) => JSON.stringify(Object.fromEntries(Object.entries(row).reverse()))],
])('a log that another program saved with %s gives the same', async (_, save) => {
  const logs = {
    'claude/projects/shop/s.jsonl': claude.job(),
    'codex/sessions/t.jsonl': [...codex.start('t'), ...withTotals()],
  };
  const savedBy = (write) =>
    Object.fromEntries(Object.entries(logs).map(([path, rows]) => [path, rows.map(write).join('\n')]));
  const expected = await estimateOver(savedBy((row) => JSON.stringify(row)));
  expect(expected.handoffs).toBe(2);
  expect(await estimateOver(savedBy(save))).toMatchObject({ ...moneyIn(expected), skipped: expected.skipped });
});
