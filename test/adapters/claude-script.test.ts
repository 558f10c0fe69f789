// Tests how `prewalk run` prepares Claude Code: the user's arguments, the allowed commands, and another server's
// session.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import {
  appendToSystemPrompt,
  checkHostArgs,
  describeAllowedCommands,
} from '../../claude-code/src/headless/host-args.ts';
import { copyTranscript, variablesForServer } from '../../claude-code/src/headless/other-server.ts';
import { SettingsFiles } from '../../claude-code/src/settings.ts';
import { folderWith } from '../support/folder.ts';

describe("the user's arguments for Claude Code", () => {
  test.each([
    ['--bare', /does not load the plugin/],
    ['--safe-mode', /does not load the plugin/],
    ['--model=opus', /--planner/],
    ['--worktree', /away from this folder/],
  ])('%s is refused', (flag, message) => {
    expect(() => checkHostArgs(['--verbose', flag])).toThrow(message);
  });

  test("keep their own addition to the system prompt, ahead of prewalk's", () => {
    const project = folderWith({ 'rules.md': 'Use tabs.' });
    const args = ['--append-system-prompt-file', 'rules.md', '--verbose', '--append-system-prompt=Be brief.'];
    expect(appendToSystemPrompt(args, project, 'Ours.')).toEqual([
      '--verbose',
      '--append-system-prompt',
      'Use tabs.\n\nBe brief.\n\nOurs.',
    ]);
  });
});

describe('what the planner is told of allowed commands', () => {
  function describeWith(args, permissions = {}) {
    const project = folderWith({ '.claude/settings.json': JSON.stringify({ permissions }) });
    vi.stubEnv('CLAUDE_CONFIG_DIR', join(project, 'home'));
    return describeAllowedCommands(args, project, new SettingsFiles(project));
  }

  test('lists the shell rules of the arguments, of --settings and of the settings files', () => {
    const args = [
      ...['--allowedTools', 'Edit,Bash(npm test)', 'Bash(node -e "f(1)":*) Read', '--disallowed-tools=Bash(rm:*)'],
      ...['--settings', '{"permissions":{"allow":["Bash(make)"]}}'],
    ];
    const text = describeWith(args, { allow: ['Bash(make)', 'Bash(go vet)', 'WebFetch'], ask: ['Bash(git push)'] });
    expect(text.split('\n').slice(1, -1)).toEqual([
      'These permission rules allow commands:',
      ...['- Bash(npm test)', '- Bash(node -e "f(1)":*)', '- Bash(make)', '- Bash(go vet)'],
      'These rules refuse commands:',
      ...['- Bash(rm:*)', '- Bash(git push)'],
    ]);
  });

  test('says so where no command is allowed, and says nothing where all are', () => {
    expect(describeWith(['--permission-mode', 'acceptEdits'])).toContain('No permission rule allows a command');
    expect(describeWith(['--dangerously-skip-permissions'])).toBeNull();
    expect(describeWith([], { defaultMode: 'bypassPermissions' })).toBeNull();
  });
});

test("another server gets none of the planner's credentials, wherever they were set", () => {
  const inSettings = { env: { ANTHROPIC_CUSTOM_HEADERS: 'x-key: dummy', EDITOR: 'vi' } };
  const project = folderWith({ '.claude/settings.json': JSON.stringify(inSettings) });
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(project, 'home'));
  vi.stubEnv('CLAUDE_CODE_OAUTH_TOKEN', 'dummy');
  vi.stubEnv('ANTHROPIC_API_KEY', 'dummy');
  const provider = { base_url: 'http://localhost:8080/v1', api_key_env: null };
  const model = { model: 'qwen3', effort: null, window: undefined };
  const variables = variablesForServer(provider, model, { AWS_BEARER_TOKEN_BEDROCK: 'dummy' }, project);
  expect(variables).toMatchObject({
    ANTHROPIC_CUSTOM_HEADERS: '',
    CLAUDE_CODE_OAUTH_TOKEN: '',
    AWS_BEARER_TOKEN_BEDROCK: '',
    ANTHROPIC_API_KEY: 'prewalk-no-key',
    ANTHROPIC_BASE_URL: 'http://localhost:8080',
  });
  expect(variables).not.toHaveProperty('EDITOR');
});

test('a copy of a transcript has no thinking and no planning instruction, and its rows still form a chain', () => {
  const [thinking, said] = [
    { type: 'thinking', thinking: 'secret' },
    { type: 'text', text: 'Hello' },
  ];
  const row = (uuid, parentUuid, content) => ({ sessionId: 'planner', uuid, parentUuid, message: { content } });
  const original = [
    row('a', null, 'Task. Plan "first".\nThen edit.'),
    row('b', 'a', [thinking]),
    row('c', 'b', [thinking, said]),
  ]
    .map((each) => `${JSON.stringify(each)}\n`)
    .join('');
  const folder = folderWith({ 'planner.jsonl': original });
  const read = (id) => readFileSync(join(folder, `${id}.jsonl`), 'utf8');

  const sessionId = copyTranscript(join(folder, 'planner.jsonl'), ['Plan "first".\nThen edit.']);
  expect(
    read(sessionId)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { ...row('a', null, 'Task. (The planning instruction was here.)'), sessionId },
    { ...row('c', 'a', [said]), sessionId },
  ]);
  expect(read('planner')).toBe(original);
});
