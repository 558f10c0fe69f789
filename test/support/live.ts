import { expect } from 'vitest';
import { ASKED } from '../rig/example.ts';
import { start } from './hosts.ts';

const WORDS = { de: ['Ja', 'Nein', 'Danke'], fr: ['Oui', 'Non', 'Merci'], es: ['Sí', 'No', 'Gracias'] };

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

const DONE = { say: 'All three are in.\n\nPREWALK_COMPLETE' };

/** The executor pipes one check, and runs no other. */
export const liveScript = () => ({
  plan: [{ read: 'locales/en.json' }, plan],
  work: [translation('fr'), { shell: 'node check.mjs fr 2>&1 | tail -5' }, translation('es'), DONE, ASKED, ASKED],
});

export const startLive = (host, options = {}) => start(host, { ...liveScript(), ...options });

export const liveArgs = (rig, ...flags) => ['doctor', '--live', '--host', rig.name, '--bin', rig.program, ...flags];
