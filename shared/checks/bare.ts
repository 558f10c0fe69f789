import type { Span } from './lexer.ts';
import { isIncidental, mayExitWithFailure, NO_OPTIONS, optionsAfter } from './steps.ts';
import { onlyStage, type Pipeline, parseShell, quoted, type Stage, textsOf } from './syntax.ts';

type Edit = Span & { text?: string };

const VIEWER =
  /^(?:tail|head|tee|cat|less|more|wc|sort|uniq|cut|tr|sed|nl|column|true|:|(?:select|tee)-object|select-string|(?:out|format)-\w+)$/i;

/** A search for "passed|failed" finds a line either way, so it only shortens the output. */
const showsBothOutcomes = (word: string): boolean => word.includes('|') && /pass/i.test(word) && /fail/i.test(word);

function isViewer(stage: Stage | undefined): boolean {
  const [program = '', ...args] = textsOf(stage);
  return VIEWER.test(program) || (/^(?:e?grep|rg)$/.test(program) && args.some(showsBothOutcomes));
}

function testsNothing({ stages, negated }: Pipeline): boolean {
  const [first, ...rest] = stages;
  const isGroup = first?.kind === 'subshell' || first?.kind === 'braces';
  return !negated && rest.every(isViewer) && (isGroup ? first.body.every(testsNothing) : isIncidental(first));
}

function edited(source: string, edits: Edit[]): string {
  let result = '';
  let at = 0;
  for (const { start, end, text = '' } of edits.toSorted((a, b) => a.start - b.start)) {
    result += source.slice(at, start) + text;
    at = end;
  }
  return (result + source.slice(at)).trim();
}

function editsInside(stage: Stage | undefined): Edit[] {
  if (!stage || stage.kind === 'branches') return [];
  const edits = editsOf(stage.body);
  const { script } = stage;
  return script && edits.length > 0 ? [{ ...script, text: quoted(edited(script.text, edits)) }] : edits;
}

/** How many pipelines are left without the ending that hides their status. */
function lengthWithoutEnding(list: Pipeline[]): number {
  let length = list.length;
  for (let at = list.length - 1; at > 0; at--) {
    const pipeline = list[at] as Pipeline;
    const before = list[at - 1]?.after;
    if (!testsNothing(pipeline) && !(before !== '&&' && pipeline.stages.every(isViewer))) break;
    if (before !== '&&') length = at;
  }
  return length;
}

function editsOf(list: Pipeline[]): Edit[] {
  const options = list.reduce((sofar, pipeline) => optionsAfter(sofar, onlyStage(pipeline)), NO_OPTIONS);
  const stopsEarly = options.errexit && !list.some(({ after }) => after === '||');
  const kept = list.slice(0, stopsEarly || mayExitWithFailure(list) ? undefined : lengthWithoutEnding(list));
  const [last, end] = [kept.at(-1), list.at(-1)];
  if (!last || !end) return [];
  const edits: Edit[] = kept.flatMap(({ stages, negated, end }) => {
    const tested = stages.findLast((stage, at) => at === 0 || options.pipefail || negated || !isViewer(stage));
    return [...editsInside(tested), ...(tested && tested.end < end ? [{ start: tested.end, end }] : [])];
  });
  if (last === end && end.after !== '&') return edits;
  // A line break is kept with what it spans, since a here-document may follow it.
  return [...edits, { start: last.after === '\n' ? last.next : last.end, end: end.after === '&' ? end.next : end.end }];
}

/** The command without any ending that hides its exit status; null when nothing is left that can fail. */
export function bareCheck(command: string): string | null {
  const edits = editsOf(parseShell(command));
  const bare = edits.length > 0 ? edited(command, edits) : command;
  return parseShell(bare).every(testsNothing) ? null : bare;
}
