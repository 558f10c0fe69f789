import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { endingOfAbandoned } from '../../shared/machine/ending.ts';
import { historyEntryOf } from '../../shared/runtime/archive.ts';
import { appendEntry } from '../../shared/store/history.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { Sandbox, writeFiles } from '../rig/sandbox.ts';
import { isolated } from '../support/hosts.ts';
import { Machine } from '../support/machine.ts';
import { claude, codex, log } from '../unit/estimate-logs.ts';

const HOSTS = [
  {
    host: 'claude',
    file: '.claude/projects/shop/s.jsonl',
    opening: () => claude.prompt('A task'),
    request: (tokens, extra = '') => claude.answer({ read: tokens }, ['Bash', { command: extra }]),
    usdEach: 0.04,
  },
  {
    host: 'codex',
    file: '.codex/sessions/s.jsonl',
    opening: () => [codex.start('s'), codex.prompt()],
    request: (tokens, extra = '') => ({ ...codex.record(tokens, 0, 0), extra }),
    usdEach: 0.8,
  },
];
const TOKENS = 100_000;
const COUNTS = ['1e400', '-5', '1e300', '1e15', '"12"', '{}'];
const BULK = [
  () => `"${'x'.repeat(50 << 20)}"`,
  () => `"€${'x'.repeat(15 << 20)}"`,
  () => `${'['.repeat(10_000)}${']'.repeat(10_000)}`,
  () => `${'{"a":'.repeat(10_000)}1${'}'.repeat(10_000)}`,
  () => `[${'{},'.repeat(2_000_000)}1]`,
];

isolated.each(HOSTS)(
  'damaged rows in a log of $host, under a 64 MB heap',
  ({ host, file, opening, request, usdEach }) => {
    test('are skipped and counted, and the rest is in the estimate and the report', async () => {
      const box = new Sandbox();
      onTestFinished(() => box.close());
      const damaged = [
        ...COUNTS.map((count) => log(request('HERE')).replace('"HERE"', count)),
        ...BULK.map((bulk) => log(request(TOKENS, 'HERE')).replace('"HERE"', bulk)),
      ];
      // Nearly the largest row that is read, in a form that takes much memory.
      const largest = log(request(TOKENS, `cat > € <<E\n${'a line\n'.repeat(1_040_000)}E`));
      const text = log(opening()) + damaged.map((row) => row + log(request(TOKENS))).join('') + largest;
      writeFiles(box.home, { [file]: text });
      const entry = historyEntryOf('s', endingOfAbandoned(new Machine().handedOff().run), Date.now());
      appendEntry(join(box.home, `.${host}`), {
        ...entry,
        logs: [join(box.home, file)],
        ended_at: '2026-03-11T00:00:00Z',
      });
      const prewalk = (...args) =>
        box.mustRun(process.execPath, ['--max-old-space-size=64', COMMAND_LINE, ...args, '--host', host]);
      const total = expect.closeTo((damaged.length + 1) * usdEach, 9);

      expect(JSON.parse(await prewalk('estimate', '--json'))).toMatchObject({
        actual_usd: total,
        skipped: { rows: damaged.length, cut: 0, foreign: 0 },
      });
      expect(await prewalk('estimate')).toContain(`Rows skipped: ${damaged.length} (`);
      expect(JSON.parse(await prewalk('report', '--json')).runs).toMatchObject([{ cost_usd: total }]);
    });
  },
);
