import {
  chainsOf,
  clausesOf,
  givesVerdict,
  hasFallback,
  isAssignment,
  isBody,
  isViewer,
  testsNothing,
} from './chains.ts';
import type { Span } from './lexer.ts';
import { WINDOWS } from './place.ts';
import { hasNoEffect } from './read-only.ts';
import { mayExitWithFailure, NO_OPTIONS, type Options, optionsAfter } from './steps.ts';
import { onlyStage, type Pipeline, parseShell, quoted, type Stage, stagesIn, textsOf } from './syntax.ts';

type Edit = Span & { text?: string };

/** The text that edits refer to, and whether `&&` and `||` may be added to it. */
interface Source {
  text: string;
  takesOperators: boolean;
}

const CMDLET =
  /^(?:[A-Z][a-z]+){1,2}-[A-Z]\w+$|^[a-z]+-(?:item|childitem|content|location|path|object|string|host|output)$/;
const POWERSHELL = /\$env:|\$(?:null|lastexitcode)\b|(?:^|[;\n])[ \t]*(?:\$\w+ =|\.\\\w)/i;
/** One of these at the head of a command shows a construct that the parser does not know. */
const STRAY_KEYWORD = /^(?:function|select|then|elif|else|fi|do|done|esac|[{}])$/;

function sourceOf(text: string, list: Pipeline[]): Source {
  const isPowerShell = POWERSHELL.test(text) || stagesIn(list).some((stage) => CMDLET.test(textsOf(stage)[0] ?? ''));
  // Windows PowerShell 5.1 has neither operator.
  return { text, takesOperators: !isPowerShell };
}

function edited(source: string, edits: Edit[]): string {
  let result = '';
  let at = 0;
  for (const { start, end, text = '' } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += source.slice(at, start) + text;
    at = end;
  }
  return (result + source.slice(at)).trim();
}

/** Whether the list is understood, and stopping it early neither overrules `set +e` nor leaves a server running. */
function mayStopEarly(list: Pipeline[]): boolean {
  const startsJob = list.slice(0, -1).some(({ after }) => after === '&');
  return list.every((pipeline) => {
    const [program = '', option = ''] = textsOf(pipeline.stages[0]);
    if (STRAY_KEYWORD.test(program) || /^(?:;;|[()])$/.test(pipeline.after)) return false;
    return !(program === 'set' && /^\+\w{0,4}e/.test(option)) && !(startsJob && /^p?kill(?:all)?$/.test(program));
  });
}

function joined({ end, after, next }: Pipeline, following: number, { text }: Source): Edit {
  if (/^[\s;]*$/.test(text.slice(end, following))) return { start: end, end: following, text: ' && ' };
  // A comment or a here-document lies between the two, and keeps its line break.
  return { start: end, end: after === ';' ? next : end, text: ' &&' };
}

/** Makes each failure end the list: with `&&` where all that follows can be joined, and otherwise with `exit`. */
function stops(list: Pipeline[], source: Source, repeats: boolean): Edit[] {
  if (!source.takesOperators || !mayStopEarly(list)) return [];
  const chains = chainsOf(list, NO_OPTIONS);
  const final = chains.length - 1;
  const obstacle = chains.findLastIndex(({ isPlain, pipelines }, at) =>
    at < final ? !isPlain : hasFallback(pipelines),
  );
  const joinsFrom = repeats ? -1 : chains.findIndex(({ isUnheeded }, at) => isUnheeded && at >= obstacle);
  return chains.flatMap(({ last, isUnheeded }, at) => {
    const following = chains[at + 1]?.pipelines[0];
    if (following && joinsFrom >= 0 && at >= joinsFrom) return [joined(last, following.start, source)];
    return isUnheeded && (following || repeats) ? [{ start: last.end, end: last.end, text: ' || exit 1' }] : [];
  });
}

/** A body keeps its last commands, which may be what ends the loop. Only a fallback such as `|| echo failed` goes. */
function editsOfBody(list: Pipeline[], source: Source, repeats: boolean): Edit[] {
  const [tested, fallback] = [list.at(-2), list.at(-1)];
  const isExcused =
    tested?.after === '||' && fallback && givesVerdict(tested) && testsNothing(fallback) && !isAssignment(fallback);
  const drops = isExcused && list.at(-3)?.after !== '||';
  const kept = drops ? list.slice(0, -1) : list;
  return [
    ...editsOfEach(kept, source),
    ...stops(kept, source, repeats),
    ...(drops ? [{ start: tested.end, end: fallback.end }] : []),
  ];
}

function editsInside(stage: Stage, source: Source): Edit[] {
  const { kind, script, body } = stage;
  if (kind === 'branches') {
    return clausesOf(stage)
      .filter(isBody)
      .flatMap(({ keyword, list }) => editsOfBody(list, source, keyword === 'do'));
  }
  if (!script) return editsOf(body, source);
  const isPowerShell = /pwsh|powershell/i.test(source.text.slice(stage.start, script.start));
  // Quoting the script anew would keep the outer shell from filling in its variables.
  const takesOperators = !isPowerShell && !script.expands;
  const edits = editsOf(body, { text: script.text, takesOperators });
  return edits.length > 0 ? [{ ...script, text: quoted(edited(script.text, edits)) }] : [];
}

const savesFile = (stage: Stage): boolean => textsOf(stage)[0] === 'tee' || !hasNoEffect(stage);

/** Drops the viewers at the end of each pipeline, unless a later command may need what they save. */
function editsOfEach(list: Pipeline[], source: Source): Edit[] {
  const { pipefail } = optionsOf(list);
  return list.flatMap(({ stages, negated, end }, index) => {
    const isNeeded = (stage: Stage): boolean => !isViewer(stage) || (index < list.length - 1 && savesFile(stage));
    const tested = stages.findLast((stage, at) => at === 0 || pipefail || isNeeded(stage));
    if (!tested || negated) return [];
    return [...editsInside(tested, source), ...(tested.end < end ? [{ start: tested.end, end }] : [])];
  });
}

const optionsOf = (list: Pipeline[]): Options =>
  list.reduce((sofar, pipeline) => optionsAfter(sofar, onlyStage(pipeline)), NO_OPTIONS);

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

function editsOf(list: Pipeline[], source: Source): Edit[] {
  const stopsEarly = optionsOf(list).errexit && !list.some(({ after }) => after === '||');
  const kept = list.slice(0, stopsEarly || mayExitWithFailure(list) ? undefined : lengthWithoutEnding(list));
  const [last, end] = [kept.at(-1), list.at(-1)];
  if (!last || !end) return [];
  const edits = [...editsOfEach(kept, source), ...stops([...kept.slice(0, -1), { ...last, after: '' }], source, false)];
  if (last === end && end.after !== '&') return edits;
  // A line break is kept with what it spans, since a here-document may follow it.
  return [...edits, { start: last.after === '\n' ? last.next : last.end, end: end.after === '&' ? end.next : end.end }];
}

/**
 * The command, rewritten so that its exit status shows a failure of any of its commands, as far as a plain rewrite
 * can; null when nothing is left that can fail. In a Windows `folder` the shell may be PowerShell.
 */
export function bareCheck(command: string, folder = ''): string | null {
  const list = parseShell(command);
  const edits = editsOf(
    list,
    WINDOWS.test(folder) ? { text: command, takesOperators: false } : sourceOf(command, list),
  );
  const bare = edits.length > 0 ? edited(command, edits) : command;
  return parseShell(bare).every(testsNothing) ? null : bare;
}
