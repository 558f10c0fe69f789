// Which commands of a shell line can fail while the line goes on as if they had not.
import { isIncidental, mayExitWithFailure, type Options, optionsAfter } from './steps.ts';
import { joinsNext, onlyStage, type Pipeline, type Stage, stagesIn, textsOf } from './syntax.ts';

/** Pipelines joined by `&&` and `||`. */
export interface Chain {
  pipelines: Pipeline[];
  last: Pipeline;
  options: Options;
  /** Whether its status is a verdict, which nothing after it looks at. */
  isUnheeded: boolean;
  /** Whether it means the same with `&&` on both sides. */
  isPlain: boolean;
}

const VIEWER =
  /^(?:tail|head|tee|cat|less|more|wc|sort|uniq|cut|tr|sed|nl|column|true|:|(?:select|tee)-object|select-string|(?:out|format)-\w+)$/i;
/** These tidy up, count or jump, and their status says nothing about the work. */
const CHORE = /^(?:rm|rmdir|mkdir|p?kill|killall|let|break|continue|exit|(?:new|remove)-item|stop-process)$/i;
const STATUS = /\$\{?(?:\?|pipestatus|lastexitcode)/i;

const programOf = (pipeline: Pipeline | undefined): string => textsOf(pipeline?.stages[0])[0] ?? '';

/** A search for "passed|failed" finds a line either way, so it only shortens the output. */
const showsBothOutcomes = (word: string): boolean => word.includes('|') && /pass/i.test(word) && /fail/i.test(word);

export function isViewer(stage: Stage | undefined): boolean {
  const [program = '', ...args] = textsOf(stage);
  return VIEWER.test(program) || (/^(?:e?grep|rg)$/.test(program) && args.some(showsBothOutcomes));
}

export function testsNothing({ stages, negated }: Pipeline): boolean {
  const [first, ...rest] = stages;
  const isGroup = first?.kind === 'subshell' || first?.kind === 'braces';
  return !negated && rest.every(isViewer) && (isGroup ? first.body.every(testsNothing) : isIncidental(first));
}

export function isAssignment(pipeline: Pipeline): boolean {
  const stage = onlyStage(pipeline);
  return stage?.kind === 'simple' && stage.words.length === 0;
}

export function givesVerdict(pipeline: Pipeline): boolean {
  const stage = onlyStage(pipeline);
  const words = textsOf(stage);
  const isCounter = /\+\+|--|[+-]=/.test(textsOf(stage?.body[0]?.stages[0]?.body[0]?.stages[0])[0] ?? '');
  return !testsNothing(pipeline) && !CHORE.test(words[0] ?? '') && words.join(' ') !== 'wait' && !isCounter;
}

/** Whether it does more with the status of the command before it than print it. */
export function readsStatus(pipeline: Pipeline | undefined, variable = STATUS): boolean {
  if (!pipeline) return false;
  const stage = onlyStage(pipeline);
  if (textsOf(stage).join(' ') === 'exit') return variable.test('$?');
  if (/^(?:echo|printf)$/.test(textsOf(stage)[0] ?? '') && stage?.redirections.length === 0) return false;
  return stagesIn([pipeline]).some(({ words, variables }) =>
    [...words, ...variables].some(({ text }) => variable.test(text)),
  );
}

/** Whether a chain can end in failure, given which of its pipelines can. */
export const canEndIn = (pipelines: Pipeline[], fails: (pipeline: Pipeline) => boolean): boolean =>
  pipelines.reduce(
    (can, pipeline, at) => (pipelines[at - 1]?.after === '||' ? can && fails(pipeline) : can || fails(pipeline)),
    false,
  );

/** Whether the chain ends by acting on the outcome, as `grep a b && exit 1` and `[ -d a ] && rm -r a` do. */
function isCondition(pipelines: Pipeline[], last: Pipeline): boolean {
  if (pipelines.length < 2) return false;
  const exits = last.stages[0]?.kind !== 'branches' && mayExitWithFailure([last]);
  if (exits || isAssignment(last) || /^(?:exit|break|continue)$/.test(programOf(last))) return true;
  const looksFirst = /^(?:test|\[\[?)$/.test(programOf(pipelines[0]));
  return looksFirst && !givesVerdict(last) && !/^(?:echo|printf)$/.test(programOf(last));
}

const mayExitWithSuccess = (pipeline: Pipeline): boolean =>
  stagesIn([pipeline]).some((stage) => /^exit(?: [^1-9]|$)/.test(textsOf(stage).join(' ')));

export function chainsOf(list: Pipeline[], inherited: Options): Chain[] {
  const chains: Chain[] = [];
  let [start, options] = [0, inherited];
  const endsInFailure = /^exit [1-9]/.test(textsOf(list.at(-1)?.stages[0]).join(' '));
  const failsAnyway = endsInFailure && !joinsNext(list.at(-2)?.after) && !list.some(mayExitWithSuccess);
  list.forEach((last, at) => {
    if (joinsNext(last.after) && at < list.length - 1) return;
    const pipelines = list.slice(start, at + 1);
    const isSpokenFor = last.after === '&' || readsStatus(list[at + 1]) || isCondition(pipelines, last);
    const isVerdict = canEndIn(pipelines, givesVerdict);
    // `set -e` lets `a && b` and `! a` fail.
    const stopsShell = options.errexit && !last.negated && !pipelines.slice(0, -1).some(endsEarly);
    const isPlain = !isSpokenFor && !hasFallback(pipelines) && (isVerdict || pipelines.every(testsNothing));
    chains.push({
      pipelines,
      last,
      options,
      isUnheeded: isVerdict && !isSpokenFor && !stopsShell && !failsAnyway,
      isPlain,
    });
    options = pipelines.reduce((sofar, pipeline) => optionsAfter(sofar, onlyStage(pipeline)), options);
    start = at + 1;
  });
  return chains;
}

const endsEarly = (pipeline: Pipeline): boolean => pipeline.after === '&&' && givesVerdict(pipeline);

export const hasFallback = (pipelines: Pipeline[]): boolean =>
  pipelines.slice(0, -1).some(({ after }) => after === '||');

/** A part of an `if` or a loop: the word that opens it, and its commands. */
export interface Clause {
  keyword: string;
  list: Pipeline[];
}

/** The parser marks the command after `then`, `else` or `do` as one that may never run. This undoes the mark. */
function asWritten(stage: Stage): Stage {
  if (stage.words.length === 0 && stage.body.length > 0) return { ...stage, kind: 'subshell' };
  return stage.body.length === 0 ? { ...stage, kind: 'simple' } : stage;
}

/** The parts of an `if` or a loop; none for any other stage. */
export function clausesOf(stage: Stage): Clause[] {
  const [opener = ''] = textsOf(stage);
  if (stage.kind !== 'branches' || !/^(?:if|for|while|until)$/.test(opener)) return [];
  const clauses: Clause[] = [{ keyword: opener, list: [] }];
  for (const pipeline of stage.body) {
    const keyword = programOf(pipeline);
    const [, first, ...rest] = pipeline.stages;
    if (keyword === 'elif') clauses.push({ keyword, list: [pipeline] });
    else if (!/^(?:then|else|do)$/.test(keyword)) clauses.at(-1)?.list.push(pipeline);
    else
      clauses.push({
        keyword,
        list: first ? [{ ...pipeline, stages: [asWritten(first), ...rest], start: first.start }] : [],
      });
  }
  return clauses;
}

export const isBody = ({ keyword }: Clause): boolean => /^(?:then|else|do)$/.test(keyword);
