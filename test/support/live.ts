import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { PLAN_TOOL_NAME } from '../../shared/plan/tool.ts';
import { ASKED } from '../rig/example.ts';
import { expectNothingLeft } from './headless.ts';
import { start } from './hosts.ts';

const WORDS = {
  de: ['Ja', 'Nein', 'Danke'],
  fr: ['Oui', 'Non', 'Merci'],
  es: ['Sí', 'No', 'Gracias'],
  it: ['Sì', 'No', 'Grazie'],
};

export const translation = (name) => {
  const [yes, no, thanks] = WORDS[name];
  return { write: `locales/${name}.json`, content: `${JSON.stringify({ yes, no, thanks })}\n` };
};

/** The plan has the files and the checks that the job names, whatever they are. */
function plan({ body }) {
  const files = /same keys: (.*?)\. /.exec(body)[1].split(/, | and /);
  const checks = /checks are (.*?)\. /.exec(body)[1].split(/, | and /);
  expect(files).toHaveLength(3);
  return [
    { plan: files.map((file, at) => `${at + 1}. [ ] Add ${file} - verify: ${checks[at]}`).join('\n') },
    translation('de'),
  ];
}

const routine = {
  tool: PLAN_TOOL_NAME,
  input: { items: [{ text: 'Add locales/it.json', check: 'node check.mjs it' }], start: 'now' },
};

/** The executor pipes one check, and runs no other unless it is asked to. */
function liveScript() {
  const jobs = [
    [translation('fr'), { shell: 'node check.mjs fr 2>&1 | tail -5' }, translation('es')],
    [translation('it')],
  ];
  const next = (request) => jobs[request.body.includes('locales/it.json') ? 1 : 0].shift() ?? ASKED(request);
  return { plan: [{ read: 'locales/en.json' }, plan, routine], work: Array(20).fill(next) };
}

export const startLive = (host, options = {}) => start(host, { ...liveScript(), ...options });

export const liveArgs = (rig, ...flags) => ['doctor', '--live', '--host', rig.name, '--bin', rig.program, ...flags];

export const ALL_OK = { plan: 'ok', executor: 'ok', requests: 'ok', cache: 'ok', run: 'ok', 'routine work': 'ok' };

export async function runLive(rig, ...flags) {
  const { code, stdout, stderr } = await rig.prewalk(liveArgs(rig, '--yes', '--json', ...flags));
  expect(stdout, stderr).not.toBe('');
  const [result] = JSON.parse(stdout).hosts;
  const by = (field) => Object.fromEntries(result.checks.map((check) => [check.name, check[field]]));
  expect(code).toBe(Object.values(by('result')).includes('fail') ? 1 : 0);
  await expectNoTrace(rig);
  return { ...result, results: by('result'), details: by('detail'), printed: stdout + stderr };
}

export async function expectNoTrace(rig) {
  const inHome = readdirSync(rig.configHome, { recursive: true });
  expect(inHome.filter((name) => /^prewalk-(?!presets|cache|prices)|prewalk-live-|rollout-.*jsonl/.test(name))).toEqual(
    [],
  );
  expect(`${rig.readConfig('config.toml')}${rig.readConfig('.claude.json')}`).not.toContain('prewalk-live-');
  await expectNothingLeft(rig);
  expect(readdirSync(rig.box.env.TMPDIR).filter((name) => name.startsWith('prewalk'))).toEqual([]);
}
