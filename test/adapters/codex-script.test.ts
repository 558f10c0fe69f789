// Tests how `prewalk run` starts Codex's app server and reads its notifications.
import { describe, expect, test, vi } from 'vitest';
import { parseToml } from '../../codex/src/config.ts';
import { readNotification } from '../../codex/src/headless/connection.ts';
import { readHostArgs } from '../../codex/src/headless/host-args.ts';
import { environmentFor } from '../../codex/src/headless/other-server.ts';
import { inlineToml, readHooks, trustPackagedHooks } from '../../codex/src/headless/packaged-plugin.ts';
import { ROOT } from '../../scripts/root.ts';
import { emptyResult } from '../../shared/headless/session.ts';
import { folderWith } from '../support/folder.ts';

describe("the user's arguments for Codex", () => {
  const read = (line) => readHostArgs(line.split(' ').filter(Boolean), '/project');

  test('grant nothing by themselves, and never wait for an approval', () => {
    expect(read('').fields).toEqual({ sandbox: undefined, approvalPolicy: 'never' });
    expect(read('-s read-only --full-auto').fields.sandbox).toBe('read-only');
    expect(read('--dangerously-bypass-approvals-and-sandbox').fields.sandbox).toBe('danger-full-access');
  });

  test("put -c on top of a profile, whose values stay off the process's command line", () => {
    const profile = 'model = "a"\n[features]\napps = true\ngoals = true\n';
    vi.stubEnv('CODEX_HOME', folderWith({ 'ci.config.toml': profile }));
    const { config, serverArgs } = read('-c model=b --disable apps --profile ci');
    expect(config).toEqual({ model: 'b', features: { apps: false, goals: true } });
    expect(serverArgs).toEqual(['-c', 'model=b', '-c', 'features.apps=false']);
    expect(() => read('-p other')).toThrow(/needs the file/);
  });

  test.each([
    ['--model x', /--planner/],
    ['--ignore-user-config', /Unknown option '--ignore-user-config'.*--sandbox/],
    ['--cd /elsewhere', /Unknown option/],
    ['-c hooks.Stop=[]', /config\.toml/],
    ['--oss', /--local-provider/],
  ])('%s is refused, and never dropped', (line, message) => {
    expect(() => read(line)).toThrow(message);
  });
});

test("a session on another server has that server's key in its environment, and no other provider's", () => {
  const config = '[model_providers]\nlocal = { env_key = "LOCAL" }\nteam = { env_http_headers = { x = "HEADER" } }';
  vi.stubEnv('CODEX_HOME', folderWith({ 'config.toml': config }));
  const names = ['LOCAL', 'HEADER', 'FROM_PROFILE', 'OPENAI_API_KEY', 'EDITOR'];
  for (const name of names) vi.stubEnv(name, 'value');
  const env = environmentFor('local', { ci: { env_key: 'FROM_PROFILE' } });
  expect(names.filter((name) => name in env)).toEqual(['LOCAL', 'EDITOR']);
});

describe('the packaged plugin', () => {
  test('has its hooks written as one line of TOML that reads back the same', () => {
    const hooks = readHooks(`${ROOT}/codex`);
    expect(parseToml(`hooks=${inlineToml(hooks)}`)).toEqual({ hooks });
  });

  test("trusts its own hooks, and not a project's", async () => {
    const listing = (...hooks) => ({ call: async () => ({ data: [{ hooks }] }) });
    const [own, other] = ['sessionFlags', 'project'].map((source) => ({ key: source, source, currentHash: 'hash' }));
    expect(Object.keys(await trustPackagedHooks(listing(own, other), '/project'))).toEqual(['sessionFlags']);
    await expect(trustPackagedHooks(listing(other), '/project')).rejects.toThrow(/does not run prewalk's hooks/);
  });
});

test("the app server's calls, notices and errors count in any thread, and its messages and turns only in the session's own", () => {
  const result = { ...emptyResult(), conversation: 'own' };
  const shown = [];
  const listener = { onActivity: (line) => shown.push(line), onNotice: (text) => shown.push(text) };
  const tell = (method, threadId, params) =>
    readNotification(JSON.stringify({ method, params: { threadId, ...params } }), listener, result);
  const hook = (eventName, kind, text) =>
    tell('hook/completed', 'own', { run: { eventName, entries: [{ kind, text }] } });

  tell('error', 'own', { error: { message: '{"error":{"message":"No such model"}}', additionalDetails: null } });
  tell('error', 'child', { error: { message: 'Reconnecting... 1/2', additionalDetails: 'status 503' } });
  tell('model/rerouted', 'child', { fromModel: 'a', toModel: 'b' });
  tell('item/started', 'child', { item: { type: 'commandExecution', command: "/bin/bash -lc 'npm test'" } });
  tell('item/completed', 'own', { item: { type: 'agentMessage', text: 'The summary.' } });
  tell('item/completed', 'child', { item: { type: 'agentMessage', text: 'The report.' } });
  hook('userPromptSubmit', 'stop', 'Not armed.');
  hook('userPromptSubmit', 'context', 'Plan.');
  hook('stop', 'feedback', 'Review this.');
  hook('stop', 'warning', 'Verified.');
  const failed = (message) => ({ turn: { status: 'failed', error: { message } } });
  expect([tell('turn/completed', 'own', failed('500')), tell('turn/completed', 'child', failed('404'))]).toEqual([
    true,
    false,
  ]);

  expect(shown).toEqual(['$ npm test', 'Verified.']);
  expect(result).toEqual({
    conversation: 'own',
    message: 'The summary.',
    answer: 'Not armed.',
    failure: '500',
    refusals: ['No such model', 'status 503'],
    reroutes: [{ from: 'a', to: 'b' }],
  });
});
