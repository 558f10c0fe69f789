import type { Word } from './lexer.ts';

interface Unwrapped {
  variables: Word[];
  words: Word[];
  replacesShell: boolean;
  /** The line that `sh -c` is given. */
  script?: Word;
  /** That shell's options, as a `set` command. */
  options: string;
}

const ASSIGNMENT = /^(?:\$env:)?[A-Za-z_]\w*=/;
const WRAPPER =
  /^(?:g?timeout(?: -[ks] \S+| --?[a-z]\S*){0,3} \d\S*|rtk(?: proxy)?|(?:\/usr\/bin\/)?(?:env|time(?: -p)?)|nice(?: -n \S+)?|command|exec) (?=[^-\s])/;
const LONGEST_WRAPPER = 9;
const SHELL = /(?:^|[\\/])(?:ba|z|da)?sh(?:\.exe)?$/;
const POWERSHELL = /(?:^|[\\/])(?:pwsh|powershell)(?:\.exe)?$/i;

function scriptIn(words: Word[]): Pick<Unwrapped, 'script' | 'options'> {
  const program = words[0]?.text ?? '';
  const flags = words.slice(1, -1).map(({ text }) => text);
  const line = flags.join(' ');
  if (POWERSHELL.test(program) && /^(?:-no\w+ ){0,3}-c(?:ommand)?$/i.test(line)) {
    return { script: words.at(-1), options: '' };
  }
  if (!SHELL.test(program) || !/^(?:(?:-[eilouvx]+|--login|pipefail) ){0,4}-[eilux]*c$/.test(line)) {
    return { options: '' };
  }
  const errexit = flags.some((flag) => /^-[ilouvx]*e/.test(flag)) ? ' -e' : '';
  const pipefail = flags.includes('pipefail') ? ' -o pipefail' : '';
  return { script: words.at(-1), options: errexit || pipefail ? `set${errexit}${pipefail};` : '' };
}

/** A command without what stands before it and passes its exit status on. */
export function unwrap(all: Word[]): Unwrapped {
  const variables: Word[] = [];
  let replacesShell = false;
  let start = 0;
  for (let word = all[0]; word; word = all[start]) {
    if (ASSIGNMENT.test(word.text)) {
      variables.push(word);
      start++;
      continue;
    }
    const ahead = all.slice(start, start + LONGEST_WRAPPER).map(({ text }) => text.slice(0, 40).replace(/\s/g, '_'));
    const wrapper = WRAPPER.exec(ahead.join(' '))?.[0];
    if (!wrapper) break;
    replacesShell ||= word.text === 'exec';
    start += wrapper.split(' ').length - 1;
  }
  const words = all.slice(start);
  return { variables, words, replacesShell, ...scriptIn(words) };
}
