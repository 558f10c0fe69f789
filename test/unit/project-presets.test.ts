import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { parseToml } from '../../codex/src/config.ts';
import { parseJsonc } from '../../shared/config/document.ts';
import { autoSetting, configure } from '../../shared/config/presets.ts';
import { diagnose } from '../../shared/doctor/doctor.ts';
import { matchesGlob } from '../../shared/plan/globs.ts';
import { folderWith } from '../support/folder.ts';
import { support } from '../support/machine.ts';

afterEach(() => vi.unstubAllEnvs());

const FILE = '.host/presets';
const text = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

/** A home folder with a repository in it. */
function setUp({ user, project, session = 'repo', parser = parseJsonc, files = {} }) {
  const home = folderWith({
    'repo/.git/HEAD': '',
    'repo/web/src/index.js': '',
    ...(user && { [FILE]: text(user) }),
    ...(project && { [`repo/${FILE}`]: text(project) }),
    ...files,
  });
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  return {
    home,
    presetFile: join(home, FILE),
    projectPresetFile: join(home, session, FILE),
    presetParser: async () => parser,
    defaultExecutor: async () => 'built-in',
  };
}

const settingsOf = async (layout, options = {}) => (await configure(setUp(layout), options)).settings;

test("flags beat the project's file, which beats the user's, key by key; checks add up", async () => {
  const source = setUp({
    user: { presets: { mine: { executor: 'u', executor_effort: 'low', max_todos: 3, max_rescues: 5, checks: ['u'] } } },
    project: { presets: { team: { executor: 'p', max_todos: 4, handoff_at: 'task-1', checks: ['p', 'u'] } } },
  });
  const { settings, origins } = await configure(source, { maxTodos: 5, checks: ['f'] });
  expect(settings).toMatchObject({
    executor: { model: 'p', effort: 'low' },
    max_todos: 5,
    max_rescues: 5,
    handoff_at: 'task-1',
    checks: ['u', 'p', 'f'],
    review: true,
  });
  expect(origins.slice(0, 3)).toEqual([
    { kind: 'flags', values: { max_todos: 5, checks: ['f'] } },
    {
      kind: 'project file',
      file: source.projectPresetFile,
      values: { executor: 'p', handoff_at: 'task-1', checks: ['p', 'u'] },
    },
    { kind: 'user file', file: source.presetFile, values: { executor_effort: 'low', max_rescues: 5, checks: ['u'] } },
  ]);
  expect((await configure(source, { at: 'first-edit', rescues: 0 })).settings).toMatchObject({
    handoff_at: 'first-edit',
    max_rescues: 0,
  });
});

const USER = { max_todos: 7, presets: { a: { executor: 'user-a' }, b: { executor: 'user-b', review: false } } };
const TEAM = { presets: { team: { executor: 'team', checks: ['t'] }, b: { executor: 'project-b' } } };

test.each([
  ['a name in both files', TEAM, 'b', { executor: { model: 'project-b' }, review: false, checks: [] }],
  ["a name only in the user's file", TEAM, 'a', { executor: { model: 'user-a' }, checks: ['t'] }],
  ["a name only in the project's", TEAM, 'team', { executor: { model: 'team' }, review: true }],
  ["the project's default", { ...TEAM, default_preset: 'b' }, undefined, { preset: 'b', review: false }],
  ["a default that names the user's preset", { default_preset: 'b' }, undefined, { executor: { model: 'user-b' } }],
  ['keys with no preset table', { checks: 'npm test' }, undefined, { preset: 'a', checks: ['npm test'] }],
])('%s', async (_, project, preset, expected) => {
  expect(await settingsOf({ user: USER, project }, { preset })).toMatchObject({ max_todos: 7, ...expected });
});

test('an unknown preset is looked for in both files', async () => {
  await expect(settingsOf({ user: USER, project: TEAM }, { preset: 'taem' })).rejects.toThrow(
    /Did you mean "team"\? Valid: a, b, team\. Presets go in .* and .*repo/,
  );
});

test.each([
  [{ auto: 'on' }, /repo.\.host.presets, line 1, auto: A project's file may not/],
  [{ presets: { a: {}, z: { executor_provider: 'theirs' } } }, /presets.z.executor_provider: A project's file may not/],
  [{ default_preset: 'remote' }, /default_preset: Your preset "remote" sets executor_provider/],
  [{ default_preset: 'nope' }, /repo.*default_preset: Unknown preset "nope"/],
  [{ checks: ['true\u001b[2K'] }, /checks.0: Expected a command on one line/],
  ['{ "checks": [', /repo.\.host.presets, line 1: Invalid JSON/],
])("the project's file %j refuses arming", async (project, message) => {
  const user = { presets: { a: {}, remote: { executor_provider: 'mine' } } };
  await expect(settingsOf({ user, project })).rejects.toThrow(message);
});

const STRICT = { max_requests: 50, max_cost_usd: 1, delegate: false };
const LOOSE = { max_requests: 500, max_cost_usd: 100, delegate: true };

test.each([
  ['tighten the defaults', undefined, STRICT, STRICT, 0],
  ["tighten the user's limits", LOOSE, STRICT, STRICT, 0],
  ['not loosen the defaults', undefined, LOOSE, { ...LOOSE, max_requests: 200 }, 1],
  ["not loosen the user's limits", STRICT, { presets: { team: LOOSE } }, STRICT, 3],
  ['not choose a looser preset', { presets: { a: STRICT, b: LOOSE } }, { default_preset: 'b' }, STRICT, 3],
  ['not choose a preset with no limits', { presets: { a: STRICT, b: {} } }, { default_preset: 'b' }, STRICT, 0],
])('a project may %s', async (_, user, project, limits, warned) => {
  const { settings, warnings } = await configure(setUp({ user, project }), {});
  expect(settings).toMatchObject(limits);
  expect(warnings).toEqual(Array(warned).fill(expect.stringContaining('may only make it stricter')));
});

test('the user can loosen a limit with a flag, or by naming a preset of their own', async () => {
  const layout = { user: { presets: { a: STRICT, b: LOOSE } }, project: STRICT };
  expect(await settingsOf(layout, { preset: 'b' })).toMatchObject(LOOSE);
  expect(await settingsOf(layout, { maxCost: 7 })).toMatchObject({ ...STRICT, max_cost_usd: 7 });
});

test('a session in a subfolder finds the nearest file of its repository, and none above it', async () => {
  const project = { checks: ['top'] };
  expect((await settingsOf({ project, session: 'repo/web/src' })).checks).toEqual(['top']);
  const files = { [`repo/web/${FILE}`]: text({ checks: ['web'] }) };
  expect((await settingsOf({ project, files, session: 'repo/web/src' })).checks).toEqual(['web']);
  expect((await settingsOf({ project, files: { 'repo/web/.git/HEAD': '' }, session: 'repo/web' })).checks).toEqual([]);
});

test("the user's own file is never a project's", async () => {
  const user = { auto: 'on', executor_provider: 'mine' };
  expect(await settingsOf({ user, session: '.' })).toMatchObject(user);
  const dotfiles = { '.git/HEAD': '', 'notes/a.md': '' };
  expect(await settingsOf({ user, files: dotfiles, session: 'notes' })).toMatchObject(user);

  const linked = setUp({ user });
  symlinkSync(join(linked.home, '.host'), join(linked.home, 'repo/.host'), 'junction');
  expect((await configure(linked, {})).settings).toMatchObject(user);

  const movedAway = { ...setUp({ user, session: '.' }), presetFile: join(folderWith(), 'presets') };
  expect((await configure(movedAway, {})).settings.auto).toBe('off');
});

test.each([
  [undefined, 'off'],
  [{ auto: true }, 'on'],
  [{ auto: 'on', presets: { a: { auto: false } } }, 'off'],
  [{ default: 'b', presets: { a: { auto: 'on' }, b: { auto: ' Ask' } } }, 'ask'],
])('auto in %j is %s, whatever the project says', async (user, mode) => {
  expect(await autoSetting(setUp({ user, project: { auto: 'on' } }))).toBe(mode);
});

test("a project cannot turn automatic mode on by naming one of the user's presets", async () => {
  const user = { presets: { a: {}, b: { auto: 'on' } } };
  expect(await settingsOf({ user, project: { default_preset: 'b' } })).toMatchObject({ preset: 'b', auto: 'off' });
});

test.each([
  [parseJsonc, '\uFEFF// Ours\r\n{\r\n  "checks": ["npm test",], /* all */\r\n  "max_rescues": "0",\r\n}\r\n'],
  [parseToml, "\uFEFF# Ours\r\nchecks = ['npm test',] # all\r\nmax_rescues = 0\r\n"],
])("a project's file as people save it reads as a clean one (%#)", async (parser, project) => {
  expect(await settingsOf({ project, parser })).toMatchObject({ preset: null, checks: ['npm test'], max_rescues: 0 });
});

test("keep_on_planner adds up over both files and their presets, and the doctor shows each one's source", async () => {
  const source = setUp({
    user: { keep_on_planner: '*.pem', presets: { mine: { keep_on_planner: ['db/**'] } } },
    project: { keep_on_planner: [' src\\auth ', '*.pem'] },
  });
  expect((await configure(source, {})).settings.keep_on_planner).toEqual(['src/auth', '*.pem', 'db/**']);
  const checks = await diagnose({ ...source, checks: async () => [], support: async () => support() });
  expect(checks.find(({ name }) => name === 'presets').detail).toMatch(
    /project file .*keep_on_planner=\["src\/auth","\*.pem"\]\n.*user file .*keep_on_planner=\["\*.pem","db\/\*\*"\]/,
  );
});

test.each([
  ['project', 'web/src/auth/**', ['src/auth/a.js']],
  ['user', 'web/src/auth/', ['src/auth/a.js']],
  ['project', 'src/auth', []],
  ['project', 'auth', ['src/auth/a.js', 'auth/b.js']],
  ['project', '**/src/*.{js,ts}', ['src/c.ts']],
  ['user', '/web', ['src/auth/a.js', 'auth/b.js', 'src/c.ts']],
  ['nested', '/auth', ['auth/b.js']],
])("in a session in a subfolder, the %s file's glob %s keeps %j", async (place, glob, kept) => {
  const file = { keep_on_planner: [glob] };
  const layout = place === 'nested' ? { files: { [`repo/web/${FILE}`]: text(file) } } : { [place]: file };
  const { keep_on_planner: globs } = await settingsOf({ ...layout, session: 'repo/web' });
  const paths = ['src/auth/a.js', 'auth/b.js', 'src/c.ts'];
  expect(paths.filter((path) => globs.some((each) => matchesGlob(each, path)))).toEqual(kept);
});

test.each([[['!src']], [['~/src']], [['../src']], [['C:\\src']], [['']], [['a\nb']], ['a/**, b/**'], [[1]], [true]])(
  'keep_on_planner = %j is refused with its line',
  async (value) => {
    const project = `\nkeep_on_planner = ${JSON.stringify(value)}`;
    await expect(settingsOf({ project, parser: parseToml })).rejects.toThrow(
      /line 2, keep_on_planner.*Expected .*glob/,
    );
  },
);
