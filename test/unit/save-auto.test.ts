import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseToml } from '../../codex/src/config.ts';
import { parseJsonc } from '../../shared/config/document.ts';
import { autoSetting } from '../../shared/config/presets.ts';
import { saveAuto } from '../../shared/config/save.ts';
import { folderWith } from '../support/folder.ts';
import { projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const sourceAt = (presetFile) => ({
  presetFile,
  presetParser: async () => (presetFile.endsWith('.toml') ? parseToml : parseJsonc),
});
const read = (file) => readFileSync(file, 'utf8');

/** `«a|b»` is text that is `a` before the save and `b` after it. */
const EDITS = [
  ['json', '{\n  // why\n  "auto":   "«off|on»", // mine\n}\n'],
  ['json', '{«|\n\t"auto": "on",»\n\t"checks": ["a","b"] // mine\n}'],
  ['json', '{«| "auto": "on",» // mine\n  "review": false\n}'],
  ['json', '{«| "auto": "on"»}'],
  ['json', '«|{"auto":"on"}\n»// nothing yet\n'],
  ['json', '{ "auto": «false|"on"» }'],
  ['json', '{ "auto": «null|"on"» }'],
  ['json', '{ "auto": "off", "presets": { "a": { "auto": "«ask|on»" }, "b": { "auto": "off" } } }'],
  ['json', '{ "default": "b", "presets": { "a": { "auto": "off" }, " b": { "auto": "«off|on»" } } }'],
  ['json', '{ "auto": "«off|on»", "presets": { "a": { "auto": null }, "b": { "auto": "off" } } }'],
  ['toml', '# auto = "off"\nauto  =  "«off|on»" # mine\n'],
  ['toml', "'auto' = '«Off|on»'\n"],
  ['toml', 'auto = «false|"on"»\n'],
  ['toml', 'auto = """«off|on»"""\n'],
  ['toml', '# Mine\n\n«|auto = "on"\n»# The first\n[presets.a]\n[presets.b]\nauto = "off"'],
  ['toml', '«|auto = "on"\n»# The checks\nchecks = ["a"]\n'],
  ['toml', '«|auto = "on"\n»description = """\nauto = "off"\n"""\n'],
  ['toml', 'auto = "off"\ndefault = "v1.5"\n[presets.a]\nauto = "off"\n[presets.v1.5]\nauto = "«off|on»"\n'],
  ['toml', 'presets.a = { auto = "«off|on»", review = false }\n'],
  ['toml', 'auto = "on" # as it was\n'],
];

test.each(EDITS)('%s %j changes there and nowhere else', async (format, marked) => {
  const forms = marked.includes('\n') ? [marked, `\uFEFF${marked.replaceAll('\n', '\r\n')}`] : [marked];
  for (const form of forms) {
    const [before, after] = ['$1', '$2'].map((side) => form.replace(/«(.*?)\|(.*?)»/gs, side));
    const file = join(folderWith({ [`p.${format}`]: before }), `p.${format}`);
    await saveAuto(sourceAt(file), 'on');
    expect([read(file), await autoSetting(sourceAt(file))]).toEqual([after, 'on']);
  }
});

test.each(['json', 'toml'])('a missing %s file is made, also behind a link', async (format) => {
  const folder = folderWith();
  const [plain, link] = [join(folder, 'new', `p.${format}`), join(folder, `link.${format}`)];
  symlinkSync(join(folder, 'target'), link);
  for (const file of [plain, link]) await saveAuto(sourceAt(file), 'ask');
  expect(await autoSetting(sourceAt(plain))).toBe('ask');
  expect(read(join(folder, 'target'))).toBe(read(plain));
});

test("a link stays a link, the file keeps its mode, and the user's backups stay", async () => {
  const folder = folderWith({ 'dotfiles/p': 'auto = "off"', 'dotfiles/p.1': '', 'p.toml.1': '' });
  const [target, link] = [join(folder, 'dotfiles/p'), join(folder, 'p.toml')];
  chmodSync(target, 0o664);
  symlinkSync('dotfiles/p', link);
  await saveAuto(sourceAt(link), 'on');
  expect([lstatSync(link).isSymbolicLink(), read(target), statSync(target).mode & 0o777]).toEqual([
    true,
    'auto = "on"',
    0o664,
  ]);
  expect(readdirSync(folder, { recursive: true })).toHaveLength(5);
});

test.each([
  ['json', '{\n"auto": "off"\n"review": true }', /p.json, line 3: Invalid JSON/],
  ['toml', '# mine\nauto = off', /p.toml, line 2: Invalid TOML/],
  ['toml', '\nexecuter = "m"', /line 2, executer/],
  ['toml', Buffer.from('# café\n', 'latin1'), /not UTF-8/],
  ['toml', '"\\u0061uto" = "off"', /Set auto by hand/],
])('a %s file with a fault is left as it is (%#)', async (format, content, message) => {
  const file = join(folderWith(), `p.${format}`);
  writeFileSync(file, content);
  await expect(saveAuto(sourceAt(file), 'on')).rejects.toThrow(message);
  expect(readFileSync(file)).toEqual(Buffer.from(content));
});

function session() {
  const project = projectWith('mkdir ../host');
  return { chat: new Session(project), file: join(project.home, 'prewalk-presets.json') };
}

test.each(['ask --save', '--save ask', 'Ask —save.', '–save ask', 'ask\n--save '])('pw-auto %j saves', async (args) => {
  const { chat, file } = session();
  expect(await chat.type(`/pw-auto ${args}`)).toMatch(/is set to ask.*\nSaved for new sessions, in .*presets.json/);
  expect(JSON.parse(read(file))).toEqual({ auto: 'ask' });
});

test.each([
  ['on', /^Automatic mode is on[^\n]*$/],
  ['--save', /Say which mode/],
  ['on --svae', /Did you mean "--save"/],
  ['onn --save', /Did you mean "on"/],
  ['on --save --help', /--save +Also save/],
])('pw-auto %s writes nothing', async (args, answer) => {
  const { chat, file } = session();
  expect([await chat.type(`/pw-auto ${args}`), existsSync(file)]).toEqual([expect.stringMatching(answer), false]);
});

test('a mode that cannot work in the session is not saved, and the answer says so', async () => {
  const { chat, file } = session();
  chat.supported = { refusal: 'No such model.' };
  expect(await chat.type('/pw-auto on --save')).toMatch(
    /cannot work in this session.*No such model.\nNothing was saved/,
  );
  expect(existsSync(file)).toBe(false);
});

test('a failed save still sets the mode for the session', async () => {
  const { chat, file } = session();
  writeFileSync(file, '{\n"reveiw": true }');
  expect(await chat.type('/pw-auto off --save')).toMatch(/^Automatic mode is off.\nNot saved.*line 2/);
});
