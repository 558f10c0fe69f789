import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diffOf } from '../../shared/workspace/diff.ts';
import { IN_GIT, projectWith } from '../support/repository.ts';

test("the patch has git's hunks, and is saved in prewalk's folder", () => {
  const { span, work, home, sh } = projectWith(`seq 40 > n; printf x > end; ${IN_GIT}`);
  const diff = diffOf(home, work(span("sed -i '1d; 8s/$/x/; 20,21d; 40s/$/\\nlast/' n; echo y >> end; rm src/b.js")));
  const hunks = (patch) => patch.replace(/^(index|@@) .*\n/gm, '');
  expect(hunks(diff.patch)).toBe(hunks(sh('git diff')));
  expect(diff.patch).toContain('@@ -17,8 +16,6 @@\n');
  expect(diff.files).toEqual([
    { path: 'end', added: 1, removed: 1 },
    { path: 'n', added: 2, removed: 4 },
    { path: 'src/b.js', added: 0, removed: 1 },
  ]);
  expect([diff.save().startsWith(home), readFileSync(diff.save(), 'utf8')]).toEqual([true, diff.patch]);
});

test('binary and unsaved files are named, and a change that was taken back is not', () => {
  const { span, work, home } = projectWith();
  const spans = [span("printf '\\0' > bin; truncate -s 2G big; echo z > src/a.js"), span('echo a > src/a.js')];
  const { files, patch } = diffOf(home, work(...spans));
  expect(files.map(({ path }) => path)).toEqual(['big', 'bin']);
  expect(patch).toContain('Files /dev/null and b/big differ, and one was not saved\n');
  expect(patch).toContain('Binary files /dev/null and b/bin differ\n');
});

test('the shown patch holds no terminal escape and is cut; the saved one is whole', () => {
  const { span, work, home } = projectWith();
  const diff = diffOf(home, work(span(`printf '\\033[2J\\r\\n' > "$(printf 'a\\033')"; seq 200000 > long`)));
  expect(diff.patch).not.toContain('\x1b');
  expect(diff.patch.length).toBeLessThanOrEqual(1 << 20);
  const saved = readFileSync(diff.save(), 'utf8');
  expect([saved.includes('+\x1b[2J\r\n'), saved.endsWith('+200000\n')]).toEqual([true, true]);
});
