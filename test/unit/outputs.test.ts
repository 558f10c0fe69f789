import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { withCheckOutput } from '../../shared/runtime/outputs.ts';
import { ALL, Machine } from '../support/machine.ts';

const LONG = `first\n${'x'.repeat(9000)}\nlast`;

function folder() {
  const made = mkdtempSync(join(tmpdir(), 'outputs-'));
  onTestFinished(() => rmSync(made, { recursive: true }));
  return made;
}

function fileOf(text) {
  const file = join(folder(), 'file');
  writeFileSync(file, text);
  return file;
}

const RUNS = { none: null, unplanned: new Machine().arm().run, planned: new Machine().handedOff().run };

function completed(facts, run = RUNS.planned, home = folder()) {
  const shell = { command: ALL, folder: '/project', status: 'failed', output: LONG, ...facts };
  return withCheckOutput(home, run, { type: 'tool_finished', shell }).shell;
}

test('a long failure is saved where only the user can read it', () => {
  const { outputFile } = completed({});
  expect([readFileSync(outputFile, 'utf8'), statSync(outputFile).mode & 0o077]).toEqual([LONG, 0]);
});

test.each([
  ['planned', { command: `${ALL} | cat` }, true],
  ['planned', { command: 'make other' }, false],
  ['planned', { status: 'passed' }, false],
  ['planned', { output: 'short' }, false],
  ['unplanned', { command: 'make other' }, true],
  ['none', {}, false],
])('with the run %s, whether %o is saved', (run, facts, isSaved) => {
  expect(completed(facts, RUNS[run]).outputFile !== undefined).toBe(isSaved);
});

test("the host's file is read whole, or by its ends, and only for a check", () => {
  const passed = { status: 'passed', output: 'first', outputFile: fileOf(LONG) };
  expect(completed(passed)).toMatchObject({ ...passed, output: LONG });
  expect(completed({ ...passed, command: 'cat big' }).output).toBe('first');
  const outputFile = fileOf(`first\n${'x'.repeat(3_000_000)}\nlast`);
  const { output } = completed({ ...passed, outputFile });
  expect(output.replace(/x+/g, 'x')).toBe('first\nx\n... 1951435 bytes omitted ...\nx\nlast');
});

test('a file that cannot be read or written is not named', () => {
  const asGiven = { output: LONG, outputFile: undefined };
  expect(completed({ outputFile: join(folder(), 'gone') })).toMatchObject(asGiven);
  expect(completed({}, RUNS.planned, fileOf('no folder'))).toMatchObject(asGiven);
});
