import { expect, test } from 'vitest';
import { PACKET } from '../../scripts/rig/example.ts';
import { Machine } from '../support/machine.ts';

const packet = PACKET.replaceAll('node --test test/store.test.js', 'npm test').replace('` passed.', '`: 14 passed');
const armed = () => new Machine().arm();

test.each([
  'npm test',
  'npm test 2>&1',
  'npm  "test" > out.log',
  'cd app && npm test',
  'cd app; npm test;',
  'CI=1 npm test',
  'env CI=1 timeout 60 npm test',
  '(cd app && npm test)',
  "/bin/bash -lc 'npm test'",
  'npm test && echo ok',
  'npm ci &&\n  npm test # quickly',
  "# it's time\nnpm test\n",
  "cat > a <<'EOF'\nit's | text\nEOF\nnpm test",
  'set -o pipefail; npm test | tail -5',
  'set -euo pipefail\nnpm test\necho done',
])('%j verifies', (command) => {
  expect(armed().edit().shell(command).stop(packet).run.checkpoint).toMatchObject({
    evidence: 'verified',
    warning: null,
  });
});

test.each([
  'ls',
  'echo npm test',
  'echo "a; npm test"',
  '# npm test',
  'cat <<EOF\nnpm test\nEOF',
  'echo $(npm test)',
  'npm test -- one',
  '! npm test',
])('%j is not the check', (command) =>
  expect(armed().edit().shell(command).stop(packet).said).toContain('never seen to run'),
);

test.each([
  ['npm test | tail -5', 'passed'],
  ['npm test || true', 'passed'],
  ['npm test; echo $?', 'passed'],
  ['npm test\nls', 'passed'],
  ['true || npm test', 'passed'],
  ['npm test && ls || true', 'passed'],
  ['(npm test) | cat', 'passed'],
  ['npm test &', 'passed'],
  ['exit 0; npm test', 'passed'],
  ['set -e; if false; then\nnpm test\nfi', 'passed'],
  ['npm test', 'running'],
])('%j (%s) has an unknown status', (command, status) => {
  expect(armed().edit().shell(command, status).stop(packet).said).toContain('status is unknown');
});

test.each([
  ['ran before the edit', () => armed().shell('npm test').edit(), 'before the last change'],
  ['passed, then failed', () => armed().edit().shell('npm test').shell('npm test', 'failed'), 'failed the last time'],
  ['passed with nothing changed', () => armed().shell('npm test'), 'No file has changed'],
  ['is only claimed', () => armed().edit(), 'never seen to run'],
  ['was run by a subagent', () => armed().edit().shell('npm test', 'passed', 'helper'), 'never seen to run'],
])('a check that %s is a defect', (_, history, defect) => {
  expect(history().stop(packet)).toMatchObject({ run: { phase: 'planning' }, said: expect.stringContaining(defect) });
});

test.each([
  [
    'an UNVERIFIED line',
    packet.replace('`npm test`: 14 passed', '- **UNVERIFIED:** no database here'),
    'ls',
    'passed',
    'no database here',
  ],
  ['a manual check', packet.replace('`npm test`', 'it looks right'), 'ls', 'passed', 'not a command'],
  ['a hidden exit status', packet, 'npm test', 'unreported', 'did not report'],
])('%s passes as unverified, to the very end', (_, text, command, status, warning) => {
  const machine = armed().edit().shell(command, status).stop(text);
  const expected = { evidence: 'unverified', warning: expect.stringContaining(warning) };
  expect(machine.run.checkpoint).toMatchObject(expected);
  expect(machine.swapIn().work().stop('PREWALK_COMPLETE').ending).toMatchObject(expected);
});

test('a check without backticks counts when that very command ran', () => {
  expect(armed().edit().shell('npm test').stop(packet.replace('`npm test`', 'npm test')).run.checkpoint.evidence).toBe(
    'verified',
  );
});

test('completion needs every check since the handoff, and one after the last change', () => {
  const before = new Machine().checkpoint().shell('node --test').swapIn().shell('node --test test/page.test.js');
  expect(before.stop('PREWALK_COMPLETE').said).toMatch(/- `node --test` was never seen[^`]*$/);
  expect(before.shell('node --test').edit().stop('PREWALK_COMPLETE').said).toContain(
    'Files changed after the last check',
  );
  expect(before.shell('node --test').stop('PREWALK_COMPLETE').ending).toMatchObject({
    outcome: 'complete',
    evidence: 'verified',
  });
});

test("a passed check is not forgotten among a long run's other commands", () => {
  const machine = new Machine().checkpoint().swapIn().work();
  for (let index = 0; index < 300; index++) machine.shell(`ls ${index}`);
  expect(machine.run.observations.length).toBeLessThan(210);
  expect(machine.stop('PREWALK_COMPLETE').ending.outcome).toBe('complete');
});
