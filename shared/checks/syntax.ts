import { lexShell, type Redirection, type Span, type Token, type Word } from './lexer.ts';
import { unwrap } from './wrappers.ts';

/** One command of a pipeline: words, or a body of further commands. */
export interface Stage extends Span {
  /** `branches` is a condition, loop or function, whose body may never run. */
  kind: 'simple' | 'subshell' | 'braces' | 'branches';
  variables: Word[];
  /** Without variables and wrappers. */
  words: Word[];
  redirections: Redirection[];
  body: Pipeline[];
  /** The argument of `sh -c`, which the places in `body` refer to. */
  script?: Word;
  /** Whether `exec` makes it the shell's last command. */
  replacesShell?: boolean;
}

export interface Pipeline extends Span {
  stages: Stage[];
  negated: boolean;
  /** The operator that follows it; empty at the end. */
  after: string;
  /** Where that operator ends. */
  next: number;
}

interface Cursor {
  tokens: Token[];
  at: number;
}

const MAX_NESTING = 8;
const CLOSERS = new Map(
  Object.entries({ '(': ')', '{': '}', if: 'fi', case: 'esac', for: 'done', while: 'done', until: 'done' }),
);

const syntaxOf = (token: Token | undefined): string =>
  token?.kind === 'operator' || (token?.kind === 'word' && !token.quoted) ? token.text : '';

function readStage(cursor: Cursor, first: Token, depth: number): Stage {
  const { start, end } = first;
  const stage: Stage = { kind: 'simple', variables: [], words: [], redirections: [], body: [], start, end };
  if (/^(?:then|do|else)$/.test(syntaxOf(first)) && first.kind === 'word') {
    cursor.at++;
    return { ...stage, kind: 'branches', words: [first] };
  }
  const closer = depth < MAX_NESTING && CLOSERS.get(syntaxOf(first));
  if (closer) {
    cursor.at++;
    stage.kind = closer === ')' ? 'subshell' : closer === '}' ? 'braces' : 'branches';
    if (stage.kind === 'branches' && first.kind === 'word') stage.words.push(first);
    stage.body = readList(cursor, depth + 1, closer);
    stage.end = cursor.tokens[cursor.at - 1]?.end ?? end;
  }
  for (let token = cursor.tokens[cursor.at]; token && token.kind !== 'operator'; token = cursor.tokens[++cursor.at]) {
    if (token.kind === 'redirection') stage.redirections.push(token);
    else if (closer) break;
    else stage.words.push(token);
    stage.end = token.end;
  }
  if (closer) return stage;
  const { options, ...command } = unwrap(stage.words);
  if (!command.script || depth >= MAX_NESTING) return { ...stage, ...command, script: undefined };
  const body = [...parseShell(options, MAX_NESTING), ...parseShell(command.script.text, depth + 1)];
  return { ...stage, ...command, kind: 'subshell', words: [], body };
}

function readList(cursor: Cursor, depth: number, closer: string | null): Pipeline[] {
  const list: Pipeline[] = [];
  let open: Pipeline | null = null;
  let awaitsStage = false;
  for (let token = cursor.tokens[cursor.at]; token; token = cursor.tokens[cursor.at]) {
    const text = syntaxOf(token);
    if (text === closer) {
      cursor.at++;
      break;
    }
    if (token.kind === 'operator' && (text !== '(' || depth >= MAX_NESTING)) {
      cursor.at++;
      if (text === '|' || text === '|&') awaitsStage = true;
      else if (open && !(awaitsStage && text === '\n')) {
        Object.assign(open, { after: text, next: token.end });
        open = null;
      }
      continue;
    }
    if (!open) {
      open = { stages: [], negated: text === '!', after: '', start: token.start, end: token.end, next: token.end };
      list.push(open);
      awaitsStage = true;
      if (open.negated && ++cursor.at) continue;
    }
    const stage = readStage(cursor, token, depth);
    // Two stages with no pipe between them, as in `name() { ... }`.
    open.stages.push(awaitsStage ? stage : { ...stage, kind: 'branches' });
    open.end = open.next = stage.end;
    awaitsStage = false;
  }
  return list;
}

/** The pipelines of a shell line. Nothing is run. */
export function parseShell(source: string, depth = 0): Pipeline[] {
  return readList({ tokens: lexShell(source), at: 0 }, depth, null);
}

export const textsOf = (stage: Stage | undefined): string[] => stage?.words.map(({ text }) => text) ?? [];

export const onlyStage = ({ stages, negated }: Pipeline): Stage | undefined =>
  stages.length === 1 && !negated ? stages[0] : undefined;

export const joinsNext = (operator: string | undefined): boolean => operator === '&&' || operator === '||';

/** Every stage, at any depth. */
export function stagesIn(list: Pipeline[]): Stage[] {
  return list.flatMap(({ stages }) => stages.flatMap((stage) => [stage, ...stagesIn(stage.body)]));
}

export const quoted = (text: string): string =>
  /^[\w/.:+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
