import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { finishedReports } from '../../claude-code/src/tool-calls.ts';
import { silentHooks } from '../../codex/src/hook-trust.ts';
import { retryWhileBusy } from '../../shared/store/write.ts';
import { windowsCommandLine } from '../../shared/system/programs.ts';
import { folderWith } from '../support/folder.ts';

test("a package manager's batch file is replaced by the program that it starts", () => {
  const root = folderWith({
    'npm/codex': '#!/bin/sh',
    'npm/codex.cmd': 'IF EXIST "%dp0%\\node.exe" (\r\n)\r\ntitle %COMSPEC% & "%_prog%"  "%dp0%\\lib\\codex.js" %*\r\n',
    'npm/lib/codex.js': '',
    'npm/claude.cmd': '@"%~dp0\\..\\store\\claude.exe"   %*\r\n',
    'npm/own.bat': 'call something %1',
    'store/claude.exe': '',
    'store/codex.exe': '',
  });
  const path = ['', join(root, 'npm'), join(root, 'store')].join(delimiter);
  const args = ['a & "b" %PATH%'];
  const codex = [process.execPath, [join(root, 'npm/lib/codex.js'), ...args]];
  expect(windowsCommandLine('codex', args, path)).toEqual(codex);
  expect(windowsCommandLine(join(root, 'npm/codex'), args, '')).toEqual(codex);
  expect(windowsCommandLine('claude', args, path)).toEqual([join(root, 'store/claude.exe'), args]);
  expect(windowsCommandLine('own', args, path)).toEqual([join(root, 'npm/own.bat'), args]);
  expect(windowsCommandLine('absent', args, path)).toEqual([join(root, 'npm/absent'), args]);
});

test.each([
  ['node a && pytest', "pytest: The term 'pytest' is not recognized as a name of a cmdlet, function", 'failed'],
  ['node a; get-content b', "Get-Content: Cannot find path 'b' because it does not exist.", 'failed'],
  ['node a; cat b', 'cat : Der Pfad fehlt\r\n    + FullyQualifiedErrorId : PathNotFound', 'failed'],
  ['node a && node b', 'Content-Type: text/html\nok', 'passed'],
  ['node a', "x: The term 'x' is not recognized as a name of a cmdlet", 'passed'],
])('PowerShell "succeeds" with %j, printing %j: %s', (command, stdout, status) => {
  const call = { id: 'call', name: 'PowerShell', input: { command }, result: { stdout }, error: null, cwd: 'C:\\p' };
  expect(finishedReports(call, null)[0].shell.status).toBe(status);
});

test('a Codex hook that is off, untrusted, or trusted for older files is named, unless no trust is asked for', () => {
  const trusted = { trusted_hash: 'a', trusted_content_hash: 'new' };
  const silent = (states) => {
    const state = Object.entries(states).map(([event, value]) => [`prewalk@m:hooks/hooks.json:${event}:0:0`, value]);
    return silentHooks({ hooks: { state: Object.fromEntries(state) } }, '/cache/m/prewalk/1.0.0');
  };
  expect(
    silent({
      user_prompt_submit: trusted,
      pre_tool_use: trusted,
      post_tool_use: { ...trusted, enabled: false },
      subagent_start: trusted,
      stop: { ...trusted, trusted_content_hash: 'old' },
    }),
  ).toContain('for PostToolUse, SubagentStop, Stop, so');
  expect(silent({})).toBeNull();
});

test('a busy file is waited for on Windows alone, and no other fault is', () => {
  const failing =
    (...codes) =>
    () => {
      if (codes.length > 0) throw Object.assign(new Error(codes[0]), { code: codes.shift() });
      return 'written';
    };
  expect(retryWhileBusy(failing('EPERM', 'EBUSY'), 'win32')).toBe('written');
  expect(() => retryWhileBusy(failing('ENOSPC'), 'win32')).toThrow('ENOSPC');
  expect(() => retryWhileBusy(failing('EPERM'), 'linux')).toThrow('EPERM');
});
