import { lexShell, type ShellToken } from './shell-lexer.ts';

export interface ShellCommand {
  /** The command's words, without variables set for it, wrappers or redirections. */
  text: string;
  /** Whether an exit status of 0 for the whole line proves that this command ran and succeeded. */
  decisive: boolean;
}

/** A simple command's words, or the commands of a subshell. */
type Stage = { words: string[] } | { inner: ShellCommand[] };

interface Pipeline {
  stages: Stage[];
  /** The operator that follows it; empty at the end. */
  after: string;
}

const MAX_NESTING = 8;
const BRANCHING = new Set(['if', 'while', 'until', 'for', 'case', 'function', '{']);
const WRAPPERS = new Set(['env', 'time', 'command', 'exec', 'nice']);

function withoutWrappers(words: string[]): string[] {
  let start = 0;
  for (let word = words[0]; word !== undefined; word = words[start]) {
    if (word === 'timeout' && /^\d/.test(words[start + 1] ?? '')) start += 2;
    else if (WRAPPERS.has(word) || /^[A-Za-z_]\w*=/.test(word)) start++;
    else break;
  }
  return words.slice(start);
}

function stageOf(rawWords: string[], depth: number): Stage {
  const words = withoutWrappers(rawWords);
  const [program = '', flags = '', script] = words;
  const runsScript = /^(?:\S*\/)?(?:ba|z|da)?sh$/.test(program) && /^-[a-z]{0,3}c$/.test(flags);
  return runsScript && script && depth < MAX_NESTING ? { inner: readShell(script, depth + 1) } : { words };
}

function readPipelines(tokens: Iterator<ShellToken>, depth: number): Pipeline[] {
  const pipelines: Pipeline[] = [];
  let stages: Stage[] = [];
  let words: string[] = [];
  let awaitsCommand = false;
  for (;;) {
    const token: ShellToken | undefined = tokens.next().value;
    if (token && 'word' in token) {
      words.push(token.word);
      awaitsCommand = false;
      continue;
    }
    const operator = token?.operator ?? ')';
    if (operator === '\n' && awaitsCommand) continue;
    if (words.length > 0) stages.push(stageOf(words, depth));
    words = [];
    awaitsCommand = operator === '|' || operator === '|&';
    if (operator === '(' && depth < MAX_NESTING) stages.push({ inner: commandsOf(readPipelines(tokens, depth + 1)) });
    else if (!awaitsCommand && stages.length > 0) {
      pipelines.push({ stages, after: operator === ')' ? '' : operator });
      stages = [];
    }
    if (!token || (operator === ')' && depth > 0)) return pipelines;
  }
}

const wordsOf = (stage: Stage | undefined): string[] => (stage && 'words' in stage ? stage.words : []);
const endsStatement = (operator: string | undefined): boolean => operator !== '&&' && operator !== '||';

function commandsOf(pipelines: Pipeline[]): ShellCommand[] {
  const branches = pipelines.some(({ stages }) => BRANCHING.has(wordsOf(stages[0])[0] ?? ''));
  const finalChain = pipelines.findLastIndex(({ after }, at) => after !== '&&' && at < pipelines.length - 1) + 1;
  const inBackground = pipelines.at(-1)?.after === '&';
  const commands: ShellCommand[] = [];
  const shell = { errexit: false, pipefail: false, mayHaveExited: false };
  for (const [at, { stages, after }] of pipelines.entries()) {
    const before = pipelines[at - 1]?.after;
    const first = wordsOf(stages[0]);
    const decidesTheEnd = at >= finalChain && before !== '||' && !inBackground;
    const stopsOnFailure = shell.errexit && !branches && endsStatement(before) && endsStatement(after) && after !== '&';
    const decisive = (decidesTheEnd || stopsOnFailure) && !shell.mayHaveExited && first[0] !== '!';
    for (const [index, stage] of stages.entries()) {
      const counts = decisive && (index === stages.length - 1 || shell.pipefail);
      if ('inner' in stage) for (const one of stage.inner) commands.push({ ...one, decisive: one.decisive && counts });
      else if (stage.words.length > 0) commands.push({ text: stage.words.join(' '), decisive: counts });
    }
    if (stages.length > 1)
      commands.push({ text: stages.map((stage) => wordsOf(stage).join(' ')).join(' | '), decisive });
    if (first[0] === 'exit' && !/^[1-9]/.test(first[1] ?? '')) shell.mayHaveExited = true;
    if (first[0] === 'set') {
      const turnsOn = !first.some((word) => word.startsWith('+'));
      if (first.some((word) => /^[-+]\w{0,4}e|^errexit$/.test(word))) shell.errexit = turnsOn;
      if (first.includes('pipefail')) shell.pipefail = turnsOn;
    }
  }
  return commands;
}

/** Every command in a shell line; a pipeline is listed whole as well as stage by stage. Nothing is run. */
export function readShell(source: string, depth = 0): ShellCommand[] {
  return commandsOf(readPipelines(lexShell(source).values(), depth));
}
