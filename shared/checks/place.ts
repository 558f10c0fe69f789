import { digest, shortened } from './digest.ts';
import type { Word } from './lexer.ts';
import { type Stage, textsOf } from './syntax.ts';

/** Where a command runs: its folder, and whatever the line has set for it. */
export interface Place {
  folder: string;
  settings: Record<string, string>;
}

const LONGEST_FOLDER = 1024;
const MOST_SETTINGS = 16;
export const WINDOWS = /^(?:[a-z]:(?:[\\/]|$)|\\\\|\/\/[^/])/i;
const CHANGES_FOLDER = /^(?:cd|chdir|pushd|popd|set-location|push-location|pop-location)$/i;
const CHANGES_SHELL = /^(?:source|\.|unset|alias|eval|trap|shopt|declare)$/;

/** One spelling of `path` as seen from `base`. Windows paths get forward slashes and small letters. */
export function resolveFolder(base: string, path: string): string {
  const isWindows = WINDOWS.test(path) || WINDOWS.test(base);
  const spelled = (text: string): string => (isWindows ? text.toLowerCase() : text).replaceAll('\\', '/');
  const target = isWindows ? spelled(path).replace(/^\/([a-z])(?=\/|$)/, '$1:') : spelled(path);
  const whole = target.startsWith('/') || WINDOWS.test(target) || !base ? target : `${spelled(base)}/${target}`;
  const segments: string[] = [];
  for (const segment of whole.split('/')) {
    if (segment === '..' && /^(?!\.\.$|\?)/.test(segments.at(-1) ?? '..')) segments.pop();
    else if (segment && segment !== '.') segments.push(segment);
  }
  const root = isWindows && whole.startsWith('//') ? '//' : whole.startsWith('/') ? '/' : '';
  const folder = root + segments.join('/');
  return folder.length > LONGEST_FOLDER ? `?${digest(folder)}` : folder;
}

export const placeAt = (folder: string): Place => ({ folder: resolveFolder('', folder), settings: {} });

export const spelling = ({ text, expands }: Pick<Word, 'text' | 'expands'>): string =>
  /^[\w./:=@,+-]+$/.test(text) ? text : `${expands ? '$' : ''}${JSON.stringify(text)}`;

export function withSetting(place: Place, name: string, value: string): Place {
  const isFull = Object.keys(place.settings).length >= MOST_SETTINGS;
  const earlier = isFull ? { earlier: digest(JSON.stringify(place.settings)) } : place.settings;
  return { ...place, settings: { ...earlier, [`${shortened(name)}=`]: shortened(value) } };
}

export function withVariables(place: Place, variables: Word[]): Place {
  return variables.reduce((sofar, { text, expands }) => {
    const [name = '', ...value] = text.replace(/^\$env:/, '').split('=');
    return withSetting(
      sofar,
      name,
      spelling({ text: value.join('='), expands: expands && /[$`]/.test(value.join('')) }),
    );
  }, place);
}

/** A place that equals no other, after a change that may or may not have happened. */
export const uncertain = (place: Place): Place => withSetting(place, '?', '');

function folderAfter(folder: string, stage: Stage): string {
  const target = stage.words.slice(1).find(({ text }) => !/^(?:--|-[LP]|\/d|-(?:literal)?path)$/i.test(text));
  const isKnown = target && !target.expands && !/^[-~]/.test(target.text);
  return isKnown ? resolveFolder(folder, target.text) : `?${digest(folder + textsOf(stage).join(' '))}`;
}

/** The place after a command that moves or sets something; null for any other. */
export function placeAfter(place: Place, stage: Stage | undefined): Place | null {
  if (stage?.kind !== 'simple') return null;
  const program = stage.words[0]?.text;
  if (program === undefined) return stage.variables.length > 0 ? withVariables(place, stage.variables) : null;
  if (CHANGES_FOLDER.test(program)) {
    const moved = { ...place, folder: folderAfter(place.folder, stage) };
    // A later move leaves the folder behind, but not what a substitution did.
    const substitution = stage.words.find(({ text, expands }) => expands && /\$\(|`/.test(text));
    return substitution ? withSetting(moved, substitution.text, '') : moved;
  }
  if (program === 'export') return withVariables(place, stage.words.slice(1));
  const isSetting = CHANGES_SHELL.test(program) || program.startsWith('$env:');
  return isSetting ? withSetting(place, textsOf(stage).join(' ').replace(/^\. /, 'source '), '') : null;
}

export function describePlace({ folder, settings }: Place): string {
  const variables = Object.entries(settings).map(([name, value]) => name + value);
  return JSON.stringify([folder, ...variables.sort()]);
}
